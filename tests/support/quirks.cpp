#include "quirks.hpp"

#include "testing.hpp"

namespace clcam::test {

bool driver_cuts_loops_short() {
  const char* source =
      "kernel void count(global const uchar* in, global uchar* out, int w, int h, int os, int is) {"
      "  int sum = 0;"
      "  for (int i = 0; i < 100000; ++i) sum += in[i % w];"
      "  out[0] = sum / 1000; }";
  const Picture ones = Picture::flat(info_of("GRAY8", 4, 1), 1);
  return run("program", {{"source", source}, {"launch", "task"}}, ones).c[0](0) != 100;
}

bool driver_keeps_arguments() {
  const Picture picture = Picture::flat(info_of("GRAY8", 8, 8), 1);
  const auto settled_buffers = [] {
    usleep(200'000);
    return shim::counts().live_buffers;
  };
  // This handler has no buffers of its own.
  auto handler = make("median");
  run(*handler, picture);
  handler->finish();
  const long with_kernel = settled_buffers();
  handler.reset();
  return settled_buffers() < with_kernel;
}

}  // namespace clcam::test
