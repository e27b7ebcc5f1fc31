#include "kit/colour.hpp"

#include <algorithm>
#include <cmath>

#include "text.hpp"

namespace clcam {
namespace {

/// The shares of red and blue in luma.
std::pair<double, double> luma_weights(Matrix matrix) {
  switch (matrix) {
    case Matrix::fcc:
      return {0.30, 0.11};
    case Matrix::bt709:
      return {0.2126, 0.0722};
    case Matrix::smpte240m:
      return {0.212, 0.087};
    case Matrix::bt2020:
      return {0.2627, 0.0593};
    default:
      return {0.299, 0.114};
  }
}

/// From R'G'B' to the frame's components, with luma from 0 to 1 and chroma about 0.
Affine rgb_to_components(const FrameInfo& info) {
  if (info.format->model == Model::rgb) return {};
  const auto [r, b] = luma_weights(info.colorimetry.matrix);
  const double g = 1 - r - b;
  const double cb = 2 * (1 - b);
  const double cr = 2 * (1 - r);
  return Affine::linear(std::array{r, g, b, -r / cb, -g / cb, 0.5, 0.5, -g / cr, -b / cr});
}

/// From those components to code values.
Affine quantisation(const FrameInfo& info) {
  const Format& format = *info.format;
  const double top = format.full_scale();
  const double unit = format.is_float() ? 1 / 255.0 : 1 << (format.depth - 8);
  const bool limited = info.colorimetry.range == Range::limited;
  const double span = limited ? 219 * unit : top;
  const double black = limited ? 16 * unit : 0;
  if (format.model == Model::rgb)
    return Affine::diagonal({span, span, span}, {black, black, black});
  const double chroma = limited ? 224 * unit : top;
  // Grey has no chroma, and kernels load what is absent as 0.
  const double neutral = format.model == Model::yuv ? 128 * unit : 0;
  return Affine::diagonal({span, chroma, chroma}, {black, neutral, neutral});
}

}  // namespace

Affine Affine::diagonal(const Vector3& factors, const Vector3& offsets) {
  Affine result;
  for (int r = 0; r < 3; ++r) {
    result.rows[r][r] = factors[r];
    result.rows[r][3] = offsets[r];
  }
  return result;
}

Affine Affine::linear(std::span<const double> factors) {
  Affine result;
  for (int i = 0; i < 9; ++i) result.rows[i / 3][i % 3] = factors[i];
  return result;
}

Affine Affine::operator*(const Affine& inner) const {
  Affine result{
      {}, alpha_factor * inner.alpha_factor, alpha_factor * inner.alpha_offset + alpha_offset};
  for (int r = 0; r < 3; ++r) {
    for (int c = 0; c < 4; ++c) {
      double sum = c == 3 ? rows[r][3] : 0;
      double magnitude = std::abs(sum);
      for (int k = 0; k < 3; ++k) {
        sum += rows[r][k] * inner.rows[k][c];
        magnitude += std::abs(rows[r][k] * inner.rows[k][c]);
      }
      // Terms that cancel must give exactly 0, so that kernels can leave the factor out.
      result.rows[r][c] = std::abs(sum) < 1e-12 * magnitude ? 0 : sum;
    }
  }
  return result;
}

Vector3 Affine::operator()(const Vector3& v) const {
  Vector3 result;
  for (int r = 0; r < 3; ++r) {
    result[r] = rows[r][0] * v[0] + rows[r][1] * v[1] + rows[r][2] * v[2] + rows[r][3];
  }
  return result;
}

namespace {

double cofactor(const Affine& m, int r, int c) {
  const auto at = [&](int down, int right) { return m.rows[(r + down) % 3][(c + right) % 3]; };
  const double plus = at(1, 1) * at(2, 2);
  const double minus = at(1, 2) * at(2, 1);
  return std::abs(plus - minus) < 1e-12 * std::abs(plus) ? 0 : plus - minus;
}

}  // namespace

double Affine::determinant() const {
  double sum = 0;
  for (int c = 0; c < 3; ++c) sum += rows[0][c] * cofactor(*this, 0, c);
  return sum;
}

Affine Affine::inverse() const {
  Affine result;
  const double scale = 1 / determinant();
  for (int i = 0; i < 9; ++i) result.rows[i % 3][i / 3] = cofactor(*this, i / 3, i % 3) * scale;
  return result * diagonal({1, 1, 1}, {-rows[0][3], -rows[1][3], -rows[2][3]});
}

bool Affine::is_identity(int colours) const {
  const cl_float16 own = argument();
  const cl_float16 identity = Affine().argument();
  return std::equal(own.s, own.s + 4L * colours, identity.s);
}

cl_float16 Affine::argument() const {
  cl_float16 result{};
  for (int i = 0; i < 12; ++i) result.s[i] = static_cast<float>(rows[i / 4][i % 4]);
  result.s[12] = static_cast<float>(alpha_factor);
  result.s[13] = static_cast<float>(alpha_offset);
  return result;
}

int Affine::used_factors() const {
  int used = 0;
  for (int i = 0; i < 9; ++i) used |= rows[i / 3][i % 3] != 0 ? 1 << i : 0;
  return used;
}

Affine codes_to_rgb(const FrameInfo& info) {
  Affine result = rgb_to_components(info).inverse() * quantisation(info).inverse();
  if (info.format->model == Model::gray) result = result * Affine::diagonal({1, 0, 0});
  const bool has_alpha = info.format->alpha == Alpha::straight;
  result.alpha_factor = has_alpha ? 1 / info.format->full_scale() : 0;
  result.alpha_offset = has_alpha ? 0 : 1;
  return result;
}

Affine rgb_to_codes(const FrameInfo& info) {
  Affine result = quantisation(info) * rgb_to_components(info);
  if (info.format->model == Model::gray) result = Affine::diagonal({1, 0, 0}) * result;
  result.alpha_factor = info.format->full_scale();
  return result;
}

Affine conversion(const FrameInfo& in, const FrameInfo& out) {
  FrameInfo target = out;
  // Grey from YUV is its luma, whichever matrix that has.
  if (out.format->model == Model::gray && in.format->model == Model::yuv) {
    target.colorimetry.matrix = in.colorimetry.matrix;
  }
  return rgb_to_codes(target) * codes_to_rgb(in);
}

double code_unit(const FrameInfo& info) {
  const bool limited = info.colorimetry.range == Range::limited && !info.format->is_float();
  return limited ? 1 << (info.format->depth - 8) : info.format->full_scale() / 255;
}

std::optional<Vector3> as_channels(const std::vector<std::vector<double>>& rows) {
  const auto list = as_list(rows, {1, 3});
  if (list.empty()) return std::nullopt;
  return Vector3{list.front(), list[list.size() / 2], list.back()};
}

cl_float4 colour_codes(std::uint32_t argb, const Affine& to_codes) {
  const auto part = [argb](int shift) { return (argb >> shift & 255) / 255.0; };
  const Vector3 codes = to_codes({part(16), part(8), part(0)});
  return floats(codes[0], codes[1], codes[2], part(24) * to_codes.alpha_factor);
}

}  // namespace clcam
