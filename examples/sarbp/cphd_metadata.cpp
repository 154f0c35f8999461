#include "sarbp/cphd_metadata.hpp"

#include <limits>

#include "sarbp/xml_element.hpp"

namespace app {
namespace {

constexpr index_t longest_header = 1 << 20;
constexpr index_t longest_xml = 1 << 26;
constexpr index_t longest_record = 1 << 20;
constexpr index_t largest_index = std::numeric_limits<index_t>::max();
constexpr index_t highest_exponent = 32;
constexpr index_t word_bytes = 8;
constexpr double farthest = 1e9;  // metres

struct Block {
  index_t offset;
  index_t size;
};

/// A line `CPHD/1.1.0`, then lines `KEY := value`, and then a form feed.
class Header {
 public:
  explicit Header(const InputFile& file) : file_(file), text_(file.peek(0, longest_header)) {
    const std::string type = text_.substr(0, text_.find_first_of("\r\n"));
    const auto is = [&](const std::string& version) { return type == version || type.starts_with(version + '.'); };
    if (!is("CPHD/1.0") && !is("CPHD/1.1")) {
      file.fail({"is of type ", quote(type), "; only CPHD versions 1.0 and 1.1 are supported"});
    }
    const std::size_t end = text_.find("\n\f\n");
    if (end == std::string::npos) file.fail({"is truncated or damaged: its CPHD header has no end"});
    text_.resize(end + 1);
  }

  bool has(const std::string& key) const { return text_.find(line_of(key)) != std::string::npos; }

  /// Throws unless the file holds it.
  Block block(const std::string& name) const {
    const Block block{number(name + "_BLOCK_BYTE_OFFSET"), number(name + "_BLOCK_SIZE")};
    if (block.size > file_.size() - block.offset) {
      file_.fail({"is truncated: its header promises a ", name, " block of ", block.size, " bytes at offset ",
                  block.offset, ", but it is ", file_.size(), " bytes long"});
    }
    return block;
  }

 private:
  static std::string line_of(const std::string& key) { return '\n' + key + " := "; }

  index_t number(const std::string& key) const {
    if (!has(key)) file_.fail({"lacks the header field ", key});
    const std::size_t start = text_.find(line_of(key)) + line_of(key).size();
    std::string value = text_.substr(start, text_.find('\n', start) - start);
    value.erase(value.find_last_not_of(" \r") + 1);
    index_t result = 0;
    if (!number_between<index_t>(0, largest_index, result)(value)) {
      file_.fail({"has the header field ", key, " = ", quote(value), ", which is not a number of bytes"});
    }
    return result;
  }

