#include "graph/fusion/materialization.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "graph/chunks.h"
#include "graph/fusion/attention.h"
#include "graph/fusion/epilogue.h"
#include "graph/fusion/few_rows.h"
#include "graph/ops/shapes.h"

namespace tilewright {
namespace {

/// A map is stored rather than repeat this many operations for each of its elements.
constexpr double kMostRepeatedWork = 8;
constexpr double kMostWork = 1e6;

/// A map that is this much larger than anything it reads is recomputed, unless it is costly.
constexpr double kBroadcastGrowth = 4;
constexpr double kMostBroadcastWork = 32;

/// How often a contraction is assumed to load each element of an operand.
constexpr double kOperandVisits = 64;

// Limits on one kernel, which bound the time to compile it and the recursion that builds it.
constexpr double kMaxInlinedNodes = 2000;
constexpr int kMaxInlinedDepth = 64;

constexpr double kSmallConstantBytes = 16384;

/// How the kernel of one stored value uses a vertex.
struct Use {
  double evaluations = 0;
  bool in_rows = true;  ///< Only through elementwise maps and reductions of rows.
};

/// What inlining a vertex adds to a kernel, which counts against the kernel's limits.
struct Footprint {
  std::set<int> buffers;
  std::set<Hash> symbols;
  double nodes = 0;
  int depth = 0;
  double scratch = 0;  ///< Bindings for what an earlier pass of its main operation wrote.
};

/// The symbols in a value's body, and in the shapes by which it addresses its inputs and itself.
std::set<Hash> symbols_of(const Vertex& v) {
  Exprs roots = exprs(v.value.shape());
  if (!v.leaf) {
    if (v.value->body.defined()) roots.push_back(v.value->body);
    for (const Value& input : v.value->inputs)
      std::ranges::copy(exprs(input.shape()), std::back_inserter(roots));
  }
  std::erase_if(roots, [](const Expr& e) { return e.node().symbols == nullptr; });
  std::set<Hash> symbols;
  for_each_node(roots, [&](const Expr& e) {
    if (e.op() == Op::symbol) symbols.insert(e.hash());
  });
  return symbols;
}

class Materializer {
 public:
  Materializer(const std::vector<Vertex>& graph, const Capabilities& caps,
               const FusionOptions& options)
      : graph_(graph),
        caps_(caps),
        options_(options),
        decisions_(graph.size()),
        work_(graph.size()),
        rows_(graph.size()),
        hosted_rows_(graph.size()),
        uses_(graph.size()),
        footprints_(graph.size()) {}

  std::vector<Materialization> run() {
    const int count = static_cast<int>(graph_.size());
    for (int i = 0; i < count; ++i) decisions_[i].stored = must_store(graph_[i]);
    // A map that reads two main operations goes in the epilogue of the later one, as the earlier is
    // stored by then.
    for (int i = count; i-- > 0;) claim_epilogue(i);
    for (int i = 0; i < count; ++i) add_up_work(i);
    for (int i = 0; i < count; ++i) trace_rows(i);
    for (int i = 0; i < count; ++i) claim_prologue(i);
    for (int i = count; i-- > 0;) weigh(i);
    // A cut is one more buffer for every kernel that reads the vertex, measured already or not.
    do {
      has_cut_ = false;
      for (int i = 0; i < count; ++i) limit_size(i);
    } while (has_cut_);
    return std::move(decisions_);
  }

 private:
  bool must_store(const Vertex& v) const {
    if (v.leaf || v.users.empty()) return !v.literal;
    if (options_.across_operators || v.view || v.inputs.empty()) return false;
    return std::any_of(v.users.begin(), v.users.end(), [&](int user) {
      return !graph_[user].users.empty() && graph_[user].value->origin != v.value->origin;
    });
  }

