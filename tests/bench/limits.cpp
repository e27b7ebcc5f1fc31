#include "limits.hpp"

#include "device/runtime.hpp"

namespace clcam::bench {
namespace {

// A CPU thread takes one stretch of each buffer, and a GPU's work-items take turns.
constexpr const char* source = R"(
#if SERIAL
typedef uint16 Unit;
#define SHARE(i, n) for (uint i = (ulong)get_global_id(0) * n / get_global_size(0), \
    end = (ulong)(get_global_id(0) + 1) * n / get_global_size(0); i < end; ++i)
#else
typedef uint4 Unit;
#define SHARE(i, n) for (uint i = get_global_id(0); i < n; i += get_global_size(0))
#endif
kernel void copy(global const Unit* in, uint in_bytes, global Unit* out, uint out_bytes) {
  const uint reads = in_bytes / sizeof(Unit), writes = out_bytes / sizeof(Unit);
  Unit sum = 0;
  SHARE(i, reads) sum ^= in[i];
  SHARE(i, writes) out[i] = sum;
})";

Runtime& runtime() { return test::device()->runtime(); }

cl_uint bytes_of(const FrameInfo& info) {
  std::size_t bytes = 0;
  for (int p = 0; p < info.format->planes(); ++p) bytes += info.row_bytes(p) * info.rows(p);
  return bytes;
}

cl::Buffer filled(cl_uint bytes, cl_mem_flags flags = 0) {
  cl::Buffer buffer(runtime().context, flags, bytes);
  runtime().common.kernels.enqueueFillBuffer(buffer, cl_uchar{1}, 0, bytes);
  return buffer;
}

std::shared_ptr<void> pinned(cl_uint bytes) {
  const cl::Buffer buffer = filled(bytes, CL_MEM_ALLOC_HOST_PTR);
  return {runtime().common.kernels.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                    bytes),
          [kept = std::make_shared<cl::Buffer>(buffer)](void* data) {
            runtime().common.kernels.enqueueUnmapMemObject(*kept, data);
          }};
}

}  // namespace

Work copy_limit(const Row& row, int count) {
  const bool serial = runtime().info.serial;
  static const cl::Program program(runtime().context, text("#define SERIAL ", serial, source),
                                   true);
  const cl_uint reads = row.inputs * bytes_of(row.in);
  const cl_uint writes = bytes_of(row.steps.back().out);
  const std::size_t group = serial ? 1 : std::min<std::size_t>(128, runtime().info.max_work_group);
  const std::size_t groups = serial ? 256 : std::min(reads, writes) / 64 / group + 1;
  return [=, in = filled(reads), out = filled(writes),
          copy = cl::KernelFunctor<cl::Buffer, cl_uint, cl::Buffer, cl_uint>(program,
                                                                             "copy")]() mutable {
    cl::CommandQueue queue = runtime().common.kernels;
    for (int i = 0; i < count; ++i) copy({queue, groups * group, group}, in, reads, out, writes);
    queue.finish();
  };
}

Work bus_limit(const Row& row) {
  const cl_uint up = row.inputs * bytes_of(row.in);
  const cl_uint down = bytes_of(row.steps.back().out);
  return [=, host = pinned(std::max(up, down)), buffer = filled(std::max(up, down))] {
    runtime().common.kernels.enqueueWriteBuffer(buffer, CL_FALSE, 0, up, host.get());
    runtime().common.kernels.enqueueReadBuffer(buffer, CL_TRUE, 0, down, host.get());
  };
}

}  // namespace clcam::bench
