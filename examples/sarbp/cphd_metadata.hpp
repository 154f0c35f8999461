/// @file
/// The text header and the XML of a file of Compensated Phase History Data (CPHD).
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dsl/files.hpp"
#include "sarbp/pulses.hpp"

namespace app {

/// The byte at which each per-vector parameter (PVP) starts within a vector's record.
struct CphdFields {
  weft::index_t transmitter, receiver, reference_point;
  weft::index_t first_frequency, frequency_step;
  weft::index_t band_start, band_end;
  weft::index_t swath_start, swath_end;
  std::optional<weft::index_t> gain, signal;
  weft::index_t transmit_time = 0, receive_time = 0;  ///< Only for a channel with a dwell.
};

/// One channel. Its arrays lie within the file, and its fields within a record.
struct CphdChannel {
  weft::index_t vectors = 0;
  weft::index_t samples = 0;
  SampleType format = SampleType::cf32;
  int sign = -1;
  weft::index_t signal_offset = 0;
  weft::index_t records_offset = 0;
  weft::index_t record_bytes = 0;
  CphdFields fields{};
  Site site;
  std::optional<DwellLaw> dwell;
};

/// Describes the selected channel, or else the file's reference channel. Throws for what is not supported.
CphdChannel read_cphd_channel(const weft::InputFile& file, const Selection& selection);

}  // namespace app