  void claim_epilogue(int main_op) {
    const Vertex& v = graph_[main_op];
    if (v.leaf || v.is(Primitive::map) || v.rows || decisions_[main_op].epilogue_order) return;
    const auto allowed = [&](int member, const Order& order) {
      const Vertex& m = graph_[member];
      const bool splits_words = is_sequential(v.value) && elements_per_word(m.value.dtype()) > 1;
      if (splits_words || decisions_[member].epilogue_order ||
          m.value->is_constant != v.value->is_constant)
        return false;
      if (!m.users.empty()) return options_.across_operators || m.value->origin == v.value->origin;
      const bool whole_words =
          v.is(Primitive::reduce) || divides(elements_per_word(m.value.dtype()), v.value.dim(-1));
      return whole_words && is_row_major(m.value.shape(), order);
    };
    Epilogue epilogue = find_epilogue(graph_, {main_op}, allowed);
    for (const int sibling : siblings_of(main_op)) {
      Epilogue joint = find_epilogue(graph_, {sibling, main_op}, allowed);
      if (joint.size() == 2) continue;
      epilogue = std::move(joint);
      break;
    }
    for (const auto& [member, order] : epilogue) {
      decisions_[member].epilogue_order = order;
      decisions_[member].stored = member == epilogue.rbegin()->first;
    }
  }

  bool has_few_rows(int i) const { return tilewright::has_few_rows(graph_, i, caps_, options_); }

  /// The earlier products of the same few rows, with the same shape.
  std::vector<int> siblings_of(int product) const {
    std::vector<int> siblings;
    if (!has_few_rows(product)) return siblings;
    const Vertex& v = graph_[product];
    std::ranges::copy_if(graph_[v.inputs[0]].users, std::back_inserter(siblings), [&](int other) {
      return other < product && !decisions_[other].epilogue_order && has_few_rows(other) &&
             same_shape(graph_[other].value.shape(), v.value.shape());
    });
    return siblings;
  }

  void claim_prologue(int operand) {
    const std::vector<int>& users = graph_[operand].users;
    if (users.empty() || !std::ranges::all_of(users, [&](int i) { return has_few_rows(i); }))
      return;
    prologues_.merge(find_prologue(graph_, operand, rows_));
  }

  void add_up_work(int i) {
    const Vertex& v = graph_[i];
    if (!v.is(Primitive::map)) return;
    double work = v.work;
    for (const Expr& read : v.reads) {
      const int input = v.inputs[read.id()];
      if (!decisions_[input].stored) work += work_[input];
    }
    work_[i] = std::clamp(work, 0.0, kMostWork);
  }

  /// Marks the reductions of rows, and the elementwise maps that follow from them.
  void trace_rows(int i) {
    const Vertex& v = graph_[i];
    if (v.leaf || decisions_[i].epilogue_order) return;
    rows_[i] = v.rows;
    if (!v.is(Primitive::map) || v.value->decodes) return;
    for (const Expr& read : v.reads) {
      const int input = v.inputs[read.id()];
      const std::optional<Rows>& rows = rows_[input];
      if (rows && !decisions_[input].stored && is_elementwise(v.value, read) && spans(v, *rows))
        rows_[i] = rows;
    }
  }

  /// Whether a kernel that works a row at a time could compute `v`.
  bool spans(const Vertex& v, const Rows& rows) const {
    return same_shape(v.value.shape(), rows.reduced_shape()) ||
           (caps_.workgroups && same_shape(v.value.shape(), rows.shape));
  }

  /// Puts a vertex that follows from a reduction of `rows` in the kernel of its one user, if it
  /// can.
  bool host(int i, const Rows& rows) {
    if (uses_[i].size() != 1 || !uses_[i].begin()->second.in_rows) return false;
    const int root = uses_[i].begin()->first;
    const Vertex& r = graph_[root];
    if (decisions_[root].epilogue_order || !spans(r, rows)) return false;
    if (r.value->is_constant != graph_[i].value->is_constant) return false;
    if (r.users.empty() && same_shape(r.value.shape(), rows.shape) &&
        !(is_row_major(rows.shape, rows_innermost(rows, row_major(r.value.rank()))) &&
          divides(elements_per_word(r.value.dtype()), rows.length()))) {
      return false;
    }
    // The invocations of a row would have to write a part of a word.
    const bool is_narrow_result = r.users.empty() && elements_per_word(r.value.dtype()) > 1;
    if (is_narrow_result && caps_.workgroups && !same_shape(r.value.shape(), rows.shape))
      return false;
    std::optional<Rows>& hosted = hosted_rows_[root];
    if (!hosted) hosted = rows;
    return hosted->reduced == rows.reduced && same_shape(hosted->shape, rows.shape);
  }

