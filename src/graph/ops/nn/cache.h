// Writing new rows into a decoder's cache, and recognising a value that does so.
#pragma once

#include <optional>

#include "graph/value.h"

namespace tilewright {

/// A cache of [batch, heads, `rows`, head size]: the first `kept` rows of `past`, then `added`,
/// then zeros. `past` may be left out. If `end` is given, the zeros start there at the latest.
/// `kept` and `end` are i32 vectors, with an element for each batch.
Value extend_cache(const Value& past, const Value& added, const Value& kept, const Value& end,
                   const Dim& rows);

/// `past`, with `added` written along `axis` from each batch's element of the vector `starts`. A
/// negative one counts from the end. If it is `circular`, what does not fit goes to the front.
Value overwrite_cache(const Value& past, const Value& added, const Value& starts, int axis,
                      bool circular);

/// A value that is `past` with the rows `added` along `axis`.
struct CacheUpdate {
  Value past, added;
  int axis = 0;
  Value starts = {};         ///< Where they go in each batch. If absent, they follow `past`.
  bool clears_rest = false;  ///< The rows after them become zeros.
};

/// The operands of `present`, if it updates an input by `concat` or by one of the above.
std::optional<CacheUpdate> as_cache_update(const Value& present);

/// Rows that a run stores into one of its inputs, from `start` along `axis`.
struct NewRows {
  Value storage, rows;
  int axis = 0;
  Dim start = 0;

  const Dim& count() const { return rows.dim(axis); }
  Dim end() const { return start + count(); }
};

/// The storage, as a value that is ready only once it has those rows.
Value with_new_rows(const NewRows& append);

/// What `value` was made from, if `with_new_rows` made it. The `storage` is then `value` itself.
std::optional<NewRows> new_rows_of(const Value& value);

}  // namespace tilewright
