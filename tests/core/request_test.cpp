// What belongs to one request: parameters, results, crops, callbacks and fences.
#include <sys/eventfd.h>

#include <future>

#include "c_chain.hpp"
#include "clcam/chain.hpp"
#include "clcam/pool.hpp"
#include "denoise_scenes.hpp"

namespace clcam::test {
namespace {

FrameInfo camera() { return info_of("NV12", 96, 64); }
FrameInfo preview() { return info_of("RGBA", 48, 32); }

TEST(Requests, LeaveTheHistoryAloneWithAStillAmidVideo) {
  const CChain c(camera(), c_device());
  const int step = c.add(CLCAM_INPUT, "denoise", camera());
  const auto video_alone = make("denoise");
  const HostFrame out(camera());
  for (int i = 1; i <= 6; ++i) {
    const Picture frame = scene("NV12", 96, 64).noisy(10, i);
    c.process(c_buffer(HostFrame(frame)), {{step, c_buffer(out)}});
    EXPECT_EQ(max_difference(out.picture(), run(*video_alone, frame)), 0) << i;
    if (i != 3) continue;
    const Picture still = scene("NV12", 96, 64, 2).noisy(20);
    c.process(c_buffer(HostFrame(still)), {{step, c_buffer(out)}}, [step](clcam_request* own) {
      check(clcam_request_set_number(own, step, "temporal", 0));
    });
    EXPECT_EQ(max_difference(out.picture(), run("denoise", {{"temporal", 0.0}}, still)), 0);
  }
}

TEST(Requests, HaveTheirOwnResultsWhileLaterOnesAreInFlight) {
  const CChain c(camera(), c_device());
  const int denoise = c.add(CLCAM_INPUT, "denoise", camera());
  const int scale = c.add(denoise, "convertscale", preview());
  const HostFrame in(scene("NV12", 96, 64));
  const HostFrame out(preview());
  const auto submit = [&](int i, int fence) {
    const clcam_rect crop{0, 0, 96 - 6 * i, 64 - 4 * i};
    return c.submit(
        c_buffer(in), {{scale, c_buffer(out), -1, &crop}}, fence,
        [&](clcam_request* own) { check(clcam_request_set_number(own, denoise, "sigma", 1 + i)); });
  };
  std::vector<CRequest> requests(8);
  for (int i = 0; i < 8; ++i) requests[i] = submit(i, -1);
  const UniqueFd never(eventfd(0, 0));
  const CRequest stuck = submit(9, never.get());
  for (int i = 0; i < 8; ++i) {
    EXPECT_NEAR(result_of(requests[i], denoise, "measured-sigma"), 1 + i, 0.01);
    EXPECT_DOUBLE_EQ(result_of(requests[i], scale, "scale-x"), 48.0 / (96 - 6 * i));
  }
  check(clcam_chain_flush(c.chain.get()));
  EXPECT_TRUE(refuses([&] { result_of(stuck, scale, "scale-x"); }, "has no results"));
  EXPECT_TRUE(refuses([&] { result_of(requests[0], scale, "method"); }, "not a result"));
}

TEST(Requests, GiveTheirResultsWhileALaterKernelIsStuck) {
  const CChain c(camera(), c_device());
  const int step = c.add(CLCAM_INPUT, "denoise", camera(), {{"sigma", 4.0}});
  const HostFrame in(scene("NV12", 96, 64));
  const HostFrame out(camera());
  const CRequest first = c.process(c_buffer(in), {{step, c_buffer(out)}});
  shim::hold_next_kernel();
  const CRequest second = c.submit(c_buffer(in), {{step, c_buffer(out)}});
  const char* warnings = nullptr;
  check(clcam_request_get_warnings(second.get(), step, &warnings));
  EXPECT_NEAR(result_of(first, step, "measured-sigma"), 4, 0.01);
  shim::release_kernel();
  check(clcam_request_wait(second.get(), step, -1));
}

TEST(Requests, TakeArraysAndReportTheirOwnWarnings) {
  const Picture picture = Picture::random(camera());
  const CChain c(camera(), c_device());
  const int step = c.add(CLCAM_INPUT, "convolve", camera());
  const HostFrame in(picture);
  const HostFrame out(camera());
  const std::array<double, 9> weights{0.1, 2, 1, 2, 4, 2, 1, 2, 1};
  check(clcam_chain_set_numbers(c.chain.get(), step, "kernel", weights.data(), 3, 3));
  const char* written = nullptr;
  check(clcam_chain_get_text(c.chain.get(), step, "kernel", &written));
  EXPECT_STREQ(written, "0.1 2 1; 2 4 2; 1 2 1");
  const Picture reference = run("convolve", {{"kernel", written}}, picture);

  const CRequest row = c.process(c_buffer(in), {{step, c_buffer(out)}}, [&](clcam_request* own) {
    check(clcam_request_set_numbers(own, step, "kernel", weights.data(), 1, 9));
  });
  const CRequest square = c.process(c_buffer(in), {{step, c_buffer(out)}});
  EXPECT_EQ(max_difference(out.picture(), reference), 0);
  check(clcam_request_get_warnings(row.get(), step, &written));
  EXPECT_NE(std::string(written).find("9x1"), std::string::npos);
  check(clcam_request_get_warnings(square.get(), step, &written));
  EXPECT_STREQ(written, "");
  EXPECT_TRUE(refuses([] { make("lut")->set_numbers("location", {{1}}); }, "no list of numbers"));
  EXPECT_TRUE(refuses([] { make("warp")->set_numbers("rotation", {{1, NAN, 0}}); }, "not finite"));
}

TEST(Requests, ZoomByFractionsOfAPixel) {
  const FrameInfo deep = info_of("GRAY16_LE", 96, 64);
  Picture ramp = Picture::flat(deep, 0);
  ramp.c[0].forEach([](double& v, const int* at) { v = 400 * at[1] + 300 * at[0]; });
  const FrameInfo small = info_of("GRAY16_LE", 60, 40);
  const CChain c(deep, c_device());
  const int step = c.add(CLCAM_INPUT, "convertscale", small, {{"method", "bilinear"}});
  const HostFrame in(ramp);
  const HostFrame out(small);
  for (const double shift : {0.0, 0.125, 0.5, 0.9}) {
    const clcam_area crop{10 + shift, 5 + shift / 2, 75 - 3 * shift, 50 - 2 * shift};
    c.process(c_buffer(in), {{step, c_buffer(out)}},
              [&](clcam_request* own) { check(clcam_request_set_crop(own, step, &crop)); });
    const double x = crop.x + 30.5 * crop.width / 60 - 0.5;
    const double y = crop.y + 20.5 * crop.height / 40 - 0.5;
    EXPECT_NEAR(out.picture().c[0](20, 30), 400 * x + 300 * y, 1) << shift;
    EXPECT_GT(out.picture().c[0](0, 0), 0) << "a border at " << shift;
  }
}

TEST(Requests, CompileAndAllocateNothingForChoicesThatWerePrepared) {
  const CChain c(camera());
  const int median = c.add(CLCAM_INPUT, "median", camera());
  const int convert = c.add(median, "convertscale", info_of("RGBA", 96, 64));
  const clcam_rect zoom{8, 8, 48, 32};
  const auto choose = [&](clcam_request* own, int i) {
    check(clcam_request_set_text(own, median, "window", i % 2 == 0 ? "cross" : "3x3"));
  };
  for (int i = 0; i < 4; ++i) {
    const auto like = created(clcam_request_release, clcam_request_create_template);
    check(clcam_request_add_output(like.get(), convert, nullptr, -1, i < 2 ? nullptr : &zoom));
    choose(like.get(), i);
    check(clcam_chain_prepare_request(c.chain.get(), like.get()));
    EXPECT_TRUE(refuses([&] { check(clcam_chain_submit(c.chain.get(), like.get())); }, "template"));
  }
  const auto info = c_info(camera());
  const auto rgba = c_info(info_of("RGBA", 96, 64));
  const auto pooled = [&](const clcam_frame_info& own) {
    return created(clcam_buffer_release, clcam_pool_acquire,
                   created(clcam_pool_release, clcam_pool_create, c.device.get(), &own).get());
  };
  const CBuffer in = pooled(info);
  const CBuffer out = pooled(rgba);
  const long builds = shim::counts().builds;
  // Storage on a discrete device is allocated when it is first used.
  c.process(in, {{convert, out}});
  const auto allocations = c.statistics().allocations;
  for (int i = 0; i < 12; ++i) {
    const clcam_rect crop{i, i, 96 - 3 * i, 64 - 2 * i};
    c.process(in, {{convert, out, -1, i % 3 == 0 ? nullptr : &crop}},
              [&](clcam_request* own) { choose(own, i); });
  }
  EXPECT_EQ(shim::counts().builds, builds);
  EXPECT_EQ(c.statistics().allocations, allocations);
}

TEST(Requests, CallBackWithTheirTimestampAndUserData) {
  struct Seen {
    int step = 0;
    std::vector<std::tuple<int, clcam_status, std::int64_t, double>> calls{};
  } seen;
  const CChain c(camera(), c_device());
  seen.step = c.add(CLCAM_INPUT, "convertscale", preview());
  const HostFrame in(camera());
  const HostFrame out(preview());
  // The request is released at once.
  std::ignore = c.submit(c_buffer(in), {{seen.step, c_buffer(out)}}, -1, [&](clcam_request* own) {
    check(clcam_request_set_timestamp(own, 1234567890123));
    check(clcam_request_set_user_data(own, &seen));
    check(clcam_request_set_callback(
        own, [](const clcam_request* request, int step, clcam_status status) {
          auto& notes = *static_cast<Seen*>(clcam_request_get_user_data(request));
          double scale = 0;
          clcam_request_get_number(request, notes.step, "scale-x", &scale);
          notes.calls.emplace_back(step, status, clcam_request_get_timestamp(request), scale);
        }));
  });
  c.process(c_buffer(in), {{seen.step, c_buffer(out)}});
  EXPECT_EQ(seen.calls, (decltype(seen.calls){{CLCAM_INPUT, CLCAM_OK, 1234567890123, 0.5},
                                              {seen.step, CLCAM_OK, 1234567890123, 0.5}}));
}

TEST(Requests, FailWhenTheOutputThatTheyWaitForWasCancelled) {
  const CChain first(camera(), c_device());
  const CChain second(camera(), c_device());
  const int a = first.add(CLCAM_INPUT, "median", camera());
  const int b = second.add(CLCAM_INPUT, "median", camera());
  const HostFrame in(camera());
  const HostFrame between(camera());
  const HostFrame out(camera());
  const UniqueFd never(eventfd(0, 0));
  for (const int fence : {-1, never.get()}) {
    const CRequest earlier = first.submit(c_buffer(in), {{a, c_buffer(between)}}, fence);
    const UniqueFd written = UniqueFd::duplicate(clcam_request_get_fd(earlier.get(), a));
    const CRequest later = second.submit(c_buffer(between), {{b, c_buffer(out)}}, written.get());
    if (fence != -1) check(clcam_chain_flush(first.chain.get()));
    EXPECT_EQ(clcam_request_wait(later.get(), b, -1),
              fence == -1 ? CLCAM_OK : CLCAM_ERROR_CANCELLED);
  }
}

TEST(Requests, MayDestroyTheirChainFromACallbackButNotFlushIt) {
  const Frame in = Pool(device()).acquire(camera());
  const Frame out = Pool(device()).acquire(camera());
  auto chain = std::make_unique<Chain>(device(), camera());
  const int step = chain->add(Chain::input, "median");
  const UniqueFd go(eventfd(0, 0));
  const UniqueFd never(eventfd(0, 0));
  std::promise<bool> refused;
  std::promise<bool> cancelled;
  const auto submit = [&](const UniqueFd& fence, Completion done) {
    Request request{{in, {}, UniqueFd::duplicate(fence.get())}, {}};
    request.outputs.push_back({step, {out, std::move(done)}});
    chain->submit(std::move(request));
  };
  submit(go, [&](const auto&) {
    const bool is_refused = refuses([&] { chain->flush(); }, "own callback");
    chain.reset();
    refused.set_value(is_refused);
  });
  submit(never, [&](const auto& error) { cancelled.set_value(error != nullptr); });
  eventfd_write(go.get(), 1);
  EXPECT_TRUE(refused.get_future().get());
  EXPECT_TRUE(cancelled.get_future().get());
}

TEST(Requests, MayDestroyTheirChainBeforeTheirSubmitHasReturned) {
  const Frame in = Pool(device()).acquire(camera());
  const Frame out = Pool(device()).acquire(camera());
  for (int round = 0; round < 50; ++round) {
    auto* chain = new Chain(device(), camera());
    const auto done = std::make_shared<std::promise<void>>();
    Request request{{in}, {}};
    request.outputs.push_back({chain->add(Chain::input, "median"),
                               {out, [=](const auto&) { delete chain, done->set_value(); }}});
    chain->prepare();
    chain->submit(std::move(request));
    EXPECT_EQ(done->get_future().wait_for(std::chrono::seconds(30)), std::future_status::ready);
  }
}

TEST(Steps, RunOnceWhenOneOutputIsCroppedAndAnotherCouldBeFused) {
  const FrameInfo rgba = info_of("RGBA", 96, 64);
  const CChain c(info_of("rggb", 96, 64), c_device());
  const int debayer = c.add(CLCAM_INPUT, "debayer", rgba, {{"method", "fast"}});
  const int convert = c.add(debayer, "convertscale", camera());
  const int median = c.add(convert, "median", camera());
  const HostFrame a(camera());
  const HostFrame b(camera());
  const clcam_rect crop{0, 0, 48, 32};
  c.process(c_buffer(HostFrame(info_of("rggb", 96, 64))),
            {{convert, c_buffer(a), -1, &crop}, {median, c_buffer(b)}});
  EXPECT_EQ(c.statistics(debayer).frames, 1U);
}

TEST(Steps, EachInterpretTheirOwnInput) {
  const Picture grey = Picture::random(info_of("GRAY8", 96, 64));
  const FrameInfo rgba = info_of("RGBA", 96, 64);
  const Settings fast{{"method", "fast"}};
  const CChain c(grey.info, c_device());
  const int developed = c.add(CLCAM_INPUT, "debayer", rgba, fast);
  const int plain = c.add(CLCAM_INPUT, "convertscale", rgba);
  const HostFrame a(rgba);
  const HostFrame b(rgba);
  c.process(c_buffer(HostFrame(grey)), {{developed, c_buffer(a)}, {plain, c_buffer(b)}});
  EXPECT_EQ(max_difference(a.picture(), run("debayer", fast, grey, rgba)), 0);
  EXPECT_EQ(max_difference(b.picture(), run("convertscale", {}, grey, rgba)), 0);
}

TEST(Steps, KeepTheirWhiteBalanceThroughACropAndAManualFrame) {
  Picture reddish = Picture::flat(info_of("rggb", 96, 64), 80);
  reddish.c[0].forEach([](double& v, const int* at) { v += at[0] % 2 + at[1] % 2 == 0 ? 80 : 0; });
  const HostFrame first(reddish);
  const HostFrame neutral(Picture::flat(reddish.info, 80));
  const FrameInfo bgra = info_of("BGRA", 96, 64);
  const CChain c(reddish.info, c_device());
  const int debayer = c.add(CLCAM_INPUT, "debayer", info_of("RGBA", 96, 64),
                            {{"method", "fast"}, {"white-balance", "auto"}});
  const int convert = c.add(debayer, "convertscale", bgra);
  const HostFrame out(bgra);
  c.process(c_buffer(first), {{convert, c_buffer(out)}});
  c.process(c_buffer(neutral), {{convert, c_buffer(out)}}, [&](clcam_request* own) {
    check(clcam_request_set_text(own, debayer, "white-balance", "off"));
  });
  const clcam_rect crop{0, 0, 48, 32};
  c.process(c_buffer(neutral), {{convert, c_buffer(out), -1, &crop}});
  // Red's gain has moved only a tenth of the way from a half to 1.
  EXPECT_NEAR(out.picture().c[0](9, 9) / out.picture().c[1](9, 9), 0.55, 0.03);
}

TEST(Steps, FailAloneIfTheirParametersDoNotFit) {
  const CChain c(camera(), c_device());
  const int bad = c.add(CLCAM_INPUT, "warp", camera(), {{"lens", "pinhole"}});
  const int good = c.add(CLCAM_INPUT, "convertscale", preview());
  const HostFrame in(camera());
  const HostFrame a(camera());
  const HostFrame b(preview());
  const CRequest request = c.submit(c_buffer(in), {{bad, c_buffer(a)}, {good, c_buffer(b)}});
  EXPECT_TRUE(
      refuses([&] { check(clcam_request_wait(request.get(), bad, -1)); }, "needs a calibration"));
  EXPECT_EQ(clcam_request_wait(request.get(), good, -1), CLCAM_OK);
}

TEST(Buffers, AreWrappedInOneCallAndByAProgramOfTheFirstRelease) {
  const Picture picture = Picture::random(info_of("I420", 96, 64));
  std::vector<std::uint8_t> bytes(128UL * 96);
  const HostMemory memory{bytes.data(), bytes.size()};
  pack(picture,
       {picture.info, {{{memory, 0, 128}, {memory, 128UL * 64, 64}, {memory, 128UL * 80, 64}}}});
  auto info = c_info(picture.info);
  info.struct_size = offsetof(clcam_frame_info, outer);
  info.outer[0] = -7;
  const CChain c(picture.info, c_device());
  const int step = c.add(CLCAM_INPUT, "median", picture.info);
  const HostFrame out(picture.info);
  const auto wrap = [&](std::size_t size) {
    return created(clcam_buffer_release, clcam_buffer_wrap_contiguous, &info, bytes.data(), size,
                   128);
  };
  c.process(wrap(bytes.size()), {{step, c_buffer(out)}});
  EXPECT_EQ(max_difference(out.picture(), run("median", {}, picture)), 0);
  EXPECT_TRUE(refuses([&] { wrap(96UL * 96); }, "too small"));
  check(clcam_chain_get_frame_info(c.chain.get(), step, &info));
  EXPECT_EQ(info.outer[0], -7);
}

}  // namespace
}  // namespace clcam::test
