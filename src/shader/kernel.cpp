#include "shader/kernel.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace tilewright {
namespace {

using Kind = Statement::Kind;

constexpr int kItemsPerGroup = 128;

/// With this many, the rate at which workgroups start limits a short kernel, so they are larger.
constexpr int kManyItems = 1 << 19;

/// Packing rounds, so whatever only rounds can go.
Expr unrounded(const Expr& half) {
  if (half.op() == Op::nearest) return unrounded(half.arg(0));
  return half.op() == Op::cast && half.arg(0).dtype() == f32 ? half.arg(0) : half;
}

/// The unsigned type of the same size.
DType bits_type(DType dtype) {
  return bytes_of(dtype) == 1 ? u8 : bytes_of(dtype) == 2 ? u16 : u32;
}

Expr join_bits(std::span<const Expr> elements) {
  Expr word = bits_of(elements[0]);
  for (std::size_t i = 1; i < elements.size(); ++i)
    word = word | bits_of(elements[i]) << (32 / elements.size() * i);
  return word;
}

/// Four 8-bit integers as a word. What is done alike to all four is done once, to the word.
Expr join_bytes(std::span<const Expr> bytes) {
  const Expr& first = bytes[0];
  const auto all = [&](const auto& holds) { return std::ranges::all_of(bytes, holds); };
  if (!all([&](const Expr& e) { return e.op() == first.op() && e.id() == first.id(); }))
    return join_bits(bytes);
  const auto share_condition = [&](const Expr& e) { return e.arg(0).same(first.arg(0)); };
  const auto joined_argument = [&](int i) {
    Exprs arguments;
    for (const Expr& e : bytes) arguments.push_back(e.arg(i));
    return join_bytes(arguments);
  };
  const auto is_in_its_place = [&](const Expr& e) {
    return e.arg(1).same(first.arg(1) / 4 * 4 + (&e - bytes.data()));
  };
  const auto is_from_its_place = [&](const Expr& e) {
    return e.same(element_in(first.arg(0), u8, &e - bytes.data()));
  };
  switch (first.op()) {
    case Op::load:
      if (!all(share_condition) || !all(is_in_its_place)) break;
      return Kernel::load(first.id(), u32, first.arg(1) / 4, first.arg(0));
    case Op::cast:
      if (first.arg(0).dtype() != u32 || !all(is_from_its_place)) break;
      return first.arg(0);
    case Op::select:
      if (!all(share_condition)) break;
      return select(first.arg(0), joined_argument(1), joined_argument(2));
    case Op::bit_xor: return joined_argument(0) ^ joined_argument(1);
    case Op::bitcast:
      if (!all([](const Expr& e) { return is_byte(e.arg(0).dtype()); })) break;
      return joined_argument(0);
    default: break;
  }
  return join_bits(bytes);
}

Exprs prepend(const Expr& first, Exprs rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

Statement transfer(Kind kind, Matrix matrix, const MatrixPlace& place) {
  return {.kind = kind,
          .args = {place.offset, place.stride},
          .id = place.array.id,
          .column_major = place.column_major,
          .matrices = {matrix.id}};
}

}  // namespace

Exprs pack_words(const Exprs& elements) {
  const DType dtype = elements.at(0).dtype();
  const int bytes = bytes_of(dtype);
  ensure(elements.size() * bytes % 4 == 0, "elements fill whole words");
  Exprs words;
  for (std::size_t i = 0; i < elements.size(); i += std::max(4 / bytes, 1)) {
    if (bytes == 8) {
      for (const int part : {0, 1}) words.push_back(make(Op::word, u32, {elements[i]}, part));
    } else if (dtype == f16) {
      words.push_back(
          make(Op::pack_halves, u32, {unrounded(elements[i]), unrounded(elements[i + 1])}));
    } else {
      const auto parts = std::span(elements).subspan(i, 4 / bytes);
      words.push_back(is_byte(dtype) ? join_bytes(parts) : join_bits(parts));
    }
  }
  return words;
}

Exprs unpack_words(const Exprs& words, DType dtype) {
  Exprs elements;
  for (const Expr& word : words) {
    if (dtype == f16) {
      for (const int half : {0, 1}) elements.push_back(make(Op::half, f32, {word}, half));
    } else {
      elements.push_back(bitcast(dtype, word));
    }
  }
  return elements;
}

Expr bits_of(const Expr& element) {
  if (element.dtype() == boolean) return cast(u32, element);
  if (is_byte(element.dtype()) && element.op() == Op::cast && element.arg(0).dtype() == i32)
    return bitcast(u32, element.arg(0)) & 0xff;
  return cast(u32, bitcast(bits_type(element.dtype()), element));
}

Expr element_in(const Expr& word, DType dtype, const Expr& part) {
  const Expr shifted = word >> cast(u32, part * (8 * bytes_of(dtype)));
  if (dtype != f16) return bitcast(dtype, cast(bits_type(dtype), shifted));
  return cast(f16, part.is_constant() ? make(Op::half, f32, {word}, part.id())
                                      : make(Op::half, f32, {shifted}, 0));
}

void Var::set(const Expr& value) const { kernel_->assign(*this, value); }

Kernel::Kernel(std::string name, const Capabilities& caps) : caps_(&caps) {
  syntax_.name = std::move(name);
}

Kernel Kernel::of_items(std::string name, const Capabilities& caps, const Dim& count) {
  Kernel k(std::move(name), caps);
  const bool many = count.is_constant() && count >= kManyItems;
  k.syntax_.of_items = true;
  k.syntax_.invocations =
      std::min(many ? 2 * kItemsPerGroup : kItemsPerGroup, caps.max_invocations);
  k.syntax_.count = count.expr();
  k.syntax_.work_index = k.declare(Op::variable, "item", kIndex, count.expr());
  k.syntax_.local_index = k.declare(Op::variable, "local", kIndex, k.invocations());
  return k;
}

Kernel Kernel::of_groups(std::string name, const Capabilities& caps, const Dim& count,
                         int invocations) {
  ensure(caps.workgroups && invocations <= caps.max_invocations, "the workgroup fits the device");
  Kernel k(std::move(name), caps);
  k.syntax_.invocations = invocations;
  k.syntax_.count = count.expr();
  k.syntax_.work_index = k.declare(Op::variable, "group", kIndex, count.expr());
  k.syntax_.local_index = k.declare(Op::variable, "local", kIndex, invocations);
  return k;
}

Expr Kernel::declare(Op op, const std::string& name, DType dtype, const Expr& bound) {
  return syntax_.declare(op, name, dtype, bound);
}

void Kernel::emit(Statement statement, const std::function<void()>& body) {
  Block outer = std::exchange(syntax_.body, {});
  body();
  statement.body = std::exchange(syntax_.body, std::move(outer));
  emit(std::move(statement));
}

int Kernel::add_buffer() {
  syntax_.buffers.emplace_back();
  return static_cast<int>(syntax_.buffers.size()) - 1;
}

Expr Kernel::load(int buffer, DType dtype, const Expr& address, const Expr& guard) {
  return make(Op::load, dtype, {guard, address}, buffer);
}

void Kernel::store(int buffer, const Expr& address, const Exprs& elements) {
  syntax_.buffers.at(buffer).written = true;
  const Expr word_address = address * bytes_of(elements.at(0).dtype()) / 4;
  emit({.kind = Kind::store, .args = prepend(word_address, pack_words(elements)), .id = buffer});
}

Expr Kernel::let(const std::string& name, const Expr& value, const Expr& bound) {
  if (value.is_constant()) return value;
  Expr target = declare(Op::variable, name, value.dtype(), bound);
  emit({.kind = Kind::let, .target = target, .args = {value}});
  return target;
}

Expr Kernel::parameter(const std::string& name, const Dim& value, const Dim& bound) {
  Expr target = declare(Op::variable, name, kIndex, bound.expr());
  emit({.kind = Kind::parameter, .target = target, .args = {value.expr()}});
  return target;
}

Var Kernel::var(const std::string& name, const Expr& initial) {
  const Expr cell = declare(Op::cell, name, initial.dtype());
  emit({.kind = Kind::var, .target = cell, .args = {initial}});
  return {*this, cell};
}

void Kernel::assign(const Expr& cell, const Expr& value) {
  ensure(cell.dtype() == value.dtype(), "a variable keeps its type");
  emit({.kind = Kind::assign, .target = cell, .args = {value}});
}

void Kernel::loop(const std::string& name, const Expr& count, const std::function<void(Expr)>& body,
                  Unroll unroll) {
  if (count.is(0)) return;
  if (count.is(1)) return body(0);
  const Expr index = declare(Op::variable, name, kIndex, count.node().uniform ? count : INT32_MAX);
  emit({.kind = Kind::loop, .target = index, .args = {count}, .unroll = unroll},
       [&] { body(index); });
}

void Kernel::when(const Expr& condition, const std::function<void()>& body) {
  if (condition.is(0)) return;
  if (condition.is(1)) return body();
  emit({.kind = Kind::when, .args = {condition}}, body);
}

Shared Kernel::shared(const std::string& name, int length, int width) {
  syntax_.arrays.push_back({text("{}_{}", name, syntax_.names++), length, width});
  int bytes = 0;
  for (const SharedDeclaration& array : syntax_.arrays) bytes += 4 * array.length * array.width;
  ensure(bytes <= caps_->shared_bytes, "the arrays fit workgroup memory");
  return {static_cast<int>(syntax_.arrays.size()) - 1};
}

Exprs Kernel::load(Shared array, const Expr& index) {
  const int width = syntax_.arrays.at(array.id).width;
  const Expr vector = declare(Op::variable, "s", u32);
  emit({.kind = Kind::shared_load,
        .target = vector,
        .args = {index},
        .id = array.id,
        .width = width});
  if (width == 1) return {vector};
  Exprs words;
  for (int i = 0; i < width; ++i) words.push_back(make(Op::component, u32, {vector}, i));
  return words;
}

void Kernel::store(Shared array, const Expr& index, const Exprs& words) {
  ensure(std::ssize(words) == syntax_.arrays.at(array.id).width, "a store fills a vector");
  emit({.kind = Kind::shared_store, .args = prepend(index, words), .id = array.id});
}

void Kernel::barrier() { emit({.kind = Kind::barrier}); }

void Kernel::subgroup_barrier() {
  syntax_.subgroups = true;
  emit({.kind = Kind::subgroup_barrier});
}

Expr Kernel::shuffle_xor(const Expr& value, int mask) {
  syntax_.subgroups = true;
  // Named here, where every invocation takes part, rather than wherever it is first used.
  return let("other", make(Op::shuffle_xor, value.dtype(), {value}, mask));
}

Matrix Kernel::declare(const std::string& name, MatrixUse use, const MatrixMultiply& multiply) {
  syntax_.subgroups = true;
  syntax_.matrices.push_back({text("{}_{}", name, syntax_.names++), use, multiply});
  return {static_cast<int>(syntax_.matrices.size()) - 1};
}

Matrix Kernel::zero_matrix(const std::string& name, const MatrixMultiply& multiply) {
  const Matrix matrix = declare(name, MatrixUse::accumulator, multiply);
  emit({.kind = Kind::matrix_zero, .matrices = {matrix.id}});
  return matrix;
}

Matrix Kernel::load(const std::string& name, MatrixUse use, const MatrixMultiply& multiply,
                    const MatrixPlace& place) {
  const Matrix matrix = declare(name, use, multiply);
  emit(transfer(Kind::matrix_load, matrix, place));
  return matrix;
}

void Kernel::reload(Matrix matrix, const MatrixPlace& place) {
  emit(transfer(Kind::matrix_reload, matrix, place));
}

void Kernel::store(Matrix matrix, const MatrixPlace& place) {
  emit(transfer(Kind::matrix_store, matrix, place));
}

Exprs Kernel::words_of(Matrix matrix) {
  const MatrixDeclaration& declared = syntax_.matrices.at(matrix.id);
  const int count = declared.rows() * declared.columns() * bytes_of(declared.dtype()) / 4;
  Exprs words;
  for (int i = 0; i < count / caps_->subgroup_size; ++i) {
    words.push_back(declare(Op::variable, "word", u32));
    emit({.kind = Kind::matrix_word, .target = words.back(), .id = i, .matrices = {matrix.id}});
  }
  return words;
}

Matrix Kernel::matrix_of(const std::string& name, MatrixUse use, const MatrixMultiply& multiply,
                         const Exprs& words) {
  const Matrix matrix = declare(name, use, multiply);
  emit({.kind = Kind::matrix_of_words, .args = words, .matrices = {matrix.id}});
  return matrix;
}

void Kernel::scale(Matrix sum, Matrix factors) {
  emit({.kind = Kind::matrix_scale, .matrices = {sum.id, factors.id}});
}

void Kernel::multiply_add(Matrix sum, Matrix a, Matrix b) {
  emit({.kind = Kind::matrix_multiply, .matrices = {sum.id, a.id, b.id}});
}

}  // namespace tilewright
