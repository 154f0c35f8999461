#include "channelize/encoding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "common/text.hpp"

namespace app {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Stores `convert` of each part, which it reads into the top `Bytes` bytes of a `Stored`.
template <class Stored, int Bytes = sizeof(Stored), class Part, class Convert>
void unpack_as(const Encoding& encoding, const char* from, index_t stride, index_t count, Part* to, Convert convert) {
  const auto run = [=](auto big_endian, index_t first, index_t step, index_t to_step, index_t length) {
    for (index_t i = 0; i < length; ++i) {
      std::array<char, sizeof(Stored)> bytes{};
      std::memcpy(bytes.end() - Bytes, from + first * Bytes + i * step, Bytes);
      if (big_endian) std::reverse(bytes.end() - Bytes, bytes.end());
      to[first + i * to_step] = convert(std::bit_cast<Stored>(bytes));
    }
  };
  const int parts = encoding.parts();
  if (!encoding.big_endian && stride == encoding.sample_bytes())
    return run(std::false_type{}, 0, Bytes, 1, count * parts);
  for (int part = 0; part < parts; ++part) run(encoding.big_endian, part, stride, parts, count);
}

}  // namespace

std::string Encoding::name() const {
  return text(complex ? 'c' : 'r', kind, 8 * part_bytes, part_bytes == 1 ? "" : big_endian ? "_be" : "_le");
}

std::optional<Encoding> encoding_named(const std::string& name) {
  static const std::map<std::string, std::string> synonyms{{"cs8", "ci8"},   {"cs16", "ci16"}, {"cs32", "ci32"},
                                                           {"sc8", "ci8"},   {"sc16", "ci16"}, {"fc32", "cf32"},
                                                           {"cfile", "cf32"}};
  std::string type = lower_case(name);
  const bool big_endian = type.ends_with("_be");
  if (big_endian || type.ends_with("_le")) type.erase(type.size() - 3);
  if (synonyms.contains(type)) type = synonyms.at(type);
  if (!type.starts_with('c') && !type.starts_with('r')) return std::nullopt;
  for (const std::string part : {"f32", "f64", "i8", "i16", "i32", "u8", "u16", "u32"}) {
    if (type.substr(1) != part) continue;
    const int bits = std::stoi(part.substr(1));
    const double half_range = part[0] == 'f' ? 1 : std::ldexp(1, bits - 1);
    return Encoding{part[0],       bits / 8, type[0] == 'c', big_endian, part[0] == 'u' ? half_range - 0.5 : 0,
                    1 / half_range};
  }
  return std::nullopt;
}

void unpack(const Encoding& encoding, const char* from, index_t stride, index_t count, void* to) {
  const auto keep = [&]<class Part>(Part) {
    unpack_as<Part>(encoding, from, stride, count, static_cast<Part*>(to), [](Part part) { return part; });
  };
  const auto widen = [&]<class Stored, int Bytes = sizeof(Stored)>(Stored, std::integral_constant<int, Bytes> = {}) {
    const double scale = std::ldexp(encoding.scale, 8 * (Bytes - static_cast<int>(sizeof(Stored))));
    unpack_as<Stored, Bytes>(encoding, from, stride, count, static_cast<float*>(to),
                             [scale, zero = encoding.zero](Stored part) {
                               return static_cast<float>((static_cast<double>(part) - zero) * scale);
                             });
  };
  const bool is_signed = encoding.kind == 'i';
  switch (encoding.part_bytes) {
    case 1:
      return keep(std::uint8_t{});
    case 2:
      return keep(std::uint16_t{});
    case 3:
      return widen(std::int32_t{}, std::integral_constant<int, 3>{});
    case 4:
      return encoding.kind == 'f' ? keep(float{}) : is_signed ? widen(std::int32_t{}) : widen(std::uint32_t{});
    default:
      return encoding.kind == 'f' ? widen(double{}) : is_signed ? widen(std::int64_t{}) : widen(std::uint64_t{});
  }
}

}  // namespace app
