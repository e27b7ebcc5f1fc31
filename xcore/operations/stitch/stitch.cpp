// Several cameras to one sphere, cylinder or plane.
#include <cmath>

#include "arithmetic.hpp"
#include "graph/describe.hpp"
#include "graph/intermediate.hpp"
#include "kit/camera.hpp"
#include "kit/filler.hpp"
#include "kit/luma.hpp"
#include "kit/scaler.hpp"
#include "kit/warper.hpp"
#include "operations/stitch/matcher.hpp"

namespace clcam {
namespace {

enum class Surface { equirectangular, cylindrical, plane };
enum class Blend { feather, multiband };

/// Without `lens-fov`, no fisheye is trusted further off its axis than this, in degrees.
constexpr double usual_fisheye_limit = 100;
/// The widths over which each way of blending mixes fine detail, in degrees.
constexpr double feather_width = 12;
constexpr double multiband_width = 3;

struct StitchParams : Params {
  Surface projection = Surface::equirectangular;
  Blend blend = Blend::feather;
  bool match_exposure = true;
  double fov = 360;
  WarpFilter filter = WarpFilter::linear;
  bool anti_alias = true;
  std::uint32_t border_color = 0xff000000;
  PerInput<std::vector<Calibration>> calibration;
  PerInput<int> camera;
  PerInput<LensModel> lens;
  PerInput<Numbers> intrinsics;
  PerInput<Numbers> distortion;
  PerInput<Numbers> calibration_size;
  PerInput<double> lens_fov;
  PerInput<Numbers> rotation;
  PerInput<std::optional<Affine>> matrix;

  [[nodiscard]] Camera camera_of(const InputPort& port) const {
    const int n = port.number;
    Camera result({calibration[n], camera[n], lens[n], intrinsics[n], distortion[n],
                   calibration_size[n], lens_fov[n]},
                  port.info, true);
    if (result.lens.model == LensModel::fisheye && lens_fov[n] == 0)
      result.field = std::min(result.field, radians(usual_fisheye_limit));
    return result;
  }

  /// A panorama has the resolution of the middle of the first camera.
  [[nodiscard]] FrameInfo propose_for_all(std::span<const InputPort> ports) const override {
    const InputPort& first = *std::ranges::min_element(ports, {}, &InputPort::number);
    FrameInfo out{first.info.format, first.info.width, first.info.height, first.info.colorimetry,
                  first.info.chroma_site};
    if (projection == Surface::plane) return out;
    const double width =
        std::min<double>(camera_of(first).lens.intrinsics[0] * radians(fov), max_frame_side);
    out.width = std::max(static_cast<int>(std::lround(width / 16)), 1) * 16;
    const double pole_to_pole = out.width * 180 / fov;
    const bool is_whole_sphere = projection == Surface::equirectangular && fov == 360;
    out.height = round_up(
        static_cast<int>(is_whole_sphere ? pole_to_pole
                                         : std::min<double>(pole_to_pole, first.info.height)),
        2);
    return out;
  }
};

class Stitch final : public OperationWith<StitchParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    const FrameInfo& out = ports.output;
    border_ = colour_codes(params.border_color, rgb_to_codes(out));
    sources_.resize(ports.inputs.size());
    std::vector<Seams::Camera> cameras;
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      cameras.push_back({sight_of(ports.inputs[i], out), ports.inputs[i].info.size()});
      plan_source(sources_[i], queue, ports.inputs[i].info, out, cameras.back().sight);
    }
    const bool is_multiband = params.blend == Blend::multiband;
    const Seams seams(cameras, out.size(), radians(is_multiband ? multiband_width : feather_width));
    grid_ = seams.grid;
    has_gaps_ = seams.has_gaps;
    weights_.upload(queue, seams.weights);
    strips_.upload(queue, seams.strips);
    matcher_.plan(queue, out, seams,
                  {params.match_exposure, is_multiband,
                   params.projection != Surface::plane && params.fov == 360});
    filler_.plan(queue, out);
  }

  void enqueue(Batch& batch, const Call& call) override {
    std::vector<Frame> frames = call.frames.at(call.present);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      Source& source = sources_[i];
      if (source.converted.info.format != nullptr)
        source.converter.enqueue(batch, std::exchange(frames[i], source.converted),
                                 source.converted);
    }
    matcher_.enqueue(batch, frames, weights_);
    if (has_gaps_) filler_.enqueue(batch, call.output, border_, border_);
    for (int i = 0; i < std::ssize(frames); ++i) {
      Kernel& kernel = sources_[i].kernel;
      batch.launch(kernel, kernel.blocks(call.output.info.size(), sources_[i].block),
                   sources_[i].view, grid_, i, strips_, weights_, matcher_.matrices(),
                   matcher_.corrections(), reads(frames[i]), writes(call.output));
    }
  }

  void reset() override { matcher_.reset(); }
  [[nodiscard]] std::optional<PointMap> point_map(int input) const override {
    return sources_.at(input).point_map;
  }
  [[nodiscard]] ResultValue gains() const { return matcher_.gains(); }

 private:
  struct Source {
    /// A camera whose format or colorimetry is not the output's is converted first.
    Frame converted;
    Scaler converter;
    Kernel kernel;
    Size block;
    DeviceBuffer view;
    PointMap point_map;
  };

  Sight sight_of(const InputPort& port, const FrameInfo& out) {
    const Camera camera = params.camera_of(port);
    for (const std::string& doubt : camera.doubts)
      warnings.insert(text("input ", port.number, ": ", doubt));
    const std::optional<Affine> matrix = params.matrix[port.number];
    Sight sight{camera.rectification.inverse(), camera.lens, camera.field};
    if (params.projection != Surface::plane) {
      if (matrix)
        fail(Errc::invalid_argument, "input ", port.number,
             " has a matrix, which needs projection=plane");
      sight.homography = sight.homography * turned_by(params.rotation[port.number]).inverse();
      sight.set_panorama(params.projection == Surface::cylindrical ? Projection::cylindrical
                                                                   : Projection::equirectangular,
                         radians(params.fov), out);
      return sight;
    }
    Affine to_plane = matrix.value_or(Affine()) * camera_matrix(camera.corrected) *
                      turned_by(params.rotation[port.number]);
    // A homography and its negative are the same map, but rays have a direction. One that points a
    // little below the lens's axis must meet the plane.
    if (to_plane({0, 0.3, 1})[2] < 0) to_plane = Affine::diagonal({-1, -1, -1}) * to_plane;
    sight.homography = sight.homography * to_plane.inverse();
    return sight;
  }

  void plan_source(Source& source, Queue& queue, const FrameInfo& in, const FrameInfo& out,
                   const Sight& sight) const {
    FrameInfo wanted = out;
    std::tie(wanted.width, wanted.height) = std::pair(in.width, in.height);
    const bool is_alike =
        in.format == out.format && conversion(in, wanted).is_identity(in.format->colours());
    if (is_alike) {
      source.converted = {};
    } else {
      ensure_frame(source.converted, queue, wanted);
      source.converter.plan({queue, in, wanted},
                            {{Area::of(in.size()), Orientation::identity, whole(in)},
                             ScaleMethod::bilinear2,
                             conversion(in, wanted),
                             {}});
    }
    Defines defines = luma_defines(out)
                          .add("WHITE", rgb_to_codes(out)({1, 1, 1})[0])
                          .add("MULTIBAND", params.blend == Blend::multiband ? 1 : 0);
    source.block = Warper::describe({queue, is_alike ? in : wanted, out},
                                    {.sight = sight,
                                     .filter = params.filter,
                                     .address = AddressMode::clamp_to_edge,
                                     .border = border_,
                                     .anti_aliases = params.anti_alias,
                                     .has_sharp_edges = true},
                                    source.view, defines);
    source.kernel.build(queue, "stitch/camera.cl", "draw_camera", defines);
    source.point_map = sight.point_map(out);
  }

  std::vector<Source> sources_;
  Grid grid_{};
  DeviceBuffer weights_;
  DeviceBuffer strips_;
  Matcher matcher_;
  bool has_gaps_ = false;
  cl_float4 border_{};
  Filler filler_;
};

}  // namespace

