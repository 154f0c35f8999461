/// @file
/// Stands in for a GPU under the block FFTs: it runs their own code, one thread after another.
#pragma once

#include <cmath>
#include <vector>

#include "fft/composed.hpp"
#include "kernels/fft/block_fft.hpp"
#include "kernels/fft/chirp.hpp"

namespace weft::detail {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t unlimited = 1024 * kibibyte;

struct HostBlock {
  WEFT_MAY_CALL_HOST_CODE
  template <class Step>
  static WEFT_FN void run(int threads, const Step& step) {
    for (int thread = 0; thread < threads; ++thread) step(thread);
  }

  static WEFT_FN void barrier() {}
};

struct HostMachine {
  template <class Real>
  struct Table : Buffer {
    explicit Table(std::vector<AlignedComplex<Real>> given)
        : Buffer(nullptr, Memory::host, 0), values(std::move(given)) {}
    std::vector<AlignedComplex<Real>> values;
  };

  template <class Real>
  static PreparedBlockFft with_table(BlockFft plan) {
    auto* const table = new Table<Real>(twiddle_table<Real>(plan));
    plan.twiddles = table->values.data();
    return {plan, Handle<Buffer>(table)};
  }

  static PreparedBlockFft prepare(const Evaluation& /*evaluation*/, const BlockFftRequest& request) {
    const BlockFft plan = plan_block_fft(request);
    return request.real_size == sizeof(float) ? with_table<float>(plan) : with_table<double>(plan);
  }

  template <class Real>
  static PreparedChirpFft with_tables(ChirpFft plan, bool inverse) {
    const BlockFftRequest request{
        .length = plan.inner.length(), .real_size = sizeof(Real), .shared_bytes = unlimited, .sixteens = true};
    const PreparedBlockFft inner = with_table<Real>(plan_block_fft(request));
    auto* const table = new Table<Real>(chirp_table<Real>(plan, inverse, "fft"));
    plan.inner.twiddles = inner.plan.twiddles;
    plan.spectrum = table->values.data();
    plan.chirp = table->values.data() + plan.inner.length();
    return {plan, inner.table, Handle<Buffer>(table)};
  }

  static PreparedChirpFft prepare_chirp(const Evaluation& /*evaluation*/, index_t length, std::size_t real_size,
                                        bool inverse) {
    const ChirpFft plan = plan_chirp_fft(length);
    return real_size == sizeof(float) ? with_tables<float>(plan, inverse) : with_tables<double>(plan, inverse);
  }

  template <class Real, class Reader, class Writer>
  static void transform(const Evaluation& /*evaluation*/, const ChirpFft& plan, index_t rows, const Reader& reader,
                        const Writer& writer) {
    for (index_t first = 0; first < rows; first += 1 << plan.inner.row_bits) {
      std::vector<AlignedComplex<Real>> shared(plan.inner.row_pitch() << plan.inner.row_bits, {Real{NAN}});
      chirp_fft(plan, PowerOfTwoPasses<Real, HostBlock>(plan.inner, shared.data(), {first, rows}), reader, writer);
    }
  }

  template <class Real, class Reader, class Writer>
  static void transform(const Evaluation& /*evaluation*/, const BlockFft& plan, index_t rows, const Reader& reader,
                        const Writer& writer) {
    for (index_t first = 0; first < rows; first += plan.rows.value) {
      std::vector<AlignedComplex<Real>> shared(plan.shared_bytes / (2 * sizeof(Real)), {Real{NAN}});
      for (int pass = 0; pass <= plan.last_pass(); ++pass) {
        for (int thread = 0; thread < plan.threads(); ++thread) {
          block_fft_pass(plan, pass, thread, shared.data(), {first, rows}, reader, writer);
        }
      }
    }
  }

  template <class Functor>
  static void for_each(const Evaluation& /*evaluation*/, index_t count, const Functor& functor) {
    for (index_t index = 0; index < count; ++index) functor(index);
  }
};

}  // namespace weft::detail
