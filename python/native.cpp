// tilewright._native: the C++ interface as it is. The Python package makes ONNX Runtime's of it.
//
// After changing a binding, renew its type stub:
//   ./dev exec python -m nanobind.stubgen -m tilewright._native -o python/tilewright/_native.pyi
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "blocking_call.h"
#include "command_line.h"
#include "generator.h"
#include "tilewright/tilewright.h"

namespace tilewright::python {
namespace {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<BlockingCall>;
using Shape = std::vector<std::int64_t>;

template <class Byte>
using Bytes = nb::ndarray<nb::numpy, Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type =
        nb::module_::import_("tilewright.errors").attr("BY_KIND")[nb::cast(error.kind())];
    // A damaged model's names need not be UTF-8.
    const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(type.ptr(), message.ptr());
  }
}

/// Binds the values up to `last` under the names that `to_string` gives them.
template <class Enum>
void bind_named(nb::module_& module, const char* name, Enum last) {
  nb::enum_<Enum> values(module, name);
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    values.value(std::string(to_string(static_cast<Enum>(i))).c_str(), static_cast<Enum>(i));
  }
}

void bind_enums(nb::module_& module) {
  bind_named(module, "DType", DType::f64);
  bind_named(module, "Backend", Backend::gles);
  nb::enum_<Precision>(module, "Precision")
      .value("f32", Precision::f32)
      .value("f16", Precision::f16);
  nb::enum_<ErrorKind>(module, "ErrorKind")
      .value("invalid_model", ErrorKind::invalid_model)
      .value("invalid_input", ErrorKind::invalid_input)
      .value("unsupported", ErrorKind::unsupported)
      .value("no_device", ErrorKind::no_device)
      .value("out_of_memory", ErrorKind::out_of_memory)
      .value("device_lost", ErrorKind::device_lost)
      .value("io", ErrorKind::io)
      .value("cancelled", ErrorKind::cancelled)
      .value("internal", ErrorKind::internal);
}

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def_static(
          "borrow",
          [](DType dtype, Shape shape, const Bytes<const std::uint8_t>& bytes) {
            // The engine writes to no input.
            auto* first = reinterpret_cast<std::byte*>(const_cast<std::uint8_t*>(bytes.data()));
            return Tensor::borrow(dtype, std::move(shape), {first, bytes.size()});
          },
          nb::arg("dtype"), nb::arg("shape"), nb::arg("data").noconvert(), nb::keep_alive<0, 3>())
      .def_prop_ro("dtype", &Tensor::dtype)
      .def_prop_ro("shape", &Tensor::shape)
      .def("donated", donate, WithoutGil())
      .def(
          "to_host", [](const Tensor& tensor) { return tensor.to_host(); }, WithoutGil())
      .def(
          "bytes",
          [](const Tensor& tensor) {
            return Bytes<std::uint8_t>(tensor.bytes().data(), {tensor.bytes().size()});
          },
          nb::rv_policy::reference_internal);
}

void bind_device(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo")
      .def_ro("backend", &DeviceInfo::backend)
      .def_ro("index", &DeviceInfo::index)
      .def_ro("name", &DeviceInfo::name)
      .def_ro("driver", &DeviceInfo::driver)
      .def_ro("software", &DeviceInfo::software);
  module.def("list_devices", [] { return list_devices().devices; }, WithoutGil());

  nb::class_<Device>(module, "Device")
      .def_static(
          "open",
          [](std::optional<Backend> backend, std::optional<int> index,
             std::optional<std::int64_t> memory_limit) {
            return Device({.backend = backend, .index = index, .memory_limit = memory_limit});
          },
          nb::arg("backend").none(), nb::arg("index").none(), nb::arg("memory_limit").none(),
          WithoutGil())
      .def_prop_ro("info", &Device::info)
      .def("peak_memory", &Device::peak_memory, WithoutGil())
      .def("upload", &Device::upload, WithoutGil());
}

using Files = std::map<std::string, nb::bytes>;

std::vector<std::byte> copy_of(const nb::bytes& bytes) {
  const std::span file(static_cast<const std::byte*>(bytes.data()), bytes.size());
  return {file.begin(), file.end()};
}

Model read_model(const std::variant<nb::bytes, std::filesystem::path>& source,
                 std::optional<std::filesystem::path> folder, const Files& files,
                 Tensors initializers) {
  ExternalWeights external{.folder = std::move(folder), .initializers = std::move(initializers)};
  for (const auto& [location, bytes] : files) external.files[location] = copy_of(bytes);
  const auto* path = std::get_if<std::filesystem::path>(&source);
  std::vector<std::byte> bytes;
  if (path == nullptr) bytes = copy_of(std::get<nb::bytes>(source));
  const BlockingCall call;
  return path != nullptr ? read_onnx(*path, std::move(external))
                         : read_onnx(std::move(bytes), std::move(external));
}

