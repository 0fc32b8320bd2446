// The WGSL printer.
#include <algorithm>
#include <array>
#include <bit>

#include "shader/print/listing.h"
#include "shader/print/print.h"
#include "target/features.h"

namespace tilewright {
namespace {

using Kind = Statement::Kind;

/// WGSL evaluates a bitcast of a constant while compiling, where it may reject or flush the result.
/// A call of a function is left until the shader runs.
constexpr std::string_view kFloatOf =
    "fn float_of(bits: u32) -> f32 { return bitcast<f32>(bits); }";

std::string type_name(DType dtype, int width = 1) {
  if (width > 1) return text("vec{}u", width);
  switch (dtype) {
    case boolean: return "bool";
    case u32: return "u32";
    case f32: return "f32";
    default: return "i32";
  }
}

std::string literal(const Expr& e) {
  const int64_t bits = e.node().id;
  if (e.dtype() == boolean) return bits != 0 ? "true" : "false";
  if (e.dtype() == u32) return text("{}u", bits);
  if (e.dtype() == f32) {
    const auto value = static_cast<float>(e.number().value_or(0));
    return has_decimal_literal(value)
               ? text("{}f", value)
               : text("float_of({:#x}u)", std::bit_cast<std::uint32_t>(value));
  }
  return bits <= INT32_MIN ? "i32(-2147483648)" : text("{}i", std::min<int64_t>(bits, INT32_MAX));
}

std::string function_name(const Expr& e) {
  switch (e.op()) {
    case Op::round: return "round";
    case Op::rsqrt: return "inverseSqrt";
    case Op::dot_bytes: return "dot4I8Packed";
    case Op::bitcast: return text("bitcast<{}>", type_name(e.dtype()));
    case Op::cast: return type_name(e.dtype());
    default: return usual_name(e.op());
  }
}

std::string spell(const Expr& e);

std::string operand(const Expr& e) {
  return !infix(e).empty() || e.op() == Op::negate ? text("({})", spell(e)) : spell(e);
}

/// WGSL wants the count of a shift unsigned, and a constant one below 32 even in unused code.
std::string shift_count(const Expr& count) {
  if (const auto bits = count.integer()) return text("{}u", *bits & 31);
  return count.dtype() == u32 ? operand(count) : text("u32({})", spell(count));
}

std::string spell(const Expr& e) {
  if (e.dtype() == kIndex && (e.op() == Op::divide || e.op() == Op::remainder)) {
    return text("i32(u32({}){}u32({}))", spell(e.arg(0)), infix(e), spell(e.arg(1)));
  }
  switch (e.op()) {
    case Op::constant: return literal(e);
    case Op::symbol: return text("sizes.size{}", e.id());
    case Op::variable:
    case Op::cell: return e.node().name;
    case Op::negate: return (e.dtype() == u32 ? "0u - " : "-") + operand(e.arg(0));
    case Op::bit_not: return (e.dtype() == boolean ? "!" : "~") + operand(e.arg(0));
    case Op::shift_left:
    case Op::shift_right: return text("{}{}{}", operand(e.arg(0)), infix(e), shift_count(e.arg(1)));
    case Op::select:
      return text("select({}, {}, {})", spell(e.arg(2)), spell(e.arg(1)), spell(e.arg(0)));
    case Op::pack_halves: return text("pack2x16float(vec2f({}))", list(e.args(), spell));
    case Op::half: return text("unpack2x16float({}).{}", spell(e.arg(0)), "xy"[e.id()]);
    case Op::vector_load:
      // A negative constant is an error, even where a guard keeps it from being read.
      return text("buffer{}[{}]", e.id(),
                  e.arg(1).integer().value_or(0) < 0 ? "0" : spell(e.arg(1)));
    case Op::component: return text("{}.{}", spell(e.arg(0)), "xyzw"[e.id()]);
    case Op::shuffle_xor: return text("subgroupShuffleXor({}, {}u)", spell(e.arg(0)), e.id());
    default:
      if (!infix(e).empty()) return list(e.args(), operand, infix(e));
      return text("{}({})", function_name(e), list(e.args(), spell));
  }
}

/// The words that a store has after its address, as one value.
std::string stored_vector(const Statement& store) {
  const auto words = std::span(store.args).subspan(1);
  return words.size() == 1 ? spell(words[0]) : text("vec{}u({})", words.size(), list(words, spell));
}

std::string matrix_type(const MatrixDeclaration& matrix) {
  constexpr std::array kUses = {"left", "right", "result"};
  return text("subgroup_matrix_{}<{}, {}, {}>", kUses.at(static_cast<std::size_t>(matrix.use)),
              matrix.dtype(), matrix.columns(), matrix.rows());
}

class Printer : Listing {
 public:
  Printer(const Syntax& kernel, const Capabilities& caps) : kernel_(kernel), caps_(caps) {}

