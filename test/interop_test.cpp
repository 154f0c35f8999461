// DLPack, views of containers, iterators, device views and a user's own stream.
#include <dlpack/dlpack.h>

#include <algorithm>
#include <complex>
#include <numeric>
#include <span>

#include "dsl/containers.hpp"
#include "dsl/generators.hpp"
#include "dsl/graph.hpp"
#include "dsl/iterators.hpp"
#include "dsl/map.hpp"
#include "dsl/random.hpp"
#include "dsl/shifts.hpp"
#include "dsl/sorting.hpp"
#include "dsl/views.hpp"
#include "interop/dlpack_abi.hpp"
#include "support/executors.hpp"
#include "support/slow_work.hpp"

#ifdef __NVCC__
#include <thrust/device_vector.h>
#include <thrust/reverse.h>

#include <cub/device/device_reduce.cuh>
#include <cuda/std/mdspan>
#endif

#ifndef DLPACK_MAJOR_VERSION
// As DLPack 1.0 defines it.
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace weft {
namespace {

using test::elements;
using test::vector_on;
using testing::ElementsAre;

static_assert(sizeof(detail::dlpack::Legacy) == sizeof(DLManagedTensor));
static_assert(sizeof(detail::dlpack::Versioned) == sizeof(DLManagedTensorVersioned));

WEFT_TEST_SUITE(Interop);
using GpuInterop = test::OnExecutor<Gpu>;

/// 0 to 5, as 2 x 3.
template <class Exec>
Tensor<float, 2> matrix_on(const Exec& exec) {
  return reshape(vector_on<float>(exec, {0, 1, 2, 3, 4, 5}), {2, 3});
}

DLDeviceType device_type_of(Memory memory) {
#ifdef __HIP_PLATFORM_AMD__
  return memory == Memory::device ? kDLROCM : kDLCPU;
#else
  return memory == Memory::device ? kDLCUDA : kDLCPU;
#endif
}

/// Another library's 2 x 3 tensor of floats.
template <class Managed = DLManagedTensorVersioned>
struct Foreign {
  std::int64_t shape[2] = {2, 3};
  std::function<void()> on_deletion = [] {};
  int deletions = 0;
  Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): the constructor sets the device

  explicit Foreign(const Tensor<float, 2>& memory) {
    managed.dl_tensor = {memory.data(), {device_type_of(memory.memory()), 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 0};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) {
      auto& foreign = *static_cast<Foreign*>(self->manager_ctx);
      foreign.on_deletion();
      ++foreign.deletions;
    };
    if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) managed.version = {1, 7};
  }
};

TYPED_TEST(Interop, AnImportIsDeletedOnceWithItsLastHandle) {
  const auto memory = matrix_on(this->exec());
  Foreign<DLManagedTensor> foreign(memory);
  {
    const auto turned = transpose(from_dlpack<float, 2>(this->exec(), &foreign.managed));
    EXPECT_EQ(turned.data(), memory.data());
    EXPECT_THAT(elements(turned), ElementsAre(0, 3, 1, 4, 2, 5));
    EXPECT_EQ(foreign.deletions, 0);
  }
  EXPECT_EQ(foreign.deletions, 1);
}

TYPED_TEST(Interop, AnImportFollowsStridesAndOffsets) {
  const auto memory = matrix_on(this->exec());
  Foreign foreign(memory);
  std::int64_t strides[] = {1, -2};
  foreign.managed.dl_tensor.strides = strides;
  foreign.managed.dl_tensor.byte_offset = 4 * sizeof(float);
  foreign.managed.flags = 1;
  foreign.managed.deleter = nullptr;
  EXPECT_THAT(elements(from_dlpack<const float, 2>(this->exec(), &foreign.managed)), ElementsAre(4, 2, 0, 5, 3, 1));
  strides[1] = (std::int64_t{1} << 62) - 2;  // -2, as CuPy sends it
  EXPECT_THAT(elements(from_dlpack<const float, 2>(this->exec(), &foreign.managed)), ElementsAre(4, 2, 0, 5, 3, 1));
  foreign.shape[0] = 0;
  foreign.managed.dl_tensor.data = nullptr;
  EXPECT_THAT((from_dlpack<const float, 2>(this->exec(), &foreign.managed).shape()), ElementsAre(0, 3));
}

