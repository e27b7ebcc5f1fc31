// Writing into dma-bufs, and reading a real camera's.
#include <gst/allocators/allocators.h>
#include <sys/mman.h>

#include <set>

#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

/// A pool of shared memory that passes for dma-bufs.
GstBufferPool* new_dma_buf_pool() {
  static const GType type = g_type_register_static_simple(
      GST_TYPE_BUFFER_POOL, "TestDmaBufPool", sizeof(GstBufferPoolClass),
      [](gpointer klass, gpointer) {
        GST_BUFFER_POOL_CLASS(klass)->alloc_buffer = [](GstBufferPool*, GstBuffer** buffer,
                                                        GstBufferPoolAcquireParams*) {
          constexpr gsize size = 96UL * 96;
          const int fd = memfd_create("frame", MFD_CLOEXEC);
          GstAllocator* allocator = gst_dmabuf_allocator_new();
          *buffer = gst_buffer_new();
          gst_buffer_append_memory(*buffer, gst_dmabuf_allocator_alloc(allocator, fd, size));
          gst_object_unref(allocator);
          return ftruncate(fd, size) == 0 ? GST_FLOW_OK : GST_FLOW_ERROR;
        };
      },
      sizeof(GstBufferPool), nullptr, GTypeFlags{});
  return GST_BUFFER_POOL(gst_object_ref_sink(g_object_new(type, nullptr)));
}

/// Answers allocation queries with a pool that `make_pool` gives.
void offer(const Harness& h, GstBufferPool* (*make_pool)()) {
  gst_pad_add_probe(
      h.get()->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
      [](GstPad*, GstPadProbeInfo* probe, gpointer make) {
        GstQuery* query = GST_PAD_PROBE_INFO_QUERY(probe);
        if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
        GstBufferPool* pool = reinterpret_cast<GstBufferPool* (*)()>(make)();
        gst_query_add_allocation_pool(query, pool, 96 * 96, 2, 2);
        gst_object_unref(pool);
        return GST_PAD_PROBE_HANDLED;
      },
      reinterpret_cast<gpointer>(make_pool), nullptr);
  gst_harness_push_upstream_event(h.get(), gst_event_new_reconfigure());
}

TEST(DmaBufOutput, IsNeverOrdinaryMemory) {
  const Picture picture = Picture::random(info_of("NV12", 96, 64));
  Harness h("clmedian", caps_of(picture.info), "video/x-raw(memory:DMABuf)");
  offer(h, gst_buffer_pool_new);
  if (const Buffer out = h.process(to_buffer(picture))) {
    EXPECT_TRUE(gst_is_dmabuf_memory(gst_buffer_peek_memory(out.get(), 0)));
  } else {
    EXPECT_NE(h.message().find("no DRM device"), std::string::npos);
  }
}

TEST(DmaBufOutput, GoesIntoDownstreamsPool) {
  const Picture picture = Picture::random(info_of("NV12", 96, 64));
  Harness h("clmedian", caps_of(picture.info), "video/x-raw(memory:DMABuf)");
  offer(h, new_dma_buf_pool);
  for (int i = 0; i < 4; ++i) {
    const Buffer out = h.process(to_buffer(picture));
    ASSERT_TRUE(out) << h.message();
    EXPECT_TRUE(gst_is_dmabuf_memory(gst_buffer_peek_memory(out.get(), 0)));
    EXPECT_EQ(max_difference(to_picture(out.get(), picture.info), run("median", {}, picture)), 0);
  }
}

TEST(Hardware, MakesDumbBuffersWhenDownstreamHasNoPool) {
  if (access("/dev/dri/card0", R_OK | W_OK) != 0) GTEST_SKIP() << "no DRM device";
  const Picture picture = Picture::random(info_of("NV12", 66, 34));
  Harness h("clmedian ! video/x-raw(memory:DMABuf) ! clmedian", caps_of(picture.info));
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(max_difference(to_picture(h.process(to_buffer(picture)).get(), picture.info),
                             run("median", {}, run("median", {}, picture))),
              0);
  }
}