HandlerType describe_stitch() {
  using P = StitchParams;
  return Describe<Stitch>(
             "stitch", "Joins cameras into a sphere, a cylinder or a view from above",
             {.converts = true, .resizes = true, .reframes = true, .most_inputs = MOST_CAMERAS})
      .choice("projection", &P::projection, {"equirectangular", "cylindrical", "plane"},
              "Of the output")
      .number("fov", &P::fov, 1, 360, "A panorama's horizontal angle in degrees")
      .choice("blend", &P::blend, {"feather", "multiband"},
              "feather fades over a wide seam. multiband keeps detail sharp, and fades only "
              "brightness and colour")
      .flag("match-exposure", &P::match_exposure,
            "Give each camera the gains that make the overlaps agree")
      .choice("filter", &P::filter, {"nearest", "linear", "cubic"}, "Interpolation")
      .flag("anti-alias", &P::anti_alias, "As for clwarp")
      .color("border-color", &P::border_color, "Of what no camera sees, as 0xAARRGGBB")
      .text("calibration", &P::calibration, read_calibrations, "As for clwarp")
      .number("camera", &P::camera, 0, 255, "As for clwarp")
      .choice("lens", &P::lens, {"none", "pinhole", "fisheye"}, "As for clwarp")
      .numbers("intrinsics", &P::intrinsics, as_intrinsics, "As for clwarp")
      .numbers("distortion", &P::distortion, as_distortion, "As for clwarp")
      .numbers("calibration-size", &P::calibration_size, as_size, "As for clwarp")
      .number("lens-fov", &P::lens_fov, 0, 360,
              "As for clwarp. With 0, a calibrated fisheye is used up to 200 degrees")
      .numbers("rotation", &P::rotation, as_angles,
               "\"yaw pitch roll\" in degrees: how far right, up and clockwise the camera points")
      .numbers(
          "matrix", &P::matrix, as_homography,
          "For a plane: 6 or 9 numbers that take pixels of the corrected picture to the output's")
      .results(
          "gains", &Stitch::gains,
          "Four numbers for each input: the gains of red, green and blue, and one without meaning");
}

}  // namespace clcam
