// Saving and loading 32 MiB of doubles, through the page cache. The peers are in peers/files.py.
#include <filesystem>
#include <functional>

#include "support.hpp"

namespace weft::bench {
namespace {

using Matrix = Tensor<double, 2>;
using Path = const std::string&;

struct Format {
  const char* name;
  std::function<void(Path, const Matrix&)> save;
  std::function<Matrix(Path)> load;
};

void time_format(benchmark::State& state, const Format& format, bool loading) {
  const std::string path = std::filesystem::temp_directory_path() / ("weft-bench-" + std::to_string(Random().seed()));
  const Matrix x = Host{}.eval(Random(1).normal({1 << 16, 64}));
  format.save(path, x);
  for (auto iteration : state) {
    if (loading) {
      benchmark::DoNotOptimize(format.load(path));
    } else {
      state.PauseTiming();
      std::filesystem::remove(path);  // replacing a file would wait for the disk, as the peers do not
      state.ResumeTiming();
      format.save(path, x);
    }
  }
  std::filesystem::remove(path);
}

bool register_formats() {
  using Saver = void (*)(Path, std::span<const NamedArray>, Compression);
  const auto saving = [](Saver save, Compression compression) {
    return [=](Path path, const Matrix& x) {
      const NamedArray array("x", x);
      save(path, {&array, 1}, compression);
    };
  };
  const auto from_npz = [](Path path) { return load_npz<double, 2>(path, "x"); };
  const auto from_mat = [](Path path) { return load_mat<double, 2>(path, "x"); };
  const Format formats[] = {
      {"npy", [](Path path, const Matrix& x) { save_npy(path, x); }, load_npy<double, 2>},
      {"npz", saving(save_npz, Compression::stored), from_npz},
      {"npz_deflated", saving(save_npz, Compression::deflated), from_npz},
      {"mat", saving(save_mat, Compression::stored), from_mat},
      {"mat_deflated", saving(save_mat, Compression::deflated), from_mat},
      {"csv", [](Path path, const Matrix& x) { save_csv(path, x); }, [](Path path) { return load_csv<double>(path); }}};
  for (const Format& format : formats) {
    for (const bool loading : {false, true}) {
      const std::string name = detail::join({"files/", format.name, loading ? "/load/weft" : "/save/weft"});
      benchmark::RegisterBenchmark(name.c_str(), time_format, format, loading)
          ->UseRealTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  return true;
}

[[maybe_unused]] const bool registered = register_formats();

}  // namespace
}  // namespace weft::bench