TEST(Hardware, GivesEachDmaBufOneMemoryUnderPlainCaps) {
  if (access("/dev/dri/card0", R_OK | W_OK) != 0) GTEST_SKIP() << "no DRM device";
  const Picture picture = Picture::random(info_of("NV12", 66, 35));
  for (const char* handler : {"median", "convertscale"}) {
    Harness h(text("cl", handler, " output-memory=dma-buf"), caps_of(picture.info));
    const GQuark imported = g_quark_from_static_string("imported");
    int imports = 0;
    Buffer shown;
    for (int i = 0; i < 6; ++i) {
      shown = h.process(to_buffer(picture));
      GstMemory* memory = gst_buffer_peek_memory(shown.get(), 0);
      ASSERT_TRUE(gst_is_dmabuf_memory(memory));
      imports += gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), imported) == nullptr ? 1 : 0;
      gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), imported, memory, nullptr);
      EXPECT_EQ(max_difference(to_picture(shown.get(), picture.info), run(handler, {}, picture)),
                0);
    }
    EXPECT_EQ(imports, 2) << handler;
  }
}

TEST(Hardware, WritesIntoADisplaysOwnBuffers) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (std::getenv("CLCAM_TEST_CAMERA") == nullptr) GTEST_SKIP() << "no test display";
  Pipeline p(
      "v4l2src num-buffers=8 ! video/x-raw,format=NV12,width=320,height=180 ! clconvertscale "
      "name=scale ! "
      "video/x-raw,width=640,height=480 ! kmssink name=display driver-name=bochs-drm "
      "force-modesetting=true sync=false");
  std::set<GstMemory*> memories;
  Picture reference;
  p.watch("scale", [&](GstBuffer* buffer) {
    reference = run("convertscale", {{"add-borders", 0.0}},
                    to_picture(buffer, info_of("NV12", 320, 180)), info_of("BGRx", 640, 480));
  });
  p.watch("display", [&](GstBuffer* buffer) {
    ASSERT_NE(buffer->pool, nullptr);
    EXPECT_STREQ(G_OBJECT_TYPE_NAME(buffer->pool), "GstKMSBufferPool");
    memories.insert(gst_buffer_peek_memory(buffer, 0));
    EXPECT_EQ(max_difference(to_picture(buffer, reference.info), reference), 0);
  });
  ASSERT_EQ(p.play(), "");
  EXPECT_LE(memories.size(), 4U);
}

TEST(Hardware, ReadsACamerasDmaBufs) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (std::getenv("CLCAM_TEST_CAMERA") == nullptr) GTEST_SKIP() << "no test camera";
  const FrameInfo info = info_of("NV12", 320, 180);
  Pipeline p(
      "v4l2src io-mode=dmabuf num-buffers=8 ! video/x-raw,format=NV12,width=320,height=180 ! "
      "clmedian name=median ! fakesink name=sink");
  Picture captured;
  p.watch("median", [&](GstBuffer* buffer) { captured = to_picture(buffer, info); });
  p.watch("sink", [&](GstBuffer* buffer) {
    EXPECT_EQ(max_difference(to_picture(buffer, info), run("median", {}, captured)), 0);
  });
  ASSERT_EQ(p.play(), "");
  EXPECT_GT(statistic(p.get("median"), "mappings"), 0U);
  EXPECT_EQ(statistic(p.get("median"), "frames"), 8U);
}

TEST(Hardware, DevelopsACamerasBayerFrames) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (std::getenv("CLCAM_TEST_CAMERA") == nullptr) GTEST_SKIP() << "no test camera";
  Pipeline p(
      "v4l2src num-buffers=3 ! video/x-bayer,format=rggb,width=320,height=180 ! "
      "cldebayer name=debayer method=fast ! fakesink name=sink");
  Picture reference;
  p.watch("debayer", [&](GstBuffer* buffer) {
    reference = run("debayer", {{"method", "fast"}}, to_picture(buffer, info_of("rggb", 320, 180)));
  });
  p.watch("sink", [&](GstBuffer* buffer) {
    EXPECT_EQ(max_difference(to_picture(buffer, reference.info), reference), 0);
  });
  ASSERT_EQ(p.play(), "");
  EXPECT_EQ(statistic(p.get("debayer"), "frames"), 3U);
}

}  // namespace
}  // namespace clcam::test
