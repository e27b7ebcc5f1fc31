#include "kit/scaler.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "arithmetic.hpp"
#include "kit/fixed_row.hpp"

namespace clcam {
namespace {

/// Sample i of a grid lies at `offset + i * pitch`, in the continuous coordinates of the frame.
struct GridAxis {
  double offset;
  int pitch;
  int count;
};

GridAxis grid_axis(const FrameInfo& info, bool chroma, bool vertical) {
  const Size size = info.samples(chroma ? 1 : 0);
  if (!vertical) return {0.5 + (chroma ? chroma_site_x(info) : 0), chroma ? 2 : 1, size.width};
  const int spacing = info.field == Field::both ? 1 : 2;
  const double first_row = info.field == Field::bottom ? 1.5 : 0.5;
  if (!chroma) return {first_row, spacing, size.height};
  return {first_row + spacing * chroma_site_y(info), spacing << info.format->chroma_shift_y,
          size.height};
}

/// The map of a pass along the input's x or y axis.
AxisMap axis_map(const Setup& setup, const Geometry& geometry, int pass, bool input_y) {
  const bool output_y = input_y != geometry.turned();
  const GridAxis from = grid_axis(setup.in, pass % 2 == 1, input_y);
  const GridAxis to = grid_axis(setup.out, pass >= 2, output_y);
  const auto extent = [](const auto& rect, bool y) {
    return y ? std::pair(rect.y, rect.height) : std::pair(rect.x, rect.width);
  };
  const auto [start, length] = extent(geometry.source, input_y);
  const auto [target_start, target_length] = extent(geometry.picture, output_y);
  const bool reversed = input_y ? geometry.reverses_y() : geometry.reverses_x();
  const double ratio = (reversed ? -1.0 : 1.0) * length / target_length;
  const double first = start + (reversed ? length : 0) + (to.offset - target_start) * ratio;
  const int begin = std::min(static_cast<int>(start / from.pitch), from.count - 1);
  const auto end = static_cast<int>(std::ceil((start + length) / from.pitch));
  // Tiles end on whole blocks, so the tables reach past the frame.
  return {.origin = (first - from.offset) / from.pitch,
          .step = to.pitch * ratio / from.pitch,
          .outputs = round_up(to.count + 1, output_y ? 2 : 2 * setup.queue.info.lanes),
          .begin = begin,
          .end = std::clamp(end, begin + 1, from.count)};
}

/// Four bits for each pass: the input components that the outputs on its grid are made from.
int needed_components(const Format& in, const Format& out, const Affine& matrix, bool weighted) {
  const auto grid = [](const Format& format, int c) { return c > 0 ? format.chroma_shift_x : 0; };
  int needs = in.alpha == Alpha::straight && out.alpha == Alpha::straight ? 1 << 3 : 0;
  for (int r = 0; r < out.colours(); ++r) {
    for (int c = 0; c < in.colours(); ++c) {
      const int components = 1 << c | (weighted ? 1 << 3 : 0);
      if (matrix.rows[r][c] != 0) needs |= components << 4 * (2 * grid(out, r) + grid(in, c));
    }
  }
  return needs;
}

bool is_weighted(const Setup& setup, const Scaler::Config& config) {
  return weighs_alpha(setup.in, setup.out) && config.method != ScaleMethod::nearest;
}

/// What is known of a filter's taps at any ratio. The kernel's loops over them get cheaper.
int most_taps(ScaleMethod method) {
  if (method == ScaleMethod::nearest) return 1;
  return method == ScaleMethod::bilinear ? 2 : std::numeric_limits<int>::max();
}

/// Whether the kernel gets scale_fixed.h's way too. That does not depend on the sizes, so that a
/// zoom compiles nothing.
bool suits_fixed_point(const Setup& setup, const Scaler::Config& config) {
  const Format& format = *setup.in.format;
  // There is one table for each grid, in which all samples lie equally far from their neighbours.
  const bool mixes_steps = format.chroma_shift_x > 0 ? format.planes() == 1 : format.planes() == 2;
  return setup.queue.runtime.has_fixed_point() && &format == setup.out.format &&
         format.sample == Sample::u8 && !mixes_steps && !config.geometry.turned() &&
         (format.alpha == Alpha::none || format.planes() == 1);
}

/// Collects the words that the kernel reads: the plan, and then the tables.
class PlanBuilder {
 public:
  PlanBuilder(const Setup& setup, const Scaler::Config& config, bool has_fixed_point)
      : setup_(setup),
        lanes_(setup.queue.info.lanes),
        turned_(config.geometry.turned()),
        needs_(needed_components(*setup.in.format, *setup.out.format, config.matrix,
                                 is_weighted(setup, config))),
        words_(sizeof(ScalePlan) / 4) {
    const Rect& picture = config.geometry.picture;
    // The kernel counts the rows of its field.
    const auto row = [field = setup.out.field](int y) {
      return field == Field::both ? y : (y + (field == Field::top ? 1 : 0)) / 2;
    };
    plan_.matrix = config.matrix.argument();
    plan_.border = config.border.value_or(cl_float4{});
    plan_.left = picture.x;
    plan_.right = picture.x + picture.width;
    plan_.top = row(picture.y);
    plan_.bottom = row(picture.y + picture.height);
    // Only a filter with negative lobes can have a weight above 1.
    const bool is_sharp = config.method == ScaleMethod::catrom ||
                          config.method == ScaleMethod::mitchell ||
                          config.method == ScaleMethod::lanczos;
    plan_.weight_point = is_sharp ? 14 : 15;
    bool is_fixed = has_fixed_point &&
                    intersection(picture, whole(setup.out)) == whole(setup.out) &&
                    config.matrix.is_identity(setup.in.format->colours());
    for (int p = 0; p < 4; ++p) {
      if (components(p) == 0) continue;
      const AxisMap along = axis_map(setup, config.geometry, p, false);
      steps_.at(p) = std::abs(along.step);
      const FilterTaps taps = filter_taps(config.method, along);
      const Size count = setup.out.samples(p / 2);
      // Lanes that pick their own samples cost more the further apart those lie.
      const bool by_output = !turned_ && steps_.at(p) > 8 && taps.taps > 8;
      plan_.passes[p].along = append(taps, turned_ ? count.height : count.width, by_output);
      plan_.passes[p].down =
          append(filter_taps(config.method, axis_map(setup, config.geometry, p, true)),
                 turned_ ? count.width : count.height, false);
      is_fixed = is_fixed && append_fixed(p, taps);
    }
    choose_tile();
    if (has_fixed_point) {
      // Two lines of shorts, with room for any crop. Windows and last pairs of taps stick out of
      // one.
      const int pitch = round_up(static_cast<int>(setup.in.row_bytes(0)) + 33, 32);
      plan_.scratch_size = std::max(plan_.scratch_size, pitch);
      plan_.fixed_pitch = is_fixed ? pitch : 0;
    }
    std::memcpy(words_.data(), &plan_, sizeof plan_);
  }

