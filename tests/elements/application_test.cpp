// clcam-gst.h: an application with OpenCL code of its own around the elements.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <clcam-gst.h>

#include "c_chain.hpp"
#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo frame() { return info_of("GRAY8", 96, 64); }

TEST(Application, GivesItsDeviceAndWorksOnBuffersBetweenElements) {
  const Picture picture = Picture::random(frame());
  const Picture once = run("median", {}, picture);
  const auto adopted = created(clcam_device_release, clcam_device_adopt, device()->queue());
  cl_command_queue queue = clcam_device_get_queue(adopted.get());
  const std::shared_ptr<GstContext> context(clcam_gst_context_new(adopted.get(), TRUE),
                                            gst_context_unref);
  Harness first("clmedian", caps_of(frame()), "", context.get());
  Harness second("clmedian", caps_of(frame()), "", context.get());
  const Buffer between = first.process(to_buffer(picture));

  GstMemory* memory = gst_buffer_peek_memory(between.get(), 0);
  GstMapInfo map;
  cl_mem pixels = clcam_gst_memory_map(memory, GST_MAP_READWRITE, &map);
  ASSERT_NE(pixels, nullptr);
  // The top half becomes a copy of the bottom half.
  constexpr std::size_t half = 96UL * 32;
  EXPECT_EQ(clEnqueueCopyBuffer(queue, pixels, pixels, memory->offset + half, memory->offset, half,
                                0, nullptr, nullptr),
            CL_SUCCESS);
  gst_memory_unmap(memory, &map);

  Picture changed = once.cropped({0, 0, 96, 64});
  once.c[0].rowRange(32, 64).copyTo(changed.c[0].rowRange(0, 32));
  EXPECT_EQ(max_difference(to_picture(second.process(between).get(), frame()),
                           run("median", {}, changed)),
            0);
  EXPECT_EQ(statistic(first.element(), "downloads"), 0U);
  EXPECT_EQ(
      clcam_gst_memory_map(gst_buffer_peek_memory(to_buffer(picture).get(), 0), GST_MAP_READ, &map),
      nullptr);
}

TEST(Application, ReadsEachFramesResultsFromItsBuffer) {
  Harness h("cldenoise", caps_of(frame()));
  std::vector<Buffer> outputs;
  for (const double sigma : {3, 9, 5}) {
    g_object_set(h.element(), "sigma", sigma, nullptr);
    outputs.push_back(own(gst_buffer_copy(h.process(to_buffer(Picture::smooth(frame()))).get())));
  }
  std::vector<long> found;
  double value = 0;
  for (const Buffer& out : outputs) {
    EXPECT_EQ(clcam_gst_buffer_get_result(out.get(), h.element(), "measured-sigma", &value, 1), 1U);
    found.push_back(std::lround(value));
  }
  EXPECT_EQ(found, (std::vector<long>{3, 9, 5}));
  EXPECT_EQ(clcam_gst_buffer_get_result(outputs[0].get(), h.element(), "sigma", &value, 1), 0U);
}

}  // namespace
}  // namespace clcam::test
