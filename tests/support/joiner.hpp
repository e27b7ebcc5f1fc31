// An element with several sink pads, between application sources and an application sink.
#pragma once

#include "element.hpp"

namespace clcam::test {

class Joiner {
 public:
  /// `line` is an element with its properties, and perhaps others after it. It plays at once, with
  /// an input for each of the caps.
  Joiner(const std::string& line, const std::vector<std::string>& caps,
         const std::string& out_caps = "ANY", GstContext* context = nullptr)
      : pipeline(describe(line, caps, out_caps)) {
    if (context != nullptr) gst_element_set_context(pipeline.get(), context);
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  }

  /// Frames are numbered at the given rate.
  void push(int input, const Buffer& buffer, int frame = 0, int rate = 30) const {
    buffer->pts = gst_util_uint64_scale_round(frame, GST_SECOND, rate);
    buffer->duration = gst_util_uint64_scale_round(frame + 1, GST_SECOND, rate) - buffer->pts;
    GstFlowReturn flow = GST_FLOW_OK;
    g_signal_emit_by_name(source(input), "push-buffer", buffer.get(), &flow);
  }

  void end(int input) const {
    GstFlowReturn flow = GST_FLOW_OK;
    g_signal_emit_by_name(source(input), "end-of-stream", &flow);
  }

  /// Null at the end of the stream, or after an error.
  Buffer pull() {
    for (;;) {
      GstSample* sample = nullptr;
      gboolean has_ended = FALSE;
      g_signal_emit_by_name(pipeline.get("sink"), "try-pull-sample", 20 * GST_MSECOND, &sample);
      if (sample != nullptr) {
        const std::shared_ptr<GstSample> owned(sample, gst_sample_unref);
        caps.reset(gst_caps_ref(gst_sample_get_caps(sample)), gst_caps_unref);
        return own(gst_buffer_ref(gst_sample_get_buffer(sample)));
      }
      g_object_get(pipeline.get("sink"), "eos", &has_ended, nullptr);
      error = pipeline.error();
      if (has_ended != FALSE || !error.empty()) return nullptr;
    }
  }

  /// One frame from one picture for each input.
  static Picture once(const std::string& line, const std::vector<Picture>& inputs,
                      const FrameInfo& out) {
    std::vector<std::string> caps;
    caps.reserve(inputs.size());
    for (const Picture& in : inputs) caps.push_back(caps_of(in.info));
    Joiner joiner(line, caps, out.is_data() ? "ANY" : caps_of(out));
    for (int i = 0; i < std::ssize(inputs); ++i) {
      joiner.push(i, to_buffer(inputs[i]));
      joiner.end(i);
    }
    const Buffer buffer = joiner.pull();
    if (!buffer) throw std::runtime_error("no output: " + joiner.error);
    return to_picture(buffer.get(), out);
  }

  Pipeline pipeline;
  std::shared_ptr<GstCaps> caps;  ///< Of the last buffer that was pulled.
  std::string error;

 private:
  static std::string describe(const std::string& line, const std::vector<std::string>& caps,
                              const std::string& out_caps) {
    std::string all = text(line, " ! appsink name=sink sync=false caps=\"", out_caps, '"');
    all.insert(all.find(' '), " name=joiner");
    for (std::size_t i = 0; i < caps.size(); ++i)
      all +=
          text(" appsrc format=time name=source", i, " caps=\"", caps[i], "\" ! joiner.sink_", i);
    return all;
  }

  [[nodiscard]] GstElement* source(int input) const {
    return pipeline.get(text("source", input).c_str());
  }
};

}  // namespace clcam::test