  [[nodiscard]] const ScalePlan& plan() const { return plan_; }
  [[nodiscard]] int needs() const { return needs_; }
  std::vector<cl_int> take_words() { return std::move(words_); }

 private:
  [[nodiscard]] int components(int pass) const {
    return std::popcount(static_cast<unsigned>(needs_) >> (4 * pass) & 15U);
  }

  Axis append(const FilterTaps& filter, int count, bool by_output) {
    const int outputs = static_cast<int>(filter.first.size());
    const int padded = round_up(outputs, lanes_);
    const int room = by_output ? round_up(filter.taps, lanes_) : filter.taps;
    const int start = static_cast<int>(words_.size());
    const Axis axis{start, start + padded, filter.taps, count, by_output ? 1 : 0};
    words_.resize(axis.weights + padded * room);
    for (int i = 0; i < outputs; ++i) {
      words_[axis.first + i] = filter.first[i];
      for (int t = 0; t < filter.taps; ++t) {
        const int at = by_output ? i * room + t : (i / lanes_ * room + t) * lanes_ + i % lanes_;
        words_[axis.weights + at] = std::bit_cast<cl_int>(filter.weights[i * filter.taps + t]);
      }
    }
    return axis;
  }

  /// Adds the tables that pass p needs in fixed point, if that will do.
  bool append_fixed(int p, const FilterTaps& along) {
    const int grid = p / 2;
    const RowShape shape{setup_.in.format->component.at(grid).step, setup_.in.samples(grid).width,
                         setup_.out.samples(grid).width};
    const auto row = append_fixed_row(words_, along, shape, lanes_, plan_.weight_point);
    if (!row || plan_.passes[p].down.taps > MOST_FIXED_TAPS) return false;
    plan_.fixed_rows[grid] = *row;
    return true;
  }

