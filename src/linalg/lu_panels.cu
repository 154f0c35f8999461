#include "kernels/gpu/launch.hpp"
#include "kernels/gpu/portability.hpp"
#include "kernels/math/multiply_add.hpp"
#include "linalg/lu_panels.hpp"
#include "linalg/pivots.hpp"

namespace weft::detail::solvers {
namespace {

constexpr int max_width = shuffle_threads;
constexpr int max_panel_threads = 1024;
constexpr int row_threads = 128;
constexpr int columns_per_group = 4;

/// A candidate's size in the high bits, and its row in the low ones, so that the first of equals is the greatest.
using Key = std::uint64_t;
constexpr Key row_bits = 0xFFFF;
constexpr std::size_t key_bytes = max_panel_threads / shuffle_threads * sizeof(Key);

template <class T>
struct Panel {
  Entries<T> a;
  Entries<int> pivots;
  int rows;  ///< From the diagonal down.
  int columns;
  int first;
  int width;
  int blocks;  ///< For the other columns of each matrix.
};

template <class T>
WEFT_DEVICE Key key_of(T candidate, int row) {
  using Word = WordOf<real_t<T>>;
  return (Key{bit_cast<Word>(pivot_size(candidate))} << (64 - 8 * sizeof(Word)) | row_bits) - row;
}

WEFT_DEVICE Key greatest_in_group(Key key) {
  const int lane = static_cast<int>(threadIdx.x) % shuffle_threads;
  WEFT_UNROLL
  for (int distance = shuffle_threads / 2; distance > 0; distance /= 2) {
    key = greater(key, shuffle_from(key, lane ^ distance));
  }
  return key;
}

/// A block eliminates one matrix's panel in shared memory, where each thread keeps to its own rows.
template <class T>
WEFT_KERNEL(max_panel_threads)
panel_kernel(const Panel<T> panel) {
  constexpr int ahead = 4;  // loads in flight
  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  const int lane = thread % shuffle_threads;
  const int pitch = panel.rows | 1;
  Key* const keys = shared_memory<Key>();
  T* const tile = reinterpret_cast<T*>(shared_memory<char>() + key_bytes);
  T* const corner = &panel.a(blockIdx.x, panel.first, panel.first);
  for (int i = thread; i < panel.rows; i += threads) {
    for (int j = 0; j < panel.width; ++j) start_copy_of_number(&tile[j * pitch + i], &corner[j * panel.a.pitch + i]);
  }
  finish_copies_to_shared();

  for (int k = 0; k < panel.width; ++k) {
    T* const column = tile + k * pitch;
    Key key = 0;
    WEFT_NO_UNROLL
    for (int i = thread < k ? thread + threads : thread; i < panel.rows; i += threads) {
      key = greater(key, key_of(column[i], i));
    }
    key = greatest_in_group(key);
    if (lane == 0) keys[thread / shuffle_threads] = key;
    __syncthreads();
    if (thread < shuffle_threads) {
      const auto chosen =
          static_cast<int>(~greatest_in_group(lane * shuffle_threads < threads ? keys[lane] : 0) & row_bits);
      if (lane == 0) panel.pivots(blockIdx.x, panel.first + k) = panel.first + chosen + 1;
      if (lane < panel.width) {
        const T own = tile[lane * pitch + k];
        tile[lane * pitch + k] = tile[lane * pitch + chosen];
        tile[lane * pitch + chosen] = own;
      }
    }
    __syncthreads();
    const T pivot = column[k];
    WEFT_NO_UNROLL
    for (int i = thread <= k ? thread + threads : thread; i < panel.rows; i += threads) {
      const T multiplier = pivot != T{0} ? multiplier_of(column[i], pivot) : T{0};
      column[i] = multiplier;
      WEFT_NO_UNROLL
      for (int j = k + 1; j < panel.width; j += ahead) {
        T entries[ahead];
        WEFT_UNROLL
        for (int c = 0; c < ahead; ++c) {
          const T* const from = tile + lesser(j + c, panel.width - 1) * pitch;
          entries[c] = from[i];
          add_product(entries[c], -multiplier, from[k]);
        }
        WEFT_UNROLL
        for (int c = 0; c < ahead; ++c) {
          if (j + c < panel.width) tile[(j + c) * pitch + i] = entries[c];
        }
      }
    }
  }
  for (int i = thread; i < panel.rows; i += threads) {
    for (int j = 0; j < panel.width; ++j) corner[j * panel.a.pitch + i] = tile[j * pitch + i];
  }
}

/// A group of threads takes a few of the other columns, with a lane for each of the panel's leading rows. A row from
/// below only ever moves up among those, so all the exchanges can be made at once.
template <class T>
WEFT_KERNEL(row_threads)
rows_kernel(const Panel<T> panel) {
  const int matrix = static_cast<int>(blockIdx.x) / panel.blocks;
  const int group = (static_cast<int>(blockIdx.x) % panel.blocks * row_threads + threadIdx.x) / shuffle_threads;
  const int lane = static_cast<int>(threadIdx.x) % shuffle_threads;
  const bool leading = lane < panel.width;
  T* const factors = shared_memory<T>();
  for (int k = static_cast<int>(threadIdx.x) / shuffle_threads; k < panel.width; k += row_threads / shuffle_threads) {
    if (!leading) continue;
    start_copy_of_number(&factors[k * max_width + lane], &panel.a(matrix, panel.first + lane, panel.first + k));
  }
  const int pivot = leading ? panel.pivots(matrix, panel.first + lane) - 1 - panel.first : lane;
  int source = lane;
  int target = lane;
  const auto follow = [&](int& place, int k) {
    const int other = shuffle_from(pivot, k);
    place = place == k ? other : place == other ? k : place;
  };
  for (int k = 0; k < panel.width; ++k) {
    follow(target, k);
    follow(source, panel.width - 1 - k);
  }

  T* columns[columns_per_group];
  T risen[columns_per_group] = {};
  T displaced[columns_per_group] = {};
  WEFT_UNROLL
  for (int c = 0; c < columns_per_group; ++c) {
    const int other = group * columns_per_group + c;
    const int j = other < panel.first ? other : other + panel.width;
    columns[c] = leading && j < panel.columns ? &panel.a(matrix, panel.first, j) : nullptr;
    if (columns[c] == nullptr) continue;
    risen[c] = columns[c][source];
    displaced[c] = columns[c][lane];
  }
  finish_copies_to_shared();
  __syncthreads();
  for (int k = 0; (group + 1) * columns_per_group > panel.first && k < panel.width - 1; ++k) {
    WEFT_UNROLL
    for (int c = 0; c < columns_per_group; ++c) {
      const T known = shuffle_from(risen[c], k);
      if (leading && lane > k && group * columns_per_group + c >= panel.first) {
        add_product(risen[c], -factors[k * max_width + lane], known);
      }
    }
  }
  WEFT_UNROLL
  for (int c = 0; c < columns_per_group; ++c) {
    if (columns[c] == nullptr) continue;
    columns[c][lane] = risen[c];
    if (target >= panel.width) columns[c][target] = displaced[c];
  }
}

}  // namespace

index_t panel_width(const Evaluation& evaluation, index_t rows, Element element) {
  const auto room = static_cast<index_t>(device_properties(evaluation).shared_per_block - key_bytes);
  return lesser<index_t>(room / ((rows | 1) * element.size) / 4 * 4, max_width);
}

void factorise_panel(const Evaluation& evaluation, const Stack& a, int* pivots, index_t first, index_t width) {
  const index_t rows = a.rows - first;
  const index_t blocks =
      ceil_div<index_t>(a.columns - width, index_t{row_threads} / shuffle_threads * columns_per_group);
  a.element.visit([&]<class T>(T /*type*/) {
    const Panel<T> panel{a.entries<T>(),          {pivots, 0, a.least()},  static_cast<int>(rows),  a.n(),
                         static_cast<int>(first), static_cast<int>(width), static_cast<int>(blocks)};
    const auto threads = lesser<index_t>(ceil_div<index_t>(rows, shuffle_threads) * shuffle_threads, max_panel_threads);
    const Grid panels{a.count(), static_cast<int>(threads), key_bytes + (rows | 1) * width * sizeof(T)};
    const Grid others{a.count() * blocks, row_threads, sizeof(T) * max_width * max_width};
    launch(evaluation, panel_kernel<T>, panels, panel);
    launch(evaluation, rows_kernel<T>, others, panel);
  });
}

}  // namespace weft::detail::solvers
