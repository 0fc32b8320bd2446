// Sweeps the maths library over the whole range of f32, on the best device of each back end, and
// compares it with the host's library in double precision.
#include "core/math.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "graph/ops.h"
#include "graph/tracer.h"
#include "tilewright/tilewright.h"

namespace tilewright::test {
namespace {

using Floats = std::vector<float>;
using Limits = std::numeric_limits<float>;
using Function = std::function<Expr(const Expr& x, const Expr& y)>;

/// A model that applies a function to each pair of elements of two vectors.
struct Applier final : Model::State {
  struct Finished final : Tracer {
    Value result;
    Stop advance(const ReadBack& /*read_back*/) override { return {.live = {result}}; }
    std::unique_ptr<Tracer> clone() const override { return std::make_unique<Finished>(*this); }
  };

  explicit Applier(Function f) : function(std::move(f)) {
    inputs = {{.name = "x", .dtype = f32}, {.name = "y", .dtype = f32}};
    outputs = {{.name = "result", .dtype = f32}};
  }

  std::unique_ptr<Tracer> trace(Values arguments, const tilewright::Limits&) const override {
    auto tracer = std::make_unique<Finished>();
    tracer->result = map(arguments[0], arguments[1], function);
    return tracer;
  }

  Function function;
};

/// The least and the greatest that GPUs are trusted with: they may flush denormals to 0, and divide
/// by multiplying with a reciprocal.
constexpr double kTiny = 0x1p-124;
constexpr double kHuge = 0x1p125;

/// Numbers of every exponent, more of them near 1, and the places where formulas change or fail.
Floats sweep(unsigned seed) {
  std::mt19937 random(seed);
  Floats numbers;
  const auto add = [&](double x) { numbers.insert(numbers.end(), {float(x), -float(x)}); };
  const auto fraction = [&] { return static_cast<double>(random()) * 0x1p-32; };
  for (int i = 0; i < 8000; ++i) add(kTiny * std::pow(kHuge / kTiny, fraction()));
  for (const double scale : {1, 4, 100}) {
    for (int i = 0; i < 8000; ++i) add(scale * fraction());
  }
  for (int i = 1; i <= 200; ++i) {
    for (const float edge : {float(i * 0.25), float(i * std::numbers::pi / 4)}) {
      for (const float towards : {0.0F, edge, Limits::max()}) add(std::nextafter(edge, towards));
    }
  }
  for (const float special : {0.0F, Limits::infinity(), Limits::quiet_NaN()}) add(special);
  std::shuffle(numbers.begin(), numbers.end(), random);
  return numbers;
}

/// In units of the last place of f32, at most.
double error_of(float actual, double exact) {
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) == std::isnan(actual) ? 0 : HUGE_VAL;
  if (actual == static_cast<float>(exact)) return 0;
  if (std::fabs(exact) < kTiny) return std::fabs(actual) < 2 * kTiny ? 0 : HUGE_VAL;
  if (std::isinf(exact)) return HUGE_VAL;
  return std::fabs(actual - exact) / std::fabs(exact) * 0x1p23;
}

const std::vector<Device>& each_device() {
  static const auto& devices = *[] {
    auto* opened = new std::vector<Device>;  // Drivers unload before statics do.
    const DeviceList list = list_devices();
    for (const DeviceInfo& info : list.devices) {
      if (info.index == 0) opened->emplace_back(DeviceOptions{.backend = info.backend});
    }
    return opened;
  }();
  REQUIRE_FALSE(devices.empty());
  return devices;
}

/// `allowance` is the error allowed for a given exact result.
void check(const std::string& name, const Function& function,
           const std::function<double(double, double)>& reference,
           const std::function<double(double exact)>& allowance) {
  static const Floats xs = sweep(1);
  static const Floats ys = sweep(2);
  const Tensors inputs{{"x", Tensor({std::ssize(xs)}, xs)}, {"y", Tensor({std::ssize(ys)}, ys)}};
  for (const Device& device : each_device()) {
    const Tensor result =
        Session(device, Model(std::make_shared<Applier>(function))).run(inputs).at("result");
    int wrong = 0;
    for (std::size_t i = 0; i < xs.size() && wrong < 5; ++i) {
      const float actual = result.values<float>()[i];
      const double exact = reference(xs[i], ys[i]);
      if (error_of(actual, exact) <= allowance(exact)) continue;
      ++wrong;
      FAIL_CHECK(text("{}: {} of x = {}, y = {} is {}, not {}", device.info().backend, name, xs[i],
                      ys[i], actual, exact));
    }
    CHECK(wrong == 0);
  }
}

double exactly(double /*exact*/) { return 0; }
double closely(double /*exact*/) { return 6; }

/// Rounding the argument of an exponential costs a unit for each power of e in the result.
double as_an_exponential(double exact) {
  return 6 + (std::isnormal(exact) ? std::fabs(std::log(std::fabs(exact))) : 0);
}

void check(const std::string& name, Expr (*function)(const Expr&), double (*reference)(double),
           double (*allowance)(double) = closely) {
  check(
      name, [&](const Expr& x, const Expr&) { return function(x); },
      [&](double x, double) { return reference(x); }, allowance);
}

TEST_SUITE_BEGIN("maths");

TEST_CASE("classification and rounding are exact") {
  check(
      "is_nan", [](const Expr& x) { return cast(f32, is_nan(x)); },
      [](double x) { return double(std::isnan(x)); }, exactly);
  check(
      "is_infinite", [](const Expr& x) { return cast(f32, is_infinite(x)); },
      [](double x) { return double(std::isinf(x)); }, exactly);
  check("ceil", ceil, std::ceil, exactly);
  check("trunc", trunc, std::trunc, exactly);
  check("round", round, std::nearbyint, exactly);
}

TEST_CASE("quotients and remainders are exact") {
  check("exact_quotient", exact_quotient, [](double x, double y) { return x / y; }, exactly);
  check("fmod", fmod, [](double x, double y) { return std::fmod(x, y); }, exactly);
}

TEST_CASE("exponentials and logarithms") {
  check("exp", exp, std::exp, as_an_exponential);
  check("expm1", expm1, std::expm1, as_an_exponential);
  check("log", log, std::log);
  check("log1p", log1p, std::log1p);
  check(
      "pow", pow, [](double x, double y) { return std::pow(x, y); },
      [](double exact) { return 4 * as_an_exponential(exact); });
}

TEST_CASE("circular functions") {
  check("sin", sin, std::sin);
  check("cos", cos, std::cos);
  check("tan", tan, std::tan);
  check("asin", asin, std::asin);
  check("acos", acos, std::acos);
  check("atan", atan, std::atan);
}

TEST_CASE("hyperbolic functions") {
  check("sinh", sinh, std::sinh, as_an_exponential);
  check("cosh", cosh, std::cosh, as_an_exponential);
  check("tanh", tanh, std::tanh);
  check("asinh", asinh, std::asinh);
  check("acosh", acosh, std::acosh);
  check("atanh", atanh, std::atanh);
}

TEST_CASE("sigmoid and erf") {
  check("sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, as_an_exponential);
  check("erf", erf, std::erf);
}

TEST_CASE("the normal distribution is within two last places of 1") {
  check(
      "normal_cdf", normal_cdf, [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; },
      [](double exact) { return std::fmax(2 / exact, 2); });
}

TEST_SUITE_END();

}  // namespace
}  // namespace tilewright::test
