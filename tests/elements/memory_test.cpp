// Device memory under plain caps.
#include <gst/allocators/allocators.h>
#include <sys/mman.h>

#include "element.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo frame() { return info_of("NV12", 96, 64); }

class Memory : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    device();
    if (GetParam() == "separate") shim::disguise({.separate_memory = true});
    separate_ = !Device::open()->info().shares_host_memory;
  }
  bool separate_ = false;
};

TEST_P(Memory, StaysOnTheDeviceThroughQueueAndTee) {
  constexpr int frames = 40;
  Pipeline p(text("videotestsrc num-buffers=", frames, " ! ", caps_of(frame()),
                  " ! clmedian name=a ! queue max-size-buffers=2 ! tee name=t"
                  " ! queue max-size-buffers=2 ! clmedian name=b ! clconvertscale name=c ! "
                  "video/x-raw,format=RGBA ! fakesink name=sink enable-last-sample=false"
                  " t. ! queue ! fakesink enable-last-sample=false"));
  std::vector<guint64> compiles;
  p.watch("sink", [&](GstBuffer* buffer) {
    to_picture(buffer, info_of("RGBA", 96, 64));
    compiles.push_back(shim::counts().builds);
  });
  const shim::Counts before = shim::counts();
  ASSERT_EQ(p.play(), "");
  const auto total = [&p](const char* name) {
    return statistic(p.get("a"), name) + statistic(p.get("b"), name) + statistic(p.get("c"), name);
  };
  EXPECT_EQ(total("frames"), 3U * frames);
  EXPECT_EQ(total("uploads"), separate_ ? frames : 0U);
  EXPECT_EQ(total("downloads"), separate_ ? frames : 0U);
  EXPECT_EQ(shim::counts().reads - before.reads, separate_ ? frames : 0);
  EXPECT_EQ(compiles.front(), compiles.back());
}

TEST_P(Memory, IsRecycledAfterWarmUp) {
  Harness h("clmedian", caps_of(frame()));
  const Buffer in = to_buffer(Picture::random(frame()));
  for (int i = 0; i < 3; ++i) to_picture(h.process(in).get(), frame());
  const guint64 allocations = statistic(h.element(), "allocations");
  for (int i = 0; i < 30; ++i) to_picture(h.process(in).get(), frame());
  EXPECT_EQ(statistic(h.element(), "allocations"), allocations);
  EXPECT_TRUE(eventually([&] { return GST_MINI_OBJECT_REFCOUNT_VALUE(in.get()) == 1; }));
}

TEST_P(Memory, SurvivesItsPipelineAndCanBeCopiedSharedAndOverwritten) {
  const Picture picture = Picture::random(frame());
  const Picture reference = run("median", {}, picture);
  Buffer shallow;
  {
    Harness h("clmedian", caps_of(frame()));
    shallow = own(gst_buffer_copy(h.process(to_buffer(picture)).get()));
    for (int i = 0; i < 5; ++i) h.process(to_buffer(Picture::flat(frame(), {})));
  }
  EXPECT_EQ(gst_buffer_n_memory(shallow.get()), 1U);
  {
    const Buffer row = own(gst_buffer_copy_region(shallow.get(), GST_BUFFER_COPY_MEMORY, 96, 96));
    EXPECT_EQ(gst_buffer_peek_memory(row.get(), 0)->parent,
              gst_buffer_peek_memory(shallow.get(), 0));
    EXPECT_EQ(
        max_difference(to_picture(row.get(), info_of("GRAY8", 96, 1)).c[0], reference.c[0].row(1)),
        0);
  }
  const Buffer deep = own(gst_buffer_copy_deep(shallow.get()));
  gst_buffer_memset(shallow.get(), 0, 7, 1);
  EXPECT_EQ(max_difference(to_picture(deep.get(), frame()), reference), 0);
  Picture changed = reference.cropped({0, 0, 96, 64});
  changed.c[0](0, 0) = 7;
  EXPECT_EQ(max_difference(to_picture(shallow.get(), frame()), changed), 0);
}

TEST_P(Memory, CarriesHostChangesBackToTheDevice) {
  Pipeline p(text("videotestsrc num-buffers=5 pattern=black ! ", caps_of(frame()),
                  " ! clmedian ! clmedian name=second ! fakesink name=sink"));
  int number = 0;
  p.watch("second", [&](GstBuffer* buffer) { gst_buffer_memset(buffer, 0, 50 + ++number, 4000); });
  p.watch("sink", [&](GstBuffer* buffer) {
    EXPECT_EQ(to_picture(buffer, frame()).c[0](9, 9), 50 + number);
  });
  EXPECT_EQ(p.play(), "");
  EXPECT_EQ(number, 5);
}