void bind_model(nb::module_& module) {
  nb::class_<TensorInfo>(module, "TensorInfo")
      .def_ro("name", &TensorInfo::name)
      .def_ro("dtype", &TensorInfo::dtype)
      .def_ro("has_dtype", &TensorInfo::has_dtype)
      .def_ro("shape", &TensorInfo::shape);

  nb::class_<OnnxDescription>(module, "OnnxDescription")
      .def_ro("version", &OnnxDescription::version)
      .def_ro("producer_name", &OnnxDescription::producer_name)
      .def_ro("domain", &OnnxDescription::domain)
      .def_ro("description", &OnnxDescription::description)
      .def_ro("graph_name", &OnnxDescription::graph_name)
      .def_ro("graph_description", &OnnxDescription::graph_description);

  nb::class_<NodeInfo>(module, "NodeInfo")
      .def_ro("name", &NodeInfo::name)
      .def_ro("op_type", &NodeInfo::op_type);

  nb::class_<Model>(module, "Model")
      .def_static("read", read_model, nb::arg("source"), nb::arg("folder").none(), nb::arg("files"),
                  nb::arg("initializers"))
      .def_prop_ro("inputs", &Model::inputs)
      .def_prop_ro("outputs", &Model::outputs)
      .def_prop_ro("metadata", &Model::metadata)
      .def_prop_ro("initializer_names", &Model::initializer_names)
      .def_prop_ro("nodes", &Model::nodes)
      .def_prop_ro("description", description_of)
      .def_prop_ro("overridable_initializers", overridable_initializers)
      .def("with_initializers_as_inputs", with_initializers_as_inputs, WithoutGil());
  module.def("dtype_from_onnx", dtype_from_onnx);
}

/// The names in a run. A loop repeats them, so they are converted once.
struct RunNames {
  std::vector<std::string> inputs;  ///< It is quickest if they are sorted.
  RunOptions options;
};

/// `inputs` has a tensor for each of its `names`. The outputs are in the order of theirs.
std::vector<Tensor> run(const Session& session, const RunNames& names, std::vector<Tensor> inputs,
                        std::optional<std::uint64_t> seed, nb::handle run_options) {
  const BlockingCall call(run_options);
  Tensors named;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    named.emplace_hint(named.end(), names.inputs.at(i), std::move(inputs[i]));
  Tensors results =
      seed ? session.run(named, {.device_outputs = names.options.device_outputs, .seed = seed})
           : session.run(named, names.options);
  std::vector<Tensor> outputs;
  outputs.reserve(results.size());
  for (auto& [name, tensor] : results) outputs.push_back(std::move(tensor));
  return outputs;
}

void bind_session(nb::module_& module) {
  nb::class_<Limits>(module, "Limits")
      .def_rw("trips", &Limits::trips)
      .def_rw("planned_trips", &Limits::planned_trips)
      .def_rw("nodes", &Limits::nodes);

  nb::class_<SessionOptions>(module, "SessionOptions")
      .def(nb::init())
      .def_rw("precision", &SessionOptions::precision)
      .def_rw("f32_nodes", &SessionOptions::f32_nodes)
      .def_rw("dims", &SessionOptions::dims)
      .def_rw("tuning", &SessionOptions::tuning)
      .def_rw("narrow_f64", &SessionOptions::narrow_f64)
      .def_rw("limits", &SessionOptions::limits);

  nb::class_<KernelTime>(module, "KernelTime")
      .def_ro("nodes", &KernelTime::nodes)
      .def_ro("kernel", &KernelTime::kernel)
      .def_ro("milliseconds", &KernelTime::milliseconds);

  nb::class_<SessionStatistics>(module, "SessionStatistics")
      .def_ro("programs", &SessionStatistics::programs)
      .def_ro("pipelines", &SessionStatistics::pipelines)
      .def_ro("dispatches", &SessionStatistics::dispatches)
      .def_ro("device_milliseconds", &SessionStatistics::device_milliseconds)
      .def_ro("planning_milliseconds", &SessionStatistics::planning_milliseconds);

  nb::class_<ShaderText>(module, "ShaderText")
      .def_ro("name", &ShaderText::name)
      .def_ro("source", &ShaderText::source);

  module.def("infer_outputs", infer_outputs, WithoutGil());

  nb::class_<RunNames>(module, "RunNames")
      .def_static("of", [](std::vector<std::string> inputs, std::set<std::string> device_outputs) {
        return RunNames{std::move(inputs), {.device_outputs = std::move(device_outputs)}};
      });

  nb::class_<Session>(module, "Session")
      .def_static(
          "open",
          [](const Device& device, const Model& model, const SessionOptions& options) {
            return Session(device, model, options);
          },
          WithoutGil())
      .def("run", run, nb::arg("names"), nb::arg("inputs"), nb::arg("seed").none(),
           nb::arg("run_options").none())
      .def("prepare", nb::overload_cast<const Session::Shapes&>(&Session::prepare, nb::const_),
           WithoutGil())
      .def("profile", nb::overload_cast<const Tensors&>(&Session::profile, nb::const_),
           WithoutGil())
      .def("statistics", &Session::statistics, WithoutGil())
      .def("shaders", &Session::shaders, WithoutGil());
}

int run_command_line(const std::vector<nb::bytes>& words) {
  std::vector<const char*> argv;
  argv.reserve(words.size());
  for (const nb::bytes& word : words) argv.push_back(word.c_str());
  return cli::run_command_line(static_cast<int>(argv.size()), argv.data());
}

}  // namespace

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // Devices stay open until the process ends.
  nb::register_exception_translator(translate);
  register_exit_handlers();
  module.def("version", [] { return TILEWRIGHT_VERSION; });
  bind_enums(module);
  bind_tensor(module);
  bind_device(module);
  bind_model(module);
  bind_session(module);
  bind_generator(module);
  module.def("run_command_line", run_command_line);
}

}  // namespace tilewright::python