TEST(Dlpack, ARefusedImportStaysTheCallers) {
  using Managed = DLManagedTensorVersioned;
  static std::int64_t far[] = {std::int64_t{1} << 61, 1};
  const std::pair<const char*, void (*)(Managed&)> cases[] = {
      {"from_dlpack: the tensor is of DLPack 2.7", [](Managed& m) { m.version.major = 2; }},
      {"read-only", [](Managed& m) { m.flags = 1; }},
      {"are int32, not float32", [](Managed& m) { m.dl_tensor.dtype.code = kDLInt; }},
      {"are type 10 of 8 bits", [](Managed& m) { m.dl_tensor.dtype = {10, 8, 1}; }},
      {"vectors of 4 float32", [](Managed& m) { m.dl_tensor.dtype.lanes = 4; }},
      {"has 9 axes, not 2", [](Managed& m) { m.dl_tensor.ndim = 9; }},
      {"shape is a null pointer", [](Managed& m) { m.dl_tensor.shape = nullptr; }},
      {"(-1, 3)", [](Managed& m) { m.dl_tensor.shape[0] = -1; }},
      {"from_dlpack: the pointer is null", [](Managed& m) { m.dl_tensor.data = nullptr; }},
      {"not aligned to 4 bytes", [](Managed& m) { m.dl_tensor.byte_offset = 2; }},
      {"reach past any memory", [](Managed& m) { m.dl_tensor.strides = far; }},
      {"device type 8", [](Managed& m) { m.dl_tensor.device.device_type = kDLMetal; }},
      {"DLPack device type", [](Managed& m) { m.dl_tensor.device.device_type = device_type_of(Memory::device); }},
  };
  const Host cpu{1};
  const auto memory = matrix_on(cpu);
  for (const auto& [message, spoil] : cases) {
    Foreign foreign(memory);
    spoil(foreign.managed);
    EXPECT_ERROR(message, from_dlpack<float, 2>(cpu, &foreign.managed));
    EXPECT_EQ(foreign.deletions, 0);
  }
  EXPECT_ERROR("null", from_dlpack<float, 2>(cpu, static_cast<Managed*>(nullptr)));
  EXPECT_ERROR("to_dlpack: the tensor is an empty handle", to_dlpack(cpu, Tensor<float, 0>()));
}

TYPED_TEST(Interop, AnExportDescribesAndKeepsItsTensor) {
  const auto& exec = this->exec();
  DLManagedTensorVersioned* const managed = to_dlpack(exec, Tensor<const float, 2>(flip(matrix_on(exec), 1)));
  const DLTensor& given = managed->dl_tensor;
  EXPECT_EQ(managed->version.major, 1);
  EXPECT_EQ(managed->flags, 1);
  EXPECT_EQ(given.device.device_type, device_type_of(this->on_gpu ? Memory::device : Memory::host));
  EXPECT_THAT(std::vector(given.shape, given.shape + given.ndim), ElementsAre(2, 3));
  EXPECT_THAT(std::vector(given.strides, given.strides + 2), ElementsAre(3, -1));
  const auto in_its_place_if_freed = vector_on<float>(exec, {9, 9, 9, 9, 9, 9});
  EXPECT_THAT(elements(from_dlpack<const float, 2>(exec, managed)), ElementsAre(2, 1, 0, 5, 4, 3));
}

template <class T>
std::pair<int, int> exported_type() {
  const Host cpu{1};
  DLManagedTensor* const managed = to_dlpack<DLManagedTensor>(cpu, cpu.empty<T>(Shape<0>{}));
  const DLDataType type = managed->dl_tensor.dtype;
  managed->deleter(managed);
  return {type.code, type.bits};
}

TEST(Dlpack, NamesEachKindOfElement) {
  using testing::Pair;
  EXPECT_THAT(exported_type<bool>(), Pair(6, 8));
  EXPECT_THAT(exported_type<std::int16_t>(), Pair(kDLInt, 16));
  EXPECT_THAT(exported_type<std::uint8_t>(), Pair(kDLUInt, 8));
  EXPECT_THAT(exported_type<f16>(), Pair(kDLFloat, 16));
  EXPECT_THAT(exported_type<bf16>(), Pair(kDLBfloat, 16));
  EXPECT_THAT(exported_type<cf64>(), Pair(kDLComplex, 128));
}

TEST_F(GpuInterop, AnImportWaitsForItsProducerAndIsDeletedAfterItsReaders) {
  const Gpu producer;
  const auto memory = matrix_on(producer);
  const auto unordered = view(memory.data(), memory.shape());
  const auto reversed = producer.copy(flip(memory));
  const auto seen = exec().pinned<float>({2, 3});
  Foreign foreign(memory);
  std::vector<float> at_deletion;
  foreign.on_deletion = [&] { at_deletion.assign(seen.data(), seen.data() + 6); };
  for (int pass = 0; pass < 3; ++pass) test::queue_slow_work(producer);
  producer.assign(unordered, reversed);
  exec().assign(seen, from_dlpack<float, 2>(producer, &foreign.managed));
  EXPECT_THAT(at_deletion, ElementsAre(5, 4, 3, 2, 1, 0));
}