  /// Lays out the lines for tiles of this size, and returns the floats that they take.
  int lay_out(Size tile) {
    // A line begins on a vector and ends on a chunk or a window of filter_lines.
    const int slack = setup_.queue.info.serial ? 6 * lanes_ : 2 * lanes_;
    int floats = 0;
    for (int p = 0; p < 4; ++p) {
      if (components(p) == 0) continue;
      Size size = tile;
      if (p >= 2) size = {tile.width / 2, tile.height >> setup_.out.format->chroma_shift_y};
      if (turned_) std::swap(size.width, size.height);
      Pass& pass = plan_.passes[p];
      const double reach = std::ceil(steps_.at(p) * (size.width - 1)) + 1 + pass.along.taps;
      const int length = static_cast<int>(std::min<double>(reach, setup_.in.width));
      pass.scratch = floats;
      // An odd number of vectors spreads a column of the lines over cache sets and memory banks.
      pass.pitch = (divide_up(length + slack, lanes_) | 1) * lanes_;
      pass.line_count = size.height;
      floats += components(p) * pass.line_count * pass.pitch;
    }
    return floats;
  }

  void choose_tile() {
    const DeviceTuning& tuning = setup_.queue.tuning;
    const Size frame = setup_.out.samples();
    const int block = 2 * lanes_;
    auto [tile, budget] = turned_ ? tuning.turn_tile : tuning.scale_tile;
    budget = std::min(budget, TileMemory::local_floats(setup_.queue));
    tile = {std::min(tile.width, round_up(frame.width, block)),
            std::min(tile.height, round_up(frame.height, 2))};
    while (lay_out(tile) > budget && tile != Size{block, 2}) {
      const bool wide = tile.width > (turned_ ? 1 : 16) * tile.height;
      if (tile.height == 2 || (wide && tile.width > block)) {
        tile.width = round_up(tile.width / 2, block);
      } else {
        tile.height = round_up(tile.height / 2, 2);
      }
    }
    plan_.scratch_size = lay_out(tile);
    plan_.tile_width = tile.width;
    plan_.tile_height = tile.height;
    plan_.tiles_across = divide_up(frame.width, tile.width);
    plan_.tile_count = plan_.tiles_across * divide_up(frame.height, tile.height);
  }

  const Setup& setup_;
  int lanes_;
  bool turned_;
  int needs_;
  std::array<double, 4> steps_{};
  ScalePlan plan_{};
  std::vector<cl_int> words_;
};

}  // namespace

void Scaler::plan(const Setup& setup, const Config& config, Defines defines) {
  Queue& queue = setup.queue;
  Planned wanted{setup.in,
                 setup.out,
                 config.geometry,
                 config.method,
                 config.matrix,
                 config.border ? Border(std::to_array(config.border->s)) : std::nullopt,
                 config.needs_floats,
                 defines.str()};
  if (planned_ == wanted) return;
  planned_.reset();
  const bool fixed_point = !config.needs_floats && suits_fixed_point(setup, config);
  PlanBuilder builder(setup, config, fixed_point);
  const int bands = divide_up<int>(setup.out.samples().height, FIXED_BAND_ROWS);
  tiles_.plan(queue, builder.plan().scratch_size, fixed_point ? bands : builder.plan().tile_count,
              defines);
  defines.add("IN_FORMAT", *setup.in.format)
      .add("OUT_FORMAT", *setup.out.format)
      .add("FIXED_POINT", fixed_point ? 1 : 0)
      .add("FACTORS", config.matrix.used_factors())
      .add("MOST_TAPS", most_taps(config.method))
      .add("WEIGHS_ALPHA", is_weighted(setup, config) ? 1 : 0)
      .add("NEEDS", builder.needs())
      .add("TURNED", config.geometry.turned() ? 1 : 0)
      .add("BORDERS", config.border ? 1 : 0);
  kernel_.build(queue, "kit/scale.cl", "scale", defines);
  // Room for the tables of any crop, so that zooming allocates nothing.
  const std::size_t sides = setup.in.width + setup.in.height + setup.out.width + setup.out.height;
  tables_.reserve(queue, (fixed_point ? 64 : 32) * sides * sizeof(cl_int));
  tables_.upload(queue, builder.take_words());
  if (!queue.awaits_programs()) planned_ = std::move(wanted);
}

void Scaler::enqueue(Batch& batch, const Frame& in, const Frame& out) {
  batch.launch(kernel_, kernel_.groups(tiles_.groups(), 64), tables_, tiles_, reads(in),
               writes(out));
}

}  // namespace clcam
