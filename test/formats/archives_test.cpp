#include "dsl/archives.hpp"

#include <sys/resource.h>

#include <csignal>
#include <cstring>

#include "dsl/views.hpp"
#include "support/bytes.hpp"
#include "support/data.hpp"
#include "support/executors.hpp"
#include "support/scipy.hpp"
#include "support/scratch_directory.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

bool python(const std::string& expression) { return scipy<bool, 0>("bool(" + expression + ")")(); }
const std::string scipy_io = "__import__('scipy.io').io";

std::vector<std::string> names_in(const ArrayFile& file) { return {file.begin(), file.end()}; }

class Archives : public testing::Test, protected ScratchDirectory {
 protected:
  /// The path as Python text.
  std::string literal(const std::string& name) const { return detail::join({"'", path(name), "'"}); }

  /// Each cut or changed byte must be refused, or leave the values as they were.
  template <class Load>
  void expect_damage_to_show(const std::string& bytes, bool has_checksum, const Load& load) const {
    const auto good = elements(load(write("damaged", bytes)));
    const auto expect_refused_or_right = [&](const std::string& damaged, std::size_t at) {
      std::filesystem::remove(path("damaged"));  // overwriting it would wait for the disk
      try {
        EXPECT_EQ(elements(load(write("damaged", damaged))), good) << "at " << at;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr(path("damaged")));
      }
    };
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      expect_refused_or_right(bytes.substr(0, at), at);
      if (has_checksum) expect_refused_or_right(patched(bytes, at, static_cast<char>(bytes[at] ^ 0x11)), at);
    }
  }

  float numbers[6] = {1, 2, 3, 4, 5, 6};
  const Tensor<float, 2> matrix = view(numbers, {2, 3});
};

WEFT_TEST_SUITE(SavedArchives);

TYPED_TEST(SavedArchives, AreReadByNumPyAndSciPyAndWeft) {
  const ScratchDirectory directory;
  auto& exec = this->exec();
  const auto counts = vector_on<std::int16_t>(exec, {1, 2, 3, 4, 5, 6});
  const auto z = vector_on<cf32>(exec, {{1, 2}, {3, -4}});
  bool truths[] = {true, false};
  const std::vector<NamedArray> arrays{{"m", transpose(reshape(counts, {2, 3}))},
                                       {"z", z},
                                       {"one", slice(z, 1)},
                                       {"mask", view(truths, {2})},
                                       {"nothing", exec.template empty<double>({0, 3})}};
  for (const Compression compression : {Compression::stored, Compression::deflated}) {
    const std::string npz = directory.path("a.npz");
    const std::string mat = directory.path("a.mat");
    save_npz(npz, arrays, compression);
    save_mat(mat, arrays, compression);
    const std::string right =
        "(lambda f: f['m'].tolist() == [[1, 4], [2, 5], [3, 6]] and f['m'].dtype == 'i2' and f['z'].dtype == 'c8' and "
        "f['z'].ravel().tolist() == [1 + 2j, 3 - 4j] and f['one'] == 3 - 4j and f['mask'].ravel().tolist() == [1, 0] "
        "and f['nothing'].shape == (0, 3))";
    EXPECT_TRUE(python(detail::join({right, "(np.load('", npz, "'))"})));
    EXPECT_TRUE(python(detail::join({right, "(", scipy_io, ".loadmat('", mat, "'))"})));
    for (const ArrayFile& file : {open_npz(npz), open_mat(mat)}) {
      EXPECT_THAT(names_in(file), ElementsAre("m", "z", "one", "mask", "nothing"));
      for (int time = 0; time < 2; ++time) {
        EXPECT_THAT(elements(file.load<std::int16_t, 2>("m")), ElementsAre(1, 4, 2, 5, 3, 6));
        EXPECT_EQ(file.info("z").type, "complex64");
        EXPECT_EQ(elements(file.load<cf32, 1>("z")), elements(z));
      }
      EXPECT_EQ((file.load<cf32, 0>("one")()), cf32(3, -4));
      EXPECT_EQ(file.info("mask").type, "bool");
      EXPECT_THAT(elements(file.load<bool, 1>("mask")), ElementsAre(true, false));
      EXPECT_EQ((file.load<double, 2>("nothing").shape()), (Shape<2>{0, 3}));
      EXPECT_ERROR("has no array called 'y'; it has 'm', 'z', 'one'", file.load<double, 2>("y"));
    }
  }
}

