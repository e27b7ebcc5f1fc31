// The C API: chains, requests, fences and errors.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>

#include "c_chain.hpp"
#include "clcam/chain.hpp"
#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

FrameInfo camera() { return info_of("NV12", 96, 64); }
FrameInfo preview() { return info_of("RGBA", 48, 32); }

TEST(CApi, ListsDevicesHandlersAndParameters) {
  auto device_info = CLCAM_INIT(clcam_device_info);
  ASSERT_GE(clcam_device_count(), 1);
  check(clcam_device_describe(0, &device_info));
  EXPECT_EQ(device_info.name, Device::list()[0].name);
  for (int h = 0; h < clcam_handler_count(); ++h) {
    auto handler = CLCAM_INIT(clcam_handler_info);
    check(clcam_handler_describe(h, &handler));
    for (int p = 0; std::cmp_less(p, handler.parameter_count); ++p) {
      auto parameter = CLCAM_INIT(clcam_parameter_info);
      check(clcam_parameter_describe(handler.name, p, &parameter));
      EXPECT_NE(parameter.description[0], '\0');
      EXPECT_TRUE(parameter.initial >= parameter.minimum && parameter.initial <= parameter.maximum)
          << parameter.name;
      EXPECT_EQ(clcam_parameter_choice(handler.name, parameter.name, 1) != nullptr,
                parameter.kind == CLCAM_CHOICE);
    }
  }
}

TEST(CApi, FeedsSeveralOutputsFromSharedStepsAndZoomsWithoutLosingHistory) {
  const CChain c(camera());
  const int denoise = c.add(CLCAM_INPUT, "denoise", camera());
  const int idle = c.add(denoise, "lut", camera());
  const int small = c.add(idle, "convertscale", preview());
  const auto reference = make("denoise");
  for (int i = 0; i < 4; ++i) {
    const Picture picture = Picture::smooth(camera()).noisy(9, i + 1);
    const HostFrame in(picture, {3, 1});
    const HostFrame still(camera(), {5, 4});
    const HostFrame zoomed(preview());
    const clcam_rect crop{6 * i, 4 * i, 96 - 12 * i, 64 - 8 * i};
    std::vector<CChain::Output> outputs{{small, c_buffer(zoomed), -1, &crop}};
    if (i % 2 == 1) outputs.push_back({denoise, c_buffer(still)});
    c.process(c_buffer(in), outputs);

    const Picture clean = run(*reference, picture);
    EXPECT_EQ(
        max_difference(zoomed.picture(),
                       run("convertscale", {},
                           clean.cropped({crop.x, crop.y, crop.width, crop.height}), preview())),
        0);
    EXPECT_TRUE(i % 2 == 0 || max_difference(still.picture(), clean) == 0);
    EXPECT_TRUE(still.guards_intact());
  }
  EXPECT_EQ(c.statistics(denoise).frames, 4U);
  EXPECT_EQ(c.statistics(idle).frames, 0U);
}

TEST(CApi, WaitsForFencesAndAppliesParametersPerRequest) {
  const CChain c(camera());
  const int step = c.add(CLCAM_INPUT, "convolve", camera());
  HostFrame in(camera());
  const std::array outs{HostFrame(camera()), HostFrame(camera()), HostFrame(camera())};
  const UniqueFd fence(eventfd(0, 0));
  std::vector<CRequest> requests;
  for (int i = 0; i < 3; ++i) {
    check(clcam_chain_set_number(c.chain.get(), step, "bias", 10 * i));
    requests.push_back(c.submit(c_buffer(in), {{step, c_buffer(outs.at(i))}}, fence.get()));
  }
  EXPECT_EQ(clcam_request_wait(requests[0].get(), step, 20), CLCAM_PENDING);
  std::ranges::fill(in.bytes, 50);
  eventfd_write(fence.get(), 1);
  for (int i = 0; i < 3; ++i) {
    pollfd done{clcam_request_get_fd(requests[i].get(), step), POLLIN, 0};
    EXPECT_EQ(poll(&done, 1, -1), 1);
    EXPECT_EQ(clcam_request_wait(requests[i].get(), step, 0), CLCAM_OK);
    EXPECT_EQ(clcam_request_wait(requests[i].get(), CLCAM_INPUT, 0), CLCAM_OK);
    EXPECT_EQ(outs.at(i).bytes[500], 50 + 10 * i);
  }
}

