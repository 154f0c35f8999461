// Files, through the page cache, and tensors that pass to other libraries. Only the host's are timed.
#include <filesystem>

#include "breadth/survey.hpp"

namespace weft::bench {
namespace {

/// Files in a temporary folder, as in breadth_files.py.
class Folder {
 public:
  Folder() { std::filesystem::create_directory(folder_); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// A path with no file, because replacing one would wait for the disk.
  std::string fresh() const {
    std::filesystem::remove(folder_ / "saved");
    return folder_ / "saved";
  }

  /// A file that holds `x`, in the format that its name ends in. The first call writes it.
  std::string holding(const std::string& name, const Tensor<float, 2>& x) const {
    std::string path = folder_ / name;
    if (std::filesystem::exists(path)) return path;
    const Compression compression = name.starts_with("deflated") ? Compression::deflated : Compression::stored;
    if (name.ends_with("npy")) save_npy(path, x);
    if (name.ends_with("npz")) save_npz(path, {{"x", x}}, compression);
    if (name.ends_with("mat")) save_mat(path, {{"x", x}}, compression);
    if (name.ends_with("csv")) save_csv(path, x);
    return path;
  }

 private:
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / detail::join({"weft-", Random().seed()});
};

}  // namespace

#define WEFT_FILE(numpy, ...) WEFT_CALL_BOTH(numpy, numpy, __VA_ARGS__)

template <class Exec>
void Survey<Exec>::files() const {
  if (!std::is_same_v<Exec, Host>) return;
  const Folder folder;
  const Tensor<float, 2> top = slice(x, range(0, 64));  // for the slow formats

  WEFT_FILE("np.save(folder.fresh('.npy'), x)", save_npy(folder.fresh(), x));
  WEFT_FILE("np.savez(folder.fresh('.npz'), x=x)", save_npz(folder.fresh(), {{"x", x}}));
  WEFT_FILE("np.savez_compressed(folder.fresh('.npz'), x=x[:64])",
            save_npz(folder.fresh(), {{"x", top}}, Compression::deflated));
  WEFT_FILE("io.savemat(folder.fresh('.mat'), {'x': x})", save_mat(folder.fresh(), {{"x", x}}));
  WEFT_FILE("io.savemat(folder.fresh('.mat'), {'x': x[:64]}, do_compression=True)",
            save_mat(folder.fresh(), {{"x", top}}, Compression::deflated));
  WEFT_FILE("np.savetxt(folder.fresh('.csv'), x[:64], '%.9g', ',')", save_csv(folder.fresh(), top));
  WEFT_FILE("np.load(folder.holding('x.npy', x))", load_npy<float, 2>(folder.holding("x.npy", x)));
  WEFT_FILE("np.load(folder.holding('x.npz', x))['x']", load_npz<float, 2>(folder.holding("x.npz", x), "x"));
  WEFT_FILE("np.load(folder.holding('deflated.npz', x[:64]))['x']",
            load_npz<float, 2>(folder.holding("deflated.npz", top), "x"));
  // SciPy leaves the array column-major, as `load_strided` does, and `load_mat` makes it row-major.
  WEFT_FILE("io.loadmat(folder.holding('x.mat', x))", open_mat(folder.holding("x.mat", x)).load_strided<float, 2>("x"));
  WEFT_FILE("dense(io.loadmat(folder.holding('x.mat', x))['x'])", load_mat<float, 2>(folder.holding("x.mat", x), "x"));
  WEFT_FILE("dense(io.loadmat(folder.holding('deflated.mat', x[:64]))['x'])",
            load_mat<float, 2>(folder.holding("deflated.mat", top), "x"));
  WEFT_FILE("np.loadtxt(folder.holding('x.csv', x[:64]), np.float32, delimiter=',')",
            load_csv<float>(folder.holding("x.csv", top)));
  WEFT_FILE("np.from_dlpack(x)", from_dlpack<float, 2>(exec, to_dlpack(exec, x)));
}

WEFT_ON_EACH_EXECUTOR(files);

}  // namespace weft::bench
