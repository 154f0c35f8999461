#include "common/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <iostream>
#include <new>

#include "common/text.hpp"

namespace app {

CommandLine::CommandLine(const std::string& program, const std::string& purpose, const std::string& footer)
    : command_(std::make_unique<CLI::App>(purpose, program)) {
  command_->footer(footer);
  command_->failure_message([program](const CLI::App*, const CLI::Error& error) {
    return text(program, ": ", error.what(), "\nRun ", program, " --help for the options.\n");
  });
}

CommandLine::~CommandLine() = default;

void CommandLine::add_inputs(const char* help, std::vector<std::string>& paths) {
  command_->add_option("INPUT", paths, help)->type_name("");
}

void CommandLine::add_input(const char* help, std::string& path) {
  command_->add_option("INPUT", path, help)->type_name("")->required();
}

void CommandLine::add(const char* names, const char* form, const std::string& help, const std::string& expected,
                      const Parser& parse) {
  const auto take = [=](const std::string& value) {
    if (!parse(value)) throw CLI::ValidationError(names, text("expected ", expected, ", but got '", value, "'"));
  };
  command_->add_option_function<std::string>(names, take, help)->type_name(form);
}

void CommandLine::add_flag(const char* names, const char* help, bool& given) { command_->add_flag(names, given, help); }

void CommandLine::add_path(const char* names, const char* help, std::string& path) {
  add(names, "FILE", help, "a file name", [&path](const std::string& value) { return !(path = value).empty(); });
}

void CommandLine::add_device(const char* help, Device& device) {
  add("--device", "auto|cpu|gpu", help, "auto, cpu or gpu",
      one_of({{"auto", Device::automatic}, {"cpu", Device::cpu}, {"gpu", Device::gpu}}, device));
}

int CommandLine::run(int argc, const char* const* argv, const std::function<void()>& work) {
  constexpr int usage_error = 2;
  // A closed pipe or a limit on file size then fails a write, which is reported and cleaned up like any other failure.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    command_->parse(argc, argv);
    work();
    return 0;
  } catch (const CLI::ParseError& error) {
    return command_->exit(error) == 0 ? 0 : usage_error;
  } catch (const std::bad_alloc&) {
    std::cerr << command_->get_name() << ": out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << command_->get_name() << ": " << error.what() << '\n';
  }
  return 1;
}

}  // namespace app
