// The GLSL printer: compute shaders in GLSL 450, and fragment shaders in GLSL ES 3.00.
#include <algorithm>
#include <bit>

#include <utility>
#include "shader/print/listing.h"
#include "shader/print/print.h"

namespace tilewright {
namespace {

using Kind = Statement::Kind;

std::string type_name(DType dtype, int width = 1) {
  if (width > 1) return text("uvec{}", width);
  switch (dtype) {
    case boolean: return "bool";
    case u32: return "uint";
    case i8: return "int8_t";
    case f16: return "float16_t";
    case f32: return "float";
    case f64: return "double";
    default: return "int";
  }
}

std::string literal(const Expr& e) {
  const int64_t bits = e.node().id;
  if (e.dtype() == boolean) return bits != 0 ? "true" : "false";
  if (e.dtype() == u32) return text("{}u", bits);
  if (e.dtype() == f64) {
    return text("packDouble2x32(uvec2({}u, {}u))", bits & 0xffffffff, (bits >> 32) & 0xffffffff);
  }
  if (e.dtype() == f32) {
    const auto value = static_cast<float>(e.number().value_or(0));
    if (has_decimal_literal(value)) return text("{:#}", value);
    return text("uintBitsToFloat({:#x}u)", std::bit_cast<std::uint32_t>(value));
  }
  return bits <= INT32_MIN ? "(-2147483647 - 1)" : text("{}", std::min<int64_t>(bits, INT32_MAX));
}

std::string function_name(const Expr& e) {
  switch (e.op()) {
    case Op::round: return "roundEven";
    case Op::rsqrt: return "inversesqrt";
    case Op::bitcast:
      if (e.dtype() == f32) return e.arg(0).dtype() == u32 ? "uintBitsToFloat" : "intBitsToFloat";
      if (e.arg(0).dtype() == f32) return e.dtype() == u32 ? "floatBitsToUint" : "floatBitsToInt";
      [[fallthrough]];
    case Op::cast: return type_name(e.dtype());
    default: return usual_name(e.op());
  }
}

std::string spell(const Expr& e);

std::string operand(const Expr& e) {
  const bool compound = !infix(e).empty() || e.op() == Op::select || e.op() == Op::negate;
  return compound ? text("({})", spell(e)) : spell(e);
}

std::string spell(const Expr& e) {
  if (e.dtype() == kIndex && (e.op() == Op::divide || e.op() == Op::remainder)) {
    return text("int(uint({}){}uint({}))", spell(e.arg(0)), infix(e), spell(e.arg(1)));
  }
  if (!infix(e).empty()) return list(e.args(), operand, infix(e));
  switch (e.op()) {
    case Op::constant: return literal(e);
    case Op::symbol: return text("size{}", e.id());
    case Op::variable:
    case Op::cell: return e.node().name;
    case Op::negate: return "-" + operand(e.arg(0));
    case Op::bit_not: return (e.dtype() == boolean ? "!" : "~") + operand(e.arg(0));
    case Op::select:
      return text("{} ? {}", operand(e.arg(0)),
                  list(std::span(e.args()).subspan(1), operand, " : "));
    case Op::join_words: return text("packDouble2x32(uvec2({}))", list(e.args(), spell));
    case Op::word: return text("unpackDouble2x32({}).{}", spell(e.arg(0)), "xy"[e.id()]);
    case Op::pack_halves: return text("packHalf2x16(vec2({}))", list(e.args(), spell));
    case Op::half: return text("unpackHalf2x16({}).{}", spell(e.arg(0)), "xy"[e.id()]);
    case Op::component: return text("{}.{}", spell(e.arg(0)), "xyzw"[e.id()]);
    case Op::shuffle_xor: return text("subgroupShuffleXor({}, {}u)", spell(e.arg(0)), e.id());
    case Op::dot_bytes:
      return text("dotPacked4x8EXT(int({}), int({}))", spell(e.arg(0)), spell(e.arg(1)));
    default: return text("{}({})", function_name(e), list(e.args(), spell));
  }
}

/// The words that a store has after its address, as one value.
std::string stored_vector(const Statement& store) {
  const auto words = std::span(store.args).subspan(1);
  return words.size() == 1 ? spell(words[0]) : text("uvec{}({})", words.size(), list(words, spell));
}

std::string matrix_type(const MatrixDeclaration& matrix) {
  constexpr std::string_view kUses[] = {"A", "B", "Accumulator"};
  return text("coopmat<{}, gl_ScopeSubgroup, {}, {}, gl_MatrixUse{}>", type_name(matrix.dtype()),
              matrix.rows(), matrix.columns(), kUses[static_cast<int>(matrix.use)]);
}

/// The word that holds a list of a matrix's elements.
std::string packed(DType dtype, const std::string& elements) {
  switch (dtype) {
    case i8: return text("uint(pack32(i8vec4({})))", elements);
    case f16: return text("packFloat2x16(f16vec2({}))", elements);
    default: return text("{}({})", dtype == f32 ? "floatBitsToUint" : "uint", elements);
  }
}

std::string unpacked(DType dtype, const std::string& word, int part) {
  switch (dtype) {
    case i8: return text("unpack8(int({})).{}", word, "xyzw"[part]);
    case f16: return text("unpackFloat2x16({}).{}", word, "xy"[part]);
    default: return text("{}({})", dtype == f32 ? "uintBitsToFloat" : "int", word);
  }
}

std::string_view attribute(Unroll unroll) {
  if (unroll == Unroll::driver) return "";
  return unroll == Unroll::yes ? "[[unroll]] " : "[[dont_unroll]] ";
}

class Printer : Listing {
 public:
  Printer(const Syntax& kernel, const Capabilities& caps) : kernel_(kernel), caps_(caps) {}

