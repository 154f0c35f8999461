// The GPU runtime of a build without one.
#include "dsl/free_memory.hpp"
#include "gpu/native_graph.hpp"
#include "gpu/stream.hpp"

namespace weft::detail {

int device_count() { return 0; }
index_t free_device_bytes(int /*device*/) { return 0; }

Handle<Stream> open_stream(int /*device*/, const NativeStream* /*lent*/) {
  fail("Gpu", {"no GPU is available, because Weft was built without a GPU back end (WEFT_GPU=NONE)"});
}

Handle<NativeGraph> begin_native_graph(const char* function, int /*device*/) { fail(function, {"there is no GPU"}); }

void push_range(const char* /*name*/) {}
void pop_range() {}

Place place_of(const void* /*pointer*/) { return {}; }

}  // namespace weft::detail
