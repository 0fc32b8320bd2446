#include "frontend/onnx/operators/transformer/sequences.h"

#include "graph/ops/indexing/search.h"

namespace tilewright::onnx {

Sequences::Sequences(const Node& node, int starts, const std::optional<Dim>& length)
    : tokens_(node.input(0).dim(0)),
      starts_(node.input(starts, Rank{1})),
      batch_(starts_.dim(0) - 1) {
  if (batch_ < 1) node.fail("input \"{}\" must have at least 2 elements", node.input_name(starts));
  node.check_range(starts, slice(starts_, 0, 0, 1), 0, 0);
  node.check_range(starts, slice(starts_, 0, batch_, 1), tokens_, tokens_);
  node.check_range(starts, lengths(), 0, length.value_or(tokens_));
  if (length || batch_ == 1) {
    length_ = length.value_or(tokens_);
  } else {
    length_ =
        min(host_dim(node.host_values(reduce(Reduction::max, lengths(), {0})).front()), tokens_);
  }
}

Value Sequences::lengths() const {
  return slice(starts_, 0, 1, batch_) - slice(starts_, 0, 0, batch_);
}

Value Sequences::padded(const Value& x) const {
  if (!x) return x;
  if (x.dim(0) != tokens_)
    reject("{} does not have a row for each of {} tokens", x.type(), tokens_);
  return generate(joined({batch_, length_}, part(x.shape(), 1)),
                  [&](Reader& read, const Position& at) {
                    const Expr token = cast(kIndex, read(starts_, {at[0]})) + at[1];
                    const Expr end = min(cast(kIndex, read(starts_, {at[0] + 1})), tokens_.expr());
                    return read(x, joined({token}, part(at, 2)), in_range(token, end));
                  });
}

Value Sequences::packed(const Value& x) const {
  const Value owners = generate({tokens_}, [&](Reader& read, const Position& at) {
    return partition_point(batch_ - 1, [&](const Expr& i, const Expr& inside) {
      return cast(kIndex, read(starts_, {i + 1}, inside)) <= at[0];
    });
  });
  return generate(joined({tokens_}, part(x.shape(), 2)), [&](Reader& read, const Position& at) {
    const Expr owner = data_index(read(owners, {at[0]}), batch_);
    return read.padded(x,
                       joined({owner, at[0] - cast(kIndex, read(starts_, {owner}))}, part(at, 1)));
  });
}

Value Sequences::last_rows(const Value& x, const Dim& count) const {
  const Value ends = lengths();
  return generate(replaced(x.shape(), 1, count), [&](Reader& read, const Position& at) {
    return read.padded(x, replaced(at, 1, cast(kIndex, read(ends, {at[0]})) + at[1]));
  });
}

}  // namespace tilewright::onnx
