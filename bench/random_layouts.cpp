// Times seeded random copies, additions and sums of strided views on the GPU, against a plain copy.
// It prints a line of JSON for each case, which random_layouts.py reads. Usage: weft_random_layouts [SEED]
#include <cmath>
#include <iostream>
#include <numeric>
#include <random>

#include "support.hpp"

namespace weft::bench {
namespace {

using List = std::vector<index_t>;

constexpr int case_count = 200;
constexpr int top_rank = 6;
constexpr int most_summed = 4;                      // and as many kept
constexpr index_t case_bytes = index_t{256} << 20;  // Of a full operand, and far more than any cache.
constexpr index_t region_bytes = index_t{1} << 30;  // Room for one operand with its margins.

index_t product(const List& list) { return std::accumulate(list.begin(), list.end(), index_t{1}, std::multiplies{}); }

/// A window into a dense array. Each list has an entry for each axis of the window.
struct View {
  List shape;
  List stored;  ///< The array's extents.
  List start;
  List order;  ///< The axes as they lie in memory, slowest first.

  List strides() const {
    List strides(shape.size());
    index_t span = 1;
    for (std::size_t k = order.size(); k-- > 0;) strides[order[k]] = std::exchange(span, span * stored[order[k]]);
    return strides;
  }
};

struct Case {
  std::string operation;
  int element_size;
  List shape;
  List summed;
  std::vector<View> inputs;
};

/// Uses only the engine's own output, which every standard library agrees on.
class Generator {
 public:
  explicit Generator(unsigned seed) : engine_(seed) {}

  Case next() {
    const char* const operations[] = {"copy", "add", "sum"};
    Case c{operations[below(3)], 1 << below(5), {}, {}, {}};
    c.shape = shape(1 + below(top_rank), case_bytes / c.element_size);
    c.inputs.push_back(view(c.shape));
    if (c.operation == "add") {
      List second = c.shape;
      const bool broadcasts = below(2) == 0;
      for (index_t& extent : second) extent = broadcasts && below(2) == 0 ? 1 : extent;
      c.inputs.push_back(view(second));
    }
    if (c.operation == "sum") {
      const auto rank = static_cast<int>(c.shape.size());
      const int fewest = std::max(1, rank - most_summed);
      c.summed = axes(rank, true);
      c.summed.resize(fewest + below(std::min(rank, most_summed) - fewest + 1));
      std::sort(c.summed.begin(), c.summed.end());
    }
    return c;
  }

 private:
  int below(int limit) { return static_cast<int>(engine_() % limit); }

  List axes(int rank, bool shuffled) {
    List list(rank);
    std::iota(list.begin(), list.end(), 0);
    for (int k = rank - 1; shuffled && k > 0; --k) std::swap(list[k], list[below(k + 1)]);
    return list;
  }

  /// The axes share the size's logarithm at random. Three extents in four are made odd.
  List shape(int rank, index_t size) {
    List weights(rank);
    for (index_t& weight : weights) weight = 1 + below(16);
    std::sort(weights.begin(), weights.end());
    auto total = static_cast<double>(std::accumulate(weights.begin(), weights.end(), index_t{0}));
    auto rest = static_cast<double>(size);
    List extents(rank);
    auto weight = weights.begin();
    for (const index_t axis : axes(rank, true)) {
      const auto share = static_cast<double>(*weight++);
      extents[axis] = std::max<index_t>(2, std::llround(std::pow(rest, share / total))) | (below(4) != 0 ? 1 : 0);
      rest /= static_cast<double>(extents[axis]);
      total -= share;
    }
    return extents;
  }

  /// Half of the views are permuted, and half are cut from a larger array. Short axes get no margins, since those
  /// would share sectors with the data and make the case move more bytes than it counts.
  View view(const List& extents) {
    View v{extents, extents, List(extents.size()), axes(static_cast<int>(extents.size()), below(2) == 0)};
    const bool cut = below(2) == 0;
    for (std::size_t axis = 0; cut && axis < extents.size(); ++axis) {
      if (extents[axis] < 32) continue;
      v.start[axis] = below(4);
      v.stored[axis] += v.start[axis] + below(2);
    }
    return v;
  }

  std::mt19937 engine_;
};

struct Result {
  double seconds;
  index_t bytes;  ///< Each element read or written, once.
  std::string plan;
};

class Runner {
 public:
  Result copy() const {
    const auto [to, from] = std::pair(region<float>(0), region<float>(1));
    return time(view(to, {case_bytes / 2}), view(from, {case_bytes / 2}), 2 * case_bytes);
  }

