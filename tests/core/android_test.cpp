// Hardware buffers and release fences, against the test layer and a stand-in for Android's library.
#include <poll.h>
#include <sys/mman.h>

#include "c_chain.hpp"
#include "native_window.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

constexpr std::uint64_t cpu_usage =
    AHardwareBuffer::cpu_reads_often | AHardwareBuffer::cpu_writes_often;

/// What gralloc might allocate for a frame, with rows padded as it likes.
class Gralloc {
 public:
  explicit Gralloc(const Picture& picture, std::uint64_t usage = cpu_usage)
      : host_(picture, {.padding = 32}), fd_(memfd_create("gralloc", MFD_CLOEXEC)) {
    const Format& format = *picture.info.format;
    const bool is_yuv = format.model == Model::yuv;
    hardware.width = picture.info.width;
    hardware.height = picture.info.height;
    hardware.format = !is_yuv ? 0x01 : format.depth > 8 ? 0x36 : 0x23;
    hardware.usage = usage;
    hardware.plane_count = is_yuv ? 3 : 1;
    const int bytes = format.sample_bits() / 8;
    for (std::uint32_t c = 0; c < hardware.plane_count; ++c) {
      const auto [plane, offset, step] = format.component.at(c);
      const ExternalPlane& own = host_.external.planes.at(plane);
      hardware.planes.at(c) = {own.offset + offset * bytes,
                               static_cast<std::uint32_t>(step * bytes),
                               static_cast<std::uint32_t>(own.stride)};
    }
    hardware.fd = fd_.get();
    hardware.size = host_.bytes.size();
    EXPECT_EQ(pwrite(fd_.get(), host_.bytes.data(), hardware.size, 0), hardware.size);
  }
  Gralloc(const Gralloc&) = delete;
  ~Gralloc() {
    EXPECT_TRUE(eventually([this] { return hardware.references == 1 && !hardware.is_locked; }));
    AHardwareBuffer_release(&hardware);
  }

  CBuffer wrap() {
    return created(clcam_buffer_release, clcam_buffer_wrap_hardware_buffer, &hardware);
  }
  Picture picture() {
    EXPECT_EQ(pread(fd_.get(), host_.bytes.data(), hardware.size, 0), hardware.size);
    EXPECT_TRUE(host_.guards_intact());
    return host_.picture();
  }

  AHardwareBuffer hardware{};

 private:
  HostFrame host_;
  UniqueFd fd_;
};

bool has_signalled(int fd, int timeout_ms) {
  pollfd one{fd, POLLIN, 0};
  return poll(&one, 1, timeout_ms) == 1;
}

class Android : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (imports() && !device()->info().shares_host_memory)
      GTEST_SKIP() << "the test layer makes imports out of shared memory";
    shim::disguise({.arm_import = GetParam() == "arm",
                    .qcom_import = GetParam() == "qcom",
                    .exports_fences = true});
  }
  static bool imports() { return GetParam() != "locked"; }

  const Picture picture_ = Picture::random(info_of("NV12", 64, 32));
  const FrameInfo rgba_ = info_of("RGBA", 64, 32);
};

TEST_P(Android, BuffersFlowAndAreImportedOnce) {
  Gralloc in(picture_);
  Gralloc out(Picture::flat(rgba_, {}));
  const CChain c(picture_.info);
  const int step = c.add(CLCAM_INPUT, "convertscale", rgba_);
  const CBuffer source = in.wrap();
  const CBuffer target = out.wrap();
  const long before = shim::counts().imports;
  for (int i = 0; i < 5; ++i) c.process(source, {{step, target}});
  EXPECT_EQ(shim::counts().imports - before, imports() ? 2 : 0);
  EXPECT_EQ(c.statistics().imports, imports() ? 10U : 0U);
  EXPECT_EQ(c.statistics().mappings, imports() ? 0U : 10U);
  EXPECT_EQ(max_difference(out.picture(), run("convertscale", {}, picture_, rgba_)), 0);
}

TEST_P(Android, GivesAReleaseFenceBeforeTheWorkIsDoneOrNoneAfterIt) {
  Gralloc in(picture_);
  Gralloc out(Picture::flat(rgba_, {}));
  const CChain c(picture_.info);
  const int step = c.add(CLCAM_INPUT, "convertscale", rgba_);
  if (imports()) shim::hold_next_kernel();
  const CRequest request =
      c.submit(in.wrap(), {{step, out.wrap()}}, -1,
               [step](clcam_request* own) { check(clcam_request_want_release_fence(own, step)); });
  int fd = 0;
  check(clcam_request_take_release_fence(request.get(), step, &fd));
  const UniqueFd fence(fd);
  EXPECT_EQ(fd >= 0, imports());
  if (fence) {
    EXPECT_FALSE(has_signalled(fd, 0));
    shim::release_kernel();
    EXPECT_TRUE(has_signalled(fd, -1));
  }
  EXPECT_EQ(max_difference(out.picture(), run("convertscale", {}, picture_, rgba_)), 0);
}

INSTANTIATE_TEST_SUITE_P(Core, Android, testing::Values("locked", "arm", "qcom"), parameter_name);

TEST(HardwareBuffers, TellTheirLayout) {
  for (const char* format : {"NV12", "NV21", "I420", "P010_10LE", "RGBA"}) {
    Gralloc buffer(Picture::random(info_of(format, 64, 32)));
    auto info = CLCAM_INIT(clcam_frame_info);
    check(clcam_buffer_get_frame_info(buffer.wrap().get(), &info));
    EXPECT_EQ(text(info.format, ' ', info.width, 'x', info.height), text(format, " 64x32"));
  }
}

TEST(HardwareBuffers, AreRefusedWithTheReason) {
  const Picture picture = Picture::random(info_of("NV12", 64, 32));
  Gralloc tiled(picture, 0x100);
  EXPECT_TRUE(refuses([&] { tiled.wrap(); }, "usage does not let the CPU"));
  Gralloc depth(Picture::random(info_of("RGBA", 64, 32)));
  depth.hardware.format = 0x30;
  EXPECT_TRUE(refuses([&] { depth.wrap(); }, "format, 0x30"));
}

}  // namespace
}  // namespace clcam::test
