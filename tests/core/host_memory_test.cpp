// The caller's ordinary memory on GPUs that share it, and buffers that must be refused.
#include <sys/mman.h>

#include <latch>

#include "c_chain.hpp"
#include "clcam/chain.hpp"
#include "clcam/pool.hpp"
#include "clcam/unique_fd.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

struct Transfers {
  std::uint64_t uploads, downloads;
  bool operator==(const Transfers&) const = default;
};

/// Converts a frame between buffers that begin `misalignment` bytes after a page.
Transfers convert_on(const shim::Disguise& disguise, std::size_t misalignment) {
  const Picture picture = Picture::random(info_of("NV12", 64, 32));
  const FrameInfo rgba = info_of("RGBA", 64, 32);
  shim::restore();
  const auto gpu = disguised_device(disguise);
  const Picture reference = run(*make("convertscale", {}, gpu), picture, rgba);
  alignas(4096) static std::array<std::uint8_t, 32768> memory;
  memory.fill(7);
  const HostMemory host{memory.data(), memory.size()};
  const ExternalFrame in{picture.info,
                         {{{host, misalignment, 64}, {host, misalignment + 2048, 64}}}};
  const ExternalFrame out{rgba, {{{host, 8192 + misalignment, 256}}}};
  pack(picture, in);

  Chain chain(gpu, picture.info);
  const int step = chain.add(Chain::input, "convertscale", rgba);
  std::atomic<bool> done = false;
  Request request{{in}, {}};
  request.outputs.push_back({step, {out, [&done](const auto& error) { done = !error; }}});
  chain.submit(std::move(request));
  EXPECT_TRUE(eventually([&done] { return done.load(); }));
  EXPECT_EQ(max_difference(unpack(out), reference), 0);
  EXPECT_EQ(memory.at(8191 + misalignment) + memory.at(16384 + misalignment), 14);
  return {chain.input_statistics().uploads, chain.handler(step).statistics()->downloads};
}

class HostMemoryOnGpus : public testing::Test {
  void SetUp() override {
    if (device()->info().host_memory != HostMemoryPath::in_place)
      GTEST_SKIP() << "the test layer needs a driver that shares memory";
  }
};

TEST_F(HostMemoryOnGpus, IsUsedInWholeCacheLinesByIntelAndMali) {
  for (const shim::Disguise gpu :
       {shim::Disguise{.gpu = true, .intel = true}, {.gpu = true, .arm_import = true}}) {
    EXPECT_EQ(convert_on(gpu, 0), (Transfers{0, 0}));
    EXPECT_EQ(convert_on(gpu, 8), (Transfers{0, 1}));
  }
}

TEST_F(HostMemoryOnGpus, IsCopiedAndCountedWhereTheDriverWouldCopyOrRefuses) {
  EXPECT_EQ(convert_on({.gpu = true}, 0), (Transfers{1, 1}));
  EXPECT_EQ(convert_on({.gpu = true, .intel = true, .refuses_host_pointers = true}, 0),
            (Transfers{1, 1}));
}

TEST(MappedInput, IsUploadedOnceForAllKernels) {
  const Picture picture = Picture::smooth(info_of("NV12", 96, 64)).noisy(5);
  const Picture reference = run("canny", {}, picture);
  for (const shim::Disguise gpu : {shim::discrete, {.gpu = true, .intel = true}}) {
    const auto on = disguised_device(gpu);
    const auto handler = make("canny", {}, on);
    const Frame in = Pool(on).acquire(picture.info);
    const Frame out = Pool(on).acquire(picture.info);
    handler->configure(in.info, out.info);
    const MappedFrame held(in, Access::write);
    pack(picture, {picture.info,
                   {{{HostMemory{held.row(0, 0)}, 0, 96}, {HostMemory{held.row(1, 0)}, 0, 96}}}});
    const long before = shim::counts().writes;
    handler->process(in, out);
    EXPECT_EQ(shim::counts().writes - before, 1);
    EXPECT_EQ(handler->statistics()->uploads, 1U);
    EXPECT_EQ(max_difference(from_device(out), reference), 0);
  }
}

CBuffer grey_at(const HostFrame& canvas, std::size_t offset, int fd = -1) {
  const auto info = c_info(info_of("GRAY8", 32, 16));
  auto planes = c_planes(canvas, fd);
  planes.plane[0].offset = offset;
  return created(clcam_buffer_release, fd < 0 ? clcam_buffer_wrap_host : clcam_buffer_wrap_dma_buf,
                 &info, &planes);
}