TEST_F(Archives, LongArraysAndEmptyArchivesSurvive) {
  const auto ramp = scipy<double, 1>("np.arange(400001.) % 1000");
  for (const Compression compression : {Compression::stored, Compression::deflated}) {
    save_npz(path("a.npz"), {{"Δ/ramp", ramp}}, compression);
    EXPECT_TRUE(python("(np.load(" + literal("a.npz") + ")['Δ/ramp'] == np.arange(400001) % 1000).all()"));
    EXPECT_EQ(elements(load_npz<double, 1>(path("a.npz"), "Δ/ramp")), elements(ramp));
    const std::string name(63, 'r');
    save_mat(path("a.mat"), {{name, ramp}}, compression);
    EXPECT_TRUE(python(detail::join(
        {"(", scipy_io, ".loadmat(", literal("a.mat"), ")['", name, "'] == np.arange(400001) % 1000).all()"})));
    EXPECT_EQ(elements(load_mat<double, 1>(path("a.mat"), name)), elements(ramp));
  }
  EXPECT_LT(std::max(read("a.npz").size(), read("a.mat").size()), 100000U);
  const std::string long_name(300, 'n');
  python(scipy_io + ".savemat(" + literal("a.mat") + ", {'" + long_name + "': 2j}, do_compression=True)");
  EXPECT_EQ((load_mat<cf64, 0>(path("a.mat"), long_name)()), cf64(0, 2));
  save_npz(path("a.npz"), {});
  save_mat(path("a.mat"), {});
  EXPECT_TRUE(python("np.load(" + literal("a.npz") + ").files == []"));
  EXPECT_EQ(names_in(open_npz(path("a.npz"))).size() + names_in(open_mat(path("a.mat"))).size(), 0U);
}

TEST_F(Archives, ReadWhatNumPyWrites) {
  for (const char* save : {"np.savez(", "np.savez_compressed("}) {
    python(save + literal("a.npz") +
           ", np.arange(6, dtype='>f4').reshape(2, 3).T, o=np.array([{}]), r=np.zeros(2, 'i4,f4'), **{'../up': 7})");
    const ArrayFile file = open_npz(path("a.npz"));
    EXPECT_THAT(elements(file.load<float, 2>("arr_0")), ElementsAre(0, 3, 1, 4, 2, 5));
    EXPECT_EQ((file.load<std::int64_t, 0>("../up")()), 7);
    EXPECT_ERROR("load_npz: " + path("a.npz") + ": 'o': holds pickled Python objects", file.load<float, 2>("o"));
    EXPECT_ERROR("'r': holds a structured type", file.load<float, 2>("r"));
    EXPECT_ERROR("holds float32, not float64", file.load<double, 2>("arr_0"));
    EXPECT_THAT(names(), ElementsAre("a.npz"));
  }
}

TEST_F(Archives, DamageIsNeverMisread) {
  for (const Compression compression : {Compression::stored, Compression::deflated}) {
    save_npz(path("a.npz"), {{"x", matrix}}, compression);
    expect_damage_to_show(read("a.npz"), true, [](const std::string& file) { return load_npz<float, 2>(file, "x"); });
  }
  const auto from_mat = [](const std::string& file) { return load_mat<float, 2>(file, "x"); };
  for (const char* options : {"do_compression=True", "format='5'", "format='4'"}) {
    python(scipy_io + ".savemat(" + literal("a.mat") + ", {'x': np.eye(3)}, " + options + ")");
    expect_damage_to_show(read("a.mat"), options[0] == 'd', from_mat);
  }
}

TEST_F(Archives, ClaimsAreCheckedBeforeAllocating) {
  const auto load = [&](const std::string& bytes) { load_npz<float, 2>(write("bad", bytes), "x"); };
  save_npz(path("a.npz"), {{"x", matrix}, {"y", matrix}}, Compression::deflated);
  const std::string zip = read("a.npz");
  const std::size_t first = zip.find("PK\1\2");
  const std::size_t sizes = zip.find("x.npy", first) + 9;
  EXPECT_ERROR("claims 1099511627776 bytes, more than its", load(patched(zip, sizes, index_t{1} << 40)));
  EXPECT_ERROR("needs 24 bytes, but it holds 872", load(patched(zip, sizes, index_t{1000})));
  EXPECT_ERROR("entries overlap", load(patched(zip, zip.find("y.npy", first) + 25, index_t{0})));
  EXPECT_ERROR("encrypted", load(patched(zip, first + 8, '\1')));
  EXPECT_ERROR("method 12", load(patched(zip, first + 10, '\14')));
  EXPECT_ERROR("it has '\\x1b', 'y'", load(patched(zip, sizes - 9, '\33')));
  EXPECT_ERROR("no zip archive", load("some text"));
  save_npy(path("a.npy"), matrix);
  EXPECT_ERROR("use load_npy", open_npz(path("a.npy")));
  EXPECT_ERROR("is not a MAT-file", open_mat(path("a.npy")));

  save_mat(path("a.mat"), {{"x", matrix}, {"y", matrix}});
  constexpr std::size_t first_extent = 160;
  for (const int rows : {3, 1 << 30}) {
    EXPECT_ERROR("disagree with its length", open_mat(write("bad", patched(read("a.mat"), first_extent, rows))));
  }
}

