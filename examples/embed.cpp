// Prints the embedding of a sentence, which is given as its tokens, from a model such as MiniLM.
// usage: embed_cpp MODEL TOKEN...
#include <tilewright/tilewright.h>

#include <iostream>

namespace tw = tilewright;

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  std::vector<int64_t> tokens;
  for (int i = 2; i < argc; ++i) tokens.push_back(std::stoll(argv[i]));
  const std::vector<int64_t> shape{1, std::ssize(tokens)};

  const tw::Session session(tw::Device(), tw::Model::load(argv[1]));
  const tw::Tensors outputs = session.run({
      {"input_ids", tw::Tensor(shape, tokens)},
      {"attention_mask", tw::Tensor(shape, std::vector<int64_t>(tokens.size(), 1))},
      {"token_type_ids", tw::Tensor(shape, std::vector<int64_t>(tokens.size(), 0))},
  });

  const tw::Tensor& states = outputs.at("last_hidden_state");  // [1, tokens, width]
  std::vector<float> mean(states.shape().back());
  for (size_t i = 0; const float value : states.values<float>()) {
    mean[i++ % mean.size()] += value / tokens.size();
  }
  for (const float value : mean) std::cout << value << '\n';
} catch (const tw::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
