/// @file
/// The text header and the XML of a file of Compensated Phase History Data (CPHD).
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dsl/files.hpp"
#include "sarbp/earth.hpp"

namespace app {

enum class CphdFormat : std::uint8_t { ci2 = 2, ci4 = 4, cf8 = 8 };  ///< The value is a sample's bytes.

/// The byte at which each per-vector parameter (PVP) starts within a vector's record.
struct CphdFields {
  weft::index_t transmitter, receiver, reference_point;
  weft::index_t first_frequency, frequency_step;
  weft::index_t band_start, band_end;
  weft::index_t swath_start, swath_end;
  std::optional<weft::index_t> gain, signal;
};

/// One channel. Its arrays lie within the file, and its fields within a record.
struct CphdChannel {
  weft::index_t vectors = 0;
  weft::index_t samples = 0;
  CphdFormat format = CphdFormat::cf8;
  int sign = -1;
  weft::index_t signal_offset = 0;
  weft::index_t records_offset = 0;
  weft::index_t record_bytes = 0;
  CphdFields fields{};
  Site site;
};

/// Describes the channel with this identifier, or else the file's reference channel. Throws for what is not supported.
CphdChannel read_cphd_channel(const weft::InputFile& file, const std::optional<std::string>& identifier);

}  // namespace app