  std::string run(int uniforms, bool wrapped) {
    fragment() ? fragment_declarations(uniforms) : compute_declarations(uniforms);
    line("\nvoid main() {{");
    block([&] {
      fragment() ? fragment_indices(uniforms) : compute_indices(wrapped);
      // No dispatch has a third axis, and no texture has 2^32 columns.
      if (kernel_.hidden_zero.defined()) {
        line("uint {} = {};", spell(kernel_.hidden_zero),
             fragment() ? "uint(row_layouts[0].y) >> 5" : "gl_WorkGroupID.z");
      }
      for (const Statement& s : kernel_.body) statement(s);
      if (fragment() && kernel_.body.back().kind != Kind::store) line("discard;");
    });
    return take();
  }

 private:
  bool fragment() const { return caps_.language == Language::glsl_es; }

  /// The binding that a fragment shader writes.
  int result() const {
    const auto written = std::ranges::find(kernel_.buffers, true, &BufferDeclaration::written);
    return static_cast<int>(written - kernel_.buffers.begin());
  }

  int render_targets() const { return kernel_.buffers[result()].width / 4; }

  std::string render_target(int i) const {
    return render_targets() == 1 ? text("buffer{}", result()) : text("target{}", i);
  }

  void compute_declarations(int uniforms) {
    line("#version 450");
    const auto require = [&](std::string_view name) { line("#extension GL_{} : require", name); };
    require("EXT_control_flow_attributes");
    if (kernel_.subgroups) require("KHR_shader_subgroup_shuffle");
    if (!kernel_.matrices.empty()) {
      require("KHR_cooperative_matrix");
      require("KHR_memory_scope_semantics");
      for (const auto& [dtype, name] : {std::pair(f16, "float16"), std::pair(i8, "int8")}) {
        if (std::ranges::count(kernel_.matrices, dtype, &MatrixDeclaration::dtype) > 0)
          require(text("EXT_shader_explicit_arithmetic_types_{}", name));
      }
    }
    if (uses(kernel_, Op::dot_bytes)) require("EXT_integer_dot_product");
    line("\n// {}", kernel_.name);
    line("layout(local_size_x = {}) in;", kernel_.invocations);
    std::vector<bool> is_read(kernel_.buffers.size());
    for_each_node(all_arguments(kernel_.body), [&](const Expr& e) {
      if (e.op() == Op::vector_load) is_read[e.id()] = true;
    });
    for (int i = 0; const BufferDeclaration& buffer : kernel_.buffers) {
      const std::string_view access = !buffer.written ? "readonly "
                                      : is_read[i]    ? ""
                                                      : "writeonly ";
      line("layout(std430, binding = {0}) restrict {1}buffer Buffer{0} {{ {2} buffer{0}[]; }};",
           i++, access, type_name(u32, buffer.width));
    }
    std::string sizes;
    for (int i = 0; i < uniforms; ++i) sizes += text("int size{}; ", i);
    if (uniforms > 0) line("layout(push_constant) uniform Sizes {{ {}}};", sizes);
    for (const SharedDeclaration& array : kernel_.arrays) {
      line("shared {} {}[{}];", type_name(u32, array.width), array.name, array.length);
    }
  }