TEST(Slices, CarryLargeFramesWithAnyPaddingBothWays) {
  const auto mirror =
      make("convertscale", {{"video-direction", "horiz"}}, disguised_device(shim::discrete));
  for (const auto& [width, padding] : {std::pair{1366, 42UL}, {1280, 0UL}}) {
    const Picture in = Picture::random(info_of("Y444", width, 1023));
    Picture flipped = in;
    for (int c = 0; c < 3; ++c) cv::flip(in.c[c], flipped.c[c] = cv::Mat1d(), 1);
    const long writes = shim::counts().writes;
    EXPECT_EQ(max_difference(run(*mirror, in, in.info, {.padding = padding}), flipped), 0);
    EXPECT_GT(shim::counts().writes - writes, 5);
  }
}

TEST(Overlaps, AreRefusedButTilesSideBySideAreNot) {
  const HostFrame canvas(info_of("GRAY8", 96, 32));
  const CChain c(info_of("GRAY8", 32, 16));
  const int a = c.add(CLCAM_INPUT, "median", info_of("GRAY8", 32, 16));
  const int b = c.add(CLCAM_INPUT, "median", info_of("GRAY8", 32, 16));
  const UniqueFd shared(memfd_create("canvas", MFD_CLOEXEC));
  ASSERT_EQ(ftruncate(shared.get(), 96L * 32), 0);
  for (const int fd : {-1, shared.get()}) {
    const auto process = [&](std::size_t first, std::size_t second) {
      c.process(grey_at(canvas, 0, fd),
                {{a, grey_at(canvas, first, fd)}, {b, grey_at(canvas, second, fd)}});
    };
    EXPECT_NO_THROW(process(32, 64));
    EXPECT_TRUE(refuses([&] { process(15 * 96 + 31, 64); }, "the input and the output of step 1"));
    EXPECT_TRUE(refuses([&] { process(32, 63); }, "the output of step 1 and the output of step 2"));
  }
  const auto info = c_info(info_of("GRAY8", 32, 16));
  const auto pool = created(clcam_pool_release, clcam_pool_create, c.device.get(), &info);
  const auto pooled = created(clcam_buffer_release, clcam_pool_acquire, pool.get());
  EXPECT_TRUE(refuses(
      [&] {
        c.process(grey_at(canvas, 0), {{a, pooled}, {b, pooled}});
      },
      "same memory"));
}

TEST(Overlaps, OfLoansNeverCorruptAPicture) {
  const Picture picture = Picture::random(info_of("GRAY8", 64, 32));
  const HostFrame host(picture);
  Importer importer(device(), std::make_shared<Statistics>());
  Handler median("median", device());
  std::latch returned(2);
  bool is_refused = false;
  {
    const auto count = [&returned](const auto&) { returned.count_down(); };
    const auto in = importer.borrow(host.external, Access::read, count);
    const auto out = importer.borrow(host.external, Access::write, count);
    is_refused = refuses([&] { median.process(in->frame(), out->frame()); }, "overlap");
    if (!is_refused) out->deliver();  // Both are copies.
  }
  returned.wait();
  EXPECT_EQ(max_difference(host.picture(), is_refused ? picture : run("median", {}, picture)), 0);
}

TEST(Overlaps, OfPlanesAreRefused) {
  HostFrame frame(info_of("NV12", 32, 16));
  frame.external.planes[1].offset -= 1;
  EXPECT_TRUE(refuses([&] { c_buffer(frame); }, "planes 0 and 1 overlap"));
}

TEST(Labels, ThatContradictTheStepAreRefused) {
  const HostFrame in(Picture::flat(info_of("RGBA", 32, 16), {255, 255, 255, 255}));
  const HostFrame full(info_of("NV12", 32, 16, "1:4:0:0"));
  const HostFrame limited(info_of("NV12", 32, 16, "bt601"));
  const CChain c(in.external.info);
  const int by_default = c.add(CLCAM_INPUT, "convertscale", info_of("NV12", 32, 16));
  const int labelled = c.add(CLCAM_INPUT, "convertscale", full.external.info);
  EXPECT_TRUE(refuses(
      [&] {
        c.process(c_buffer(in), {{by_default, c_buffer(full)}});
      },
      "labelled 1:4:0:0"));
  c.process(c_buffer(in), {{by_default, c_buffer(limited)}, {labelled, c_buffer(full)}});
  EXPECT_EQ(limited.picture().c[0](8, 8), 235);
  EXPECT_EQ(full.picture().c[0](8, 8), 255);
}

}  // namespace
}  // namespace clcam::test
