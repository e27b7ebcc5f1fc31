// Drivers that fail.
#include "c_chain.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

class Faults : public testing::TestWithParam<std::string> {
 protected:
  /// Makes each OpenCL call of a chain's first request fail in turn.
  static void inject(const shim::Disguise& disguise) {
    const Settings settings = busy_settings(handler_type(GetParam()));
    const Picture picture = Picture::random(usual_input(GetParam(), 40, 12));
    const Picture first = run(GetParam(), settings, picture);
    // Nothing can follow data.
    const bool has_second = !first.info.is_data();
    const Picture reference = has_second ? run("median", {}, first) : first;
    shim::disguise(disguise);
    const auto on = created(clcam_device_release, clcam_device_open, nullptr);
    const HostFrame in(picture, {3, 0});
    const long buffers = shim::counts().live_buffers;
    const long faults = fail_each_call([&](const std::function<void()>& arm) {
      const CChain c(picture.info, on);
      int step = c.add(CLCAM_INPUT, GetParam().c_str(), first.info, settings);
      if (has_second) step = c.add(step, "median", first.info);
      const auto error = [&] {
        const HostFrame out(first.info);
        c.process(c_buffer(in), {{step, c_buffer(out)}});
        return max_difference(out.picture(), reference);
      };
      arm();
      try {
        EXPECT_EQ(error(), 0) << shim::failed_call();
      } catch (const Error& failure) {
        EXPECT_TRUE(names_failed_call(failure.what()));
      }
      check(clcam_chain_flush(c.chain.get()));
      shim::fail_call(-1);
      check(clcam_chain_reset(c.chain.get()));
      EXPECT_EQ(error(), 0) << "after " << shim::failed_call();
    });
    EXPECT_GT(faults, has_second ? 30 : 20);
    EXPECT_TRUE(eventually([&] { return shim::counts().live_buffers <= buffers; }));
  }
};

TEST_P(Faults, GiveANamedErrorOrTheRightPictureWithSharedMemory) { inject(shim::usual()); }

TEST_P(Faults, GiveANamedErrorOrTheRightPictureWithSeparateMemory) {
  shim::Disguise separate = shim::usual();
  separate.separate_memory = true;
  inject(separate);
}

INSTANTIATE_TEST_SUITE_P(Core, Faults, testing::ValuesIn(handler_names()), parameter_name);

TEST(StartUp, NamesEachCallThatFails) {
  device();
  int refused = 0;
  fail_each_call([&](const std::function<void()>& arm) {
    arm();
    try {
      Device::open();
    } catch (const Error& error) {
      ++refused;
      EXPECT_TRUE(names_failed_call(error.what()));
    }
  });
  EXPECT_GT(refused, 0);
}

TEST(LateFailure, FailsTheOutputsBehindItAndNoLaterRequest) {
  const Picture picture = Picture::random(info_of("NV12", 40, 12));
  const CChain c(picture.info);
  const int step = c.add(c.add(CLCAM_INPUT, "median", picture.info), "median", picture.info);
  const HostFrame in(picture);
  const HostFrame out(picture.info);
  shim::fail_kernel(0);
  EXPECT_TRUE(refuses(
      [&] {
        c.process(c_buffer(in), {{step, c_buffer(out)}});
      },
      "CL_OUT_OF_RESOURCES"));
  c.process(c_buffer(in), {{step, c_buffer(out)}});
  EXPECT_EQ(max_difference(out.picture(), run("median", {}, run("median", {}, picture))), 0);
}

}  // namespace
}  // namespace clcam::test
