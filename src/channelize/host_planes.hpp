/// @file
/// What analysis and synthesis share when they work by planes.
#pragma once

#include "channelize/host_bank.hpp"

namespace weft::detail {

/// A tile's planes of input, its planes of sums, the terms that lead from one to the other, and the DFT.
template <class Real>
class TilePlanes {
 public:
  struct Sizes {
    index_t in_planes;
    index_t in_columns;
    index_t sum_planes;
    index_t sum_columns;
    index_t terms;
    index_t passing_bytes;  ///< Of the staged input or the results, whichever is more.
  };

  TilePlanes() = default;

  TilePlanes(const ChannelBank& bank, const Sizes& sizes, WorkspaceLayout& shared, WorkspaceLayout& own)
      : key_{bank.channels, bank.decimation % bank.channels},
        in_pitch_(odd_pitch<Real>(sizes.in_columns)),
        pitch_(odd_pitch<Real>(sizes.sum_columns)),
        count_(sizes.sum_planes),
        terms_(shared.add<Term<Real>>(sizes.terms)),
        starts_(shared.add<std::int32_t>(count_ + 1)),
        passing_(own.add<char>(std::max(sizes.passing_bytes, LaneDft<Real>::bytes_for(bank.channels)))),
        in_(own.add<Real>(sizes.in_planes * in_pitch_)),
        sums_(own.add<Real>(count_ * pitch_)) {}

  index_t in_pitch() const { return in_pitch_; }
  index_t pitch() const { return pitch_; }
  Real* in(const BankTile& tile) const { return in_.in(tile.memory); }
  const PlaneDft<Real>& dft() const { return *dft_; }

  /// The staged input, the DFT's scratch and the results each last for one step, so they share this memory.
  char* passing(const BankTile& tile) const { return passing_.in(tile.memory); }

  /// `add_terms(terms, plane)` appends those of one plane of sums, and returns their end.
  template <class AddTerms>
  void prepare(const Evaluation& evaluation, char* shared_memory, const AddTerms& add_terms) {
    using Cache = PlanCache<typename PlaneDft<Real>::Key, PlaneDft<Real>>;
    dft_ = evaluation.context().cache<Cache>().get(key_, evaluation.function());
    shared_memory_ = shared_memory;
    Term<Real>* const terms = terms_.in(shared_memory);
    std::int32_t* const starts = starts_.in(shared_memory);
    starts[0] = 0;
    for (index_t plane = 0; plane < count_; ++plane) {
      starts[plane + 1] = static_cast<std::int32_t>(add_terms(terms + starts[plane], plane) - terms);
    }
  }

  /// Computes the tile's planes of sums, and returns them.
  Real* sum(const BankTile& tile, Upcoming input, Upcoming results) const {
    Real* const sums = sums_.in(tile.memory);
    sum_planes<Real>({sums, pitch_, count_, tile.rows, in(tile), terms_.in(shared_memory_), starts_.in(shared_memory_),
                      input, results});
    return sums;
  }

 private:
  typename PlaneDft<Real>::Key key_{};
  index_t in_pitch_ = 0;
  index_t pitch_ = 0;
  index_t count_ = 0;
  WorkspaceLayout::Array<Term<Real>> terms_;
  WorkspaceLayout::Array<std::int32_t> starts_;
  WorkspaceLayout::Array<char> passing_;
  WorkspaceLayout::Array<Real> in_;
  WorkspaceLayout::Array<Real> sums_;
  char* shared_memory_ = nullptr;
  std::shared_ptr<const PlaneDft<Real>> dft_;
};

}  // namespace weft::detail
