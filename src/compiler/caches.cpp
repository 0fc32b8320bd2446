#include "compiler/caches.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "graph/ops.h"
#include "kernels/operands.h"
#include "shader/passes/spread_stores.h"

namespace tilewright {
namespace {

// Capacity comes in steps of this many rows, or of fewer if those would take more than these bytes.
constexpr int64_t kMostSpareRows = 256;
constexpr int64_t kMostSpareBytes = 2 << 20;

constexpr int kVectorBytes = 16;

/// The bytes of the axes after `axis`, which stay together in memory.
Dim row_bytes(const Value& x, int axis) {
  return product(part(x.shape(), axis + 1)) * bytes_of(x.dtype());
}

/// It follows from the size, so a run can tell whether a past has the storage that its plan
/// expects.
Dim capacity_for(const Value& present, int axis) {
  const Dim bytes = product(part(present.shape(), 0, axis)) * row_bytes(present, axis);
  const Dim step = max(min(kMostSpareBytes / bytes, kMostSpareRows), 1);
  return ceil_div(present.dim(axis), step) * step;
}

/// How often each value is an operand or a result.
std::unordered_map<Hash, int> count_uses(const Values& results, const Carried& carried) {
  std::unordered_map<Hash, int> uses;
  for (const Value& result : results) ++uses[result.hash()];
  for (const Value& value : topological_order(results, carried)) {
    if (carried.contains(value.hash())) continue;
    for (const Value& input : value->inputs) ++uses[input.hash()];
  }
  return uses;
}

/// The outputs that update an input which nothing else reads, in rows of whole vectors.
InPlaceCaches candidates(const LastStage& stage) {
  InPlaceCaches found;
  for (int output = 0; output < std::ssize(stage.outputs); ++output) {
    const Value& present = stage.outputs[output];
    if (stage.carried.contains(present.hash())) continue;
    const std::optional<CacheUpdate> update = as_cache_update(present);
    if (!update || update->added->is_constant) continue;
    const auto input = std::ranges::find(stage.arguments, update->past.hash(), &Value::hash);
    if (input == stage.arguments.end()) continue;
    found.push_back({static_cast<int>(input - stage.arguments.begin()), output, present, *update});
  }
  if (found.empty()) return found;
  const auto uses = count_uses(joined(stage.outputs, stage.checked), stage.carried);
  std::erase_if(found, [&](const InPlaceCache& cache) {
    return uses.at(cache.update.past.hash()) != 1 ||
           std::ranges::count(stage.outputs, cache.present.hash(), &Value::hash) != 1 ||
           row_bytes(cache.present, cache.update.axis) % kVectorBytes != 0;
  });
  return found;
}

/// The row at which every batch is overwritten, if there is one such and the new rows fit there.
std::optional<Dim> common_start(const CacheUpdate& update, const Exprs& starts) {
  const Dim start = host_dim(starts.front());
  const Dim last = update.past.dim(update.axis) - update.added.dim(update.axis);
  Expr holds = in_range(start.expr(), last.expr() + 1);
  for (const Expr& other : starts) holds = holds & (host_dim(other).expr() == start.expr());
  return Dim::holds(holds) ? std::optional(start) : std::nullopt;
}

Hash identity_of_new_rows(const InPlaceCache& cache) { return mix(cache.storage.hash(), "rows"); }

/// The storage, as something that is ready only once `added` has been computed. Fusion sees no
/// reader of the copy in between, and so stores that as it does a result: row-major, in its type.
Value filled_with(const InPlaceCache& cache, const Value& added) {
  Value::Node rows = as_result(added, 0).node();
  rows.identity = identity_of_new_rows(cache);
  rows.origin = cache.present->origin;
  return with_new_rows({cache.storage, Value(std::move(rows)), cache.update.axis, cache.start});
}

Value present_in(const Value& storage, const InPlaceCache& cache) {
  const CacheUpdate& update = cache.update;
  const Dim end = cache.start + update.added.dim(update.axis);
  return generate(cache.present.shape(), [&](Reader& read, const Position& at) {
    const bool has_stale_rows = update.clears_rest && !cache.grows;
    return read(storage, at, has_stale_rows ? at[update.axis] < end.expr() : Expr(true));
  });
}

}  // namespace

CacheSearch find_caches(const LastStage& stage, const Signature& signature, Symbols& symbols) {
  CacheSearch search;
  for (InPlaceCache& cache : candidates(stage)) {
    const auto& [past, added, axis, starts, clears_rest] = cache.update;
    const Dim rows = cache.present.dim(axis);
    cache.grows = rows == past.dim(axis) + added.dim(axis);
    const Leave needed = cache.grows ? Leave::extend : Leave::overwrite;
    if ((!cache.grows && rows != past.dim(axis)) ||
        !signature.allows(symbols, cache.input, needed, cache.output))
      continue;

    const Dim capacity = cache.grows ? capacity_for(cache.present, axis) : rows;
    cache.storage = Value({.primitive = Primitive::input,
                           .type = {past.dtype(), replaced(cache.present.shape(), axis, capacity)},
                           .identity = mix(past.hash(), "storage"),
                           .origin = cache.present->origin});
    if (cache.storage.size() * bytes_of(past.dtype()) > stage.chunk_bytes) continue;

    cache.start = past.dim(axis);
    if (!cache.grows) {
      const std::optional<Exprs> known = host_elements(starts, stage.read_back);
      if (!known && std::ranges::count(search.wanted, starts.hash(), &Value::hash) == 0)
        search.wanted.push_back(starts);
      const std::optional<Dim> start = known ? common_start(cache.update, *known) : std::nullopt;
      if (!start) continue;
      cache.start = *start;
    }
    search.caches.push_back(std::move(cache));
  }
  return search;
}

const InPlaceCache* find_cache(const InPlaceCaches& caches, Value InPlaceCache::* member,
                               Hash hash) {
  const auto found = std::ranges::find_if(
      caches, [&](const InPlaceCache& cache) { return (cache.*member).hash() == hash; });
  return found == caches.end() ? nullptr : &*found;
}

Values read_from_storage(const Values& roots, const InPlaceCaches& caches, const Carried& carried) {
  if (caches.empty()) return roots;
  // A present's hash changes with what it is computed from, but only it reads its past.
  std::unordered_map<Hash, const InPlaceCache*> by_past;
  Carried opaque = carried;
  for (const InPlaceCache& cache : caches) {
    by_past[cache.update.past.hash()] = &cache;
    opaque.erase(cache.present.hash());
  }
  return rewrite_graph(roots, opaque, [&](const Value& value) {
    for (const Value& input : value->inputs) {
      if (!by_past.contains(input.hash())) continue;
      const InPlaceCache& cache = *by_past.at(input.hash());
      if (carried.contains(cache.present.hash())) return present_in(cache.storage, cache);
      const Values& operands = cache.present->inputs;
      const auto added = std::ranges::find(operands, cache.update.added.hash(), &Value::hash);
      return present_in(filled_with(cache, value->inputs[added - operands.begin()]), cache);
    }
    return value;
  });
}

Value storage_behind(const Value& view) { return view->inputs.at(0); }

void bind_to_storage(Pass& pass, const InPlaceCaches& caches) {
  for (const InPlaceCache& cache : caches) {
    for (Stored& buffer : pass.buffers) {
      if (buffer.value->identity == cache.storage->identity) buffer.value = cache.storage;
    }
    Value& written = pass.buffers.front().value;
    if (written->identity != identity_of_new_rows(cache)) continue;
    const int axis = cache.update.axis;
    const Dim words = row_bytes(written, axis) / 4;
    pass.kernel = spread_stores(pass.kernel, {.length = written.dim(axis) * words,
                                              .offset = cache.start * words,
                                              .stride = cache.storage.dim(axis) * words});
    written = cache.storage;
  }
}

}  // namespace tilewright