  const InputFile& file_;
  std::string text_;
};

pugi::xml_document parse_xml(const InputFile& file, const Block& block) {
  if (block.size > longest_xml) file.fail({"has ", block.size, " bytes of XML; the limit is ", longest_xml});
  const std::string xml = file.peek(block.offset, block.size);
  pugi::xml_document document;
  const auto result = document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) file.fail({"has malformed XML at byte ", block.offset + result.offset, ": ", result.description()});
  return document;
}

void refuse_other_variants(const XmlElement& root) {
  if (const auto domain = root["Global"]["DomainType"]; domain.content() != "FX") {
    domain.reject({"only the FX domain is supported"});
  }
  if (const auto compression = root["Data"]["SignalCompressionID"]; compression.exists()) {
    compression.reject({"compressed signal arrays are not supported"});
  }
  if (const auto model = root["SceneCoordinates"]["EarthModel"]; model.content() != "WGS_84") {
    model.reject({"only WGS_84 is supported"});
  }
}

SampleType format_of(const XmlElement& element) {
  const std::string name = element.content();
  if (name == "CF8") return SampleType::cf32;
  if (name == "CI4") return SampleType::ci16;
  if (name == "CI2") return SampleType::ci8;
  element.reject({"only CF8, CI4 and CI2 are supported"});
}

int sign_of(const XmlElement& element) {
  int sign = 0;
  if (!number_between<int>(-1, 1, sign)(element.content()) || sign == 0) element.reject({"it must be -1 or +1"});
  return sign;
}

XmlElement channel_named(const InputFile& file, const XmlElement& data, const std::string& identifier) {
  std::string others;
  for (const XmlElement& channel : data.all("Channel")) {
    const std::string name = channel["Identifier"].content();
    if (name == identifier) return channel;
    if (others.size() < 1000) others += (others.empty() ? "" : ", ") + quote(name);
  }
  file.fail({"has no channel ", quote(identifier), "; it has ", others.empty() ? "none" : others});
}

/// Where an array of `rows` x `columns` elements starts in the file. Throws unless its block holds it.
index_t locate(const InputFile& file, const char* name, const Block& block, const XmlElement& offset_in_block,
               index_t rows, index_t columns, index_t element_bytes) {
  const index_t offset = offset_in_block.number<index_t>(0, block.size);
  if ((block.size - offset) / element_bytes / columns < rows) {
    file.fail({"claims a ", name, " array of ", rows, " x ", columns, " x ", element_bytes,
               " bytes, but its block has ", block.size - offset, " for it"});
  }
  return block.offset + offset;
}

CphdFields fields_of(const XmlElement& pvp, index_t record_bytes, bool timed) {
  const auto field = [&](const char* name, const std::string& format = "F8", index_t words = 1) {
    const index_t word = pvp[name]["Offset"].number<index_t>(0, record_bytes / word_bytes - words);
    if (const auto stated = pvp[name]["Format"]; stated.content() != format) stated.reject({"it must be ", format});
    return word * word_bytes;
  };
  const auto position = [&](const char* name) { return field(name, "X=F8;Y=F8;Z=F8;", 3); };
  const auto optional = [&](const char* name, const char* format) {
    return pvp[name].exists() ? std::optional(field(name, format)) : std::nullopt;
  };
  return {.transmitter = position("TxPos"),
          .receiver = position("RcvPos"),
          .reference_point = position("SRPPos"),
          .first_frequency = field("SC0"),
          .frequency_step = field("SCSS"),
          .band_start = field("FX1"),
          .band_end = field("FX2"),
          .swath_start = field("TOA1"),
          .swath_end = field("TOA2"),
          .gain = optional("AmpSF", "F8"),
          .signal = optional("SIGNAL", "I8"),
          .transmit_time = timed ? field("TxTime") : 0,
          .receive_time = timed ? field("RcvTime") : 0};
}

double metres(const XmlElement& element) { return element.number(-farthest, farthest); }
Vec3 vector_of(const XmlElement& element) { return {metres(element["X"]), metres(element["Y"]), metres(element["Z"])}; }

/// What one metre along the image area's x or y is in ECF. A surface of constant height is taken as its tangent plane.
Vec3 area_axis(const XmlElement& surface, const Vec3& origin, const std::string& name) {
  if (!surface["HAE"].exists()) return vector_of(surface["Planar"][name]);
  const XmlElement radians = surface["HAE"][name + "LL"];
  return displacement_at(origin, radians["Lat"].number(-90.0, 90.0), radians["Lon"].number(-180.0, 180.0));
}

Site site_of(const InputFile& file, const XmlElement& scene, const XmlElement& area) {
  const Vec3 origin = vector_of(scene["IARP"]["ECF"]);
  const Vec3 along_x = area_axis(scene["ReferenceSurface"], origin, "uIAX");
  const Vec3 along_y = area_axis(scene["ReferenceSurface"], origin, "uIAY");
  const Vec3 normal = perpendicular(along_x, along_y);
  if (length(normal) < 1e-6) file.fail({"has a SceneCoordinates/ReferenceSurface whose axes span no plane"});

  Site site{north_up_frame(origin, normal)};
  for (const char* x : {"X1Y1", "X2Y2"}) {
    for (const char* y : {"X1Y1", "X2Y2"}) {
      site.include(site.frame.local_step(metres(area[x]["X"]) * along_x + metres(area[y]["Y"]) * along_y));
    }
  }
  if (const XmlElement grid = scene["ImageGrid"]; grid.exists()) {
    site.spacing = std::min(grid["IAXExtent"]["LineSpacing"].number(1e-9, farthest),
                            grid["IAYExtent"]["SampleSpacing"].number(1e-9, farthest));
  }
  return site;
}

Polynomial polynomial_of(const XmlElement& element) {
  constexpr double largest = std::numeric_limits<double>::max();
  element.require();
  Polynomial polynomial;
  for (const XmlElement& term : element.all("Coef")) {
    const auto i = term.attribute<std::size_t>("exponent1", highest_exponent);
    const auto j = term.attribute<std::size_t>("exponent2", highest_exponent);
    polynomial.resize(std::max(polynomial.size(), i + 1));
    polynomial[i].resize(std::max(polynomial[i].size(), j + 1));
    polynomial[i][j] = term.number(-largest, largest);
  }
  return polynomial;
}

/// `choice` names one of each kind of polynomial in the `Dwell` element.
DwellLaw dwell_of(const XmlElement& root, const XmlElement& choice, const LocalFrame& frame) {
  const auto polynomial = [&](const std::string& kind, const XmlElement& identifier) {
    const XmlElement found = root["Dwell"].identified(kind, identifier.content());
    if (!found.exists()) identifier.reject({"there is no such Dwell/", kind});
    return polynomial_of(found[kind + "Poly"]);
  };
  // The area's axes need not be at right angles, so coordinates come from the dual ones.
  const XmlElement surface = root["SceneCoordinates"]["ReferenceSurface"];
  const Vec3 along_x = frame.local_step(area_axis(surface, frame.origin, "uIAX"));
  const Vec3 along_y = frame.local_step(area_axis(surface, frame.origin, "uIAY"));
  const Vec3 normal = perpendicular(along_x, along_y);
  const Vec3 dual = 1 / inner(normal, normal) * normal;
  return {polynomial("CODTime", choice["CODId"]), polynomial("DwellTime", choice["DwellId"]),
          perpendicular(along_y, dual), perpendicular(dual, along_x)};
}

}  // namespace

