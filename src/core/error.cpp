#include "core/error.h"

#include <fmt/format.h>

namespace tilewright {

std::string vformat_text(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

fmt::appender write_text(const fmt::formatter<fmt::string_view>& formatter, fmt::string_view words,
                         fmt::format_context& context) {
  return formatter.format(words, context);
}

std::string to_string(Bytes bytes) {
  auto amount = static_cast<double>(bytes.count);
  for (const char* unit : {"bytes", "KiB", "MiB", "GiB"}) {
    if (amount < 1024) return text("{:.4g} {}", amount, unit);
    amount /= 1024;
  }
  return text("{:.4g} TiB", amount);
}

}  // namespace tilewright