TEST(CApi, FlushCancelsOnlyWhatHasNotStarted) {
  const CChain c(camera());
  const int blocked = c.add(CLCAM_INPUT, "convertscale", preview());
  const int open = c.add(CLCAM_INPUT, "convertscale", preview());
  const HostFrame in(camera());
  const HostFrame first(preview());
  const HostFrame second(preview());
  const UniqueFd never(eventfd(0, 0));
  const auto request =
      c.submit(c_buffer(in), {{blocked, c_buffer(first), never.get()}, {open, c_buffer(second)}});
  EXPECT_EQ(clcam_request_wait(request.get(), open, -1), CLCAM_OK);
  check(clcam_chain_flush(c.chain.get()));
  EXPECT_EQ(clcam_request_wait(request.get(), blocked, 0), CLCAM_ERROR_CANCELLED);
  EXPECT_EQ(first.bytes, HostFrame(preview()).bytes);
  c.process(c_buffer(in), {{blocked, c_buffer(first)}});
  EXPECT_EQ(first.bytes, second.bytes);
}

TEST(Chain, FusesAConversionIntoItsParentUntilThatIsWantedToo) {
  const Picture raw = Picture::smooth(info_of("rggb", 96, 64)).noisy(5);
  const Settings fast{{"method", "fast"}};
  const FrameInfo rgba = info_of("RGBA", 96, 64);
  const Picture apart = run("convertscale", {}, run("debayer", fast, raw, rgba), camera());
  const CChain c(raw.info);
  const int debayer = c.add(CLCAM_INPUT, "debayer", rgba, fast);
  const int convert = c.add(debayer, "convertscale", camera());
  check(clcam_chain_prepare(c.chain.get()));
  const long builds = shim::counts().builds;
  const HostFrame in(raw);
  const HostFrame between(rgba);
  const HostFrame out(camera());
  c.process(c_buffer(in), {{convert, c_buffer(out)}});
  EXPECT_EQ(c.statistics(convert).frames, 0U);
  EXPECT_LE(max_difference(out.picture(), apart), 1);
  EXPECT_EQ(shim::counts().builds, builds);
  c.process(c_buffer(in), {{debayer, c_buffer(between)}, {convert, c_buffer(out)}});
  EXPECT_EQ(max_difference(out.picture(), apart), 0);
}

TEST(Chain, TakesRequestsFromItsCallbacksWhileItIsFlushed) {
  const Frame in = to_device(HostFrame(Picture::random(camera())));
  const Frame out = Pool(device()).acquire(camera());
  Chain chain(device(), camera());
  const int step = chain.add(Chain::input, "median");
  // The first request then starts at once, before any flush.
  chain.prepare();
  std::atomic<int> left = 200;
  const Completion again = [&](const std::exception_ptr&) {
    if (--left == 0) return;
    Request request{{in}, {}};
    request.outputs.push_back({step, {out, again}});
    chain.submit(std::move(request));
  };
  again(nullptr);
  while (left > 0) chain.flush();
  chain.flush();
  EXPECT_EQ(max_difference(from_device(out), run("median", {}, Picture::random(camera()))), 0);
}

TEST(CApi, UsesPooledFramesThatOutliveEverythingElse) {
  CBuffer out;
  auto planes = CLCAM_INIT(clcam_planes);
  {
    const CChain c(info_of("GRAY8", 96, 64));
    const int step = c.add(CLCAM_INPUT, "convolve", info_of("GRAY8", 96, 64), {{"bias", "2"}});
    const auto info = c_info(info_of("GRAY8", 96, 64));
    const auto pool = created(clcam_pool_release, clcam_pool_create, c.device.get(), &info);
    const auto in = created(clcam_buffer_release, clcam_pool_acquire, pool.get());
    out = created(clcam_buffer_release, clcam_pool_acquire, pool.get());
    check(clcam_buffer_map(in.get(), 1, &planes));
    std::memset(planes.plane[0].data, 40, planes.plane[0].size);
    clcam_buffer_unmap(in.get());
    c.process(in, {{step, out}});
  }
  check(clcam_buffer_map(out.get(), 0, &planes));
  EXPECT_EQ(static_cast<const std::uint8_t*>(planes.plane[0].data)[777], 42);
}

TEST(CApi, WorksInTheCallersContext) {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, id, 0, nullptr);
  const Picture picture = Picture::random(camera());
  HostFrame in(picture, {16, 16});
  HostFrame out(preview(), {16, 16});
  cl_mem source =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, in.bytes.size(), in.bytes.data(), nullptr);
  cl_mem target =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, out.bytes.size(), out.bytes.data(), nullptr);
  {
    const CChain c(camera(), created(clcam_device_release, clcam_device_adopt, queue));
    const int step = c.add(CLCAM_INPUT, "convertscale", preview());
    check(clcam_chain_set_profiling(c.chain.get(), 1));
    for (int i = 0; i < 2; ++i)
      c.process(c_buffer(in, -1, source), {{step, c_buffer(out, -1, target)}});
    EXPECT_EQ(c.statistics().uploads + c.statistics().downloads, 0U);
  }
  clEnqueueReadBuffer(queue, target, CL_TRUE, 0, out.bytes.size(), out.bytes.data(), 0, nullptr,
                      nullptr);
  EXPECT_EQ(max_difference(out.picture(), run("convertscale", {}, picture, preview())), 0);
  EXPECT_TRUE(out.guards_intact());
  clReleaseMemObject(source);
  clReleaseMemObject(target);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

