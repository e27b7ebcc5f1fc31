// Seeded random formats, sizes, layouts, crops and parameters, for each registered handler.
//
// CLCAM_TEST_DRAWS sets the number of draws. Each compiles kernels of its own.
#include <numeric>

#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

template <class Suits>
const Format& draw_format(cv::RNG& generator, const Suits& suits) {
  for (;;) {
    const Format& format = formats()[generator(formats().size())];
    if (suits(format)) return format;
  }
}

/// Half of the numbers move a little from their defaults, and choices go anywhere.
Settings draw_settings(cv::RNG& generator, const HandlerType& type) {
  Settings settings = busy_settings(type);
  for (const Parameter& p : type.parameters) {
    if (p.read_only() || p.role != Parameter::Role::none || p.kind == Parameter::Kind::text ||
        generator(2) == 0)
      continue;
    const double initial = std::get<double>(p.initial);
    const double reach = p.kind == Parameter::Kind::choice ? p.maximum + 1 : 3;
    const double value = generator.uniform(std::max(initial - reach, p.minimum),
                                           std::min(initial + reach, p.maximum + 1));
    settings.emplace_back(
        first_inputs(p),
        std::min(p.kind == Parameter::Kind::real ? value : std::floor(value), p.maximum));
  }
  return settings;
}

/// The result for a part of a frame on the device, whose rows have any stride.
Picture run_on_part(Handler& handler, const Picture& whole, const Rect& part, Layout layout,
                    const FrameInfo& out) {
  const Frame result = Pool(device()).acquire(out);
  handler.process(to_device(HostFrame(whole, layout)), part, part.size(), result);
  return from_device(result);
}

class AnyDraw : public testing::TestWithParam<std::string> {};

TEST_P(AnyDraw, GivesForAPartOfAPaddedFrameWhatItGivesForThatPictureAlone) {
  const HandlerType& type = handler_type(GetParam());
  const char* wanted = std::getenv("CLCAM_TEST_DRAWS");  // NOLINT(concurrency-mt-unsafe)
  cv::RNG generator(std::reduce(type.name.begin(), type.name.end(), 0));
  for (int left = wanted != nullptr ? std::stoi(wanted) : 2; left > 0;) {
    // The kernel that `program` is given is written for uchar.
    const Format& from = draw_format(generator, [&](const Format& f) {
      return type.accepts(f) && (type.name != "program" || f.depth <= 8);
    });
    const Rect part{4 * generator.uniform(0, 5), 2 * generator.uniform(0, 5),
                    generator.uniform(1, 140), generator.uniform(1, 30)};
    const Picture whole = Picture::smooth({&from, 160, 40}).noisy(from.full_scale() / 30);
    const Picture alone = whole.cropped(part);
    const Settings settings = draw_settings(generator, type);
    const auto handler = make(type.name, settings);
    FrameInfo out;
    try {
      out = handler->propose(alone.info);
      if (type.abilities.converts) {
        const Format& to = draw_format(generator, std::mem_fn(&Format::writable));
        out = FrameInfo{&to, out.width, out.height}.derived_from(out);
      }
      if (type.abilities.resizes) out.width = generator.uniform(1, 140);
      handler->configure(alone.info, out);
      // These would give the bytes another meaning.
      if (handler->interpret(alone.info).format->sample_bits() != from.sample_bits()) continue;
    } catch (const Error& error) {
      // Parameters may contradict each other.
      ASSERT_EQ(error.code(), Errc::invalid_argument) << error.what();
      continue;
    }
    const Layout layout{generator(70), generator(70)};
    EXPECT_EQ(max_difference(run_on_part(*handler, whole, part, layout, out),
                             run(*make(type.name, settings), alone, out, layout)),
              0)
        << from.name << " to " << out.format->name << ", " << part.width << 'x' << part.height
        << ", " << testing::PrintToString(settings);
    --left;
  }
}

INSTANTIATE_TEST_SUITE_P(Core, AnyDraw, testing::ValuesIn(handler_names()), parameter_name);

}  // namespace
}  // namespace clcam::test
