#include "channelize/options.hpp"

#include "channelize/hertz.hpp"
#include "common/command_line.hpp"
#include "common/text.hpp"

namespace app {
namespace {

Parser hertz_between(double least, double most, std::optional<double>& target) {
  return [least, most, &target](const std::string& value) {
    target = parse_hertz(value);
    return target && *target >= least && *target <= most;
  };
}

Parser format_into(std::optional<Encoding>& target) {
  return [&target](const std::string& value) {
    target = encoding_named(value);
    return target || value == "wav" || value == "npy" || value == "sigmf";  // those are recognised anyway
  };
}

}  // namespace

void describe(CommandLine& command, Options& options) {
  const auto add_count = [&](const char* names, const char* form, const char* help, index_t least, index_t most,
                             auto& target) {
    command.add(names, form, help, text("a whole number from ", least, " to ", most),
                number_between<index_t>(least, most, target));
  };
  InputOptions& input = options.input;
  command.add_input("A SigMF, WAV, .npy or raw recording, or - for standard input", input.path);
  add_count("--channels", "M", "Channels across the sample rate (default: 512, or 1024 for real samples)", 1, 1 << 20,
            options.channels);
  add_count("--decimation", "D", "Input samples for each row of output (default: M)", 1, 1 << 24, options.decimation);
  add_count("--taps-per-channel", "P", "The filter's length over M (default: 12)", 1, 256, options.taps_per_channel);
  command.add("--rate", "HZ", "Samples a second, such as 2.4M (default: from the recording or its name)",
              "a positive rate such as 48000, 2.4e6 or 2.4M", hertz_between(1e-9, 1e15, input.rate));
  command.add("--center", "HZ", "The receiver's frequency (default: from the recording or its name)",
              "a frequency such as 868.95M", hertz_between(-1e15, 1e15, input.center));
  command.add("--format", "TYPE", "Raw samples: cu8, cs8, cs16, cf32 or a SigMF datatype (default: the extension)",
              "cu8, cs8, cs16, cf32 or a SigMF datatype such as ri16_le", format_into(input.raw_format));
  add_count("--track", "N", "Which of several interleaved signals to use, from 0", 0, 1 << 16, input.track);
  command.add_path("-o,--output", "Write the channels as .npy: complex64, time by channel, DC first",
                   options.array_path);
  command.add_path("--png", "Draw the spectrum and the waterfall", options.picture_path);
  add_count("--top", "N", "The most signals to list (default: 20)", 0, 1 << 20, options.most_listed);
  command.add_device("Where to compute (default: a GPU, for long recordings)", options.device);
}

}  // namespace app
