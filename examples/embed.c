// Prints the embedding of a sentence, which is given as its tokens, from a model such as MiniLM.
// usage: embed_c MODEL TOKEN...
#include <stdio.h>
#include <stdlib.h>
#include <tilewright/c_api.h>

enum { IDS, MASK, TYPES, INPUTS, MOST_TOKENS = 512 };

static void check(tw_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", tw_error_message(error));
  tw_error_free(error);
  exit(1);
}

int main(int argc, char** argv) {
  const int tokens = argc - 2;
  if (tokens < 1 || tokens > MOST_TOKENS) return 2;
  const tw_shape shape = {2, (int64_t[]){1, tokens}};
  int64_t rows[INPUTS][MOST_TOKENS] = {0};
  for (int i = 0; i < tokens; ++i) {
    rows[IDS][i] = atoll(argv[i + 2]);
    rows[MASK][i] = 1;
  }

  tw_device* device;
  tw_model* model;
  tw_session* session;
  check(tw_device_open(NULL, &device));
  check(tw_model_load(argv[1], &model));
  check(tw_session_create(device, model, NULL, &session));
  check(tw_session_prepare(session, (tw_shape[]){shape, shape, shape}, INPUTS));

  tw_tensor* inputs[INPUTS];
  tw_tensor* states;  // [1, tokens, width]
  for (int i = 0; i < INPUTS; ++i) {
    check(tw_tensor_create(TW_I64, shape, rows[i], tokens * sizeof(int64_t), &inputs[i]));
  }
  check(tw_session_run(session, inputs, INPUTS, &states, 1, NULL));
  const float* values = tw_tensor_data(states);
  const int64_t width = tw_tensor_shape(states).sizes[2];
  for (int column = 0; column < width; ++column) {
    float sum = 0;
    for (int i = 0; i < tokens; ++i) sum += values[i * width + column];
    printf("%g\n", sum / tokens);
  }

  tw_tensor_free(states);
  for (int i = 0; i < INPUTS; ++i) tw_tensor_free(inputs[i]);
  tw_session_free(session);
  tw_model_free(model);
  tw_device_free(device);
}
