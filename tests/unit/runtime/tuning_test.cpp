#include "runtime/tuning.h"

#include <doctest/doctest.h>

namespace tilewright::test {
namespace {

TEST_CASE("a tuning is found again under a driver's name that ends in a space") {
  const DeviceInfo device{.name = "gpu", .driver = "driver "};
  const Winners winners{{"problem", parse_schedule("registers tile=32x32x8 work=4x4")}};
  TuningFile file("");
  file.of(device) = winners;
  CHECK(TuningFile(file.contents()).of(device) == winners);
}

}  // namespace
}  // namespace tilewright::test
