// Users' own kernels. Their output begins as a copy of the input, so they may leave samples out.
#include <filesystem>

#include "arithmetic.hpp"
#include "device/includes.hpp"
#include "graph/describe.hpp"
#include "graph/intermediate.hpp"
#include "kit/converter.hpp"
#include "kit/image_copier.hpp"
#include "kit/scaler.hpp"
#include "operations/program/user_kernel.hpp"

namespace clcam {
namespace {

enum class Launch { sample, task };

struct ProgramParams : Params {
  std::string file_code;
  std::string source;
  std::string kernel_name;
  std::string options;
  NamedValues args;
  Launch launch = Launch::sample;
  bool luma_only = false;

  [[nodiscard]] const std::string& code() const { return source.empty() ? file_code : source; }
  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override { return code().empty(); }
};

std::string as_source(std::string_view written) {
  if (written.find('\0') != std::string_view::npos) {
    fail(Errc::invalid_argument, "the source has NUL bytes; save it as UTF-8");
  }
  return std::string(without_bom(written));
}

std::string typed_source(std::string_view written) {
  const auto nothing_beside = [](const std::string&, std::string_view) { return std::nullopt; };
  const std::string code = as_source(written);
  return trimmed(code).empty() ? "" : with_includes({"source", code}, nothing_beside);
}

SourceFile read_source_file(const std::string& path) {
  constexpr std::size_t most_bytes = 16 << 20;
  return {path, as_source(read_file(path, most_bytes))};
}

/// What is not beside its includer is left to the compiler, and to -I in the options.
std::optional<SourceFile> find_beside(const std::string& includer, std::string_view name) {
  std::error_code absent;
  const auto path =
      std::filesystem::canonical(std::filesystem::path(includer).parent_path() / name, absent);
  return absent ? std::nullopt : std::optional(read_source_file(path));
}

std::string read_source(const std::string& path) {
  if (path.empty()) return {};
  const SourceFile file = read_source_file(path);
  if (trimmed(file.text).empty()) fail(Errc::invalid_argument, path, " is empty");
  return with_includes(file, find_beside);
}

std::string as_word(std::string_view written) { return std::string(trimmed(written)); }

/// The same colour components, each in a plane of its own, with the same codes in this type.
Format planar_form(const Format& format, Sample sample) {
  Format planar = format;
  planar.component = {{{0}, {1}, {2}}};
  if (format.colours() == 1) planar.component = {};
  planar.alpha = Alpha::none;
  planar.sample = sample;
  planar.depth = sample == Sample::u8 ? 8 : 16;
  planar.shift = 0;
  return planar;
}

/// The code of white in what a kernel sees of this format, as planes or as integer images.
int max_code(const Format& format, bool images) {
  return images && format.is_float() ? 65535 : static_cast<int>(format.full_scale());
}

/// Gives each plane a buffer of its own, since a kernel's pointer cannot have an offset.
void fit_planes(Frame& frame, const Setup& setup, const FrameInfo& info, std::size_t alignment) {
  if (frame.info == info) return;
  frame = {};
  for (int p = 0; p < info.format->planes(); ++p) {
    const std::size_t stride = round_up(info.row_bytes(p), alignment);
    frame.planes.at(p) = {Pool(setup.queue.device()).acquire(stride * info.rows(p)), 0, stride};
  }
  frame.info = info;
}

class Program final : public Filter<ProgramParams> {
 public:
  void plan(const Setup& setup) override {
    kernel_ = nullptr;
    if (!params.code().empty()) {
      kernel_ = kernels_.find(setup.queue,
                              {with_integer_images(params.code(), max_code(*setup.in.format, true)),
                               params.kernel_name, params.options});
      // The rest depends on the kernel's signature.
      if (kernel_ == nullptr) return;
      check_suits(setup, *kernel_);
      kernel_->set_values(params.args);
    }
    plan_scaling(setup);
    // Unless the kernel resizes, it is given the input at the output's size.
    const Setup same_size{setup.queue, scales_ ? setup.out : setup.in, setup.out};
    if (kernel_ == nullptr) return filler_.plan(same_size, {});
    if (scales_) ensure_frame(scaled_, setup.queue, setup.out);
    const Setup& reading = kernel_->resizes() ? setup : same_size;
    luma_only_ = params.luma_only && setup.in.format->model == Model::yuv;
    const Affine back =
        kernel_->takes_images() ? plan_images(reading, same_size) : plan_planes(reading, same_size);
    std::string matrix;
    for (const float factor : back.argument().s) {
      matrix += text(matrix.empty() ? "" : ",", std::showpoint, factor, 'f');
    }
    joiner_.build(same_size, "program/result.cl", "program_result",
                  Defines()
                      .add("MADE_FORMAT", *made_.info.format)
                      .add("MATRIX", "(float16)(" + matrix + ")")
                      .add("FACTORS", back.used_factors())
                      .add("LUMA_ONLY", luma_only_ ? 1 : 0),
                  {.chroma = Chroma::repeat});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    if (kernel_ == nullptr)
      return scales_ ? scaler_.enqueue(batch, in, out) : filler_.enqueue(batch, in, out);
    if (scales_) scaler_.enqueue(batch, in, scaled_);
    const Frame& start = scales_ ? scaled_ : in;
    const Frame& source = kernel_->resizes() ? in : start;
    const int white = max_code(*in.info.format, kernel_->takes_images());
    if (kernel_->takes_images()) {
      const cl::Image2D& result = made_image_.enqueue(batch, start);
      kernel_->set_images(image_.enqueue(batch, source), result);
      launch(batch, out.info.samples(), {source.info.samples(), index_, white});
      batch.copy(result, made_);
    } else {
      splitter_.enqueue(batch, source, given_);
      filler_.enqueue(batch, start, made_);
      for (int p = 0; p < (luma_only_ ? 1 : planar_.planes()); ++p) {
        const Plane& from = given_.planes.at(p);
        const Plane& to = made_.planes.at(p);
        const int bytes = planar_.sample_bits() / 8;
        kernel_->set_plane(batch.use(*from.storage, Access::read),
                           batch.use(*to.storage, Access::write), out.info.samples(p),
                           static_cast<int>(to.stride) / bytes,
                           static_cast<int>(from.stride) / bytes);
        launch(batch, out.info.samples(p), {source.info.samples(p), index_, white});
      }
    }
    joiner_.launch(batch, out, reads(start), reads(made_));
    index_ = index_ < std::numeric_limits<int>::max() ? index_ + 1 : 0;
  }

