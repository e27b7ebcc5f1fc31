// dma-bufs. Shared memory stands in for them, except where there is a DRM device.
#include <libdrm/drm.h>
#include <linux/dma-buf.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <atomic>
#include <cstdarg>
#include <deque>
#include <thread>

#include "c_chain.hpp"
#include "clcam/drm_pool.hpp"
#include "clcam/unique_fd.hpp"
#include "testing.hpp"

namespace {

std::atomic<int> syncs_started;
std::atomic<int> syncs_ended;
std::atomic<int> interruptions;

}  // namespace

/// Counts the library's sync calls, and interrupts some.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  if (request == DMA_BUF_IOCTL_SYNC) {
    if (interruptions-- > 0) return errno = EINTR, -1;
    ++((static_cast<dma_buf_sync*>(argument)->flags & DMA_BUF_SYNC_END) != 0 ? syncs_ended
                                                                             : syncs_started);
  }
  return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
}

namespace clcam::test {
namespace {

/// A host frame's copy in a file descriptor.
struct Shared {
  template <class Source>
  explicit Shared(const Source& source)
      : host(source, {16, 16}), fd(memfd_create("frame", MFD_CLOEXEC)) {
    EXPECT_EQ(pwrite(fd.get(), host.bytes.data(), host.bytes.size(), 0), std::ssize(host.bytes));
  }
  Picture picture() {
    EXPECT_EQ(pread(fd.get(), host.bytes.data(), host.bytes.size(), 0), std::ssize(host.bytes));
    EXPECT_TRUE(host.guards_intact());
    return host.picture();
  }
  [[nodiscard]] CBuffer wrap() const { return c_buffer(host, fd.get()); }

  HostFrame host;
  UniqueFd fd;
};

class DmaBufs : public testing::TestWithParam<std::string> {};

TEST_P(DmaBufs, FlowWithoutLeaksAndAreImportedOnce) {
  const bool imports = GetParam() != "mapped";
  if (imports && !device()->info().shares_host_memory)
    GTEST_SKIP() << "the test layer makes imports out of shared memory";
  const Picture picture = Picture::random(info_of("NV12", 32, 16));
  const FrameInfo rgba = info_of("RGBA", 32, 16);
  const Picture reference = run("convertscale", {}, picture, rgba);
  std::array inputs{Shared(picture), Shared(picture)};
  Shared out(rgba);
  const UniqueFd signalled(eventfd(1, 0));
  shim::disguise({.khr_import = GetParam() == "khr",
                  .arm_import = GetParam() == "arm",
                  .qcom_import = GetParam() == "qcom"});
  const CChain c(picture.info);
  const int step = c.add(CLCAM_INPUT, "convertscale", rgba);
  check(clcam_chain_prepare(c.chain.get()));

  constexpr int frames = 10000;
  const int fds = open_fd_count();
  const long imports_before = shim::counts().imports;
  syncs_started = syncs_ended = 0;
  interruptions = 3;
  for (int i = 0; i < frames; ++i)
    c.process(inputs.at(i % 2).wrap(), {{step, out.wrap(), signalled.get()}});
  check(clcam_chain_flush(c.chain.get()));

  EXPECT_EQ(max_difference(out.picture(), reference), 0);
  EXPECT_EQ(shim::counts().imports - imports_before, imports ? 3 : 0);
  EXPECT_EQ(c.statistics().imports, imports ? 2U * frames : 0);
  EXPECT_EQ(c.statistics().mappings, imports ? 0 : 2U * frames);
  EXPECT_EQ(syncs_started, imports ? 0 : 2 * frames);
  EXPECT_EQ(syncs_ended, syncs_started);
  // There, the kernel still has the last input and output.
  const int kept = GetParam() == "khr" && driver_keeps_arguments() ? 2 : 0;
  EXPECT_TRUE(eventually([&] { return open_fd_count() == fds + kept; }));
}

TEST_P(DmaBufs, AreRefusedAsOutputIfReadOnly) {
  const Picture picture = Picture::random(info_of("NV12", 32, 16));
  const Shared in(picture);
  Shared out(picture.info);
  out.fd = UniqueFd(open(text("/proc/self/fd/", out.fd.get()).c_str(), O_RDONLY));
  shim::disguise({.khr_import = GetParam() == "khr",
                  .arm_import = GetParam() == "arm",
                  .qcom_import = GetParam() == "qcom"});
  const CChain c(picture.info);
  const int step = c.add(CLCAM_INPUT, "median", picture.info);
  EXPECT_TRUE(refuses([&] { c.process(in.wrap(), {{step, out.wrap()}}); }, "O_RDWR"));
}

INSTANTIATE_TEST_SUITE_P(Core, DmaBufs, testing::Values("mapped", "khr", "arm", "qcom"),
                         parameter_name);

/// A chain on a device that imports through Arm's extension.
class ArmImports : public testing::Test {
 protected:
  void SetUp() override {
    if (!device()->info().shares_host_memory)
      GTEST_SKIP() << "the test layer makes imports out of shared memory";
    shim::disguise({.arm_import = true});
  }