TEST(CApi, RefusesToWorkInPlace) {
  const CChain c(camera());
  const int step = c.add(CLCAM_INPUT, "median", camera());
  const HostFrame both(camera());
  EXPECT_TRUE(refuses([&] { c.process(c_buffer(both), {{step, c_buffer(both)}}); }, "same memory"));
}

TEST(CApi, KeepsTheColourOfTheWholeFrameInASmallCrop) {
  const Picture picture = Picture::flat(info_of("NV12", 64, 600), {100, 90, 200});
  const CChain c(picture.info);
  const int step = c.add(CLCAM_INPUT, "convertscale", preview());
  const HostFrame in(picture);
  const HostFrame out(preview());
  const clcam_rect crop{0, 0, 48, 32};
  c.process(c_buffer(in), {{step, c_buffer(out), -1, &crop}});
  EXPECT_EQ(out.picture().c[1](5, 5),
            run("convertscale", {}, picture, info_of("RGBA", 64, 600)).c[1](5, 5));
}

TEST(CApi, NamesEachMistakeAndStaysUsable) {
  const CChain c(camera());
  const int step = c.add(CLCAM_INPUT, "convertscale", preview());
  const HostFrame in(camera());
  const HostFrame out(preview());
  const auto info = c_info(camera());
  clcam_buffer* buffer = nullptr;
  const auto wrap = [&](auto function, const std::function<void(clcam_planes&)>& spoil) {
    clcam_planes planes = c_planes(in, 9999);
    spoil(planes);
    return function(&info, &planes, &buffer);
  };
  const auto says = [](clcam_status status, const char* part) {
    return refuses([status] { check(status); }, part);
  };
  EXPECT_TRUE(says(clcam_chain_submit(c.chain.get(), nullptr), "request is null"));
  EXPECT_TRUE(says(clcam_chain_prepare(nullptr), "chain is null"));
  EXPECT_TRUE(
      says(clcam_chain_set_number(c.chain.get(), step, "speed", 1), "no parameter \"speed\""));
  EXPECT_TRUE(says(clcam_chain_set_number(c.chain.get(), step, "crop-left", NAN), "crop-left"));
  EXPECT_TRUE(says(clcam_chain_set_text(c.chain.get(), step, "method", "magic"), "lanczos"));
  EXPECT_TRUE(says(clcam_chain_set_number(c.chain.get(), 7, "method", 0), "step 7"));
  EXPECT_TRUE(says(wrap(clcam_buffer_wrap_host, [](auto& p) { --p.plane[1].size; }), "too small"));
  EXPECT_TRUE(
      says(wrap(clcam_buffer_wrap_host, [](auto& p) { p.plane[0].stride = 95; }), "stride"));
  EXPECT_TRUE(
      says(wrap(clcam_buffer_wrap_host, [](auto& p) { p.plane[0].data = nullptr; }), "null"));
  EXPECT_TRUE(says(wrap(clcam_buffer_wrap_host, [](auto& p) { p.struct_size = 0; }), "CLCAM_INIT"));
  EXPECT_TRUE(says(wrap(clcam_buffer_wrap_dma_buf, [](auto&) {}), "fd 9999"));
  EXPECT_TRUE(says(
      wrap(clcam_buffer_wrap_dma_buf, [](auto& p) { p.modifier = 0x0100000000000001; }), "tiled"));
  EXPECT_EQ(buffer, nullptr);
  const clcam_rect outside{90, 0, 10, 10};
  EXPECT_TRUE(refuses(
      [&] {
        c.process(c_buffer(in), {{step, c_buffer(out), -1, &outside}});
      },
      "leaves the frame"));
  EXPECT_TRUE(refuses(
      [&] {
        c.process(c_buffer(in), {{step, c_buffer(in)}});
      },
      "its buffer is NV12"));
  EXPECT_TRUE(refuses([&] { c.process(c_buffer(in), {{step, c_buffer(out), 9999}}); }, "fd 9999"));
  c.process(c_buffer(in), {{step, c_buffer(out)}});
  EXPECT_EQ(max_difference(out.picture(), run("convertscale", {}, in.picture(), preview())), 0);
}

}  // namespace
}  // namespace clcam::test