  void reset() override { index_ = 0; }

  [[nodiscard]] std::optional<PointMap> point_map(int /*input*/) const override {
    return scales_ ? std::optional(geometry_.point_map()) : std::nullopt;
  }

 private:
  void plan_scaling(const Setup& setup) {
    const auto& [queue, in, out] = setup;
    scales_ = in.size() != out.size();
    geometry_ = {Area::of(in.size()), Orientation::identity, {0, 0, out.width, out.height}};
    if (!scales_) return;
    // A kernel that resizes is taken to fill its output.
    if (kernel_ == nullptr || !kernel_->resizes()) geometry_.letterbox(in.pixel_aspect, out);
    scaler_.plan(setup,
                 {.geometry = geometry_,
                  .matrix = {},
                  .border = colour_codes(0xff000000, rgb_to_codes(out))},
                 {});
  }

  // These two return what takes the kernel's result to the output's codes.

  Affine plan_images(const Setup& reading, const Setup& same_size) {
    FrameInfo made = same_size.out;
    made.format = &image_channels(*made.format);
    image_.plan(reading, codes_to_rgb(reading.in), *made.format, Chroma::repeat);
    made_image_.plan(same_size, codes_to_rgb(same_size.in), *made.format, Chroma::repeat);
    made.colorimetry = {};
    fit_planes(made_, same_size, made, 1);
    return conversion(made.with_defaults(), same_size.out);
  }

