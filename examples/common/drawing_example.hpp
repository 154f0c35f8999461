/// @file
/// The `main` of an example that computes something on either executor and draws it.
#pragma once

#include <iostream>

#include "common/command_line.hpp"
#include "common/figure.hpp"
#include "dsl/executors.hpp"

namespace app {

/// Reads `--device` and `-o`, and draws the panels that `compute(executor)` returns.
template <class Compute>
int run_drawing_example(const std::string& name, const char* purpose, int argc, const char* const* argv,
                        const Compute& compute) {
  std::string path = name + ".png";
  Device device = Device::automatic;
  CommandLine command(name, purpose, "");
  command.add_path("-o,--output", "The picture, by default named after the program", path);
  command.add_device("Where to compute: by default on a GPU if there is one", device);
  return command.run(argc, argv, [&] {
    weft::OutputFile file(path);
    write_figure(file, wants_gpu(device) ? compute(weft::Gpu{}) : compute(weft::Host{}));
    file.commit();
    std::cerr << name << ": wrote " << path << '\n';
  });
}

}  // namespace app
