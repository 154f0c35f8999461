// Bad input gets a message that names the cause, and changes no file.
#include <cmath>

#include "dsl/executors.hpp"
#include "dsl/npy.hpp"
#include "sarbp/program.hpp"
#include "sarbp/writers.hpp"

namespace weft::test {
namespace {

class SarbpRefuses : public Sarbp {
 protected:
  SarbpRefuses() { write("good.sarbp", good); }

  void file(const std::string& bytes, const std::string& cause) {
    write("bad", bytes);
    expect_refusal("bad -o a.npy --png a.png --device cpu", cause);
  }

  std::string mat_bytes(const MatFields& fields, const MatForm& form = {}) {
    write_mat(path("a.mat"), fields, form);
    return read("a.mat");
  }

  const std::string good = sarbp_bytes({});
};

TEST_F(SarbpRefuses, WhatIsNotARadarFile) {
  expect_refusal("missing.mat", "missing.mat: cannot be opened: No such file");
  expect_refusal(".", "is a directory");
  expect_refusal("/dev/null", "not a regular file");
  file("", "bad: is empty");
  file(std::string(500, 'x'), "bad: is neither a .sarbp file nor a MAT-file");
}

TEST_F(SarbpRefuses, ASarbpFileOfTheWrongLength) {
  for (const std::size_t length : {std::size_t{6}, std::size_t{255}, std::size_t{256}, good.size() - 1}) {
    file(good.substr(0, length), "is truncated");
  }
  file(patched(patched(good, 8, ~0U), 12, ~0U), "is truncated");
  file(patched(good, 12, 47), "288 bytes more");
}

TEST_F(SarbpRefuses, ABadSarbpHeader) {
  file(patched(good, 5, '\3'), "version 3");
  file(patched(good, 8, 0), "no pulses");
  file(patched(good, 12, 0), "no samples");
  file(patched(good, 16, 0), "empty image");
  file(patched(good, 20, ~0U), "past the limit");
  file(patched(good, 24, std::nan("")), "centre frequency");
  file(patched(good, 32, -1.0), "range step");
  file(patched(good, 64, HUGE_VAL), "grid that is not finite");
  file(patched(good, 80, 0.0), "pixel step of 0");
  file(patched(good, 96, 2), "int16 range profiles");
  file(patched(good, 100, 0), "phase sign");
  file(patched(good, 104, 64), "source sample count");
  file(patched(good, 108, 40), "48 or 56");
}

TEST_F(SarbpRefuses, NumbersThatAreNotFinite) {
  file(patched(good, good.size() - 4, std::nanf("")), "pulse 36 of 36 has a sample that is not finite");
  file(patched(good, 256 + 8, HUGE_VAL), "pulse 1 of 36 has an antenna position");
  file(patched(good, 256 + 24, std::nan("")), "reference range");
  file(patched(sarbp_bytes({}, {.flags = 3, .prefix_bytes = 56}), 256 + 48, 1e300), "gain");
  file(sarbp_bytes({.targets = {{{0, 0, 0}, 1e38}}}), "overflows");
  for (const char* name : {"fp", "freq", "z"}) {
    MatFields fields = gotcha_fields({});
    fields[name].values[5] = std::nan("");
    file(mat_bytes(fields), "not finite");
  }
}

TEST_F(SarbpRefuses, ATruncatedOrDamagedMatFile) {
  for (const MatForm& form : {MatForm{}, {.compressed = true}, {.hdf5 = true}}) {
    const std::string bytes = mat_bytes(gotcha_fields({}), form);
    for (const std::size_t length : {std::size_t{100}, std::size_t{131}, bytes.size() / 2, bytes.size() - 1}) {
      file(bytes.substr(0, length), "is truncated");
    }
  }
  const std::string compressed = mat_bytes(gotcha_fields({}), {.compressed = true});
  file(patched(compressed, compressed.size() / 2, 0.0), "is damaged");

  const std::string plain = mat_bytes(gotcha_fields({}));
  const std::size_t dimensions = plain.find(patched(patched("", 0, 48), 4, 36));
  file(patched(plain, dimensions + 4, 1 << 24), "more than the file can hold");
}

TEST_F(SarbpRefuses, AMatFileWithOtherContents) {
  const auto with = [&](const std::string& name, const MatArray& array) {
    MatFields fields = gotcha_fields({});
    fields[name] = array;
    return mat_bytes(fields);
  };
  MatArray frequencies = gotcha_fields({})["freq"];
  file(mat_bytes({{"x", {1, 1, {1}}}}), "no struct 'data' with a field 'fp'");
  file(mat_bytes({{"fp", {1, 1, {1}}}}), "no field 'freq'");
  file(mat_bytes(gotcha_fields({}), {.structs = {"a", "b"}}), "several structs");
  file(mat_bytes(gotcha_fields({}), {.struct_elements = 2}), "array of 2 structs");
  file(with("fp", {0, 0, {}}), "'fp' is empty");
  file(with("fp", {1, 2, {1, 2}}), "'fp' is 1 x 2, but there are 48 frequencies and 36 positions");
  file(with("y", {1, 2, {1, 2}}), "differ in length");
  file(with("y", {2, 2, {1, 2, 3, 4}}), "must be a vector");
  file(with("y", {1, 1, {Number(0, 1)}}), "must be real");
  frequencies.values[7] += 1e6;
  file(with("freq", frequencies), "not evenly spaced: freq(8)");
  std::swap(frequencies.values.front(), frequencies.values.back());
  file(with("freq", frequencies), "rising");
}

TEST_F(SarbpRefuses, FilesOfDifferentCollections) {
  for (const auto& [bytes, cause] : {std::pair{sarbp_bytes({.samples = 40}), "40 samples a pulse against 48"},
                                     {sarbp_bytes({.center_frequency = 9.7e9}), "centre frequency"},
                                     {sarbp_bytes({.frequency_step = 6e6}), "range step"},
                                     {sarbp_bytes({.sign = 1}), "phase sign"},
                                     {sarbp_bytes({}, {.flags = 0}), "range profiles against frequency samples"},
                                     {sarbp_bytes({}, {.grid = {.dx = 1}}), "another image grid"}}) {
    write("other.sarbp", bytes);
    expect_refusal("good.sarbp other.sarbp", cause);
  }
  EXPECT_EQ(run("good.sarbp other.sarbp --size 8 --spacing 1 --center 0,0,0").status, 0);
}

TEST_F(SarbpRefuses, BadOptions) {
  for (const std::string option : {"--size 0",          "--size -4",
                                   "--size 8x",         "--size 2x2x2",
                                   "--size 1.5",        "--size 99999999999999999999",
                                   "--spacing 0",       "--spacing nan",
                                   "--spacing 0,2",     "--center 1,2",
                                   "--center 1,2,inf",  "--window hann",
                                   "--upsample 0",      "--upsample 1e9",
                                   "--precision half",  "--device tpu",
                                   "--dynamic-range 0", "--png ''",
                                   "--colour",          "--size"}) {
    expect_refusal("good.sarbp " + option, option.substr(0, option.find(' ')));
  }
  expect_refusal("good.sarbp --size 1000000", "GiB of memory");
  if (Gpu::count() == 0) expect_refusal("good.sarbp --device gpu", "GPU");
}

TEST_F(SarbpRefuses, ABadReference) {
  std::vector<cf32> pixels(480, cf32(0));
  save_npy(path("zero.npy"), view(pixels.data(), {20, 24}));
  save_npy(path("turned.npy"), view(pixels.data(), {24, 20}));
  pixels[7].im = std::nanf("");
  save_npy(path("nan.npy"), view(pixels.data(), {20, 24}));
  expect_refusal("good.sarbp -o a.npy --reference zero.npy", "zero everywhere");
  expect_refusal("good.sarbp -o a.npy --reference turned.npy", "is 20 x 24 pixels, but the image is 24 x 20");
  expect_refusal("good.sarbp -o a.npy --reference nan.npy", "not finite");
  expect_refusal("good.sarbp -o a.npy --reference good.sarbp", "not a .npy file");
}

}  // namespace
}  // namespace weft::test