TEST_F(GpuInterop, AnExportIsReadyOnItsConsumersStreamAndFreedAfterIt) {
  const Gpu& gpu = exec();
  const Gpu consumer;
  const auto source = matrix_on(gpu);
  const auto early = matrix_on(consumer);
  const auto late = matrix_on(consumer);
  test::queue_slow_work(gpu);
  auto x = gpu.copy(flip(source));
  DLManagedTensorVersioned* const managed = to_dlpack(consumer, x);
  const auto unordered = view(static_cast<float*>(managed->dl_tensor.data), {2, 3});
  consumer.assign(early, unordered);
  gpu.copy(x, gpu.copy(x));
  x = {};
  test::queue_slow_work(consumer);
  consumer.assign(late, unordered);
  managed->deleter(managed);
  const auto in_its_place = gpu.copy(source);
  EXPECT_THAT(elements(early), ElementsAre(5, 4, 3, 2, 1, 0));
  EXPECT_THAT(elements(late), ElementsAre(5, 4, 3, 2, 1, 0));
}

TEST(Containers, AreViewedInPlace) {
  std::vector<float> samples{1, 2, 3};
  const std::array<std::complex<double>, 2> pairs{{{1, 2}, {3, 4}}};
  const Tensor<const cf64, 1> read_only = view(pairs);
  EXPECT_EQ(read_only(1), cf64(3, 4));
  Host{1}.assign(view(std::span(samples).last(2)), view(std::span<const float>(samples).first(2)));
  EXPECT_THAT(samples, ElementsAre(1, 1, 2));
  EXPECT_EQ(view(samples).data(), samples.data());
  samples.clear();
  EXPECT_EQ(view(samples).size(), 0);
}

/// `out[i] = first[i]`, by a hand-written kernel on a GPU.
template <class Iterator>
struct Gather {
  DeviceView<float, 1> out;
  Iterator first;

  WEFT_FN void operator()(index_t i) const { out(i) = first[i]; }
};

#if WEFT_GPU_COMPILER
template <class Body>
__global__ void for_each_thread(Body body) {
  body(threadIdx.x);
}
#endif

template <class Exec, class Body>
void run_for_each([[maybe_unused]] const Exec& exec, index_t count, const Body& body) {
  if constexpr (std::is_same_v<Exec, Host>) {
    for (index_t i = 0; i < count; ++i) body(i);
  } else {
#if WEFT_GPU_COMPILER
    if (count > 0) for_each_thread<<<1, static_cast<unsigned>(count), 0, exec.stream()>>>(body);
#endif
  }
}

template <class Exec, class E>
std::vector<float> iterated(const Exec& exec, const E& x) {
  const auto range = iterate(exec, x);
  const auto out = exec.template empty<float>({range.end() - range.begin()});
  const Gather<decltype(range.begin())> gather{device_view(exec, out), range.begin()};
  run_for_each(exec, out.size(), gather);
  return elements(out);
}

