// Users' own kernels. Their output begins as a copy of the input, so they may leave samples out.
#include "arithmetic.hpp"
#include "clcam/pool.hpp"
#include "handlers/converter.hpp"
#include "handlers/image_stage.hpp"
#include "operations/user_kernel.hpp"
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

std::string read_source(const std::string& path) {
  constexpr std::size_t most_bytes = 16 << 20;
  if (path.empty()) return {};
  std::string code = as_source(read_file(path, most_bytes));
  if (trimmed(code).empty()) fail(Errc::invalid_argument, path, " is empty");
  return code;
}

std::string as_word(std::string_view written) { return std::string(trimmed(written)); }

/// The 8-bit format with the same components, each in a plane of its own.
const Format& planar_twin(const Format& format) {
  if (format.model == Model::gray) return format_named("GRAY8");
  if (format.model == Model::rgb) return format_named("RGBP");
  if (format.chroma_shift_x == 0) return format_named("Y444");
  return format_named(format.chroma_shift_y == 0 ? "Y42B" : "I420");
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
  [[nodiscard]] bool is_idle(const FrameInfo& /*in*/) const override {
    return wanted().code.empty();
  }

  void plan(const Setup& setup) override {
    if (wanted().code.empty()) {
      kernel_.reset();
      splitter_.plan(setup, {});
      return;
    }
    update_kernel(setup);
    const Format& format = *setup.in.format;
    luma_only_ = params.luma_only && format.model == Model::yuv;
    FrameInfo made = setup.in;
    Affine back;
    if (kernel_->takes_images()) {
      made.format = &image_channels(format);
      image_.plan(setup, codes_to_rgb(setup.in), *made.format, Chroma::repeat);
      made_image_.plan(setup, codes_to_rgb(setup.in), *made.format, Chroma::repeat);
      made.colorimetry = {};
      back = conversion(made.with_defaults(), setup.out);
    } else {
      made.format = &planar_twin(format);
      fit_planes(given_, setup, made, 16);
      splitter_.plan({setup.device, setup.in, made}, conversion(setup.in, made));
      back = conversion(made, setup.out);
    }
    fit_planes(made_, setup, made, kernel_->takes_images() ? 1 : 16);

    std::string matrix;
    for (const float factor : back.argument().s) {
      matrix += text(matrix.empty() ? "" : ",", std::showpoint, factor, 'f');
    }
    joiner_.build(setup, "program_result",
                  Defines()
                      .add("MADE_FORMAT", *made.format)
                      .add("MATRIX", "(float16)(" + matrix + ")")
                      .add("FACTORS", back.used_factors())
                      .add("LUMA_ONLY", luma_only_ ? 1 : 0),
                  {.chroma = Chroma::repeat});
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    if (!kernel_) return splitter_.enqueue(batch, in, out);
    if (kernel_->takes_images()) {
      const cl::Image2D& result = made_image_.enqueue(batch, in);
      kernel_->set_images(image_.enqueue(batch, in), result);
      launch(batch, in.info.samples());
      batch.copy(result, made_);
    } else {
      splitter_.enqueue(batch, in, given_);
      splitter_.enqueue(batch, in, made_);
      for (int p = 0; p < (luma_only_ ? 1 : given_.info.format->planes()); ++p) {
        const Size size = in.info.samples(p);
        const Plane& plane = given_.planes.at(p);
        kernel_->set_plane(batch.use(*plane.storage, Access::read),
                           batch.use(*made_.planes.at(p).storage, Access::write), size.width,
                           size.height, static_cast<int>(plane.stride));
        launch(batch, size);
      }
    }
    joiner_.launch(batch, out, reads(in), reads(made_));
  }

 private:
  [[nodiscard]] UserSource wanted() const {
    const bool typed = !trimmed(params.source).empty();
    return {typed ? params.source : params.file_code, params.kernel_name, params.options};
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
    if (!kernel_ || tried_ != wanted()) {
      tried_ = wanted();
      next_.reset();
      attempt([&] {
        UserKernel next(setup.runtime(), tried_);
        check_images(setup, next);
        next_ = std::move(next);
      });
    }
    attempt([&] {
      // A new kernel takes over once `args` suits it.
      (next_ ? next_ : kernel_)->set_values(params.args);
      if (next_) kernel_ = std::exchange(next_, std::nullopt);
    });
    check_images(setup, *kernel_);
  }

  static void check_images(const Setup& setup, const UserKernel& kernel) {
    if (kernel.takes_images() && !ImageStage::is_supported(setup.runtime(), setup.in.samples(),
                                                           image_channels(*setup.in.format))) {
      fail(Errc::unsupported, "the kernel takes images, but ", setup.device->info().name,
           " has none of this size and depth (its limit is ", setup.device->info().max_image_side,
           " pixels a side); use the per-plane form");
    }
  }

  void launch(Batch& batch, Size size) const {
    if (params.launch == Launch::task) size = {1, 1};
    batch.enqueue(kernel_->handle(), {cl::NDRange(size.width, size.height), kernel_->group(size)});
  }

  UserSource tried_;
  std::optional<UserKernel> next_;
  std::optional<UserKernel> kernel_;
  bool luma_only_ = false;
  Converter splitter_;
  Frame given_;
  ImageStage image_;
  ImageStage made_image_;
  Frame made_;
  Painter joiner_;
};

}  // namespace

HandlerType describe_program() {
  using P = ProgramParams;
  return Describe<Program>("program", "Runs your own OpenCL C kernel")
      .text("location", &P::file_code, read_source, "A file of OpenCL C, read whenever this is set")
      .text("source", &P::source, as_source,
            "OpenCL C. Unless empty, it is used in place of location")
      .text("kernel-name", &P::kernel_name, as_word, "Needed if the source has several kernels")
      .text("options", &P::options, as_word, "For the OpenCL compiler, such as -DNAME=1")
      .text("args", &P::args, parse_named_values, "Further scalar arguments, as \"name=value,...\"")
      .choice("launch", &P::launch, {"sample", "task"},
              "A work-item for each sample, or a single one for the whole plane")
      .flag("luma-only", &P::luma_only, "Pass chroma through untouched. RGB has no chroma");
}

}  // namespace clcam
