#include "common/font.hpp"

#include <algorithm>
#include <cmath>

namespace app {
namespace {

// A point is two hexadecimal digits, x and y. Descenders reach y = 0, the baseline is 3, small letters reach a and
// capitals d. A space lifts the pen. A point after ~ is the control point of a parabola; between two of those the curve
// passes through their middle.
// clang-format off
constexpr std::string_view glyphs[] = {
    /*   */ "", /* ! */ "0d06 03", /* " */ "0d0a 3d3a", /* # */ "3d13 6d43 0a7a 0676",
    /* $ */ "6b~5c3c~0c~08~68~6434~1405 3e31", /* % */ "137d 0b~0d~3d~39~090b 55~57~87~83~5355",
    /* & */ "73~1a1b~1d~5d~5a~07~0333~6378", /* ' */ "0d0a", /* ( */ "2e~0b~0421", /* ) */ "0e~2b~2401",
    /* * */ "3d37 0c68 6c08", /* + */ "0767 3a34", /* , */ "141301", /* - */ "0747", /* . */ "03", /* / */ "024d",
    /* 0 */ "3d~0d08~0333~6368~6d3d", /* 1 */ "1b3d33 1353", /* 2 */ "0b~1d3d~6d6a~680363",
    /* 3 */ "0c~1d3d~6d~6828 28~68~6333~1304", /* 4 */ "535d0676", /* 5 */ "5d1d08~1939~6966~6333~1304",
    /* 6 */ "5d~0d07~0333~6366~6939~1907", /* 7 */ "0d6d23", /* 8 */ "38~08~0d3d~6d~6838~08~0333~63~6838",
    /* 9 */ "13~6369~6d3d~0d0a~0737~5769", /* : */ "09 03", /* ; */ "19 141301", /* < */ "6a0764",
    /* = */ "0969 0565", /* > */ "0a6704", /* ? */ "0c~1d~5d~5a~2826 23",
    /* @ */ "69~59~39~35~6569 6965~95~9c~1c~0272", /* A */ "034d83 1676", /* B */ "08030d3d~6d~683808 38~68~633303",
    /* C */ "7c~6d4d~0d08~0343~6374", /* D */ "030d2d~7d78~732303", /* E */ "6d0d0363 0858", /* F */ "5d0d03 0848",
    /* G */ "7c~6d4d~0d08~0343~63747848", /* H */ "0d03 7d73 0878", /* I */ "0d03", /* J */ "3d35~3303",
    /* K */ "0d03 6d0863", /* L */ "0d0353", /* M */ "030d458d83", /* N */ "030d737d",
    /* O */ "4d~0d08~0343~8388~8d4d", /* P */ "030d3d~6d~673707", /* Q */ "4d~0d08~0343~8388~8d4d 5581",
    /* R */ "030d3d~6d~683808 3863", /* S */ "6c~5d3d~0d~09~67~6333~1304", /* T */ "0d8d 4d43",
    /* U */ "0d07~03~73777d", /* V */ "0d438d", /* W */ "0d235c83ad", /* X */ "0d73 7d03", /* Y */ "0d488d 4843",
    /* Z */ "0d7d0373", /* [ */ "2e0e0121", /* \ */ "0d42", /* ] */ "0e2e2101", /* ^ */ "093d69", /* _ */ "0161",
    /* ` */ "0e2c", /* a */ "1a3a~5a5853 5737~07~0323~4355", /* b */ "0d03 08~1a3a~6a~6333~1305",
    /* c */ "59~4a3a~0a~0333~4354", /* d */ "6d63 68~5a3a~0a~0333~5365", /* e */ "0767~6a3a~0a~0333~5364",
    /* f */ "4d~1d1b13 0a3a", /* g */ "6a63~603010 68~5a3a~0a~0333~5365", /* h */ "0d03 08~1a3a~5a5753",
    /* i */ "0a03 0d", /* j */ "1a12~1000 1d", /* k */ "0d03 5a0653", /* l */ "0d03",
    /* m */ "0a03 08~1a2a~4a4843 48~5a6a~8a8883", /* n */ "0a03 08~1a3a~5a5753", /* o */ "3a~0a~0333~63~6a3a",
    /* p */ "0a00 08~1a3a~6a~6333~1305", /* q */ "6a60 68~5a3a~0a~0333~5365", /* r */ "0a03 07~1a3a",
    /* s */ "59~4a2a~0a~07~56~5323~1304", /* t */ "1c15~1343 0a4a", /* u */ "0a06~0323~4355 5a53", /* v */ "0a336a",
    /* w */ "0a234a638a", /* x */ "0a53 5a03", /* y */ "0a33 6a33~2000", /* z */ "0a5a0353",
    /* { */ "3e~1e~1808~18~1131", /* | */ "0e00", /* } */ "0e~2e~2838~28~2101", /* ~ */ "07~29~4567"};
// clang-format on
static_assert(std::size(glyphs) == '~' - ' ' + 1);

constexpr int baseline = 3;
constexpr int letter_gap = 3;
constexpr int space_width = 2;

int digit(char c) { return c <= '9' ? c - '0' : c - 'a' + 10; }

Point between(Point a, Point b, double t) { return {std::lerp(a.x, b.x, t), std::lerp(a.y, b.y, t)}; }

Stroke stroke_of(std::string_view path, int left) {
  const auto take = [&] {
    const Point point{static_cast<double>(left + digit(path[0])), static_cast<double>(digit(path[1]) - baseline)};
    path.remove_prefix(2);
    return point;
  };
  Stroke stroke;
  while (!path.empty()) {
    if (path[0] != '~') {
      stroke.push_back(take());
      continue;
    }
    path.remove_prefix(1);
    const Point start = stroke.back();
    const Point control = take();
    const std::string_view rest = path;
    const bool curves_on = path[0] == '~';
    path.remove_prefix(curves_on ? 1 : 0);
    const Point end = between(control, take(), curves_on ? 0.5 : 1);
    path = rest;
    for (const double t : {0.2, 0.4, 0.6, 0.8, 1.0}) {
      stroke.push_back(between(between(start, control, t), between(control, end, t), t));
    }
  }
  return stroke;
}

}  // namespace

Lettering letter(std::string_view text) {
  Lettering lettering;
  int left = 0;
  for (const unsigned char byte : text) {
    if ((byte & 0xc0U) == 0x80U) continue;  // the rest of a character of several bytes
    std::string_view glyph = glyphs[(byte >= ' ' && byte <= '~' ? byte : '?') - ' '];
    lettering.width = left + (glyph.empty() ? space_width : 0);
    while (!glyph.empty()) {
      const std::string_view path = glyph.substr(0, glyph.find(' '));
      glyph.remove_prefix(std::min(path.size() + 1, glyph.size()));
      for (const Point point : lettering.strokes.emplace_back(stroke_of(path, left))) {
        lettering.width = std::max(lettering.width, static_cast<int>(std::lround(point.x)));
      }
    }
    left = lettering.width + letter_gap;
  }
  return lettering;
}

}  // namespace app