CphdChannel read_cphd_channel(const InputFile& file, const Selection& selection) {
  const Header header(file);
  const Block xml = header.block("XML");
  const Block records = header.block("PVP");
  const Block signal = header.block("SIGNAL");
  if (header.has("SUPPORT_BLOCK_SIZE")) header.block("SUPPORT");

  const pugi::xml_document document = parse_xml(file, xml);
  const XmlElement root(file, document.document_element());
  refuse_other_variants(root);
  const std::string name = selection.channel ? *selection.channel : root["Channel"]["RefChId"].content();
  const XmlElement data = root["Data"];
  const XmlElement sizes = channel_named(file, data, name);

  CphdChannel channel;
  channel.vectors = sizes["NumVectors"].number<index_t>(1, largest_index);
  channel.samples = sizes["NumSamples"].number<index_t>(1, largest_index);
  channel.format = format_of(data["SignalArrayFormat"]);
  channel.sign = sign_of(root["Global"]["SGN"]);
  channel.record_bytes = data["NumBytesPVP"].number<index_t>(3 * word_bytes, longest_record);
  channel.signal_offset = locate(file, "signal", signal, sizes["SignalArrayByteOffset"], channel.vectors,
                                 channel.samples, static_cast<index_t>(channel.format));
  channel.records_offset =
      locate(file, "PVP", records, sizes["PVPArrayByteOffset"], channel.vectors, 1, channel.record_bytes);

  // A channel may cover only a part of the scene.
  const XmlElement scene = root["SceneCoordinates"];
  const XmlElement parameters = root["Channel"].identified("Parameters", name);
  channel.site = site_of(file, scene, (parameters["ImageArea"].exists() ? parameters : scene)["ImageArea"]);
  if (selection.dwell && parameters["DwellTimes"].exists()) {
    channel.dwell = dwell_of(root, parameters["DwellTimes"], channel.site.frame);
  }
  channel.fields = fields_of(root["PVP"], channel.record_bytes, channel.dwell.has_value());
  return channel;
}

}  // namespace app
