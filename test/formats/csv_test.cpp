#include "dsl/csv.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "dsl/views.hpp"
#include "support/executors.hpp"
#include "support/scipy.hpp"
#include "support/scratch_directory.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

class Csv : public testing::Test, protected ScratchDirectory {
 protected:
  template <class T = double>
  std::vector<T> cells(const std::string& text, const CsvOptions& options = {}) const {
    return elements(load_csv<T>(write("a.csv", text), options));
  }

  /// Random bits reach subnormals, infinities and the ends of each range. NaN need only stay NaN.
  template <class T>
  void expect_exact_round_trip(index_t rows) const {
    using Part = detail::real_t<T>;
    const auto x = Host{}.empty<T>({rows, 3});
    auto* const bytes = reinterpret_cast<unsigned char*>(x.data());
    std::mt19937 random(1);
    for (std::size_t i = 0; i < x.size() * sizeof(T); ++i) bytes[i] = static_cast<unsigned char>(random());
    save_csv(path("a.csv"), x);
    const auto y = load_csv<T>(path("a.csv"));
    ASSERT_EQ(y.shape(), x.shape());
    for (std::size_t i = 0; i < x.size() * sizeof(T) / sizeof(Part); ++i) {
      const Part* const saved = reinterpret_cast<const Part*>(x.data()) + i;
      const Part* const loaded = reinterpret_cast<const Part*>(y.data()) + i;
      const auto is_nan = [](Part part) { return std::isnan(static_cast<double>(part)); };
      const auto* const saved_bytes = reinterpret_cast<const unsigned char*>(saved);
      ASSERT_TRUE(is_nan(*saved) ? is_nan(*loaded)
                                 : std::equal(saved_bytes, saved_bytes + sizeof(Part),
                                              reinterpret_cast<const unsigned char*>(loaded)))
          << i;
    }
  }
};

TEST_F(Csv, RoundTripsAreExact) {
  expect_exact_round_trip<double>(20001);  // long enough for several threads
  expect_exact_round_trip<float>(2000);
  expect_exact_round_trip<f16>(2000);
  expect_exact_round_trip<cf64>(2000);
  expect_exact_round_trip<std::int8_t>(200);
  expect_exact_round_trip<std::uint64_t>(200);
}

WEFT_TEST_SUITE(SavedCsv);

TYPED_TEST(SavedCsv, IsShortAndPlain) {
  const ScratchDirectory directory;
  const auto x = vector_on<float>(this->exec(), {0.1F, -2, 1e30F, -INFINITY});
  save_csv(directory.path("a"), transpose(reshape(x, {2, 2})), {.columns = "time, \"power, dB\"", .delimiter = ';'});
  EXPECT_EQ(directory.read("a"), "time;\"power, dB\"\n0.1;1e+30\n-2;-inf\n");
  save_csv(directory.path("a"), slice(x, range(0, 2)));
  EXPECT_ERROR("save_csv: 'a,b' is not one line of 1 headings", save_csv(directory.path("a"), x, {.columns = "a,b"}));
  EXPECT_ERROR("the delimiter must be", save_csv(directory.path("a"), x, {.delimiter = '.'}));
  EXPECT_EQ(directory.read("a"), "0.1\n-2\n");
}

TEST_F(Csv, AgreesWithNumPy) {
  const std::string file = detail::join({"'", path("a.csv"), "'"});
  const auto z = scipy<cf64, 2>("np.exp(np.arange(-30, 30).reshape(-1, 2) * (3 + 1j))");
  scipy<bool, 0>("np.savetxt(" + file + ", a, header='p q') is None", z);
  EXPECT_EQ(elements(load_csv<cf64>(path("a.csv"))), elements(z));
  EXPECT_EQ(elements(load_csv<cf64>(path("a.csv"), {.columns = "q"})), elements(slice(z, range(), 1)));
  save_csv(path("a.csv"), z);
  EXPECT_EQ(elements(scipy<cf64, 2>("np.loadtxt(" + file + ", complex, delimiter=',')")), elements(z));
}