  std::string run(int uniforms, bool wrapped) {
    if (kernel_.subgroups) subgroup_directives();
    line("// {}", kernel_.name);
    declarations(uniforms);
    line("\n@compute @workgroup_size({})", kernel_.invocations);
    if (kernel_.subgroups && pins_subgroups(caps_)) line("@subgroup_size({})", caps_.subgroup_size);
    line("fn main(@builtin(workgroup_id) group: vec3u, {}) {{", local_builtins());
    block([&] {
      indices(wrapped);
      // No dispatch has a third axis.
      if (kernel_.hidden_zero.defined()) line("let {} = group.z;", spell(kernel_.hidden_zero));
      statements(kernel_.body);
    });
    const std::string source = take();
    return source.find("float_of(") == std::string::npos ? source
                                                         : text("{}\n{}\n", source, kFloatOf);
  }

 private:
  void subgroup_directives() {
    const bool has_matrices = !kernel_.matrices.empty();
    line("enable subgroups;");
    if (pins_subgroups(caps_)) line("enable subgroup_size_control;");
    if (has_matrices) line("enable chromium_experimental_subgroup_matrix;");
    if (std::ranges::count(kernel_.matrices, f16, &MatrixDeclaration::dtype) > 0)
      line("enable f16;");
    // A browser cannot see that a condition or an address is the same for all of a subgroup.
    if (has_matrices) line("diagnostic(off, chromium.subgroup_matrix_uniformity);");
    line("diagnostic(off, subgroup_uniformity);\n");
  }

  std::string local_builtins() const {
    if (!kernel_.subgroups) return "@builtin(local_invocation_index) local: u32";
    return text("@builtin(subgroup_id) subgroup: u32, @builtin(subgroup_invocation_id) lane: u32{}",
                may_have_wider_subgroups(caps_) ? ", @builtin(subgroup_size) lanes: u32" : "");
  }

  void declarations(int uniforms) {
    for (int i = 0; const BufferDeclaration& buffer : kernel_.buffers) {
      line("@group(0) @binding({0}) var<storage, {1}> buffer{0}: array<{2}>;", i++,
           buffer.written ? "read_write" : "read", type_name(u32, buffer.width));
    }
    if (uniforms > 0) {
      std::string sizes;
      for (int i = 0; i < uniforms; ++i) sizes += text("size{}: i32, ", i);
      line("struct Sizes {{ {}}}", sizes);
      line("@group(0) @binding({}) var<uniform> sizes: Sizes;", kernel_.buffers.size());
    }

    for (const SharedDeclaration& array : kernel_.arrays) {
      line("var<workgroup> {}: array<{}, {}>;", array.name, type_name(u32, array.width),
           array.length);
    }
  }

  /// All invocations of a surplus workgroup return together, so later barriers are in uniform
  /// control flow.
  void indices(bool wrapped) {
    const std::string local = spell(kernel_.local_index);
    if (kernel_.subgroups) {
      // Nothing says that the lanes of a subgroup have consecutive `local_invocation_index`.
      // The `min` changes nothing, but lets Dawn prove that indices into workgroup memory are in
      // bounds. Its checks would make a product on matrices take 1.4 times as long.
      line("let {} = i32(min(subgroup * {} + lane, {}u));", local,
           may_have_wider_subgroups(caps_) ? "lanes" : text("{}u", caps_.subgroup_size),
           kernel_.invocations - 1);
    } else {
      line("let {} = i32(local);", local);
    }
    std::string index =
        wrapped ? text("i32(group.y * {}u + group.x)", caps_.max_groups) : "i32(group.x)";
    if (kernel_.of_items) index += text(" * {}i + {}", kernel_.invocations, local);
    line("let {} = {};", spell(kernel_.work_index), index);
    if (wrapped || kernel_.of_items) {
      line("if ({} >= {}) {{ return; }}", spell(kernel_.work_index), spell(kernel_.count));
    }
  }

