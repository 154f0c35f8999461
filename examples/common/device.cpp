#include "common/device.hpp"

#include "dsl/executors.hpp"

namespace app {

bool wants_gpu(Device device) {
  return device == Device::gpu || (device == Device::automatic && weft::Gpu::count() > 0);
}

}  // namespace app
