// Who waits for whom: chains among each other, and callers for the compiler.
#include <future>

#include "c_chain.hpp"
#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo camera() { return info_of("NV12", 96, 64); }

/// A chain of one median, and its buffers.
struct Camera {
  explicit Camera(const std::shared_ptr<clcam_device>& on,
                  clcam_priority priority = CLCAM_PRIORITY_NORMAL)
      : c(camera(), on, priority), step(c.add(CLCAM_INPUT, "median", camera())) {}

  [[nodiscard]] CRequest submit() const { return c.submit(c_buffer(in), {{step, c_buffer(out)}}); }
  [[nodiscard]] clcam_status wait(const CRequest& request, int timeout_ms = -1) const {
    return clcam_request_wait(request.get(), step, timeout_ms);
  }
  /// Submits a request whose kernel does not start until shim::release_kernel().
  [[nodiscard]] CRequest submit_held() const {
    check(wait(submit()));
    const long before = shim::counts().launches;
    shim::hold_next_kernel();
    CRequest request = submit();
    EXPECT_TRUE(eventually([before] { return shim::counts().launches > before; }));
    return request;
  }

  HostFrame in{camera()};
  HostFrame out{camera()};
  CChain c;
  int step;
};

TEST(Scheduling, LetsNoChainWaitBehindAnother) {
  const Camera stills(c_device());
  const Camera preview(c_device());
  const CRequest still = stills.submit_held();
  EXPECT_EQ(preview.wait(preview.submit(), 30000), CLCAM_OK);
  EXPECT_EQ(stills.wait(still, 0), CLCAM_PENDING);
  shim::release_kernel();
  EXPECT_EQ(stills.wait(still), CLCAM_OK);
}

TEST(Scheduling, HoldsBackALowPriorityWhileAHigherOneHasAFrameInFlight) {
  const Camera stills(c_device(), CLCAM_PRIORITY_LOW);
  const Camera preview(c_device());
  const CRequest frame = preview.submit_held();
  while (preview.c.statistics(preview.step).frames < 2) std::this_thread::yield();
  const CRequest still = stills.submit();
  EXPECT_EQ(stills.wait(still, 200), CLCAM_PENDING);
  shim::release_kernel();
  EXPECT_EQ(stills.wait(still), CLCAM_OK);
  EXPECT_EQ(preview.wait(frame, 30000), CLCAM_OK);
}

TEST(Scheduling, OrdersHandlersThatShareAFrame) {
  const Picture picture = Picture::random(camera());
  const Picture once = run("median", {}, picture);
  const Frame in = to_device(HostFrame(picture));
  const Frame other = to_device(HostFrame(Picture::flat(camera(), {})));
  const Frame between = Pool(device()).acquire(camera());
  const Frame out = Pool(device()).acquire(camera());
  const std::array handlers{make("median"), make("median"), make("median")};
  for (const auto& handler : handlers) handler->configure(camera(), camera());
  // The second must wait for the first to write, and the third for the second to read.
  shim::hold_next_kernel();
  handlers[0]->process(in, between);
  handlers[1]->process(between, out);
  handlers[2]->process(other, between);
  shim::release_kernel();
  EXPECT_EQ(max_difference(from_device(out), run("median", {}, once)), 0);
  EXPECT_EQ(max_difference(from_device(between), Picture::flat(camera(), {})), 0);
}

TEST(Scheduling, TellsOfALateFailureThroughTheCallbackAlone) {
  const Frame in = Pool(device()).acquire(camera());
  const Frame out = Pool(device()).acquire(camera());
  const auto handler = make("median");
  shim::fail_kernel(0);
  handler->process(in, out);
  std::promise<bool> failed;
  handler->when_done([&](const std::exception_ptr& error) { failed.set_value(error != nullptr); });
  EXPECT_TRUE(failed.get_future().get());
  EXPECT_NO_THROW(handler->finish());
}

TEST(Compiling, HoldsUpNeitherAFlushNorParametersNorOtherRequests) {
  const Camera own(created(clcam_device_release, clcam_device_open, nullptr));
  clcam_chain* chain = own.c.chain.get();
  check(own.wait(own.submit()));
  shim::hold_builds(true);
  const long before = shim::counts().builds;
  const auto like = created(clcam_request_release, clcam_request_create_template);
  check(clcam_request_add_output(like.get(), own.step, nullptr, -1, nullptr));
  check(clcam_request_set_text(like.get(), own.step, "window", "cross"));
  auto prepared = std::async([&] { return clcam_chain_prepare_request(chain, like.get()); });
  EXPECT_TRUE(eventually([before] { return shim::counts().builds > before; }));
  EXPECT_EQ(own.wait(own.submit(), 30000), CLCAM_OK);

  check(clcam_chain_set_text(chain, own.step, "window", "cross"));
  const CRequest waiting = own.submit();
  double window = -1;
  check(clcam_chain_get_number(chain, own.step, "window", &window));
  EXPECT_EQ(window, 0);
  check(clcam_chain_flush(chain));
  EXPECT_EQ(own.wait(waiting, 0), CLCAM_ERROR_CANCELLED);
  shim::hold_builds(false);
  EXPECT_EQ(prepared.get(), CLCAM_OK);
}

TEST(Compiling, BuildsEachProgramOnceAndOnlyIfItIsUsed) {
  const auto fresh = Device::open();
  const long before = shim::counts().builds;
  std::vector<std::future<void>> cameras(32);
  for (auto& each : cameras) {
    each = std::async(std::launch::async, [&] {
      make("convertscale", {}, fresh)->configure(camera(), info_of("RGBA", 96, 64));
    });
  }
  for (auto& each : cameras) each.get();
  EXPECT_EQ(shim::counts().builds - before, 1);
}

}  // namespace
}  // namespace clcam::test