TEST_P(Memory, IsOfferedUpstreamAndReadWhileADecoderKeepsItMapped) {
  Harness h("clmedian", caps_of(frame()));
  GstCaps* caps = gst_caps_from_string(caps_of(frame()).c_str());
  GstQuery* query = gst_query_new_allocation(caps, TRUE);
  ASSERT_TRUE(gst_pad_peer_query(h.get()->srcpad, query));
  EXPECT_EQ(gst_query_get_n_allocation_pools(query), 1U);
  EXPECT_TRUE(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr));
  EXPECT_TRUE(gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, nullptr));
  gst_query_unref(query);
  gst_caps_unref(caps);

  const Buffer in = own(gst_harness_create_buffer(h.get(), 96 * 96));
  EXPECT_TRUE(gst_memory_is_type(gst_buffer_peek_memory(in.get(), 0), "ClcamMemory"));
  for (const int value : {60, 70}) {
    GstMapInfo map;
    ASSERT_TRUE(gst_buffer_map(in.get(), &map, GST_MAP_READWRITE));
    std::memset(map.data, value, map.size);
    EXPECT_EQ(to_picture(h.process(in).get(), frame()).c[2](9, 9), value);
    gst_buffer_unmap(in.get(), &map);
  }
}

TEST_P(Memory, IsFreedThoughUpstreamKeepsOurAllocator) {
  const long before = shim::counts().live_buffers;
  GstAllocator* kept = nullptr;
  {
    const Harness h("clmedian", caps_of(frame()));
    const Buffer in = own(gst_harness_create_buffer(h.get(), 96 * 96));
    kept = GST_ALLOCATOR(gst_object_ref(gst_buffer_peek_memory(in.get(), 0)->allocator));
  }
  EXPECT_TRUE(eventually([&] { return shim::counts().live_buffers <= before; }));
  const Buffer later = own(gst_buffer_new_allocate(kept, 100, nullptr));
  EXPECT_EQ(gst_buffer_memset(later.get(), 0, 1, 100), 100U);
  gst_object_unref(kept);
}

TEST_P(Memory, KeepsACameraWithTwoBuffersRunning) {
  Harness h("clmedian", caps_of(frame()));
  GstBufferPool* pool = gst_buffer_pool_new();
  GstStructure* config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, nullptr, 96 * 96, 2, 2);
  gst_buffer_pool_set_config(pool, config);
  gst_buffer_pool_set_active(pool, TRUE);
  for (int i = 0; i < 20; ++i) {
    GstBuffer* buffer = nullptr;
    ASSERT_EQ(gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr), GST_FLOW_OK);
    gst_buffer_memset(buffer, 0, i, 96UL * 96);
    gst_harness_push(h.get(), buffer);
  }
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(to_picture(own(gst_harness_pull(h.get())).get(), frame()).c[0](9, 9), i);
  gst_buffer_pool_set_active(pool, FALSE);
  gst_object_unref(pool);
}

TEST_P(Memory, TakesDmaBufsUnderEachKindOfCaps) {
  const Picture picture = Picture::random(frame());
  const HostFrame host(picture);
  for (const char* caps : {"video/x-raw,format=NV12", "video/x-raw(memory:DMABuf),format=NV12",
                           "video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format=NV12"}) {
    Harness h("clmedian", text(caps, ",width=96,height=64,framerate=30/1"));
    const int fd = memfd_create("frame", MFD_CLOEXEC);
    ASSERT_EQ(write(fd, host.bytes.data(), host.bytes.size()), std::ssize(host.bytes));
    GstAllocator* allocator = gst_dmabuf_allocator_new();
    const Buffer in = own(gst_buffer_new());
    gst_buffer_append_memory(in.get(),
                             gst_dmabuf_allocator_alloc(allocator, fd, host.bytes.size()));
    gst_object_unref(allocator);
    EXPECT_EQ(max_difference(to_picture(h.process(in).get(), frame()), run("median", {}, picture)),
              0)
        << caps;
    EXPECT_EQ(statistic(h.element(), "mappings") + statistic(h.element(), "imports"), 1U);
  }
}

INSTANTIATE_TEST_SUITE_P(Elements, Memory, testing::Values("native", "separate"), parameter_name);

}  // namespace
}  // namespace clcam::test
