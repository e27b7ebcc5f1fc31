// Users' own kernels. Their output begins as a copy of the input, so they may leave samples out.
#include <filesystem>

#include "arithmetic.hpp"
#include "device/includes.hpp"
#include "graph/intermediate.hpp"
#include "kit/converter.hpp"
#include "kit/image_stage.hpp"
#include "kit/scaler.hpp"
#include "operations/program/user_kernel.hpp"
#include "text.hpp"

namespace clcam {
namespace {

enum class Launch { sample, task };

struct ProgramParams {
  std::string file_code;
  std::string source;
  std::string kernel_name;
  std::string options;
  NamedValues args;
  Launch launch = Launch::sample;
  bool luma_only = false;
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
Format planar_twin(const Format& format, Sample sample) {
  Format twin = format;
  twin.component = {{{0}, {1}, {2}}};
  if (format.colours() == 1) twin.component = {};
  twin.alpha = Alpha::none;
  twin.sample = sample;
  twin.depth = sample == Sample::u8 ? 8 : 16;
  twin.shift = 0;
  return twin;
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
    frame.planes.at(p) = {Pool(setup.device).acquire(stride * info.rows(p)), 0, stride};
  }
  frame.info = info;
}

class Program final : public OperationWith<ProgramParams> {
 public:
  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override { return code().empty(); }

  void plan(const Setup& setup) override {
    if (code().empty()) {
      kernel_.reset();
    } else {
      update_kernel(setup);
    }
    plan_scaling(setup);
    // Unless the kernel resizes, it is given the input at the output's size.
    const Setup same_size{setup.device, scales_ ? setup.out : setup.in, setup.out};
    if (!kernel_) return filler_.plan(same_size, {});
    if (scales_) ensure_frame(scaled_, setup.device, setup.out);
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
    if (!kernel_)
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
      for (int p = 0; p < (luma_only_ ? 1 : twin_.planes()); ++p) {
        const Plane& from = given_.planes.at(p);
        const Plane& to = made_.planes.at(p);
        const int bytes = twin_.sample_bits() / 8;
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

  [[nodiscard]] std::optional<Rect> map_region(const Rect& region) const override {
    return scales_ ? geometry_.map_region(region) : region;
  }
  [[nodiscard]] std::optional<Point> to_output(Point input) const override {
    return geometry_.to_output(input);
  }
  [[nodiscard]] std::optional<Point> to_input(Point output) const override {
    return geometry_.to_input(output);
  }

 private:
  [[nodiscard]] const std::string& code() const {
    return params.source.empty() ? params.file_code : params.source;
  }

  void plan_scaling(const Setup& setup) {
    const auto& [device, in, out] = setup;
    scales_ = in.size() != out.size();
    geometry_ = {{0, 0, in.width, in.height}, Orientation::identity, {0, 0, out.width, out.height}};
    if (!scales_) return;
    // A kernel that resizes is taken to fill its output.
    if (!kernel_ || !kernel_->resizes()) geometry_.letterbox(in.pixel_aspect, out);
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
    const Format twin = planar_twin(*reading.in.format, kernel_->sample());
    if (twin.name != twin_.name || twin.sample != twin_.sample) given_ = made_ = {};
    twin_ = twin;
    const auto plan = [this](const Setup& setup, Frame& planes, Converter& converter) {
      FrameInfo info = setup.in;
      info.format = &twin_;
      fit_planes(planes, setup, info, twin_.sample_bits() * 2UL);
      converter.plan({setup.device, setup.in, info}, {});
    };
    plan(reading, given_, splitter_);
    plan(same_size, made_, filler_);
    return {};
  }

  /// YUV goes through floats, which neither round nor clip it.
  static const Format& image_channels(const Format& format) {
    return format_named(format.depth == 8 && format.model != Model::yuv ? "RGBA" : "RGBA_F32");
  }

  /// Once a kernel runs, a change that fails leaves it running.
  void update_kernel(const Setup& setup) {
    const auto attempt = [this](const auto& change) {
      try {
        change();
      } catch (const Error& error) {
        if (!kernel_) throw;
        warnings.push_back(text("the previous kernel keeps running: ", error.what()));
      }
    };
    const UserSource wanted{with_integer_images(code(), max_code(*setup.in.format, true)),
                            params.kernel_name, params.options};
    if (!kernel_ || tried_ != wanted) {
      tried_ = wanted;
      next_.reset();
      attempt([&] {
        UserKernel next(setup.runtime(), tried_);
        check_suits(setup, next);
        next_ = std::move(next);
      });
    }
    attempt([&] {
      // A new kernel takes over once `args` suits it.
      (next_ ? next_ : kernel_)->set_values(params.args);
      if (next_) kernel_ = std::exchange(next_, std::nullopt);
    });
    check_suits(setup, *kernel_);
  }

  static void check_suits(const Setup& setup, const UserKernel& kernel) {
    const Format& format = *setup.in.format;
    const Size largest{std::max(setup.in.width, setup.out.width),
                       std::max(setup.in.samples().height, setup.out.samples().height)};
    if (kernel.takes_images()) {
      if (ImageStage::is_supported(setup.runtime(), largest, image_channels(format))) return;
      fail(Errc::unsupported, "the kernel takes images, but ", setup.device->info().name,
           " has none of this size and depth (its limit is ", setup.device->info().max_image_side,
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

  UserSource tried_;
  std::optional<UserKernel> next_;
  std::optional<UserKernel> kernel_;
  bool luma_only_ = false;
  int index_ = 0;
  bool scales_ = false;
  Geometry geometry_;
  Scaler scaler_;
  Frame scaled_;
  Format twin_;
  Converter splitter_;  ///< Makes `given_`, the planes that the kernel reads.
  Frame given_;
  ImageStage image_;
  Converter filler_;  ///< Begins `made_`, which the kernel writes.
  ImageStage made_image_;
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
