#include "picture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace clcam::test {
namespace {

constexpr std::uint8_t guard = 0xA5;

int components(const Format& format) {
  return format.alpha == Alpha::straight ? 4 : format.colours();
}

/// Data counts as one component, with all of its rows.
Size size_of(const FrameInfo& info, int c) {
  return info.is_data() ? Size{info.width, info.rows(0)} : info.samples(c);
}

/// The bits that a component's samples take up.
int width_of(const Format& format, int c) {
  if (format.sample == Sample::u5_6_5) return c == 1 ? 6 : 5;
  return format.sample == Sample::u10_10_10_2 && c == 3 ? 2 : format.sample_bits();
}

/// Where bit b of sample i lies in its row.
std::size_t bit_position(const Format& format, std::size_t i, int b) {
  const int low = format.depth - 8;
  switch (format.sample) {
    case Sample::u16_big_endian:
      return 16 * i + (b ^ 8);
    case Sample::le32:
      return i / 3 * 32 + i % 3 * 10 + b;
    case Sample::u10_10_10_2:
      return i / 4 * 32 + i % 4 * 10 + b;
    case Sample::u5_6_5:
      return i / 3 * 16 + std::array{0, 5, 11}.at(i % 3) + b;
    case Sample::gige12:
      return i / 2 * 24 + (b < low ? 8 + i % 2 * 4 + b : i % 2 * 16 + b - low);
    case Sample::mipi10:
    case Sample::mipi12:
    case Sample::mipi14: {
      const std::size_t group = low == 4 ? 2 : 4;
      const std::size_t start = i / group * group * format.depth;
      return start + (b < low ? group * 8 + i % group * low + b : i % group * 8 + b - low);
    }
    default:
      return i * format.sample_bits() + b;
  }
}

std::uint32_t to_bits(const Format& format, int c, double value) {
  if (format.sample == Sample::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (format.sample == Sample::f16) return cv::float16_t(static_cast<float>(value)).bits();
  return static_cast<std::uint32_t>(std::lround(value / code_step(format, c))) << format.shift;
}

double from_bits(const Format& format, int c, std::uint32_t bits) {
  if (format.sample == Sample::f32) return std::bit_cast<float>(bits);
  if (format.sample == Sample::f16) return static_cast<float>(cv::float16_t::fromBits(bits));
  if (format.sample == Sample::i8) return static_cast<std::int8_t>(bits);
  const double step = code_step(format, c);
  return step > 1 ? std::round(bits * step) : bits / static_cast<double>(1 << format.shift);
}

/// Calls `visit` with each sample's component, place, row of bytes and number in that row.
template <class Visit>
void for_each_sample(const ExternalFrame& host, const Visit& visit) {
  for (int c = 0; c < components(*host.info.format); ++c) {
    const auto [plane, offset, step] = host.info.format->component.at(c);
    const ExternalPlane& memory = host.planes.at(plane);
    auto* first =
        static_cast<std::uint8_t*>(std::get<HostMemory>(memory.memory).data) + memory.offset;
    const Size size = size_of(host.info, c);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x)
        visit(c, cv::Point(x, y), first + y * memory.stride, x * step + offset);
    }
  }
}

void quantise(Picture& picture) {
  const Format& format = *picture.info.format;
  for (int c = 0; c < std::ssize(picture.c); ++c) {
    for (double& v : picture.c[c])
      v = from_bits(format, c, to_bits(format, c, std::clamp(v, 0.0, format.full_scale())));
  }
}

}  // namespace

double code_step(const Format& format, int c) {
  if (format.is_float()) return format.sample == Sample::f16 ? 1 / 1024.0 : 1 / 65535.0;
  return format.full_scale() / ((1 << std::min(width_of(format, c), format.depth)) - 1);
}

FrameInfo info_of(std::string_view format, int width, int height, std::string_view colorimetry) {
  return {&format_named(format), width, height, Colorimetry::parse(colorimetry)};
}

Picture Picture::flat(const FrameInfo& info, const cv::Scalar& codes) {
  Picture picture{info, {}};
  for (int c = 0; c < components(*info.format); ++c) {
    picture.c.emplace_back(size_of(info, c).height, size_of(info, c).width, codes[c]);
  }
  return picture;
}

Picture Picture::random(const FrameInfo& info, int seed) {
  Picture picture = flat(info, {});
  cv::RNG generator(seed);
  for (auto& component : picture.c)
    generator.fill(component, cv::RNG::UNIFORM, 0, info.format->full_scale());
  quantise(picture);
  return picture;
}

Picture Picture::smooth(const FrameInfo& info) {
  Picture picture = flat(info, {});
  for (int c = 0; c < components(*info.format); ++c) {
    const bool chroma = info.format->model == Model::yuv && (c == 1 || c == 2);
    cv::Mat1d& mat = picture.c[c];
    mat.forEach([&](double& v, const int* at) {
      const double wave = std::sin((3.0 + c) * (at[1] + 0.5) / mat.cols + c) *
                          std::cos(2.5 * (at[0] + 0.5) / mat.rows - c);
      v = info.format->full_scale() * (0.5 + (chroma ? 0.06 : 0.25) * wave);
    });
  }
  quantise(picture);
  return picture;
}