TEST_F(Archives, MatValuesAreConvertedButNeverLost) {
  python(
      scipy_io + ".savemat(" + literal("a.mat") +
      ", {'s': {'n': 300.0, 'in': {'z': [1j, 2]}, 'half': 0.5}, 'big': 2**62 + 1, 'm': np.ones((2, 3)), 't': 'hi'})");
  const ArrayFile file = open_mat(path("a.mat"));
  EXPECT_THAT(names_in(file), ElementsAre("s", "s.n", "s.in", "s.in.z", "s.half", "big", "m", "t"));
  EXPECT_EQ((file.load<std::int64_t, 0>("s.n")()), 300);
  EXPECT_EQ((file.load<cf32, 0>("s.n")()), cf32(300));
  EXPECT_THAT(elements(file.load<cf32, 1>("s.in.z")), ElementsAre(cf32(0, 1), cf32(2)));
  EXPECT_EQ((file.load<std::uint64_t, 0>("big")()), (std::uint64_t{1} << 62U) + 1);
  EXPECT_EQ((file.load<double, 3>("m").shape()), (Shape<3>{2, 3, 1}));
  EXPECT_ERROR("'s.n': holds 300, which is not a value of int8", file.load<std::int8_t, 0>("s.n"));
  EXPECT_ERROR("holds 0.5, which is not a value of int64", file.load<std::int64_t, 0>("s.half"));
  EXPECT_ERROR("is complex, so it does not load as float64", file.load<double, 1>("s.in.z"));
  EXPECT_ERROR("has shape (2, 3), which does not fit rank 1", file.load<double, 1>("m"));
  EXPECT_ERROR("load_mat: " + path("a.mat") + ": 't': is text, not a full numeric array", file.load<double, 1>("t"));
}

