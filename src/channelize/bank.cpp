// The sizes that a filter bank accepts.
#include "kernels/channelize/synthesis.hpp"

namespace weft::detail {

ChannelBank specify_bank(const char* function, index_t channels, index_t decimation, index_t taps, Channels which,
                         bool all_real) {
  const auto check = [&](const char* what, index_t value, index_t most) {
    if (value < 1 || value > most) fail(function, {what, " must be from 1 to ", most, ", not ", value});
  };
  check("the number of channels", channels, max_channels);
  check("the decimation", decimation, max_decimation);
  check("the number of taps", taps, max_bank_taps);
  if (which == Channels::non_negative && !all_real) {
    fail(function, {"Channels::non_negative needs a real signal and real taps: otherwise no channel is redundant"});
  }
  return {channels, decimation, taps, which == Channels::all ? channels : channels / 2 + 1};
}

ChannelBank specify_synthesis(const Dims& shape, index_t channels, index_t decimation, index_t taps) {
  const char* const function = "synthesize_poly";
  const ChannelBank bank = specify_bank(function, channels, decimation, taps, Channels::all, false);
  if (shape[shape.rank() - 1] != channels)
    fail(function, {"shape ", shape, " does not end in ", channels, " channels"});
  if (decimation > channels) fail(function, {"the decimation ", decimation, " exceeds the ", channels, " channels"});
  checked_size(function, Shape<2>{shape[shape.rank() - 2], channels});
  return bank;
}

}  // namespace weft::detail