TYPED_TEST(Interop, IteratorsGiveAnyExpressionInRowMajorOrder) {
  const auto& exec = this->exec();
  const auto x = matrix_on(exec);
  EXPECT_THAT(iterated(exec, flip(transpose(x), 0)), ElementsAre(2, 5, 1, 4, 0, 3));
  EXPECT_THAT(iterated(exec, x * arange<float>(3)), ElementsAre(0, 1, 4, 0, 4, 10));
  EXPECT_THAT(iterated(exec, reshape(transpose(x), {6})), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(iterated(exec, roll(x, 1, 1)), ElementsAre(2, 0, 1, 5, 3, 4));
  EXPECT_THAT(iterated(exec, sort(flip(x)) + 1), ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_THAT(iterated(exec, slice(x, 1, 1)), ElementsAre(4));
  EXPECT_THAT(iterated(exec, ones<float>({2})), ElementsAre(1, 1));
  EXPECT_THAT(iterated(exec, slice(x, range(), range(0, 0))), ElementsAre());
}

TEST(Iterators, ServeTheStandardAlgorithms) {
  const Host cpu{1};
  const auto x = matrix_on(cpu);
  const auto columns = iterate(cpu, transpose(x));
  static_assert(std::ranges::random_access_range<decltype(columns)>);
  std::ranges::sort(columns, std::greater());
  EXPECT_THAT(elements(x), ElementsAre(5, 3, 1, 4, 2, 0));

  const float goal = 3.8F;
  const auto distances = iterate(cpu, map([goal](float v) { return std::abs(v - goal); }, x));
  EXPECT_EQ(std::ranges::min_element(distances) - distances.begin(), 3);
  static_assert(std::ranges::random_access_range<decltype(iterate(cpu, Random().normal({3})))>);
}

TEST(Iterators, CountPastTwoToThe32) {
  const index_t side = 100000;
  const auto range = iterate(Host{1}, reshape(arange(side), {side, 1}) * 3 + arange(side));
  EXPECT_EQ(range.begin()[side * 99998 + 7], 99998 * 3 + 7);
  EXPECT_EQ(*--range.end(), 99999 * 4);
}

struct AddRows {
  DeviceView<float, 1> out;
  DeviceView<const float, 2> x;

  WEFT_FN void operator()(index_t i) const {
    for (index_t row = 0; row < x.extent(0); ++row) out(i) += x(row, i);
  }
};

TEST_F(GpuInterop, AHandWrittenKernelIsOrderedAndCanBeCaptured) {
  const Gpu& gpu = exec();
  const Gpu other;
  const auto source = matrix_on(other);
  const auto sums = vector_on<float>(gpu, {0, 0});
  test::queue_slow_work(other);
  auto x = transpose(other.copy(source));
  const auto add_rows = [&] {
    const AddRows body{device_view(gpu, sums), device_view(gpu, x)};
    run_for_each(gpu, sums.size(), body);
  };
  add_rows();
  EXPECT_THAT(elements(other.copy(sums)), ElementsAre(3, 12));

  const Graph graph = capture(gpu, add_rows);
  x = {};
  const auto in_its_place_if_freed = other.copy(flip(source));
  test::queue_slow_work(gpu);
  graph.replay();
  EXPECT_THAT(elements(other.copy(sums)), ElementsAre(6, 24));
  EXPECT_ERROR("device_view: the destination, of shape (2, 3), is in host memory", device_view(gpu, matrix_on(Host{})));
}

#ifdef __NVCC__

TEST(Containers, MdspansOfEveryLayoutAreViewedInPlace) {
  namespace md = cuda::std;
  using Extents = md::dextents<std::size_t, 2>;
  float values[] = {0, 1, 2, 3, 4, 5};
  EXPECT_THAT(elements(view(md::mdspan<float, md::extents<int, 2, 2>>(values))), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(elements(view(md::mdspan<const float, Extents, md::layout_left>(values, 2, 2))), ElementsAre(0, 2, 1, 3));
  const md::layout_stride::mapping<Extents> gaps(Extents(2, 2), md::array<std::size_t, 2>{1, 4});
  EXPECT_THAT(elements(view(md::mdspan(values, gaps))), ElementsAre(0, 4, 1, 5));
  EXPECT_EQ(view(md::mdspan<float, md::extents<int>>(values + 3))(), 3);
}

TEST_F(GpuInterop, ThrustAndCubWorkOnAUsersStream) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  Tensor<float, 1> total;
  {
    const Gpu gpu(0, stream);
    EXPECT_EQ(gpu.stream(), stream);
    const auto source = vector_on<float>(gpu, {0, 1, 2, 3, 4, 5});
    thrust::device_vector<float> theirs(6);
    const Tensor<float, 1> x = view(theirs);
    EXPECT_EQ(x.memory(), Memory::device);
    test::queue_slow_work(gpu);
    gpu.assign(x, source);
    const auto evens = iterate(gpu, slice(x, range(0, 6, 2)));
    thrust::reverse(thrust::cuda::par.on(stream), evens.begin(), evens.end());
    EXPECT_THAT(elements(x), ElementsAre(4, 1, 2, 3, 0, 5));

    total = gpu.empty<float>({1});
    const auto terms = iterate(gpu, sort(x) * x);
    const auto sum = [&](void* work, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(work, bytes, terms.begin(), device_view(gpu, total).data(), 6, stream);
    };
    std::size_t bytes = 0;
    ASSERT_EQ(sum(nullptr, bytes), cudaSuccess);
    const auto work = gpu.empty<char>({bytes});
    ASSERT_EQ(sum(work.data(), bytes), cudaSuccess);
    gpu.sync();
  }
  // The tensor outlives the stream that it was allocated on.
  ASSERT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  EXPECT_THAT(elements(total), ElementsAre(39));
}

#endif

}  // namespace
}  // namespace weft