  Result run(const Case& c) const {
    if (c.element_size == 1) return run_as<std::uint8_t>(c);
    if (c.element_size == 2) return run_as<f16>(c);
    if (c.element_size == 4) return run_as<float>(c);
    return c.element_size == 8 ? run_as<double>(c) : run_as<cf64>(c);
  }

 private:
  template <class T>
  T* region(int number) const {
    // The output comes last and has two regions, since a sum of bytes has wider elements.
    return reinterpret_cast<T*>(memory_.data()) + (2 - number) * region_bytes / index_t{sizeof(T)};
  }

  /// The view at one fixed rank, so that the cases share their code. `places` says where each axis goes.
  template <class T, int Rank>
  Tensor<T, Rank> input(const Case& c, int number, const List& places) const {
    const View& v = c.inputs[number];
    const List steps = v.strides();
    Shape<Rank> shape;
    Shape<Rank> strides{};
    shape.fill(1);
    for (std::size_t axis = 0; axis < places.size(); ++axis) {
      shape[places[axis]] = v.shape[axis];
      strides[places[axis]] = steps[axis];
    }
    return view(region<T>(1 + number) + std::inner_product(steps.begin(), steps.end(), v.start.begin(), index_t{0}),
                shape, strides);
  }

  template <class T>
  Result run_as(const Case& c) const {
    index_t bytes = 0;
    for (const View& v : c.inputs) bytes += product(v.shape) * c.element_size;
    List places;
    index_t next[2] = {0, most_summed};
    for (index_t axis = 0; axis < std::ssize(c.shape); ++axis) {
      places.push_back(next[std::count(c.summed.begin(), c.summed.end(), axis)]++);
    }
    if (c.operation == "sum") return time_into_dense(sum(input<T, 2 * most_summed>(c, 0, places), {4, 5, 6, 7}), bytes);
    const auto first = input<T, top_rank>(c, 0, places);
    if (c.operation == "copy") return time_into_dense(first, bytes);
    return time_into_dense(first + input<T, top_rank>(c, 1, places), bytes);
  }

  template <class E>
  Result time_into_dense(const E& x, index_t bytes_read) const {
    return time(view(region<typename E::value_type>(0), x.shape()), x, bytes_read);
  }

  /// The best of three batches of calls.
  template <class Out, class E>
  Result time(const Out& out, const E& x, index_t bytes_read) const {
    constexpr int calls = 8;
    double best = HUGE_VAL;
    for (int batch = 0; batch < 3; ++batch) {
      best = std::min(best, seconds_per_call(gpu_, calls, [&] { gpu_.assign(out, x); }));
    }
    return {best, bytes_read + out.size() * index_t{sizeof(typename Out::value_type)}, gpu_.explain(out, x)};
  }

  Gpu gpu_;
  Tensor<float, 1> memory_ = uniform(gpu_, {region_bytes}, 1);
};

std::ostream& operator<<(std::ostream& out, const List& list) {
  out << '[';
  for (std::size_t k = 0; k < list.size(); ++k) out << (k > 0 ? ", " : "") << list[k];
  return out << ']';
}

void print(const Case& c, Result result, const Result& copy) {
  std::replace(result.plan.begin(), result.plan.end(), '\n', ';');
  std::cout << R"({"operation": ")" << c.operation << R"(", "element_size": )" << c.element_size << R"(, "shape": )"
            << c.shape << R"(, "summed": )" << c.summed << R"(, "inputs": [)";
  for (const View& v : c.inputs) {
    std::cout << (&v == c.inputs.data() ? "" : ", ") << R"({"shape": )" << v.shape << R"(, "stored": )" << v.stored
              << R"(, "start": )" << v.start << R"(, "order": )" << v.order << '}';
  }
  std::cout << R"(], "copy_seconds": )"
            << copy.seconds * static_cast<double>(result.bytes) / static_cast<double>(copy.bytes) << R"(, "seconds": )"
            << result.seconds << R"(, "plan": ")" << result.plan << "\"}\n";
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) try {
  using namespace weft::bench;
  Generator generator(argc > 1 ? static_cast<unsigned>(std::stoul(argv[1])) : 1);
  const Runner runner;
  const Result copy = runner.copy();
  std::cerr << "A copy moves " << static_cast<double>(copy.bytes) / copy.seconds * 1e-9 << " GB/s.\n";
  for (int i = 0; i < case_count; ++i) {
    const Case c = generator.next();
    print(c, runner.run(c), copy);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "weft_random_layouts: " << error.what() << '\n';
  return 1;
}
