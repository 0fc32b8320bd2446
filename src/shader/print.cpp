#include "shader/print.h"

#include "core/error.h"
#include "core/math.h"
#include "shader/passes.h"

namespace tilewright {
namespace {

void refuse_if_any(Syntax& kernel, bool (*is_inexact)(const Expr&), std::string_view reason) {
  for_each_node(all_arguments(kernel.body), [&](const Expr& e) {
    if (!is_inexact(e)) return;
    fail(ErrorKind::unsupported, "{}; the option narrow_f64 (--narrow-f64) allows f32 instead",
         reason);
  });
}

/// f64 is exact or refused, unless the user allows narrowing.
void fit_types(Syntax& kernel, const Capabilities& caps) {
  if (!caps.narrow_f64) refuse_if_any(kernel, is_f32_stand_in, "this function has no f64 form");
  lower_types(kernel);
  if (caps.float64) return;
  if (caps.narrow_f64) return narrow_doubles(kernel);
  refuse_if_any(
      kernel, [](const Expr& e) { return e.dtype() == f64; }, "this device has no f64 arithmetic");
}

}  // namespace

PrintedKernel print(const Kernel& kernel) {
  const Capabilities& caps = kernel.caps();
  Syntax syntax = kernel.syntax();
  const bool grouped = syntax.of_items && caps.workgroups;
  PrintedKernel printed{.groups =
                            grouped ? ceil_div(syntax.count, syntax.invocations) : syntax.count};

  fit_types(syntax, caps);
  widen_accesses(syntax, caps);
  printed.uniforms = name_subexpressions(syntax, caps);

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