  Affine plan_planes(const Setup& reading, const Setup& same_size) {
    const Format planar = planar_form(*reading.in.format, kernel_->sample());
    if (planar.name != planar_.name || planar.sample != planar_.sample) given_ = made_ = {};
    planar_ = planar;
    const auto plan = [this](const Setup& setup, Frame& planes, Converter& converter) {
      FrameInfo info = setup.in;
      info.format = &planar_;
      fit_planes(planes, setup, info, planar_.sample_bits() * 2UL);
      converter.plan({setup.queue, setup.in, info}, {});
    };
    plan(reading, given_, splitter_);
    plan(same_size, made_, filler_);
    return {};
  }

  /// YUV goes through floats, which neither round nor clip it.
  static const Format& image_channels(const Format& format) {
    return format_named(format.depth == 8 && format.model != Model::yuv ? "RGBA" : "RGBA_F32");
  }

  static void check_suits(const Setup& setup, const UserKernel& kernel) {
    const Format& format = *setup.in.format;
    const Size largest{std::max(setup.in.width, setup.out.width),
                       std::max(setup.in.samples().height, setup.out.samples().height)};
    if (kernel.takes_images()) {
      if (ImageCopier::is_supported(setup.queue, largest, image_channels(format))) return;
      fail(Errc::unsupported, "the kernel takes images, but ", setup.queue.info.name,
           " has none of this size and depth (its limit is ", setup.queue.info.max_image_side,
           " pixels a side); use the per-plane form");
    }
    if (format.is_float() && kernel.sample() != Sample::f32) {
      fail(Errc::unsupported, "the kernel takes integers, which cannot hold ", format.name,
           "; write it for float");
    }
    if (format.depth > 8 && kernel.sample() == Sample::u8) {
      fail(Errc::unsupported, "the kernel takes uchar, which cannot hold this video's ",
           format.depth, " bits; write it for ushort, or convert the video to 8 bits first");
    }
  }

  void launch(Batch& batch, Size size, const UserKernel::Facts& facts) {
    kernel_->set_facts(facts);
    if (params.launch == Launch::task) size = {1, 1};
    batch.enqueue(kernel_->handle(), {cl::NDRange(size.width, size.height), kernel_->group(size)});
  }

  UserKernels kernels_;
  UserKernel* kernel_ = nullptr;
  bool luma_only_ = false;
  int index_ = 0;
  bool scales_ = false;
  Geometry geometry_;
  Scaler scaler_;
  Frame scaled_;
  Format planar_;
  Converter splitter_;  ///< Makes `given_`, the planes that the kernel reads.
  Frame given_;
  ImageCopier image_;
  Converter filler_;  ///< Begins `made_`, which the kernel writes.
  ImageCopier made_image_;
  Frame made_;
  Painter joiner_;
};

}  // namespace

HandlerType describe_program() {
  using P = ProgramParams;
  return Describe<Program>("program", "Runs your own OpenCL C kernel",
                           {.resizes = true, .reframes = true})
      .text("location", &P::file_code, read_source, "A file of OpenCL C, read whenever this is set")
      .text("source", &P::source, typed_source,
            "OpenCL C. Unless empty, it is used in place of location")
      .text("kernel-name", &P::kernel_name, as_word, "Needed if the source has several kernels")
      .text("options", &P::options, as_word, "For the OpenCL compiler, such as -DNAME=1")
      .text("args", &P::args, parse_named_values, "Further scalar arguments, as \"name=value,...\"")
      .choice("launch", &P::launch, {"sample", "task"},
              "A work-item for each sample, or a single one for the whole plane")
      .flag("luma-only", &P::luma_only, "Pass chroma through untouched. RGB has no chroma");
}

}  // namespace clcam
