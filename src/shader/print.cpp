#include "shader/print.h"

#include "core/error.h"
#include "shader/passes.h"

namespace tilewright {
namespace {

void check_types(Syntax& kernel, const Capabilities& caps) {
  if (caps.float64) return;
  for_each_node(all_arguments(kernel.body), [](const Expr& e) {
    if (e.dtype() == f64) fail(ErrorKind::unsupported, "this device has no f64 arithmetic");
  });
}

}  // namespace

PrintedKernel print(const Kernel& kernel) {
  const Capabilities& caps = kernel.caps();
  Syntax syntax = kernel.syntax();
  const bool grouped = syntax.of_items && caps.workgroups;
  PrintedKernel printed{.groups =
                            grouped ? ceil_div(syntax.count, syntax.invocations) : syntax.count};

  lower_types(syntax);
  check_types(syntax, caps);
  widen_accesses(syntax, caps);
  printed.uniforms = name_subexpressions(syntax);

  Shader& shader = printed.shader;
  shader.name = syntax.name;
  shader.uniforms = static_cast<int>(printed.uniforms.size());
  shader.invocations = syntax.invocations;
  shader.subgroups = syntax.subgroups;
  for (const BufferDeclaration& buffer : syntax.buffers) shader.writes.push_back(buffer.written);
  const auto printer = caps.language == Language::wgsl ? print_wgsl : print_glsl;
  shader.source = printer(syntax, caps, shader.uniforms, may_fold(printed.groups, caps));
  return printed;
}

}  // namespace tilewright