  /// Whether it is one number, that takes an operation or two on others that need none. An
  /// invocation works that out just once, however often it reads it.
  bool is_simple_scalar(const Vertex& v) const {
    const auto needs_no_work = [&](int input) {
      return graph_[input].view || decisions_[input].stored || work_[input] == 0;
    };
    return v.elements == 1 && v.work <= kMostRepeatedWork &&
           std::ranges::all_of(v.inputs, needs_no_work);
  }

  bool worth_storing(int i) {
    const Vertex& v = graph_[i];
    if (prologues_.contains(i)) return false;
    if (const std::optional<Rows>& rows = rows_[i]) return !host(i, *rows);
    if (v.view || v.literal) return false;
    double evaluations = 0;
    bool every_run = false;
    for (const auto& [root, use] : uses_[i]) {
      evaluations += use.evaluations;
      every_run |= !graph_[root].value->is_constant;
    }
    if (v.value->is_constant && every_run)
      return work_[i] > 0 && v.source_bytes > 0 && worth_folding(v);
    if (work_[i] == 0 || v.value->decodes || is_simple_scalar(v)) return false;
    const bool broadcasts = v.elements > kBroadcastGrowth * v.source_elements;
    if (broadcasts && work_[i] <= kMostBroadcastWork && !decisions_[i].operand) return false;
    return (evaluations / v.elements - 1) * work_[i] > kMostRepeatedWork;
  }

  /// Decides whether to store a vertex whose users are all decided, and adds up how often each
  /// kernel would then evaluate its inputs.
  void weigh(int i) {
    const Vertex& v = graph_[i];
    Materialization& decision = decisions_[i];
    if (v.leaf) return;
    if (!decision.stored && !decision.epilogue_order) decision.stored = worth_storing(i);
    if (decision.stored) {
      uses_[i] = {{i, {.evaluations = v.elements}}};
      hosted_rows_[i] = v.rows;
    }
    for (const auto& [root, use] : uses_[i]) {
      for (int input = 0; input < std::ssize(v.inputs); ++input) {
        const Use added = use_of_input(v, input, use);
        Use& total = uses_[v.inputs[input]][root];
        // Within a kernel, two users of one element share its evaluation.
        total = {std::max(total.evaluations, added.evaluations), total.in_rows && added.in_rows};
      }
    }
    const bool feeds = v.value->contiguous || (v.view && decision.operand);
    for (int input = 0; input < std::ssize(v.inputs); ++input) {
      decisions_[v.inputs[input]].operand |= feeds || input < matrix_operands(v.value);
    }
    uses_[i].clear();
  }

  Use use_of_input(const Vertex& v, int input, const Use& use) const {
    const double elements = graph_[v.inputs[input]].elements;
    if (input == 0 && has_few_queries(v.value)) return {elements, false};  // Kept in registers.
    if (input < matrix_operands(v.value)) return {elements * kOperandVisits, false};
    if (is_sequential(v.value)) return {elements, false};
    if (v.rows) return {elements, use.in_rows};
    Use result{0, use.in_rows && v.is(Primitive::map)};
    for (const Expr& read : v.reads) {
      if (read.id() != input) continue;
      const bool is_part = !read.arg(0).is(1) && v.inputs.size() > 1;  // Of a concatenation.
      const double share = is_part ? std::min(elements / v.elements, 1.0) : 1;
      result.evaluations += use.evaluations * typical(v.value->window) * share;
      result.in_rows = result.in_rows && is_elementwise(v.value, read);
    }
    return result;
  }

  /// How many bindings `copies` of the vertex need if they are stored.
  double chunks(int i, int copies = 1) const {
    const Value& value = graph_[i].value;
    return count_chunks(value.dtype(), joined(value.shape(), {copies}), caps_);
  }

  double bindings(const Footprint& footprint) const {
    double count = std::ssize(footprint.symbols) > kMostSizesInUniforms ? 1 : 0;
    for (const int buffer : footprint.buffers) count += chunks(buffer);
    return count + footprint.scratch;
  }

  Footprint footprint_as_input(int i) const {
    if (decisions_[i].stored) return {.buffers = {i}, .nodes = 1};
    Footprint footprint = footprints_[i];
    // The epilogue of a sort is in its last merge, which reads keys with their positions.
    if (graph_[i].is(Primitive::sort)) footprint.scratch = chunks(graph_[i].inputs[0], 2);
    return footprint;
  }

