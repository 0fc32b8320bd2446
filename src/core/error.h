// Raising errors. Bad input fails with an ErrorKind that says whose fault it is; `ensure` is for
// Tilewright's own bugs.
#pragma once

#include <fmt/base.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "tilewright/error.h"

namespace tilewright {

std::string vformat_text(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, without the weight of its header.
template <class... Args>
std::string text(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return vformat_text(pattern.get(), fmt::make_format_args(arguments...));
}

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<const Args&...> pattern,
                       const Args&... arguments) {
  throw Error(kind, text(pattern, arguments...));
}

inline void ensure(bool holds, std::string_view expectation) {
  // Formatting a std::string_view here would come before fmt/format.h specialises that.
  if (!holds) {
    fail(ErrorKind::internal, "internal error: expected that {}", fmt::string_view(expectation));
  }
}

/// A size that prints as "256 MiB".
struct Bytes {
  std::int64_t count;
};
std::string to_string(Bytes bytes);

/// Each item as it would be formatted, with `separator` between them.
template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string result;
  std::string_view before;
  for (const auto& item : items) {
    result += text("{}{}", before, item);
    before = separator;
  }
  return result;
}

/// `formatter.format`, which fmt's light header declares but does not define.
fmt::appender write_text(const fmt::formatter<fmt::string_view>& formatter, fmt::string_view words,
                         fmt::format_context& context);

template <class T>
concept Printable = !std::is_arithmetic_v<T> && !std::is_convertible_v<T, std::string_view> &&
                    requires(const T& value) { std::string(to_string(value)); };

}  // namespace tilewright

/// Whatever has a `to_string` can be formatted.
template <tilewright::Printable T>
struct fmt::formatter<T> : fmt::formatter<fmt::string_view> {
  auto format(const T& value, fmt::format_context& context) const {
    return tilewright::write_text(*this, std::string(to_string(value)), context);
  }
};
