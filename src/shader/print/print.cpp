#include "shader/print/print.h"

#include <utility>

#include "core/error.h"
#include "core/f64_call.h"
#include "shader/passes/passes.h"

namespace tilewright {
namespace {

/// Unless the user allows narrowing, no f64 arithmetic that the device lacks gets here (see
/// graph/fusion/doubles.h). A kernel that only moves f64 mostly does so as pairs of words.
void fit_types(Syntax& kernel, const Capabilities& caps) {
  if (caps.narrow_f64) {
    rewrite_arguments(kernel.body, [](const Expr& e, const Exprs& args) {
      return is_f64_call(e) ? call_in_f32(static_cast<MathFunction>(e.id()), args) : Expr();
    });
  }
  lower_types(kernel);
  if (caps.float64) return;
  if (caps.narrow_f64) return narrow_doubles(kernel);
  for_each_node(all_arguments(kernel.body), [](const Expr& e) {
    if (e.dtype() != f64) return;
    fail(ErrorKind::unsupported,
         "this device has no f64 variables; the option narrow_f64 (--narrow-f64) allows f32 "
         "instead");
  });
}

}  // namespace

LoweredKernel lower(const Kernel& kernel, bool orders_terms) {
  Capabilities caps = kernel.caps();
  Syntax syntax = kernel.syntax();
  if (caps.own_subgroup_size > 0) caps = play_subgroups(syntax, caps);
  const bool grouped = syntax.of_items && caps.workgroups;
  const Expr groups = grouped ? ceil_div(syntax.count, syntax.invocations) : syntax.count;

  fit_types(syntax, caps);
  spell_out_ieee(syntax, caps);
  decode_bit_fields(syntax);
  defeat_fast_math(syntax);
  if (caps.hostile_arithmetic) play_hostile_driver(syntax);
  widen_accesses(syntax, caps);
  if (orders_terms) order_terms(syntax);
  Exprs uniforms = name_subexpressions(syntax, caps);
  return {std::move(syntax), std::move(caps), std::move(uniforms), groups};
}

PrintedKernel print(const LoweredKernel& kernel) {
  const auto& [syntax, caps, uniforms, groups] = kernel;
  Shader shader{.name = syntax.name,
                .uniforms = static_cast<int>(uniforms.size()),
                .invocations = syntax.invocations,
                .subgroups = syntax.subgroups};
  for (const BufferDeclaration& buffer : syntax.buffers) {
    shader.writes.push_back(buffer.written);
    if (buffer.written && !caps.workgroups) shader.render_targets = buffer.width / 4;
  }
  const auto printer = caps.language == Language::wgsl ? print_wgsl : print_glsl;
  shader.source = printer(syntax, caps, shader.uniforms, may_wrap(groups, caps));
  return {std::move(shader), uniforms, groups};
}

}  // namespace tilewright
