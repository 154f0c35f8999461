// channelize splits a recording into channels, lists the busiest, and draws a waterfall. The outputs appear together at
// the end.
#include <filesystem>
#include <iomanip>
#include <iostream>

#include "channelize/pipeline.hpp"
#include "channelize/report.hpp"
#include "common/command_line.hpp"
#include "common/outputs.hpp"
#include "common/text.hpp"

namespace app {
namespace {

Bank choose_bank(const Options& options, bool complex) {
  const index_t channels = options.channels.value_or(complex ? 512 : 1024);  // half of a real signal's are mirrors
  return {channels, options.decimation.value_or(channels), channels > 1 ? channels * options.taps_per_channel : 1,
          complex};
}

std::string description_of(const Recording& recording) {
  const auto& [rate, center] = recording.tuning();
  std::string description = text(recording.position(), recording.encoding().complex ? " IQ" : " real", " samples");
  if (rate)
    description += text(" at ", with_prefix(*rate, "S/s"), " (", std::setprecision(6),
                        static_cast<double>(recording.position()) / *rate, " s)");
  if (center) description += " around " + with_prefix(*center, "Hz");
  return description;
}

std::string description_of(const Bank& bank, const Tuning& tuning) {
  std::string channels = text(bank.channels, bank.channels == 1 ? " channel" : " channels");
  if (!tuning.rate) return channels;
  return text(channels, " of ", std::setprecision(6), *tuning.rate / static_cast<double>(bank.channels), " Hz");
}

void run(const Options& options) {
  Recording recording(options.input);
  Outputs outputs(recording.paths());
  weft::OutputFile* const array_file = outputs.add(options.array_path);
  weft::OutputFile* const picture_file = outputs.add(options.picture_path);
  std::ostream& console = outputs.use_standard_output() ? std::cerr : std::cout;

  const Tuning& tuning = recording.tuning();
  const Bank bank = choose_bank(options, recording.encoding().complex);
  Survey survey(bank);
  const Effort effort = channelize(recording, bank, options.device, survey, array_file);
  if (survey.spoilt_rows() == survey.rows()) {
    refuse(recording.name(), ": has NaN, infinite or huge samples throughout; are they really ",
           recording.encoding().name(), "?");
  }
  const Spectrum spectrum = survey.spectrum(recording.position());
  const Waterfall waterfall = survey.waterfall();
  std::vector<Signal> signals = find_signals(spectrum, waterfall, bank);

  if (picture_file != nullptr) {
    const std::string title =
        text(std::filesystem::path(recording.name()).filename().string(), ": ", description_of(recording));
    write_figure(*picture_file, {spectrum_panel(title, spectrum, bank, tuning),
                                 waterfall_panel(description_of(bank, tuning), waterfall, bank, tuning)});
  }
  outputs.commit();

  std::vector<std::string> notes = recording.notes();
  if (survey.spoilt_rows() > 0)
    notes.emplace_back("some samples are NaN, infinite or huge; the list leaves out the times around them");
  if (signals.empty()) notes.emplace_back("every channel is silent");
  for (const std::string& note : notes) std::cerr << "channelize: " << recording.name() << ": " << note << '\n';

  signals.resize(std::min(std::ssize(signals), options.most_listed));
  if (!signals.empty()) console << table_of(signals, bank, tuning);
  console << text(description_of(recording), " into ", description_of(bank, tuning), " on the ", effort.device, " in ",
                  std::fixed, std::setprecision(3), effort.seconds, " s: ", std::setprecision(1),
                  static_cast<double>(recording.position()) / effort.seconds / 1e6, " MS/s",
                  array_file != nullptr || picture_file != nullptr ? "; wrote " + outputs.names() : "", "\n");
}

}  // namespace
}  // namespace app

int main(int argc, char** argv) {
  app::Options options;
  app::CommandLine command("channelize",
                           "Splits a recording into channels with a polyphase filter bank, and lists the busiest.",
                           "For example: channelize capture.cu8 --rate 2.4M --channels 256 --png waterfall.png");
  app::describe(command, options);
  return command.run(argc, argv, [&] { app::run(options); });
}
