#include "contenders.hpp"

#include <chrono>
#include <deque>
#include <map>

#include "c_chain.hpp"
#include "clcam/pool.hpp"

namespace clcam::bench {
namespace {

using namespace test;

std::shared_ptr<Input> remembered_input(const FrameInfo& info, Layout layout) {
  static std::map<std::string, std::shared_ptr<Input>> inputs;
  auto& input = inputs[text(info.format->name, info.colorimetry.to_string(), layout.padding)];
  if (!input || input->picture.info != info) input = std::make_shared<Input>(info, layout);
  return input;
}

std::string our_elements(const Row& row) {
  std::string line;
  for (const Step& step : row.steps) {
    line += launch_line(step.handler, step.settings) +
            (&step == &row.steps.back() ? "" : " ! " + caps_of(step.out) + " ! ");
  }
  return line;
}

/// What the elements of one pipeline would share.
GstContext* shared_context() {
  static GstContext* context = [] {
    const Harness first("clmedian", caps_of(info_of("NV12", 2, 2)));
    return gst_element_get_context(first.element(), "clcam.device");
  }();
  return context;
}

/// A padded frame stands for a decoder's own memory. Others come from the element's pool.
Buffer source_buffer(const Harness& harness, const Input& input) {
  if (input.layout.padding > 0 || Input::is_never_pooled) return to_buffer(input.host);
  Buffer in =
      own(gst_harness_create_buffer(harness.get(), gst_buffer_get_size(input.buffer.get())));
  GstMapInfo map;
  gst_buffer_map(in.get(), &map, GST_MAP_WRITE);
  gst_buffer_extract(input.buffer.get(), 0, map.data, map.size);
  gst_buffer_unmap(in.get(), &map);
  return in;
}

void touch(const Buffer& buffer, GstMapFlags flags) {
  GstMapInfo map;
  for (guint i = 0; i < gst_buffer_n_memory(buffer.get()); ++i) {
    GstMemory* memory = gst_buffer_peek_memory(buffer.get(), i);
    if (gst_memory_map(memory, &map, flags) != FALSE) gst_memory_unmap(memory, &map);
  }
}

bool only_measures(const Row& row) {
  return handler_type(row.steps.back().handler).abilities.only_measures;
}

}  // namespace

bool on_gpu() { return device()->info().kind == DeviceKind::gpu; }
int frames_per_call() { return on_gpu() ? 50 : 1; }

Input::Input(const FrameInfo& info, Layout layout)
    : layout(layout), picture(scene(info)), host(picture, layout), buffer(to_buffer(picture)) {}

Material::Material(const Row& row, Layout layout)
    : in(remembered_input(row.in, layout)), out(row.steps.back().out, layout) {}

Work through_cpp(const Row& row, const Material& material) {
  std::vector<std::shared_ptr<Handler>> handlers;
  std::vector<Frame> frames{to_device(material.in->host)};
  for (const Step& step : row.steps) {
    handlers.push_back(make(step.handler, step.settings));
    frames.push_back(Pool(device()).acquire(step.out));
  }
  if (only_measures(row)) {
    const Handler::Request request{handlers[0]->parameters(), {{frames[0]}}, {row.in}};
    return [=] {
      for (int n = 1; n < frames_per_call(); ++n) handlers[0]->process(request);
      std::ignore = handlers[0]->process(request).numbers("histogram");
    };
  }
  return [=] {
    for (int n = 0; n < frames_per_call(); ++n) {
      for (std::size_t i = 0; i < handlers.size(); ++i)
        handlers[i]->process(frames[i], frames[i + 1]);
    }
    on_gpu() ? handlers.back()->finish() : void(MappedFrame(frames.back(), Access::read));
  };
}

Work through_c(const Row& row, const Material& material) {
  static const auto shared = created(clcam_device_release, clcam_device_open, nullptr);
  const CChain chain(row.in, shared);
  int last = CLCAM_INPUT;
  for (const Step& step : row.steps)
    last = chain.add(last, step.handler.c_str(), step.out, step.settings);
  if (only_measures(row)) {
    return [=, source = c_buffer(material.in->host)] {
      check(clcam_request_wait(chain.measure(source, last).get(), last, -1));
    };
  }
  return [=, source = c_buffer(material.in->host), target = c_buffer(material.out)] {
    chain.process(source, {{last, target}});
  };
}

Work through_elements(const Row& row, const Material& material, std::string line, bool queued) {
  if (line.empty()) line = our_elements(row);
  const auto harness = std::make_shared<Harness>(line, caps_of(row.in),
                                                 caps_of(row.steps.back().out), shared_context());
  std::deque<Buffer> inputs(queued ? 3 : 1);
  for (Buffer& in : inputs) in = source_buffer(*harness, *material.in);
  return [harness, inputs, outputs = std::deque<Buffer>()]() mutable {
    std::rotate(inputs.begin(), inputs.begin() + 1, inputs.end());
    touch(inputs.front(), GST_MAP_WRITE);
    outputs.push_back(harness->process(inputs.front()));
    if (!outputs.back()) throw std::runtime_error("no output: " + harness->message());
    if (outputs.size() < inputs.size()) return;
    touch(outputs.front(), GST_MAP_READ);
    outputs.pop_front();
  };
}

double ffmpeg_seconds(const Row& row, const Material& material, const std::string& graph) {
  const HostFrame in(material.in->picture);
  const std::map<std::string, std::string> formats{{"NV12", "nv12,format=yuv420p"},
                                                   {"YUY2", "yuyv422,format=yuv422p"},
                                                   {"RGBA", "rgba"},
                                                   {"P010_10LE", "p010le,format=yuv420p10le"}};
  const std::string& format = formats.at(row.in.format->name);
  const std::string file = temporary_file({in.bytes.begin(), in.bytes.end()});
  const int frames = std::max(6, 30'000'000 / (row.in.width * row.in.height));
  const auto time = [&](int count) {
    const auto start = std::chrono::steady_clock::now();
    const std::string command =
        text("ffmpeg -v error -nostdin -f rawvideo -s ", row.in.width, 'x', row.in.height,
             " -pix_fmt ", format.substr(0, format.find(',')), " -i ", file, " -vf format=", format,
             ",loop=", count, ":1,", graph, " -f null -");
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    if (std::system(command.c_str()) != 0) throw std::runtime_error("FFmpeg failed");
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time(1);
  return (time(frames + 1) - time(1)) / frames;
}

}  // namespace clcam::bench
