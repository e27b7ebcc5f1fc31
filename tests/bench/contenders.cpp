#include "contenders.hpp"

#include <chrono>
#include <deque>
#include <map>

#include "c_chain.hpp"
#include "clcam/pool.hpp"
#include "joiner.hpp"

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

int parts_of(const Row& row) {
  return make(row.steps[0].handler, row.steps[0].settings)
      ->parameters()
      .parts(std::vector(row.inputs, row.in));
}

/// Its inputs are in ordinary memory.
Work through_aggregator(const Row& row, const Material& material, const std::string& line) {
  const FrameInfo& out = row.steps.back().out;
  const auto joiner =
      std::make_shared<Joiner>(line, std::vector(row.inputs, caps_of(row.in)),
                               out.is_data() ? "ANY" : caps_of(out), shared_context());
  return [joiner, inputs = row.inputs, in = material.in->buffer, frame = 0]() mutable {
    for (int i = 0; i < inputs; ++i) joiner->push(i, own(gst_buffer_copy(in.get())), frame);
    ++frame;
    const Buffer result = joiner->pull();
    if (!result) throw std::runtime_error("no output: " + joiner->error);
    touch(result, GST_MAP_READ);
  };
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
  std::vector<std::pair<Handler*, Handler::Request>> requests;
  for (std::size_t i = 0; i < handlers.size(); ++i) {
    Handler::Request request{handlers[i]->parameters(), {{frames[i]}}, frames[i + 1]};
    for (int n = 1; n < row.inputs; ++n) request.inputs.push_back({to_device(material.in->host)});
    requests.emplace_back(handlers[i].get(), request);
  }
  if (parts_of(row) == 2)
    requests.emplace_back(requests[0]).second.parameters =
        handlers[0]->parameters().with("part", 1.0);
  return [=] {
    for (int n = 0; n < frames_per_call(); ++n) {
      for (const auto& [handler, request] : requests) handler->process(request);
    }
    on_gpu() ? handlers.back()->finish() : void(MappedFrame(frames.back(), Access::read));
  };
}

Work through_c(const Row& row, const Material& material) {
  static const auto shared = created(clcam_device_release, clcam_device_open, nullptr);
  const CChain chain(row.in, shared);
  std::vector<int> parents(row.inputs, CLCAM_INPUT);
  const auto info = c_info(row.in);
  for (int n = 1; n < row.inputs; ++n)
    check(clcam_chain_add_input(chain.chain.get(), &info, &parents[n]));
  int last =
      chain.add(parents, row.steps[0].handler.c_str(), row.steps[0].out, row.steps[0].settings);
  for (const Step& step : std::span(row.steps).subspan(1))
    last = chain.add(last, step.handler.c_str(), step.out, step.settings);
  if (only_measures(row)) {
    return [=, source = c_buffer(material.in->host)] {
      check(clcam_request_wait(chain.measure(source, last).get(), last, -1));
    };
  }
  return [=, parts = parts_of(row), source = c_buffer(material.in->host),
          target = c_buffer(material.out)] {
    for (int part = 0; part < parts; ++part) {
      chain.process(source, {{last, target}}, [&](clcam_request* request) {
        for (const int parent : std::span(parents).subspan(1))
          check(clcam_request_add_input(request, parent, source.get(), -1));
        if (part > 0) check(clcam_request_set_number(request, last, "part", part));
      });
    }
  };
}

Work through_elements(const Row& row, const Material& material, std::string line, bool queued) {
  if (line.empty()) line = our_elements(row);
  if (handler_type(row.steps[0].handler).abilities.joins_streams())
    return through_aggregator(row, material, line);
  const FrameInfo& out = row.steps.back().out;
  const auto harness = std::make_shared<Harness>(
      line, caps_of(row.in) + (row.in.interlaced ? ",interlace-mode=interleaved" : ""),
      out.is_data()       ? ""
      : row.in.interlaced ? "video/x-raw"
                          : caps_of(out),
      shared_context());
  std::deque<Buffer> inputs(queued ? 3 : 1);
  for (Buffer& in : inputs) in = source_buffer(*harness, *material.in);
  // A handler that looks ahead has no output for its first frame.
  if (row.in.interlaced) harness->process(inputs.front());
  return [harness, inputs, outputs = std::deque<Buffer>()]() mutable {
    std::rotate(inputs.begin(), inputs.begin() + 1, inputs.end());
    touch(inputs.front(), GST_MAP_WRITE);
    outputs.push_back(harness->process(inputs.front()));
    if (!outputs.back()) throw std::runtime_error("no output: " + harness->message());
    while (const Buffer more = own(gst_harness_try_pull(harness->get()))) touch(more, GST_MAP_READ);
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
    std::istringstream passes(graph);
    for (std::string pass; std::getline(passes, pass, '|');) {
      run_ffmpeg(text("-f rawvideo -s ", row.in.width, 'x', row.in.height, " -pix_fmt ",
                      format.substr(0, format.find(',')), " -i ", file, " -vf format=", format,
                      ",loop=", count, ":1,", pass, " -f null -"));
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time(1);
  return (time(frames + 1) - time(1)) / frames;
}

}  // namespace clcam::bench
