// Local tone mapping: for dark, backlit and hazy scenes, or by CLAHE.
#include <cmath>

#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "kit/luma.hpp"
#include "kit/tile.hpp"
// They need OpenCL's types.
#include "enhance/clahe.h"
#include "enhance/scene.h"
#include "kit/tally_shape.h"

namespace clcam {
namespace {

enum class Method { automatic, clahe };

struct EnhanceParams : Params {
  Method method = Method::automatic;
  double strength = 1;
  double clip_limit = 40;
  int tiles = 8;

  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override { return strength == 0; }
};

/// Measures the scene, and gives it what it lacks.
class SceneEnhancer {
 public:
  void plan(const Setup& setup) {
    Queue& queue = setup.queue;
    const Size size = setup.in.samples();
    count_ = {divide_up(size.width, int{CELL}), divide_up(size.height, int{CELL})};
    // The surroundings of a pixel are about a twelfth of the picture wide.
    radius_ =
        std::max(static_cast<int>(std::lround(std::max(size.width, size.height) / 1000.0)), 1);
    const int cells = round_up(count_.width * count_.height, queue.info.lanes);
    if (cells_.resize(queue, cells * sizeof(cl_float2))) cells_.clear(queue);
    bases_.resize(queue, cells * sizeof(cl_float2));
    treatment_.resize(queue, sizeof(Treatment));

    measurer_.build(queue, "enhance/cells.cl", "measure_cells", luma_reader_defines(setup.in));
    Defines defines;
    judge_memory_.plan(queue, 4 * SCENE_ITEMS, 1, defines);
    judge_.build(queue, "enhance/scene.cl", "judge_scene", defines);
    fitter_.build(queue, "enhance/scene.cl", "fit_bases", defines);
    painter_.build(setup, "enhance/treat.cl", "treat", luma_defines(setup.in),
                   {.chroma = Chroma::repeat});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out, const LumaMap& map,
               cl_float strength) {
    const cl_int2 count{{count_.width, count_.height}};
    batch.launch(measurer_, measurer_.blocks(count_, {1, 1}), map.weights, count, cells_,
                 reads(in));
    batch.launch(judge_, judge_.groups(1, SCENE_ITEMS), cells_, count_.width * count_.height,
                 std::exchange(has_history_, true) ? 0 : 1, treatment_, judge_memory_);
    batch.launch(fitter_, fitter_.blocks(count_, {1, 1}), cells_, count, radius_, treatment_,
                 bases_);
    painter_.launch(batch, out, map, strength, treatment_, bases_, count, reads(in));
  }

  void reset() { has_history_ = false; }

 private:
  Size count_;  ///< Of cells.
  int radius_ = 1;
  bool has_history_ = false;
  DeviceBuffer cells_;
  DeviceBuffer treatment_;
  DeviceBuffer bases_;
  Kernel measurer_;
  Kernel judge_;
  TileMemory judge_memory_;
  Kernel fitter_;
  Painter painter_;
};

/// Contrast-limited adaptive histogram equalisation (Zuiderveld, 1994).
class Clahe {
 public:
  void plan(const Setup& setup, const EnhanceParams& params, const LumaMap& map) {
    const Size size = setup.in.samples();
    const int tiles = params.tiles;
    // Unless both sides divide evenly, OpenCV adds a pixel to both sides of each tile.
    const int extra = size.width % tiles == 0 && size.height % tiles == 0 ? 0 : 1;
    const Size tile{size.width / tiles + extra, size.height / tiles + extra};
    const double area = 1.0 * tile.width * tile.height;
    const double most =
        params.clip_limit > 0 ? std::max(params.clip_limit * area / int{LEVELS}, 1.0) : area;
    const auto unit = static_cast<float>(code_unit(setup.in));
    shape_ = {tiles,
              tile.width,
              tile.height,
              static_cast<int>(most),
              (LEVELS - 1) / static_cast<float>(area),
              map.black.s[0] / unit,
              map.step.s[0] / unit};
    to_level_ = map.weights;
    for (float& each : to_level_.s) each *= shape_.span;
    to_level_.s[3] += shape_.black;
    table_.reserve(setup.queue, sizeof(cl_uint) * LEVELS * (tiles + 1) * (tiles + 1));

    Defines defines = luma_reader_defines(setup.in);
    tile_memory_.plan(setup.queue, TALLY_COPIES * (LEVELS + 1), tiles * tiles, defines);
    equaliser_.build(setup.queue, "enhance/clahe_tiles.cl", "equalise_tiles", defines);
    painter_.build(setup, "enhance/clahe.cl", "clahe", luma_defines(setup.in),
                   {.chroma = Chroma::keep});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out, const LumaMap& map,
               cl_float strength) {
    batch.launch(equaliser_, equaliser_.groups(tile_memory_.groups(), 1024), shape_, to_level_,
                 table_, tile_memory_, reads(in));
    painter_.launch(batch, out, map, shape_, strength, table_, reads(in));
  }

 private:
  Equalisation shape_{};
  cl_float4 to_level_{};
  DeviceBuffer table_;
  Kernel equaliser_;
  TileMemory tile_memory_;
  Painter painter_;
};

class Enhance final : public Filter<EnhanceParams> {
 public:
  void plan(const Setup& setup) override {
    map_ = luma_map(setup.in);
    if (params.method == Method::clahe) return clahe_.plan(setup, params, map_);
    scene_.plan(setup);
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    const auto strength = static_cast<cl_float>(params.strength);
    if (params.method == Method::clahe) return clahe_.enqueue(batch, in, out, map_, strength);
    scene_.enqueue(batch, in, out, map_, strength);
  }

  void reset() override { scene_.reset(); }

 private:
  LumaMap map_{};
  SceneEnhancer scene_;
  Clahe clahe_;
};

}  // namespace

HandlerType describe_enhance() {
  using P = EnhanceParams;
  return Describe<Enhance>("enhance", "Brings out dark, backlit and hazy scenes")
      .choice("method", &P::method, {"auto", "clahe"},
              "auto does what the scene needs, and clahe equalises histograms as OpenCV does")
      .number("strength", &P::strength, 0, 2, "Scales the change")
      .number("clip-limit", &P::clip_limit, 0, 256,
              "For clahe: about the most that contrast may gain. 0 means no limit")
      .number("tiles", &P::tiles, 1, 64, "For clahe: how many there are each way");
}

}  // namespace clcam
