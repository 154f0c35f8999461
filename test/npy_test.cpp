#include "dsl/npy.hpp"

#include <unistd.h>

#include <random>

#include "dsl/file_streams.hpp"
#include "dsl/views.hpp"
#include "support/bytes.hpp"
#include "support/executors.hpp"
#include "support/scratch_directory.hpp"

namespace weft {
namespace {

using namespace std::string_literals;
using test::elements;
using test::npy_bytes;
using test::npy_dictionary;
using testing::ElementsAre;

class Npy : public testing::Test, public test::ScratchDirectory {
 public:
  template <class T, int Rank>
  Tensor<T, Rank> load(const std::string& bytes) const {
    return load_npy<T, Rank>(write("a.npy", bytes));
  }

  template <class T>
  void expect_round_trip(const std::string& descriptor) const {
    T values[] = {T(1), T(0), T(1)};
    save_npy(path("a.npy"), view(values, {3}));
    EXPECT_THAT(read("a.npy"), testing::HasSubstr(npy_dictionary("'" + descriptor + "'", "(3,)")));
    const auto loaded = load_npy<T, 1>(path("a.npy"));
    EXPECT_TRUE(std::equal(values, values + 3, loaded.data(), loaded.data() + loaded.size())) << descriptor;
  }
};

TEST_F(Npy, WritesWhatNumPyWrites) {
  const std::int16_t values[] = {1, 2, 3, 4, 5, -1};
  save_npy(path("a.npy"), view(values, {2, 3}));
  std::string header = npy_dictionary("'<i2'", "(2, 3)");
  header.resize(117, ' ');
  EXPECT_EQ(read("a.npy"), npy_bytes(header + '\n', "\1\0\2\0\3\0\4\0\5\0\xff\xff"s));
}

TEST_F(Npy, EveryElementTypeComesBack) {
  expect_round_trip<bool>("|b1");
  expect_round_trip<std::int8_t>("|i1");
  expect_round_trip<std::uint16_t>("<u2");
  expect_round_trip<std::int64_t>("<i8");
  expect_round_trip<f16>("<f2");
  expect_round_trip<float>("<f4");
  expect_round_trip<double>("<f8");
  expect_round_trip<cf32>("<c8");
  expect_round_trip<cf64>("<c16");
}

TEST_F(Npy, ScalarsAndEmptyArraysComeBack) {
  const auto scalar = load<float, 0>(npy_bytes(npy_dictionary("'<f4'", "()"), "\0\0\x20\x40"s));
  save_npy(path("b.npy"), scalar);
  EXPECT_EQ((load_npy<float, 0>(path("b.npy"))()), 2.5F);
  save_npy(path("b.npy"), Host{}.empty<float>({0, 3}));
  EXPECT_EQ((load_npy<const float, 2>(path("b.npy")).shape()), (Shape<2>{0, 3}));
}

TEST_F(Npy, ReadsEveryVersionByteOrderAndMemoryOrder) {
  for (const char version : {'\1', '\2', '\3'}) {
    const auto x =
        load<std::int16_t, 2>(npy_bytes(npy_dictionary("'>i2'", "(2, 3)", true), "\0\1\0\4\0\2\0\5\0\3\1\0"s, version));
    EXPECT_EQ(x.strides(), (Shape<2>{3, 1}));
    EXPECT_THAT(elements(x), ElementsAre(1, 2, 3, 4, 5, 256));
  }
  EXPECT_EQ((load<cf32, 0>(npy_bytes(npy_dictionary("'>c8'", "()"), "\x3f\x80\0\0\xc0\0\0\0"s))()), cf32(1, -2));
  EXPECT_EQ((load<double, 0>(npy_bytes(npy_dictionary("'>f8'", "()"), "\x40\4\0\0\0\0\0\0"s))()), 2.5);
}

TEST_F(Npy, ReadsTheHeadersOfOtherWriters) {
  for (const char* dictionary : {R"({"shape":(2,),"fortran_order":False,"descr":"u1"})",
                                 "{ u'descr' : u'<u1' , 'fortran_order' : False , 'shape' : ( 2L , ) }\r\n",
                                 "{'descr': '=u1', 'fortran_order': True, 'shape': (2)}"}) {
    EXPECT_THAT(elements(load<std::uint8_t, 1>(npy_bytes(dictionary, "\7\11 and another array"))), ElementsAre(7, 9));
  }
  const auto flags = load<bool, 1>(npy_bytes(npy_dictionary("'|b1'", "(2,)"), "\0\xff"s));
  EXPECT_EQ(detail::bit_cast<char>(flags(1)), 1);
}

TEST_F(Npy, RefusesOtherContentsByName) {
  const auto load_as_float = [&](const std::string& descriptor, const std::string& shape) {
    load<float, 1>(npy_bytes(npy_dictionary(descriptor, shape), std::string(64, '\0')));
  };
  EXPECT_ERROR("load_npy: " + path("a.npy") + ": holds float64, not float32", load_as_float("'<f8'", "(2,)"));
  EXPECT_ERROR("holds int32", load_as_float("'<i4'", "(2,)"));
  EXPECT_ERROR("Python objects", load_as_float("'|O'", "(2,)"));
  EXPECT_ERROR("strings", load_as_float("'<U3'", "(2,)"));
  EXPECT_ERROR("holds ''", load_as_float("''", "(2,)"));
  EXPECT_ERROR("structured type", load_as_float("[('a', '<f4')]", "(2,)"));
  EXPECT_ERROR("has rank 2 (shape (2, 3)), not rank 1", load_as_float("'<f4'", "(2, 3)"));
  EXPECT_ERROR("more than 8 axes", load_as_float("'<f4'", "(1, 1, 1, 1, 1, 1, 1, 1, 1)"));
  EXPECT_ERROR("malformed", load_as_float("'<f4'", "(-1,)"));
  EXPECT_ERROR("malformed", load_as_float("'<f4'", "(99999999999999999999,)"));
  EXPECT_ERROR("is truncated", load_as_float("'<f4'", "(1000000000000000,)"));
  EXPECT_ERROR("2^63 bytes", load_as_float("'<f4'", "(4611686018427387904,)"));
}

TEST_F(Npy, RefusesOtherFiles) {
  EXPECT_ERROR("No such file", load_npy<float, 1>(path("missing.npy")));
  EXPECT_ERROR("is a directory", load_npy<float, 1>(path()));
  EXPECT_ERROR("is empty", load<float, 1>(""));
  EXPECT_ERROR("not a .npy file", load<float, 1>("1, 2, 3\n"));
  EXPECT_ERROR(".npz", load<float, 1>("PK\3\4"));
  EXPECT_ERROR("version 4.0", load<float, 1>(npy_bytes("{}", "", 4)));
  EXPECT_ERROR("the keys", load<float, 1>(npy_bytes("{'descr': '<f4'}", "")));
  EXPECT_ERROR("is truncated", load<float, 1>("\x93NUMPY\2\0\xff\xff\xff\xff"s));
}

TEST_F(Npy, ADamagedFileLoadsOrThrows) {
  const std::string good = npy_bytes(npy_dictionary("'<f4'", "(2, 3)"), std::string(24, '\0'));
  for (std::size_t length = 1; length < good.size(); ++length) {
    EXPECT_ERROR("is truncated", load<float, 2>(good.substr(0, length)));
  }
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = good;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::string message = test::error_from([&] { EXPECT_LE((load<float, 2>(bytes).size()), 6); });
    EXPECT_TRUE(message.starts_with("load_npy: ") || message == "nothing was thrown") << message;
  }
}

TEST_F(Npy, AFailedSaveNamesTheCauseAndLeavesNothing) {
  const auto x = test::vector_on<float>(Host{}, {1, 2});
  EXPECT_ERROR("save_npy: /dev/full: cannot be written: No space left", save_npy("/dev/full", x));
  EXPECT_ERROR("No such file", save_npy(path("missing/a.npy"), x));
  EXPECT_THROW(save_npy(path("a.npy"), Tensor<float, 0>()), Error);
  EXPECT_TRUE(names().empty());
}

TEST_F(Npy, RowsAreAppendedWithOrWithoutTheirNumberAhead) {
  int values[] = {0, 1, 2, 3, 4, 5};
  for (const auto rows : {std::optional<index_t>(), std::optional<index_t>(4)}) {
    OutputFile file(path("a.npy"));
    NpyWriter<int, 2> writer(file, {2}, rows);
    writer.append(view(values, {1, 2}));
    EXPECT_ERROR("cannot append shape (2, 3) to shape (1, 2)", writer.append(view(values, {2, 3})));
    if (rows) {
      EXPECT_ERROR("promised 4 rows, but 1", writer.finish());
    }
    writer.append(transpose(view(values, {2, 3})));
    writer.finish();
    file.commit();
    EXPECT_THAT(elements(load_npy<int, 2>(path("a.npy"))), ElementsAre(0, 1, 0, 3, 1, 4, 2, 5));
  }
}

TEST_F(Npy, AStreamGivesTheSameBytesToSeveralThreads) {
  std::string bytes((3 << 20) + 5, '\0');
  std::ranges::generate(bytes, [random = std::minstd_rand()]() mutable { return static_cast<char>(random()); });
  InputStream stream(write("a.bin", bytes));
  stream.use_threads(3);
  stream.skip(1);
  std::string found(bytes.size(), '\0');
  found.resize(stream.read(found.data(), std::ssize(found)));
  EXPECT_TRUE(found == bytes.substr(1));
  EXPECT_EQ(stream.remaining(), 0);
}

TEST_F(Npy, PassesThroughAPipeIfItsLengthIsKnown) {
  int ends[2] = {};
  ASSERT_EQ(::pipe(ends), 0);
  InputStream stream("/dev/fd/" + std::to_string(ends[0]));
  {
    OutputFile file("/dev/fd/" + std::to_string(ends[1]));
    EXPECT_ERROR("unknown length", (NpyWriter<std::uint8_t, 1>(file, {})));
    const std::uint8_t letters[] = {'a', 'b', 'c', 'd'};
    NpyWriter<std::uint8_t, 1>(file, {}, 4).append(view(letters, {4}));
  }
  for (const int end : ends) ::close(end);

  const NpyHeader header = read_npy_header(stream);
  EXPECT_TRUE(header.descriptor == "|u1" && header.shape[0] == 4 && stream.position() == header.data_offset);
  EXPECT_FALSE(stream.remaining());
  EXPECT_EQ(stream.peek(1, 2), "bc");
  stream.skip(1);
  char rest[8] = {};
  EXPECT_EQ(stream.read(rest, 7), 3);
  EXPECT_STREQ(rest, "bcd");
}

WEFT_TEST_SUITE(NpyFrom);

TYPED_TEST(NpyFrom, AnyViewIsSavedInRowMajorOrder) {
  const test::ScratchDirectory directory;
  const auto saved = [&](const auto& x) {
    save_npy(directory.path("a.npy"), x);
    return elements(load_npy<int, std::remove_reference_t<decltype(x)>::rank>(directory.path("a.npy")));
  };
  const auto line = test::vector_on<int>(this->exec(), {0, 1, 2, 3, 4, 5});
  const Tensor<int, 2> x = reshape(line, {2, 3});
  EXPECT_THAT(saved(x), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(saved(transpose(x)), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(saved(flip(x, 1)), ElementsAre(2, 1, 0, 5, 4, 3));
  EXPECT_THAT(saved(slice(x, 1, range())), ElementsAre(3, 4, 5));
  EXPECT_THAT(saved(reshape(transpose(x), {6})), ElementsAre(0, 3, 1, 4, 2, 5));
}

}  // namespace
}  // namespace weft