  void statements(const Block& body) {
    for (const Statement& s : body) statement(s);
  }

  void let(const Statement& s, const std::string& value) {
    if (s.args[0].op() != Op::vector_load || s.args[0].arg(0).is(1)) {
      return line("let {} = {};", spell(s.target), value);
    }
    line("var {} = {}(0u);", spell(s.target), type_name(u32, s.width));
    line("if ({}) {{ {} = {}; }}", spell(s.args[0].arg(0)), spell(s.target), value);
  }

  /// WGSL cannot ask for unrolling, and the guard against endless loops that its compilers add
  /// keeps drivers from doing it unasked.
  void loop(const Statement& s) {
    if (s.unroll != Unroll::yes || !s.args[0].is_constant() || caps_.simulates_loops) {
      // No dispatch extends along z, which a compiler cannot know.
      line("for (var {0} = {1}; {0} < {2}; {0}++) {{", spell(s.target),
           caps_.simulates_loops ? "i32(group.z)" : "0i", operand(s.args[0]));
      return block([&] { statements(s.body); });
    }
    for (int i = 0; i < s.args[0].id(); ++i) {
      line("{{");
      block([&] {
        line("let {} = {}i;", spell(s.target), i);
        statements(s.body);
      });
    }
  }

  void statement(const Statement& s) {
    const std::string first = s.args.empty() ? "" : spell(s.args[0]);
    switch (s.kind) {
      case Kind::let: return let(s, first);
      case Kind::var: return line("var {} = {};", spell(s.target), first);
      case Kind::assign: return line("{} = {};", spell(s.target), first);
      case Kind::loop: return loop(s);
      case Kind::when: line("if ({}) {{", first); return block([&] { statements(s.body); });
      case Kind::store: return line("buffer{}[{}] = {};", s.id, first, stored_vector(s));
      case Kind::shared_load:
        return line("let {} = {}[{}];", spell(s.target), kernel_.arrays[s.id].name, first);
      case Kind::shared_store:
        return line("{}[{}] = {};", kernel_.arrays[s.id].name, first, stored_vector(s));
      case Kind::subgroup_barrier:
      case Kind::barrier: return line("workgroupBarrier();");
      default: return matrix_statement(s);
    }
  }

  /// Offsets and strides count the array's own vectors, whatever the matrix's elements are.
  void matrix_statement(const Statement& s) {
    const auto name = [&](int i) { return kernel_.matrices[s.matrices[i]].name; };
    const std::string type = matrix_type(kernel_.matrices[s.matrices.at(0)]);
    const char* order = s.column_major ? "col_major" : "row_major";
    switch (s.kind) {
      case Kind::matrix_zero: return line("var {} = {}();", name(0), type);
      case Kind::matrix_load:
      case Kind::matrix_reload:
        return line("{}{} = subgroupMatrixLoad<{}, {}>(&{}, {});",
                    s.kind == Kind::matrix_load ? "var " : "", name(0), type, order,
                    kernel_.arrays[s.id].name, list(s.args, spell));
      case Kind::matrix_store:
        return line("subgroupMatrixStore<{}>(&{}, {}, {}, {});", order, kernel_.arrays[s.id].name,
                    spell(s.args[0]), name(0), spell(s.args[1]));
      case Kind::matrix_multiply:
        return line("{0} = subgroupMatrixMultiplyAccumulate({1}, {2}, {0});", name(0), name(1),
                    name(2));
      default: fail(ErrorKind::internal, "WGSL has no statement {}", static_cast<int>(s.kind));
    }
  }

  const Syntax& kernel_;
  const Capabilities& caps_;
};

}  // namespace

std::string print_wgsl(const Syntax& kernel, const Capabilities& caps, int uniforms, bool wrapped) {
  return Printer(kernel, caps).run(uniforms, wrapped);
}

}  // namespace tilewright