TEST_F(Csv, ReadsTablesAsPeopleSaveThem) {
  for (const char* text :
       {"1.5,-2\n3,40", "\357\273\2771.5,-2\r\n3,40\r\n\x1A", "1.5,-2\r3,40\r", "x,y\n1.5,-2\n\n , \n3,40\n,\n",
        "Run 7 of 2024\n\nx;y\ns;\xB5V\n1,5;-2\n3;40,0\n", "sep=|\nx|y\n1.5|-2\n3|40\n",
        "# made by hand\n 1.5 ,\t-2 \n# half way\n+3, 4E1\n", "\"x\",\"y\"\n\"1,5\",\"-2\"\n\"3\",\"40\"\n",
        "x\ty\n1.500\t-2\t\n3\t40\t\n", "   1.5D+00  \342\210\2222\n\t3\t 40\xC2\xA0 \n",
        "\"Time\n(s)\",\"Gain\n2\"\r\n1.5,-2\r\n3,40\r\n", "\"Title\n1.5,-2\n\"3\",40\n",
        "x,y,,\n1.5,-2,,\n3.,.4e2,,\n"}) {
    const auto table = load_csv<double>(write("a.csv", text));
    EXPECT_EQ(table.shape(), (Shape<2>{2, 2})) << text;
    EXPECT_THAT(elements(table), ElementsAre(1.5, -2, 3, 40)) << text;
  }
  EXPECT_THAT(cells<int>("3.000e+00,-0\n"), ElementsAre(3, 0));
  EXPECT_THAT(cells<bool>("TRUE,0\n1,False\n"), ElementsAre(true, false, true, false));
  EXPECT_THAT(cells<cf32>("1 - 2i,3e-1j,4\n"), ElementsAre(cf32(1, -2), cf32(0, 0.3F), cf32(4)));
  EXPECT_THAT(cells<float>("1e-60,Inf\n"), ElementsAre(0, INFINITY));
  EXPECT_EQ(load_csv<double>(write("a.csv", "x,y\n")).shape(), (Shape<2>{0, 2}));
  EXPECT_THAT(elements(load_csv<double, 1>(write("a.csv", "1 2 3\n"))), ElementsAre(1, 2, 3));
}

TEST_F(Csv, OptionsSettleTheRest) {
  const std::string log = "Exported,2024\nwhen,note,v,w\n01/02/2024,\"a, \"\"b\"\"\nc\",1,2\n02/02/2024,,3,4\n";
  EXPECT_THAT(cells(log, {.columns = "w, v"}), ElementsAre(2, 1, 4, 3));
  EXPECT_THAT(cells("t,\"Power\n(dB)\"\n1,2\n", {.columns = "t"}), ElementsAre(1));
  EXPECT_THAT(cells("0,1\n5,6\n", {.skip_rows = 1}), ElementsAre(5, 6));
  EXPECT_THAT(cells("1,\nNA,2\n#N/A,3\n", {.missing = -1}), ElementsAre(1, -1, -1, 2, -1, 3));
  EXPECT_THAT(cells("x\n1,5\n2\n", {.decimal = ','}), ElementsAre(1.5, 2));
  EXPECT_THAT(cells("1,234;5\n", {.decimal = ','}), ElementsAre(1.234, 5));
  EXPECT_THAT(cells("1:2\n", {.delimiter = ':'}), ElementsAre(1, 2));
}

TEST_F(Csv, LosesNoRow) {
  EXPECT_THAT(cells("x,y\n,\n1,2\n\n,\n", {.missing = -1}), ElementsAre(-1, -1, 1, 2, -1, -1));
  EXPECT_THAT(cells("x\n\"\"\n1\n\n\"\"\n", {.missing = -1}), ElementsAre(-1, 1, -1));
  EXPECT_ERROR("line 3, column 1: there is no value", cells("x\n1\n\"\"\n3\n"));
  const std::string tagged = "id,v\n#12,1\nA,2\n";
  EXPECT_ERROR("line 2: '#12' could start a comment or a row; set comments", cells(tagged, {.columns = "v"}));
  EXPECT_THAT(cells(tagged, {.columns = "v", .comments = false}), ElementsAre(1, 2));
  EXPECT_THAT(cells(tagged, {.columns = "v", .comments = true}), ElementsAre(2));
  EXPECT_THAT(cells("#rate,8000\n1,2\n#3,4\n# gain,2\n#note\n5,6\n"), ElementsAre(1, 2, 5, 6));
  EXPECT_ERROR("'####' could start", cells("x,y\n####,1\n2,3\n"));
  EXPECT_ERROR("line 2, column 1: '#WERT!' is not a number", cells("x;y\n#WERT!;#NV\n2;3\n"));
  EXPECT_ERROR("line 2, column 2: the quote is not closed", cells("v,note\n1,\"a\n2,b\n", {.columns = "v"}));
  EXPECT_THAT(cells("v,note\n1,\"\"\"a\"\"\nb\"\n", {.columns = "v"}), ElementsAre(1));
  EXPECT_ERROR("has 2 cells, but the headings have 3", cells("a b c \n1 2 3\n4   6 \n", {.columns = "b"}));
}

