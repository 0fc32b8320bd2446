#include "frontend/onnx/lower/importer.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/error.h"
#include "frontend/onnx/lower/frame.h"
#include "frontend/onnx/lower/site.h"

namespace tilewright::onnx {
namespace {

Outcome lower(const Operator& row, const Site& site, Data inputs) {
  if (!row.rearranges || inputs.empty()) return row.lower(Node(site, std::move(inputs)));
  const int64_t packed_type = std::exchange(inputs[0].packed_type, 0);
  Data results = std::get<Data>(row.lower(Node(site, std::move(inputs))));
  for (Datum& result : results) result.packed_type = packed_type;
  return results;
}

class Importer final : public Tracer {
 public:
  Importer(Frame outermost, const Limits& limits)
      : stack_{{.frame = std::move(outermost)}}, limits_(limits) {}

  Stop advance(const ReadBack& read_back) override {
    try {
      finish(read_back);
    } catch (const Pause& pause) {
      return {.wanted = pause.wanted, .live = joined(live(), pause.kept), .checks = take_checks()};
    }
    return {.live = outputs(), .checks = take_checks()};
  }

  std::unique_ptr<Tracer> clone() const override { return std::make_unique<Importer>(*this); }

 private:
  struct Level {
    Frame frame;
    Continuation then = {};  ///< What the node that entered the frame does when it ends.
  };

  void finish(const ReadBack& read_back) {
    try {
      while (stack_.size() > 1 || !stack_.back().frame.finished()) {
        new_checks_.clear();
        step(read_back);
      }
    } catch (const Error& error) {
      fail(error.kind(), "{}{}", location(), error.what());
    }
  }

  /// Lowers a node, or enters or leaves a frame. A step that pauses is later taken again.
  void step(const ReadBack& read_back) {
    if (++steps_ > limits_.nodes) {
      fail(ErrorKind::unsupported,
           "the model expands to more than {} nodes; raise the limit on nodes", limits_.nodes);
    }
    Level& top = stack_.back();
    if (top.frame.finished()) {
      Outcome outcome = top.then.resume ? resume(read_back) : top.frame.results();
      stack_.pop_back();
      follow(std::move(outcome));
    } else if (top.frame.node().function != nullptr) {
      stack_.push_back({.frame = top.frame.call()});
    } else if (const Operator* row = top.frame.node().row) {
      follow(lower(*row, site_of(top.frame, read_back), top.frame.inputs()));
    } else {
      fail(ErrorKind::unsupported, "this operator is not supported");
    }
  }

  Outcome resume(const ReadBack& read_back) {
    const auto& [frame, then] = stack_.back();
    Frame& caller = stack_[stack_.size() - 2].frame;
    return then.resume(Node(site_of(caller, read_back), caller.inputs()), then.kept,
                       frame.results());
  }

  void follow(Outcome outcome) {
    for (IndexCheck& check : new_checks_) {
      check.subject = location() + check.subject;
      check.origin = stack_.back().frame.origin();
      checks_.push_back(std::move(check));
    }
    Frame& frame = stack_.back().frame;
    if (Data* results = std::get_if<Data>(&outcome)) return frame.complete(std::move(*results));
    auto& [graph, arguments, then] = std::get<Call>(outcome);
    stack_.push_back({.frame = frame.enter(*graph, std::move(arguments), fresh_serial(frame)),
                      .then = std::move(then)});
  }

  /// The checks so far. Layers often repeat one, and the first stands for them all.
  IndexChecks take_checks() {
    std::unordered_set<Hash> seen;
    IndexChecks distinct;
    for (IndexCheck& check : std::exchange(checks_, {})) {
      if (seen.insert(check.hash()).second) distinct.push_back(std::move(check));
    }
    return distinct;
  }

  Hash fresh_serial(const Frame& frame) { return mix(frame.serial(), ++entries_); }

  static bool is_trip(const Level& level) { return static_cast<bool>(level.then.resume); }

  Site site_of(Frame& frame, const ReadBack& read_back) {
    return {.proto = frame.node(),
            .attributes = frame.attributes(),
            .usage = frame.usage(),
            .checks = new_checks_,
            .read_back = read_back,
            .limits = limits_,
            .serial = frame.serial(),
            .in_loop = replays_ || std::ranges::any_of(stack_, is_trip),
            .replays = replays_,
            .lower_replayed = [this, &frame, &read_back](const GraphProto& body, Data arguments,
                                                         const Dim& trips) {
              return lower_replayed(frame.enter(body, std::move(arguments), frame.serial()), trips,
                                    read_back);
            }};
  }

  std::optional<ReplayedBody> lower_replayed(Frame body, const Dim& trips,
                                             const ReadBack& read_back) {
    Importer inner(std::move(body), limits_);
    inner.replays_ = replays_.value_or(1) * trips;
    inner.steps_ = steps_;
    std::optional<ReplayedBody> results;
    try {
      inner.finish(read_back);
      results = ReplayedBody{inner.stack_.back().frame.results(), inner.take_checks()};
    } catch (const Pause&) {
      results = std::nullopt;
    }
    steps_ = inner.steps_;
    return results;
  }

  /// For errors: the node that is being lowered, after those whose bodies it is in.
  std::string location() const {
    std::string path;
    for (const Level& level : stack_) {
      if (!level.frame.finished()) path += text("{}: ", level.frame.node());
    }
    return path;
  }

  Values live() const {
    Values values;
    for (const Level& level : stack_) {
      level.frame.collect(values);
      collect_tensors(level.then.kept, values);
    }
    return values;
  }

  Values outputs() const {
    const Frame& frame = stack_.back().frame;
    Values values;
    for (const Datum& result : frame.results()) {
      const ValueInfo& declared = frame.graph().outputs[values.size()];
      if (!result.tensor) {
        fail(ErrorKind::invalid_model, "output \"{}\" is not a tensor", declared.name);
      }
      if (result.packed_type != 0) {
        fail(ErrorKind::unsupported,
             "output \"{}\" has the element type {}, which is not supported", declared.name,
             element_type(result.packed_type).name);
      }
      if (declared.type_code != 0 && dtype_from_code(declared.type_code) != result.tensor.dtype()) {
        fail(ErrorKind::invalid_model, "output \"{}\" is declared as {}, but is {}", declared.name,
             dtype_from_code(declared.type_code), result.tensor.type());
      }
      values.push_back(result.tensor);
    }
    return values;
  }

  std::vector<Level> stack_;
  IndexChecks checks_;      ///< Since it last stopped.
  IndexChecks new_checks_;  ///< Of the present step. They are dropped if it pauses.
  Limits limits_;
  int64_t steps_ = 0;
  uint64_t entries_ = 0;
  std::optional<Dim> replays_;
};

}  // namespace

std::unique_ptr<Tracer> import_graph(const GraphProto& graph, Values arguments,
                                     const Limits& limits) {
  return std::make_unique<Importer>(Frame(graph, data_of(arguments)), limits);
}

}  // namespace tilewright::onnx
