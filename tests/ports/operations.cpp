// Three small operations, one for each kind of port that no filter has.
#include "graph/describe.hpp"

namespace clcam {
namespace {

Defines grey() { return Defines().add("FORMAT", format_named("GRAY8")); }

// Two inputs, each with a parameter of its own.

struct MixParams : Params {
  PerInput<double> weight{0.5};
};

class Mix final : public OperationWith<MixParams> {
 public:
  void plan(Queue& queue, const Ports& ports) override {
    weights_ = floats(params.weight[ports.inputs[0].number], params.weight[ports.inputs[1].number]);
    kernel_.build(queue, "ports.cl", "weighted_sum", grey());
  }

  void enqueue(Batch& batch, const Call& call) override {
    batch.launch(kernel_, kernel_.blocks(call.output.info.size(), {1, 1}), weights_,
                 reads(call.input(0)), reads(call.input(1)), writes(call.output));
  }

 private:
  Kernel kernel_;
  cl_float2 weights_{};
};

// Data as output, and an array as a result.

struct RowSumsParams : Params {
  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const override {
    return {&format_named("uint32"), in.height, 1};
  }
};

class RowSums final : public Filter<RowSumsParams> {
 public:
  void plan(const Setup& setup) override {
    first_sums_.resize(setup.queue, 3 * sizeof(float));
    kernel_.build(setup.queue, "ports.cl", "row_sums", grey());
  }

  void enqueue(Batch& batch, const Frame& in, const Frame& out) override {
    batch.launch(kernel_, kernel_.blocks({1, in.info.height}, {1, 1}), first_sums_, reads(in),
                 writes(out));
  }

  [[nodiscard]] ResultValue first_sums() const { return {.buffer = &first_sums_, .count = 3}; }

 private:
  Kernel kernel_;
  DeviceBuffer first_sums_;
};

// The frames before and after.

struct TrailParams : Params {
  [[nodiscard]] Reach reach(const FrameInfo& /*in*/) const override {
    return {.before = 1, .after = 2};
  }
};

class Trail final : public OperationWith<TrailParams> {
 public:
  void plan(Queue& queue, const Ports& /*ports*/) override {
    kernel_.build(queue, "ports.cl", "weighted_sum", grey());
  }

  void enqueue(Batch& batch, const Call& call) override {
    batch.launch(kernel_, kernel_.blocks(call.output.info.size(), {1, 1}), floats(10, 1),
                 reads(call.input(0, -1)), reads(call.input(0, 2)), writes(call.output));
  }

 private:
  Kernel kernel_;
};

}  // namespace

HandlerType describe_mix() {
  return Describe<Mix>("mix", "Adds two pictures", {.fewest_inputs = 2, .most_inputs = 2})
      .number("weight", &MixParams::weight, 0, 1, "Of this input");
}

HandlerType describe_rowsums() {
  return Describe<RowSums>("rowsums", "Sums each row", {.makes_data = true})
      .result("first-sums", &RowSums::first_sums, "Those of the first three rows");
}

HandlerType describe_trail() {
  return Describe<Trail>("trail", "Adds ten times the frame before to the second frame after");
}

}  // namespace clcam