TEST_F(Csv, RefusesWhatItWouldHaveToGuess) {
  const std::pair<const char*, const char*> cases[] = {
      {"x,y\r\n1,2\r\n3,oops\r\n", "line 3, column 2: 'oops' is not a number"},
      {"1.5x\n2\n", "line 1, column 1: '1.5x' is not a number"},
      {"oops,2\n3,4\n", "line 1, column 1: 'oops'"},
      {"1,2\n3\n", "line 2: the row that starts '3' has 1 cell, but the first row has 2"},
      {"1,2\n3,4,5\n", "has 3 cells"},
      {"1,2\n,4\n", "line 2, column 1: there is no value; set missing"},
      {"#N/A,2\n3,4\n", "line 1, column 1: there is no value"},
      {"1,2\n#DIV/0!,4\n", "'#DIV/0!' is not a number"},
      {"1;2\n1,234;5\n", "line 2: '1,234' could hold a decimal mark or a mark of thousands"},
      {"1.234;5\n", "'1.234' could hold"},
      {"1,5;1.234\n", "must share one decimal mark"},
      {"\"1,234.5\",2\n", "none between thousands"},
      {"power\n1,5\n2,25\n", "'1,5' under one heading could be one number or two"},
      {"power\n1,5E-03\n", "under one heading"},
      {"1e999\n", "'1e999' is out of range"},
      {"1,\"2\n3,4\n", "line 1, column 2"},
      {"", "is empty"},
      {"x,y\n1,\n2,\n", "line 2, column 2: there is no value"},
      {"oops 2\n3 4\n", "line 1, column 1: 'oops'"},
      {"a,b\nc,d\n", "without a row of numbers"},
      {"\xFF\xFEx", "is in UTF-16"},
      {"PK\3\4", "is a workbook"}};
  for (const auto& entry : cases) EXPECT_ERROR(entry.second, cells(entry.first));
  EXPECT_ERROR("load_csv: " + path("a.csv") + ": line 1, column 1: '128' is not a value of int8",
               cells<std::int8_t>("128"));
  EXPECT_ERROR("'0.5' is not a value of int32", cells<int>("0.5"));
  EXPECT_ERROR("missing is nan, which is no int32", cells<int>("1", {.missing = NAN}));
  EXPECT_ERROR("no line has all of the headings 'x,z'", cells("x,y\n1,2\n", {.columns = "x,z"}));
  EXPECT_ERROR("two columns are called 'x'", cells("x,x\n1,2\n", {.columns = "x"}));
  EXPECT_ERROR("2 rows of 2 cells, so it is no vector", load_csv<double, 1>(write("a.csv", "1,2\n3,4\n")));
}

TEST(ProgramWithoutMatFiles, DoesNotLoadMatio) {
  std::ostringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_THAT(maps.str(), testing::AllOf(testing::HasSubstr("libc"), testing::Not(testing::HasSubstr("libmatio"))));
}

TEST_F(Csv, ReportsTheFirstMistakeOfALongFile) {
  std::string text;
  for (int line = 1; line <= 150000; ++line) text += line % 50000 == 0 ? "1,x\n" : "1,2\n";
  EXPECT_ERROR("line 50000, column 2", cells(text));
}

}  // namespace
}  // namespace weft::test