  void compute_indices(bool wrapped) {
    const std::string local = spell(kernel_.local_index);
    if (kernel_.subgroups) {
      line("int {} = int(gl_SubgroupID * {}u + gl_SubgroupInvocationID);", local,
           caps_.subgroup_size);
    } else {
      line("int {} = int(gl_LocalInvocationID.x);", local);
    }
    std::string index =
        wrapped ? text("int(gl_WorkGroupID.y * {}u + gl_WorkGroupID.x)", caps_.max_groups)
                : "int(gl_WorkGroupID.x)";
    if (kernel_.of_items) index += text(" * {} + {}", kernel_.invocations, local);
    line("int {} = {};", spell(kernel_.work_index), index);
    if (wrapped || kernel_.of_items) {
      line("if ({} >= {}) return;", spell(kernel_.work_index), spell(kernel_.count));
    }
  }

  void fragment_declarations(int uniforms) {
    line("#version 300 es");
    for (const char* type : {"float", "int", "usampler2D"}) line("precision highp {};", type);
    line("\n// {}", kernel_.name);
    if (uniforms > 0) line("uniform int sizes[{}];", uniforms);
    line("uniform ivec2 row_layouts[{}];", kernel_.buffers.size());
    if (render_targets() > 1) line("uniform int first_fragment;");
    for (int i = 0; i < std::ssize(kernel_.buffers); ++i) {
      if (i != result()) {
        line("uniform usampler2D buffer{};", i);
      } else if (render_targets() == 1) {
        line("out uvec4 buffer{};", i);
      } else {
        for (int j = 0; j < render_targets(); ++j)
          line("layout(location = {}) out uvec4 {};", j, render_target(j));
      }
    }
    line(
        "\nivec2 place(int texel, ivec2 row) {{ return ivec2(texel & row.x, texel >> row.y); "
        "}}");
    // The built-in's result is mediump, and so would be whatever is computed from it alone.
    line("vec2 unpack_highp(uint word) {{ return unpackHalf2x16(word); }}");
    line("#define unpackHalf2x16 unpack_highp");
  }

  void fragment_indices(int uniforms) {
    for (int i = 0; i < uniforms; ++i) line("int size{0} = sizes[{0}];", i);
    line("int {} = {}(int(gl_FragCoord.y) << row_layouts[{}].y) + int(gl_FragCoord.x);",
         spell(kernel_.work_index), render_targets() > 1 ? "first_fragment + " : "", result());
    for (int i = 0; i < render_targets(); ++i) line("{} = uvec4(0u);", render_target(i));
    line("if ({} >= {}) return;", spell(kernel_.work_index), spell(kernel_.count));
  }

  void body(const Statement& outer) {
    block([&] {
      for (const Statement& s : outer.body) statement(s);
    });
  }

