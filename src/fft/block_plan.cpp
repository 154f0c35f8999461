#include "fft/block_plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "fft/roots.hpp"

namespace weft::detail {
namespace {

constexpr std::array all_radices{16, 15, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2};
constexpr int usual_threads = 256;
constexpr int bank_bytes = 128;  // 32 banks of one word, on NVIDIA and AMD alike

/// The split of `length` into `passes` descending radices, none above `largest`, whose smallest is greatest.
std::vector<int> most_even_radices(int length, int passes, int largest) {
  if (passes == 1) return length <= largest ? std::vector{length} : std::vector<int>{};
  std::vector<int> best;
  for (const int radix : all_radices) {
    if (radix > largest || length % radix != 0) continue;
    std::vector<int> radices = most_even_radices(length / radix, passes - 1, radix);
    if (radices.empty() || (!best.empty() && radices.back() <= best.back())) continue;
    radices.insert(radices.begin(), radix);
    best = std::move(radices);
  }
  return best;
}

bool has_ordered_half(const BlockFftRequest& request) { return !request.in_tile && rough_factor(request.length) > 1; }

/// A row with one value of padding after each piece and one at its end, without which bank conflicts are severe.
index_t least_row_pitch(const BlockFftRequest& request) {
  return request.length * (has_ordered_half(request) ? 2 : 1) + max_fft_radix + 1;
}

index_t rows_that_fit(const BlockFftRequest& request) {
  return static_cast<index_t>(request.shared_bytes / (2 * request.real_size)) / least_row_pitch(request);
}

std::vector<int> choose_radices(const BlockFftRequest& request) {
  const auto rough = static_cast<int>(rough_factor(request.length));
  if (request.in_tile && (request.length <= max_fft_radix || request.length == rough)) return {request.length};
  if (request.sixteens) {
    const PowerOfTwoFft plan = power_of_two_plan(request.length);
    std::vector<int> radices(plan.inner_passes() + 1, max_fft_radix);
    radices.push_back(plan.last_radix());
    return radices;
  }
  // With one pass a thread has a whole row, so a warp's accesses are a row apart. A second pass brings them together.
  const bool scattered =
      2 * request.real_size * request.length > 32 && !(request.reads_across && request.writes_across);
  const bool split = scattered && small_factors(request.length).size() > 1 && rows_that_fit(request) > 0;
  for (int passes = split ? 2 : 1; passes <= BlockFft::max_passes; ++passes) {
    std::vector<int> radices = most_even_radices(request.length / rough, passes, max_fft_radix);
    if (radices.empty()) continue;
    if (rough > 1) radices.push_back(rough);
    return radices;
  }
  fail("fft", {"no block FFT has length ", request.length});
}

void set_passes(BlockFft& plan, const std::vector<int>& radices) {
  int span = plan.length;
  int twiddles = 0;
  for (const int radix : radices) {
    span /= radix;
    const int butterflies = plan.length / radix;
    plan.passes[plan.pass_count++] = {Count(radix), Count(span), butterflies, span, twiddles, butterflies};
    for (int power = 1; power < radix; ++power) twiddles += is_stored_power(power) ? span : 0;
  }
}

/// As many for a row as the matrix pass has work for, but enough to fill memory transactions.
int matrix_threads(const BlockFft& plan, const BlockFftRequest& request) {
  return std::max(plan.matrix.groups * plan.matrix.butterflies.value, least_rows_across(request.real_size));
}

/// Makes the last pass a matrix pass, and adds those that copy.
void set_matrix(BlockFft& plan, const BlockFftRequest& request) {
  BlockFftPass& last = plan.passes[plan.pass_count - 1];
  last.first_twiddle += last.first_twiddle % 2;  // roots are read in words of 16 bytes
  plan.matrix.groups = ceil_div(last.radix.value / 2, matrix_group);
  plan.matrix.butterflies = Count(last.butterflies);
  if (request.in_tile) return;
  const int threads = matrix_threads(plan, request);
  const int pieces = ceil_div(plan.length, max_copied * threads) * threads;
  const int values = ceil_div(plan.length, pieces);
  const BlockFftPass copy{Count(values), Count(pieces), pieces, pieces, 0, plan.length - (values - 1) * pieces, true};
  plan.passes[plan.pass_count] = copy;
  if (last.butterflies == 1) plan.passes[0] = copy;
}

void set_threads(BlockFft& plan, const BlockFftRequest& request) {
  const int butterflies = plan.matrix.groups > 0 ? matrix_threads(plan, request) : plan.passes[0].butterflies;
  const bool across = plan.reads_across || plan.writes_across;
  int rows = std::max((across ? usual_threads : usual_threads / 2) / butterflies, 1);
  int blocks = 1;
  if (plan.pass_count > 1) {
    const auto fitting = static_cast<int>(rows_that_fit(request));
    // Twice the least is faster, unless it leaves no room for a second block to overlap with.
    const int least = least_rows_across(request.real_size);
    if (across) rows = std::max(rows, fitting >= 4 * least ? 2 * least : least);
    rows = std::min(rows, fitting);
    blocks = fitting / rows;
  }
  // The blocks that share a multiprocessor's memory must also share its registers.
  const int most_per_row = std::max(max_block_fft_threads(request.real_size) / blocks, usual_threads) / rows;
  plan.rows = Count(rows);
  plan.threads_per_row = Count(ceil_div(butterflies, ceil_div(butterflies, most_per_row)));
  plan.matrix.lanes = Count(rows * plan.matrix.butterflies.value);
}

/// Tries every padding of the pieces and of the rows that can move them to other banks.
void set_pitches(BlockFft& plan, const BlockFftRequest& request) {
  const int value_size = static_cast<int>(2 * request.real_size);
  const BlockFft unpadded = plan;
  double least_cost = INFINITY;
  for (int piece_pad = 0; piece_pad < (plan.passes[0].copies ? 1 : bank_bytes / value_size); ++piece_pad) {
    for (int row_pad = 0; row_pad < (plan.rows.value > 1 ? bank_bytes / value_size : 1); ++row_pad) {
      BlockFft padded = unpadded;
      BlockFftPass& first = padded.passes[0];
      first.stride += piece_pad;
      padded.matrix.ordered = first.copies ? plan.length : first.radix.value * first.stride;
      padded.row_pitch = padded.matrix.ordered + (has_ordered_half(request) ? plan.length : 0) + row_pad;
      padded.shared_bytes = std::size_t{1} * padded.rows.value * padded.row_pitch * value_size;
      if (padded.shared_bytes > request.shared_bytes) continue;
      const double cost = bank_conflict_factor(padded, request.real_size) + 0.5 * padded.row_pitch / plan.length;
      if (cost >= least_cost) continue;
      least_cost = cost;
      plan = padded;
    }
  }
}

/// For each group of outputs and each pair of inputs, the roots that join them.
template <class Real>
void append_roots(std::vector<AlignedComplex<Real>>& table, int radix, int groups) {
  std::vector<AlignedComplex<Real>> roots(radix);
  for (int k = 0; k < radix; ++k) roots[k] = {Complex<Real>(root_of_unity<long double>(k, radix))};
  for (int group = 0; group < groups; ++group) {
    for (int n = 1; n <= radix / 2; ++n) {
      for (int k = 1; k <= matrix_group; ++k) table.push_back(roots[n * (group * matrix_group + k) % radix]);
    }
  }
}

}  // namespace

index_t rough_factor(index_t length) {
  for (const int prime : {7, 5, 3, 2}) {
    while (length % prime == 0) length /= prime;
  }
  return length;
}

Factors small_factors(index_t length) {
  Factors factors;
  for (const int prime : {7, 5, 3, 2}) {
    for (; length > 1 && length % prime == 0; length /= prime) factors.push_back(prime);
  }
  return length == 1 ? factors : Factors();
}

bool fits_block_fft(index_t length, std::size_t real_size, std::size_t shared_bytes, int rows, bool in_tile) {
  if (length < 1 || length > max_block_fft_length || rough_factor(length) > max_matrix_radix) return false;
  const BlockFftRequest request{
      .length = static_cast<int>(length), .real_size = real_size, .shared_bytes = shared_bytes, .in_tile = in_tile};
  return (length <= max_fft_radix && !has_ordered_half(request)) || rows_that_fit(request) >= rows;
}

PowerOfTwoFft power_of_two_plan(index_t length) {
  return PowerOfTwoFft::of(std::countr_zero(static_cast<std::uint64_t>(length)), nullptr);
}

bool fits_power_of_two_fft(index_t length, std::size_t real_size, std::size_t shared_bytes) {
  if (length < 1 << PowerOfTwoFft::least_bits || length > 1 << PowerOfTwoFft::most_bits) return false;
  const PowerOfTwoFft plan = power_of_two_plan(length);
  return plan.length() == length && fits_block_fft(length, real_size, shared_bytes, 1 << plan.row_bits);
}

double block_fft_cost(const BlockFft& plan, std::size_t shared_bytes) {
  // A butterfly costs much the same whatever its radix, and a block that is alone has nothing to overlap with.
  double cost = 2 * plan.shared_bytes > shared_bytes ? 0.8 : 0.55;
  for (int pass = 0; pass <= plan.last_pass(); ++pass) {
    const int radix = plan.passes[pass].radix.value;
    cost += plan.is_matrix(pass) ? 0.6 + 0.013 * radix : 1.75 / radix;
  }
  return cost;
}

double bank_conflict_factor(const BlockFft& plan, std::size_t real_size) {
  // The banks serve as many threads at once as their values fill. A butterfly's other values are all shifted alike.
  const int group = static_cast<int>(bank_bytes / (2 * real_size));
  int accesses = 0;
  int least_accesses = 0;
  for (int pass = 0; pass < plan.pass_count; ++pass) {
    const bool matrix = plan.is_matrix(pass);
    const int loads_and_stores = matrix ? plan.matrix.groups : pass == 0 || pass == plan.pass_count - 1 ? 1 : 2;
    const int threads = std::min(matrix ? plan.matrix.lanes.value : plan.threads(), usual_threads / 2);
    for (int first = 0; first < threads; first += group) {
      std::array<int, bank_bytes / 8> demand{};
      for (int thread = first; thread < std::min(first + group, threads); ++thread) {
        const ThreadPlace mine = matrix ? plan.matrix.place(thread) : plan.thread_place(pass, thread);
        ++demand[(mine.row * plan.row_pitch + plan.butterfly_place(pass, mine.butterfly).position) % group];
      }
      accesses += loads_and_stores * std::ranges::max(demand);
      least_accesses += loads_and_stores;
    }
  }
  return static_cast<double>(accesses) / least_accesses;
}

BlockFft plan_block_fft(const BlockFftRequest& request) {
  if (!fits_block_fft(request.length, request.real_size, request.shared_bytes, 1, request.in_tile)) {
    fail("fft", {"no block FFT of length ", request.length, " fits in ", request.shared_bytes, " bytes"});
  }
  BlockFft plan;
  plan.length = request.length;
  plan.inverse = request.inverse;
  plan.reads_across = request.reads_across;
  plan.writes_across = request.writes_across;
  set_passes(plan, choose_radices(request));
  // A tile's kernel has butterflies in registers for 11 and 13 too.
  if (rough_factor(request.length) > (request.in_tile ? max_fft_radix : 1)) set_matrix(plan, request);
  set_threads(plan, request);
  // An odd pitch spreads rows of one pass over the banks.
  plan.row_pitch = request.in_tile ? plan.length | 1 : 0;
  if (plan.pass_count > 1) set_pitches(plan, request);
  return plan;
}

template <class Real>
std::vector<AlignedComplex<Real>> twiddle_table(const BlockFft& plan) {
  std::vector<AlignedComplex<Real>> table;
  for (int pass = 0; pass < plan.pass_count - 1; ++pass) {
    const int radix = plan.passes[pass].radix.value;
    const int span = plan.passes[pass].copies ? 0 : plan.passes[pass].span.value;
    for (int power = 1; power < radix; ++power) {
      if (!is_stored_power(power)) continue;
      for (int index = 0; index < span; ++index) {
        table.push_back({Complex<Real>(root_of_unity<long double>(index_t{power} * index, index_t{radix} * span))});
      }
    }
  }
  const BlockFftPass& last = plan.passes[plan.pass_count - 1];
  if (plan.matrix.groups > 0) {
    table.resize(last.first_twiddle);
    append_roots(table, last.radix.value, plan.matrix.groups);
  }
  return table;
}

template std::vector<AlignedComplex<float>> twiddle_table(const BlockFft&);
template std::vector<AlignedComplex<double>> twiddle_table(const BlockFft&);

}  // namespace weft::detail