  /// Processes `count` frames, whose input `next` gives, and returns the imports that were made.
  long imports_for(int count, const std::function<CBuffer(int)>& next) {
    if (!chain_) {
      chain_.emplace(picture_.info);
      chain_->add(CLCAM_INPUT, "median", picture_.info);
    }
    const long before = shim::counts().imports;
    for (int i = 0; i < count; ++i) chain_->process(next(i), {{1, c_buffer(out_)}});
    return shim::counts().imports - before;
  }

  Picture picture_ = Picture::random(info_of("NV12", 32, 16));
  HostFrame out_{picture_.info};
  std::optional<CChain> chain_;
};

TEST_F(ArmImports, AreKeptForAnyNumberOfBuffers) {
  std::deque<Shared> pool;
  for (int i = 0; i < 50; ++i) pool.emplace_back(picture_);
  EXPECT_EQ(imports_for(200, [&](int i) { return pool[i % 50].wrap(); }), 50);
}

TEST_F(ArmImports, AreKeptForBuffersThatComeBackUnderNewDescriptors) {
  std::deque<Shared> pool;
  for (int i = 0; i < 40; ++i) pool.emplace_back(picture_);
  const auto next = [&](int i) {
    return c_buffer(pool[i % 40].host, UniqueFd::duplicate(pool[i % 40].fd.get()).get());
  };
  imports_for(80, next);
  EXPECT_EQ(imports_for(200, next), 0);
}

TEST_F(ArmImports, DoNotOutliveBuffersThatAreUsedOnce) {
  const auto fresh = [this](int) { return Shared(picture_).wrap(); };
  imports_for(1, fresh);
  const int fds = open_fd_count();
  imports_for(100, fresh);
  EXPECT_TRUE(eventually([&] { return open_fd_count() <= fds + 1; }));
}

TEST(DmaBufCaches, DoNotMistakeTheirOwnDescriptorForTheOwners) {
  const FrameInfo info = info_of("GRAY8", 32, 16);
  Importer importer(device(), std::make_shared<Statistics>());
  const auto use_once = [&] {
    Shared shared(info);
    ExternalFrame frame{info, {{{DmaBuf{shared.fd.get()}, 0, 32}}}};
    const auto held = retain(frame);
    shared.fd = {};  // Its number is now the lowest free one.
    importer.borrow(frame, Access::read, [](const auto&) {});
  };
  use_once();
  const int fds = open_fd_count();
  for (int i = 0; i < 50; ++i) use_once();
  EXPECT_TRUE(eventually([&] { return open_fd_count() <= fds + 1; }));
}

TEST_F(ArmImports, GiveWayToCopiesIfCachesCannotBeKeptInStep) {
  shim::disguise({.arm_import = true, .old_arm_driver = true});
  const Shared in(picture_);
  EXPECT_EQ(imports_for(2, [&](int) { return in.wrap(); }), 0);
  EXPECT_EQ(chain_->statistics().mappings, 2U);
  EXPECT_EQ(max_difference(out_.picture(), run("median", {}, picture_)), 0);
}

TEST_F(ArmImports, CanBeTurnedOff) {
  const Variable off("CLCAM_IMPORT", "0");
  const Shared in(picture_);
  EXPECT_EQ(imports_for(2, [&](int) { return in.wrap(); }), 0);
  EXPECT_EQ(chain_->statistics().mappings, 2U);
}

TEST(Hardware, WritesIntoDumbBuffers) {
  if (access("/dev/dri/card0", R_OK | W_OK) != 0) GTEST_SKIP() << "no DRM device";
  const Picture picture = Picture::random(info_of("NV12", 66, 34));
  const auto info = c_info(picture.info);
  const auto pool = created(clcam_pool_release, clcam_pool_create_drm, nullptr, &info);
  const auto dumb = created(clcam_buffer_release, clcam_pool_acquire, pool.get());
  const CChain c(picture.info);
  const int step = c.add(CLCAM_INPUT, "median", picture.info);
  const HostFrame in(picture);
  c.process(c_buffer(in), {{step, dumb}});

  auto planes = CLCAM_INIT(clcam_planes);
  check(clcam_buffer_get_dma_buf(dumb.get(), &planes));
  const std::size_t size = lseek(planes.plane[0].fd, 0, SEEK_END);
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, planes.plane[0].fd, 0);
  ASSERT_NE(data, MAP_FAILED);
  ExternalFrame mapped{picture.info};
  for (int p = 0; p < 2; ++p)
    mapped.planes.at(p) = {HostMemory{data, size}, planes.plane[p].offset, planes.plane[p].stride};
  EXPECT_EQ(max_difference(unpack(mapped), run("median", {}, picture)), 0);
  munmap(data, size);
}

TEST(Hardware, HasDumbBuffersForEveryFormat) {
  if (access("/dev/dri/card0", R_OK | W_OK) != 0) GTEST_SKIP() << "no DRM device";
  for (const Format& format : formats()) {
    if (format.drm.empty()) continue;
    EXPECT_NO_THROW(validate(DrmPool({&format, 641, 479}, "").acquire()->frame)) << format.name;
  }
}

TEST(Hardware, WaitsForImplicitFences) {
  // vgem's interface for fences, from its private header.
  struct Attach {
    std::uint32_t handle, flags, fence, pad;
  };
  struct Signal {
    std::uint32_t fence, flags;
  };
  if (access("/sys/devices/platform/vgem/drm/card1", F_OK) != 0)
    GTEST_SKIP() << "card1 is not vgem";
  const UniqueFd card(open("/dev/dri/card1", O_RDWR));

  const FrameInfo info = info_of("NV12", 66, 34);
  const auto dumb = DrmPool(info, "/dev/dri/card1").acquire();
  drm_prime_handle prime{0, 0, std::get<DmaBuf>(dumb->frame.planes[0].memory).fd};
  ASSERT_EQ(ioctl(card.get(), DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime), 0);
  Attach writing{prime.handle, 1, 0, 0};
  Importer importer(device(), std::make_shared<Statistics>());
  ASSERT_EQ(ioctl(card.get(), DRM_IOWR(DRM_COMMAND_BASE + 1, Attach), &writing), 0);
  syncs_started = 0;
  std::jthread reader([&] { importer.borrow(dumb->frame, Access::read, [](const auto&) {}); });
  usleep(500'000);
  EXPECT_EQ(syncs_started, 0);
  Signal written{writing.fence, 0};
  EXPECT_EQ(ioctl(card.get(), DRM_IOW(DRM_COMMAND_BASE + 2, Signal), &written), 0);
  EXPECT_TRUE(eventually([] { return syncs_started == 1; }));
}

}  // namespace
}  // namespace clcam::test