Picture Picture::from_mat(const cv::Mat& mat, std::string_view format) {
  Picture picture = flat(info_of(format, mat.cols, mat.rows), {0, 0, 0, 255});
  std::vector<cv::Mat> channels;
  cv::split(mat, channels);
  for (int c = 0; c < mat.channels(); ++c)
    channels[mat.channels() - 1 - c].convertTo(picture.c[c], CV_64F);
  return picture;
}

Picture Picture::noisy(double sigma, int seed) const {
  Picture picture = flat(info, {});
  cv::RNG generator(seed);
  for (std::size_t i = 0; i < c.size(); ++i) {
    if (i < 3) generator.fill(picture.c[i], cv::RNG::NORMAL, 0, sigma);
    picture.c[i] += c[i];
  }
  quantise(picture);
  return picture;
}

Picture Picture::cropped(const Rect& area) const {
  Picture picture{info, {}};
  picture.info.width = area.width;
  picture.info.height = area.height;
  for (int i = 0; i < components(*info.format); ++i) {
    const bool chroma = i == 1 || i == 2;
    const Size size = picture.info.samples(i);
    picture.c.push_back(c[i](cv::Rect(area.x >> (chroma ? info.format->chroma_shift_x : 0),
                                      area.y >> (chroma ? info.format->chroma_shift_y : 0),
                                      size.width, size.height))
                            .clone());
  }
  return picture;
}

double max_difference(const cv::Mat& a, const cv::Mat& b) {
  const cv::Mat1d difference = cv::Mat1d(a) - cv::Mat1d(b);
  return cv::checkRange(difference) ? cv::norm(difference, cv::NORM_INF) : INFINITY;
}

double max_difference(const Picture& a, const Picture& b) {
  double most = 0;
  for (std::size_t i = 0; i < std::min(a.c.size(), b.c.size()); ++i)
    most = std::max(most, max_difference(a.c[i], b.c[i]));
  return most;
}

double psnr(const cv::Mat& a, const cv::Mat& b) { return cv::PSNR(cv::Mat1d(a), cv::Mat1d(b)); }

double psnr(const Picture& a, const Picture& b) {
  double squares = 1e-9;
  double count = 0;
  for (int i = 0; i < a.info.format->colours(); ++i) {
    squares += cv::norm(a.c[i], b.c[i], cv::NORM_L2SQR);
    count += static_cast<double>(a.c[i].total());
  }
  return 10 * std::log10(255.0 * 255 * count / squares);
}

void pack(const Picture& picture, const ExternalFrame& host) {
  const Format& format = *host.info.format;
  for_each_sample(host, [&](int c, cv::Point at, std::uint8_t* row, std::size_t i) {
    const std::uint32_t bits = to_bits(format, c, picture.c[c](at));
    if (format.sample == Sample::u8) return void(row[i] = bits);
    for (int b = 0; b < width_of(format, c); ++b) {
      const std::size_t to = bit_position(format, i, b);
      row[to / 8] = (row[to / 8] & ~(1U << to % 8)) | (bits >> b & 1U) << to % 8;
    }
  });
}

Picture unpack(const ExternalFrame& host) {
  const Format& format = *host.info.format;
  Picture picture = Picture::flat(host.info, {});
  for_each_sample(host, [&](int c, cv::Point at, const std::uint8_t* row, std::size_t i) {
    std::uint32_t bits = format.sample == Sample::u8 ? row[i] : 0;
    for (int b = 0; format.sample != Sample::u8 && b < width_of(format, c); ++b) {
      const std::size_t from = bit_position(format, i, b);
      bits |= (row[from / 8] >> from % 8 & 1U) << b;
    }
    picture.c[c](at) = from_bits(format, c, bits);
  });
  return picture;
}

HostFrame::HostFrame(const FrameInfo& info, Layout layout) : external{info} {
  std::size_t size = 0;
  for (int p = 0; p < info.format->planes(); ++p) {
    ExternalPlane& plane = external.planes.at(p);
    plane.offset = size + layout.offset;
    plane.stride = info.row_bytes(p) + (info.is_data() ? 0 : layout.padding);
    size = plane.offset + info.plane_bytes(p, plane.stride);
  }
  bytes.assign(size + layout.offset, guard);
  for (ExternalPlane& plane : external.planes)
    plane.memory = HostMemory{bytes.data(), bytes.size()};
}

HostFrame::HostFrame(const Picture& picture, Layout layout) : HostFrame(picture.info, layout) {
  pack(picture, external);
}

Picture HostFrame::picture() const { return unpack(external); }

bool HostFrame::guards_intact() const {
  std::vector<std::uint8_t> rest = bytes;
  for (int p = 0; p < external.info.format->planes(); ++p) {
    const ExternalPlane& plane = external.planes.at(p);
    for (int y = 0; y < external.info.rows(p); ++y) {
      std::fill_n(&rest[plane.offset + y * plane.stride], external.info.row_bytes(p), guard);
    }
  }
  return std::ranges::all_of(rest, [](std::uint8_t byte) { return byte == guard; });
}

}  // namespace clcam::test
