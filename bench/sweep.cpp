// What changing shapes cost. Every input of the model is integers of shape [batch,length].
#include <fmt/format.h>

#include <algorithm>

#include "driver.h"

namespace tilewright::bench {
namespace {

/// Plans every length at every batch, and returns the median time of one.
double sweep(const Session& session, std::int64_t longest, std::span<const std::int64_t> batches) {
  std::vector<double> times;
  for (const std::int64_t batch : batches) {
    for (std::int64_t length = 1; length <= longest; ++length) {
      Session::Shapes shapes;
      for (const TensorInfo& input : session.model().inputs()) shapes[input.name] = {batch, length};
      const Clock::time_point start = Clock::now();
      session.prepare(shapes);
      times.push_back(milliseconds_since(start));
    }
  }
  std::sort(times.begin(), times.end());
  return times.at(times.size() / 2);
}

void measure(const Device& /*device*/, const Session& session,
             const std::vector<std::int64_t>& numbers) {
  const std::span<const std::int64_t> batches = std::span(numbers).subspan(1);
  const double new_shape = sweep(session, numbers[0], batches);
  const SessionStatistics first = session.statistics();
  sweep(session, numbers[0], batches);
  const SessionStatistics second = session.statistics();
  fmt::println(R"({{"programs": {}, "pipelines": {}, "new_shape_ms": {:.3f}, )"
               R"("second_sweep_programs": {}, "second_sweep_pipelines": {}}})",
               first.programs, first.pipelines, new_shape, second.programs - first.programs,
               second.pipelines - first.pipelines);
}

}  // namespace
}  // namespace tilewright::bench

int main(int argc, char** argv) {
  return tilewright::bench::drive(argc, argv, 2, "LONGEST BATCH...", tilewright::bench::measure);
}
