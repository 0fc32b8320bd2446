// Runs a model that takes one row of floats, [1,N], and prints its one output.
// usage: run_c MODEL NUMBER...
#include <stdio.h>
#include <stdlib.h>
#include <tilewright/c_api.h>

static void check(tw_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", tw_error_message(error));
  tw_error_free(error);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const int64_t sizes[] = {1, argc - 2};
  const tw_shape shape = {2, sizes};
  float* row = malloc(sizes[1] * sizeof(float));
  for (int i = 0; i < sizes[1]; ++i) row[i] = strtof(argv[i + 2], NULL);

  tw_device* device;
  tw_model* model;
  tw_session* session;
  check(tw_device_open(TW_BEST_BACKEND, 0, &device));
  check(tw_model_load(argv[1], &model));
  check(tw_session_create(device, model, NULL, &session));
  check(tw_session_prepare(session, &shape, 1));

  tw_tensor* input;
  tw_tensor* output;
  check(tw_tensor_create(TW_F32, shape, row, sizes[1] * sizeof(float), &input));
  check(tw_session_run(session, &input, 1, &output, 1, NULL));
  const float* values = tw_tensor_data(output);
  for (int i = 0; i < tw_tensor_shape(output).sizes[1]; ++i) printf("%g\n", values[i]);

  tw_tensor_free(output);
  tw_tensor_free(input);
  tw_session_free(session);
  tw_model_free(model);
  tw_device_free(device);
  free(row);
}