  void measure(int i) {
    const Vertex& v = graph_[i];
    Footprint total{.symbols = symbols_of(v)};
    if (v.is(Primitive::segments)) total.buffers.insert(i);  // For the totals of its blocks.
    if (!v.leaf && v.value->body.defined()) {
      for_each_node({&v.value->body, 1},
                    [&](const Expr& e) { total.nodes += e.dtype() == kIndex ? 0 : 1; });
    }
    for (int input = 0; input < std::ssize(v.inputs); ++input) {
      const Footprint part = footprint_as_input(v.inputs[input]);
      const auto reads = std::count_if(v.reads.begin(), v.reads.end(),
                                       [&](const Expr& read) { return read.id() == input; });
      total.buffers.insert(part.buffers.begin(), part.buffers.end());
      total.symbols.insert(part.symbols.begin(), part.symbols.end());
      total.depth = std::max(total.depth, part.depth + 1);
      total.scratch = std::max(total.scratch, part.scratch);
      // A main operation is evaluated once, however many paths lead to it.
      const bool once = decisions_[v.inputs[input]].epilogue_order || rows_[v.inputs[input]];
      total.nodes =
          once ? std::max(total.nodes, part.nodes) + 1
               : total.nodes + part.nodes * static_cast<double>(std::max<int64_t>(reads, 1));
    }
    footprints_[i] = std::move(total);
  }

  /// Stores a vertex or, as a view may be far larger than its source, that source.
  void cut_at(int i) {
    const Vertex& v = graph_[i];
    if (v.view && !decisions_[v.inputs[0]].stored && !graph_[v.inputs[0]].leaf) {
      cut_at(v.inputs[0]);
      measure(i);
    } else {
      has_cut_ |= !std::exchange(decisions_[i].stored, true);
    }
  }

  /// Stores the inputs of a vertex, largest first, until its kernel is within the limits.
  void limit_size(int i) {
    const Vertex& v = graph_[i];
    for (measure(i); !v.leaf; measure(i)) {
      const Footprint& own = footprints_[i];
      const bool crowded =
          bindings(own) + (caps_.workgroups && decisions_[i].stored ? chunks(i) : 1) >
          caps_.max_bindings;
      const bool deep = own.depth > kMaxInlinedDepth;
      if (!crowded && !deep && own.nodes <= kMaxInlinedNodes) return;
      const auto burden = [&](int input) {
        const Footprint part = footprint_as_input(input);
        return crowded ? (decisions_[input].stored ? 1.0 : bindings(part))
               : deep  ? part.depth
                       : part.nodes / 16;
      };
      const auto worst = std::max_element(v.inputs.begin(), v.inputs.end(),
                                          [&](int a, int b) { return burden(a) < burden(b); });
      if (worst == v.inputs.end() || burden(*worst) <= 1 || graph_[*worst].leaf) return;
      cut_at(*worst);
    }
  }

  const std::vector<Vertex>& graph_;
  const Capabilities& caps_;
  const FusionOptions& options_;
  std::vector<Materialization> decisions_;
  std::vector<double>
      work_;  // For each element, if all the maps before it that may be were inlined.
  std::vector<std::optional<Rows>> rows_;  // Of the reduction that each vertex follows from.
  std::vector<std::optional<Rows>>
      hosted_rows_;                       // Of the reductions in each stored vertex's kernel.
  std::vector<std::map<int, Use>> uses_;  // By the stored vertex whose kernel it is.
  std::vector<Footprint> footprints_;
  std::set<int> prologues_;
  bool has_cut_ = false;
};

}  // namespace

std::vector<Materialization> materialize(const std::vector<Vertex>& graph, const Capabilities& caps,
                                         const FusionOptions& options) {
  return Materializer(graph, caps, options).run();
}

bool worth_folding(const Vertex& v) {
  const double bytes = v.elements * bytes_of(v.value.dtype());
  // The factor allows padding five channels to eight. Widening or broadcasting at least doubles the
  // size.
  return bytes <= std::max(1.75 * v.source_bytes, kSmallConstantBytes);
}

Order rows_innermost(const Rows& rows, Order order) {
  const auto along = std::stable_partition(order.begin(), order.end(),
                                           [&](int axis) { return !rows.reduced[axis]; });
  std::sort(along, order.end());
  return order;
}

}  // namespace tilewright