TEST_F(Archives, FailedSavesLeaveTheOldFile) {
  const std::string old = write("old", "old");
  EXPECT_ERROR("save_npz: " + old + ": two arrays are called 'x'", save_npz(old, {{"x", matrix}, {"x", matrix}}));
  EXPECT_ERROR("holds '../'", save_npz(old, {{"a/../../x", matrix}}));
  EXPECT_ERROR("printable UTF-8", save_npz(old, {{"caf\xE9", matrix}}));
  EXPECT_ERROR("save_mat: " + old + ": '2x' is no name for MATLAB", save_mat(old, {{"2x", matrix}}));
  EXPECT_ERROR("float16", save_mat(old, {{"x", Host{}.empty<f16>({0})}}));
  EXPECT_ERROR("limit of 2047 MiB", save_mat(old, {{"x", view(numbers, {1 << 29})}}));

  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{150, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const std::string failures[] = {error_from([&] { save_npz(old, {{"x", matrix}}); }),
                                  error_from([&] { save_mat(old, {{"x", matrix}}); })};
  ::setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(failures, testing::Each(testing::HasSubstr("cannot be written")));
  EXPECT_EQ(read("old"), "old");
  EXPECT_THAT(names(), ElementsAre("old"));
}

/// The values of `array`, a Python expression, must be these.
void expect_same_values(const std::string& array, const Tensor<cf64, 3>& found) {
  const auto wanted = scipy<cf64, 3>("(lambda x: x.reshape(x.shape + (1,) * (3 - x.ndim)))(" + array + ")");
  EXPECT_EQ(found.shape(), wanted.shape()) << array;
  EXPECT_EQ(elements(found), elements(wanted)) << array;
}

TEST(SampleFiles, EachMatVariableLoadsAsInSciPyOrIsRefusedByName) {
  if (data_directory().empty()) GTEST_SKIP() << "WEFT_TEST_DATA is not set";
  int loaded = 0;
  for (const auto& entry : std::filesystem::directory_iterator(data_directory() + "/mat")) {
    if (entry.path().extension() != ".mat") continue;
    std::string path = entry.path();
    const ArrayFile file = open_mat(path);
    // SciPy does not read version 7.3, and this file has a twin.
    if (entry.path().filename() == "testhdf5_7.4_GLNX86.mat") path.replace(path.rfind("hdf5"), 4, "double");
    const std::string variables = detail::join({scipy_io, ".loadmat('", path, "')"});
    if (entry.path().filename() == "testmatlabstring_7_WIN64.mat") {  // whose names SciPy may not find
      EXPECT_ERROR("'matstring2': is an object", file.load<cf64, 3>("matstring2"));
      continue;
    }
    EXPECT_EQ(
        (scipy<int, 0>("sum(key[0] != '_' for key in " + variables + ")")()),
        std::count_if(file.begin(), file.end(), [](const std::string& name) { return name.find('.') == name.npos; }))
        << path;
    for (const std::string& name : file) {
      constexpr const char* descend =
          "lambda x, key: x[key] if type(x) is dict else x[key].item() if x.size == 1 else x";
      const std::string found =
          detail::join({"__import__('functools').reduce(", descend, ", '", name, "'.split('.'), ", variables, ")"});
      if (python("(lambda x: type(x) is np.ndarray and x.dtype.kind in 'biufc')(" + found + ")")) {
        expect_same_values(found, file.load<cf64, 3>(name));
        ++loaded;
      } else {
        EXPECT_ERROR(entry.path().string() + ": '" + name + "': is ", file.load<cf64, 3>(name));
      }
    }
  }
  EXPECT_GT(loaded, 40);
}

template <class T, int Rank>
bool npy_loads_as(const std::string& path, const std::string& kind) {
  if (kind != detail::join({std::string(1, detail::npy_type<T>().kind), sizeof(T), " ", Rank})) return false;
  const auto found = load_npy<T, Rank>(path);
  const auto wanted = scipy<T, Rank>("np.load('" + path + "')");
  EXPECT_EQ(found.shape(), wanted.shape()) << path;
  EXPECT_EQ(std::memcmp(found.data(), wanted.data(), wanted.size() * sizeof(T)), 0) << path;
  return true;
}

TEST(SampleFiles, EachNpyFileLoadsAsInNumPyOrIsRefusedByName) {
  if (data_directory().empty()) GTEST_SKIP() << "WEFT_TEST_DATA is not set";
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data_directory() + "/npy")) {
    if (entry.path().extension() != ".npy") continue;
    ++files;
    const std::string path = entry.path();
    const std::string array = path.ends_with("objarr.npy") ? "np.empty(1, 'O')" : "np.load('" + path + "')";
    const auto letters =
        scipy<std::uint8_t, 1>("(lambda x: list(f'{x.dtype.str[1:]} {x.ndim}'.encode()))(" + array + ")");
    const std::string kind(letters.data(), letters.data() + letters.size());
    if (kind[0] == 'O' || kind[0] == 'V') {
      EXPECT_ERROR(path + (kind[0] == 'O' ? ": holds pickled" : ": holds a structured"), load_npy<double, 1>(path));
      continue;
    }
    EXPECT_TRUE((npy_loads_as<double, 0>(path, kind) || npy_loads_as<double, 1>(path, kind) ||
                 npy_loads_as<double, 2>(path, kind) || npy_loads_as<double, 3>(path, kind) ||
                 npy_loads_as<float, 2>(path, kind) || npy_loads_as<float, 3>(path, kind) ||
                 npy_loads_as<cf32, 3>(path, kind) || npy_loads_as<cf64, 3>(path, kind) ||
                 npy_loads_as<f16, 3>(path, kind) || npy_loads_as<bool, 3>(path, kind) ||
                 npy_loads_as<std::int16_t, 3>(path, kind) || npy_loads_as<std::int32_t, 2>(path, kind)))
        << path << " holds " << kind;
  }
  EXPECT_GT(files, 10);
}

TEST(SampleFiles, NpzLoadsAsInNumPy) {
  if (data_directory().empty()) GTEST_SKIP() << "WEFT_TEST_DATA is not set";
  const std::string path = data_directory() + "/npy/scipy/test.npz";
  const ArrayFile file = open_npz(path);
  EXPECT_EQ((scipy<int, 0>("len(np.load('" + path + "'))")()), file.end() - file.begin());
  for (const std::string& name : file) {
    if (name == "__version__" || name == "__header__") {
      EXPECT_ERROR("holds strings", file.load<double, 1>(name));
    } else {
      EXPECT_EQ(elements(file.load<double, 1>(name)),
                elements(scipy<double, 1>(detail::join({"np.load('", path, "')['", name, "']"}))));
    }
  }
}

}  // namespace
}  // namespace weft::test
