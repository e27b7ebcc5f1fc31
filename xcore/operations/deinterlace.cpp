// Motion-adaptive deinterlacing.
#include "graph/describe.hpp"

namespace clcam {
namespace {

enum class Fields { all, top, bottom };
enum class FieldOrder { top_first, bottom_first, progressive };

struct DeinterlaceParams : Params {
  Fields fields = Fields::all;
  FieldOrder order = FieldOrder::top_first;
  int which = 0;

  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override {
    FrameInfo out = in;
    out.interlaced = false;
    return out;
  }
  [[nodiscard]] bool is_idle(const FrameInfo& in) const override { return !in.interlaced; }
  [[nodiscard]] Reach reach(const FrameInfo& in) const override {
    return in.interlaced ? Reach{1, 1} : Reach();
  }
  [[nodiscard]] int parts(std::span<const InputPort> inputs) const override {
    return fields == Fields::all && inputs.front().info.interlaced ? 2 : 1;
  }
  [[nodiscard]] int part() const override { return which; }
};

class Deinterlace final : public OperationWith<DeinterlaceParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    const Format& format = *ports.output.format;
    kernel_.build(queue, "deinterlace.cl", "deinterlace",
                  Defines().add("IN_FORMAT", format).add("OUT_FORMAT", format));
  }

  void enqueue(Batch& batch, const Call& call) override {
    const bool is_top_first = params.order == FieldOrder::top_first;
    const bool is_top = params.fields == Fields::all ? is_top_first == (params.which == 0)
                                                     : params.fields == Fields::top;
    const bool is_first = is_top == is_top_first;
    // A progressive frame is its own neighbour, so it shows no motion and comes out as it is.
    const int step =
        call.input().info.interlaced && params.order != FieldOrder::progressive ? 1 : 0;
    const FrameInfo& info = call.output.info;
    for (int p = 0; p < info.format->planes(); ++p) {
      const auto plane = [&](int frames) {
        return reads(call.input(0, frames * step).planes.at(p));
      };
      const Size size{static_cast<int>(info.row_bytes(p)) * 8 / info.format->sample_bits(),
                      info.rows(p)};
      batch.launch(kernel_, kernel_.blocks(size, {4 * batch.queue().info.lanes, 2}),
                   cl_int4{{size.width, size.height, is_top ? 1 : 0}}, plane(-1),
                   plane(is_first ? -1 : 0), plane(0), plane(is_first ? 0 : 1), plane(1),
                   writes(call.output.planes.at(p)));
    }
  }

 private:
  Kernel kernel_;
};

}  // namespace

HandlerType describe_deinterlace() {
  using P = DeinterlaceParams;
  return Describe<Deinterlace>("deinterlace", "Makes interlaced video progressive",
                               {.deinterlaces = true})
      .choice("fields", &P::fields, {"all", "top", "bottom"},
              "Which fields become frames. all doubles the rate")
      .choice("field-order", &P::order, {"top-first", "bottom-first", "progressive"},
              "Of the frame that the output shows")
      .in_role(Parameter::Role::field_order)
      .number("part", &P::which, 0, 1,
              "With all fields, whether to make the frame's first or its second")
      .in_role(Parameter::Role::part);
}

}  // namespace clcam
