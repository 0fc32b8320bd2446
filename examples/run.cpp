// Runs a model that takes one row of floats, [1,N], and prints its first output.
// usage: run_cpp MODEL NUMBER...
#include <tilewright/tilewright.h>

#include <iostream>

namespace tw = tilewright;

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  std::vector<float> row;
  for (int i = 2; i < argc; ++i) row.push_back(std::stof(argv[i]));

  const tw::Model model = tw::Model::load(argv[1]);
  const tw::Session session(tw::Device(), model);
  const tw::Tensor input({1, std::ssize(row)}, row);
  const tw::Tensors outputs = session.run({{model.inputs().at(0).name, input}});
  for (const float value : outputs.at(model.outputs().at(0).name).values<float>()) {
    std::cout << value << '\n';
  }
} catch (const tw::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
