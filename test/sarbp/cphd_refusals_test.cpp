// CPHD files that are damaged, or of a variant that is not supported.
#include "sarbp/cphd_writer.hpp"
#include "sarbp/program.hpp"
#include "sarbp/writers.hpp"

namespace weft::test {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

Pass small_pass() { return {.vectors = 4, .samples = 6, .gains = true}; }

TEST_F(Sarbp, RefusesBadCphdHeaders) {
  const std::string good = small_pass().bytes();
  const auto file = [&](const std::string& bytes, const std::string& cause) {
    write("bad", bytes);
    expect_refusal("bad --size 4", cause);
  };
  file(replaced(good, "1.1.0", "0.3  "), "is of type 'CPHD/0.3  '; only CPHD versions 1.0 and 1.1");
  file(good.substr(0, 100), "its CPHD header has no end");
  file(good.substr(0, good.size() - 1), "is truncated: its header promises a SIGNAL block of 192 bytes");
  file(replaced(good, "PVP_BLOCK_SIZE", "PVP_BLOCK_SIZ_"), "lacks the header field PVP_BLOCK_SIZE");
  file(replaced(good, ":= 320", ":= -32"), "XML_BLOCK_BYTE_OFFSET = '-32'");
  file(replaced(good, ":= 320", ":= 9223372036854775807"), "promises a XML block");
  file(patched(good, good.size() - 4, 0xffffffffU), "vector 3 has a sample that is not finite");
}

TEST_F(Sarbp, RefusesBadCphdXmlByName) {
  Pass pass = small_pass();
  const auto xml = [&](const std::string& from, const std::string& to, const std::string& cause) {
    write("bad", pass.bytes(replaced(pass.xml(), from, to)));
    expect_refusal("bad", cause);
  };
  xml(">FX<", ">TOA<", "Global/DomainType = 'TOA': only the FX domain");
  xml("<Data>", "<Data><SignalCompressionID>zip</SignalCompressionID>", "'zip': compressed signal arrays are not");
  xml(">CF8<", ">CF16<", "'CF16': only CF8, CI4 and CI2");
  xml(">-1</SGN", ">0</SGN", "Global/SGN = '0'");
  xml("</Global>", "", "has malformed XML at byte");
  xml("<RefChId>main</RefChId>", "", "lacks the XML element Channel/RefChId");
  xml("<NumVectors>4", "<NumVectors>5", "claims a signal array of 5 x 6 x 8 bytes");
  xml("<NumSamples>6", "<NumSamples>4611686018427387904", "claims a signal array");
  xml("<NumSamples>6", "<NumSamples>0", "NumSamples = '0'");
  xml("<NumBytesPVP>", "<NumBytesPVP>1", "claims a PVP array");
  xml("<TxPos><Offset>14", "<TxPos><Offset>15", "PVP/TxPos/Offset = '15': it must be a whole number from 0 to 14");
  xml(">I8<", ">F8<", "PVP/SIGNAL/Format = 'F8': it must be I8");
  xml("<uIAX>", "<uIAX><X>0</X><Y>0</Y><Z>0</Z>", "axes span no plane");
  xml("<X1Y1><X>-36", "<X1Y1><X>nan", "ImageArea/X1Y1/X = 'nan'");
  xml("<X1Y1><X>-36", "<X1Y1><X>-1e9", "past the limit of 1000000 a side");

  pass.dwell_middle = {{0, 0, 100}, {0, 1, 0.001}};
  pass.dwell_duration = {{0, 0, 2}};
  xml(">beam</CODId", ">bean</CODId", "CODId = 'bean': there is no such Dwell/CODTime");
  xml("exponent2='1'", "exponent2='33'", "its attribute exponent2 must be a whole number from 0 to 32");
  xml(">2</Coef", ">nan</Coef", "DwellTimePoly/Coef = 'nan'");
}

TEST_F(Sarbp, CphdXmlMayBeSpeltInAnyLegalWay) {
  const Pass pass{.vectors = 12, .dwell_middle = {{0, 0, 100}}, .dwell_duration = {{0, 0, 2}}};
  write("plain", pass.bytes());
  std::string xml = replaced(pass.xml(), "<NumVectors>12", "<NumVectors>\n +1<!-- a dozen --><![CDATA[2 ]]>");
  xml = replaced(replaced(xml, ">-1</SGN", ">-01</SGN"), "exponent1='0'", "exponent1=' 0 '");
  write("odd", pass.bytes(xml));
  EXPECT_EQ(image_from("odd --size 4").pixels, image_from("plain --size 4").pixels);
}

TEST_F(Sarbp, RefusesBadCphdVectors) {
  const auto vectors = [&](const std::string& name, double value, const std::string& cause, int first = 2) {
    Pass pass = small_pass();
    pass.edit = [&](int vector, Parameters& parameters) {
      if (vector >= first) parameters[name][0] = value;
    };
    write("bad", pass.bytes());
    expect_refusal("bad --size 4", cause);
  };
  vectors("SIGNAL", 0, "has no valid vector from 0 to 3", 0);
  vectors("SCSS", 0, "vector 2 has SCSS = 0");
  vectors("SCSS", 1e13, "times the band of one; the limit is 256");
  vectors("FX2", 1e9, "vector 2 has no sample from FX1 to FX2");
  vectors("SC0", -1, "vector 2 has SC0 = -1");
  vectors("AmpSF", 1e300, "vector 2 has AmpSF");
  vectors("TxPos", 1e100, "vector 2 has a range to SRPPos");
}

TEST_F(Sarbp, RefusesCphdSelectionsAndMixturesThatMakeNoSense) {
  write("a.cphd", Pass{.vectors = 4, .second_channel = true}.bytes());
  write("elsewhere.cphd", Pass{.vectors = 4, .latitude = 10}.bytes());
  write("b.sarbp", sarbp_bytes({}));
  expect_refusal("a.cphd --channel HV", "has no channel 'HV'; it has 'weak', 'main'");
  expect_refusal("a.cphd --vectors 2:5", "has 4 vectors");
  expect_refusal("a.cphd --vectors 4:", "has 4 vectors");
  for (const std::string range : {"2", "2:2", "a:b", "1:2:3"}) expect_refusal("a.cphd --vectors " + range, "--vectors");
  expect_refusal("b.sarbp --aperture 1", "is not a CPHD file");
  expect_refusal("a.cphd elsewhere.cphd", "their image planes differ");
}

}  // namespace
}  // namespace weft::test