  void load(const Statement& s) {
    const Expr& guard = s.args[0].arg(0);
    const int buffer = s.args[0].id();
    const std::string address = spell(s.args[0].arg(1));
    const std::string value =
        fragment() ? text("texelFetch(buffer{0}, place({1}, row_layouts[{0}]), 0)", buffer, address)
                   : text("buffer{}[{}]", buffer, address);
    if (guard.is(1)) return declare(s, value);
    declare(s, type_name(u32, s.width) + "(0u)");
    line("if ({}) {} = {};", spell(guard), spell(s.target), value);
  }

  void declare(const Statement& s, const std::string& value) {
    line("{} {} = {};", type_name(s.target.dtype(), s.width), spell(s.target), value);
  }

  void statement(const Statement& s) {
    if (s.kind == Kind::let && s.args[0].op() == Op::vector_load) return load(s);
    const std::string first = s.args.empty() ? "" : spell(s.args[0]);
    switch (s.kind) {
      case Kind::let:
      case Kind::var: return declare(s, first);
      case Kind::assign: return line("{} = {};", spell(s.target), first);
      case Kind::loop:
        line("{0}for (int {1} = 0; {1} < {2}; ++{1}) {{", fragment() ? "" : attribute(s.unroll),
             spell(s.target), operand(s.args[0]));
        return body(s);
      case Kind::when: line("if ({}) {{", first); return body(s);
      case Kind::store:
        if (!fragment()) return line("buffer{}[{}] = {};", s.id, first, stored_vector(s));
        for (int i = 0; i < render_targets(); ++i) {
          line("{} = uvec4({});", render_target(i),
               list(std::span(s.args).subspan(1 + 4 * i, 4), spell));
        }
        return line("return;");
      case Kind::shared_load: return declare(s, text("{}[{}]", kernel_.arrays[s.id].name, first));
      case Kind::shared_store:
        return line("{}[{}] = {};", kernel_.arrays[s.id].name, first, stored_vector(s));
      case Kind::barrier: return line("barrier();");
      case Kind::subgroup_barrier: return line("subgroupBarrier();");
      default: return matrix_statement(s);
    }
  }

  void matrix_statement(const Statement& s) {
    const auto name = [&](int i) { return kernel_.matrices[s.matrices[i]].name; };
    const std::string type = matrix_type(kernel_.matrices[s.matrices[0]]);
    const DType dtype = kernel_.matrices[s.matrices[0]].dtype();
    if (s.kind == Kind::matrix_zero)
      return line("{0} {1} = {0}({2});", type, name(0), is_float(dtype) ? "0.0" : "0");
    if (s.kind == Kind::matrix_scale) return line("{0} = {0} * {1};", name(0), name(1));
    if (s.kind == Kind::matrix_multiply) {
      return line("{0} = coopMatMulAdd({1}, {2}, {0});", name(0), name(1), name(2));
    }
    const int per_word = 4 / bytes_of(dtype);
    if (s.kind == Kind::matrix_word) {
      std::vector<std::string> elements;
      for (int i = 0; i < per_word; ++i)
        elements.push_back(text("{}[{}]", name(0), s.id * per_word + i));
      return declare(s, packed(dtype, join(elements)));
    }
    if (s.kind != Kind::matrix_store && s.kind != Kind::matrix_reload)
      line("{} {};", type, name(0));
    if (s.kind == Kind::matrix_of_words) {
      for (int i = 0; i < std::ssize(s.args) * per_word; ++i)
        line("{}[{}] = {};", name(0), i,
             unpacked(dtype, spell(s.args[i / per_word]), i % per_word));
      return;
    }
    line("coopMat{}({}, {}, {}, gl_CooperativeMatrixLayout{}Major);",
         s.kind == Kind::matrix_store ? "Store" : "Load", name(0), kernel_.arrays[s.id].name,
         list(s.args, spell), s.column_major ? "Column" : "Row");
  }

  const Syntax& kernel_;
  const Capabilities& caps_;
};

}  // namespace

std::string print_glsl(const Syntax& kernel, const Capabilities& caps, int uniforms, bool wrapped) {
  return Printer(kernel, caps).run(uniforms, wrapped);
}

}  // namespace tilewright
