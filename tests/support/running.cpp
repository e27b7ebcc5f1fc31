#include "running.hpp"

#include <algorithm>
#include <future>

#include "clcam/pool.hpp"

namespace clcam::test {

const std::shared_ptr<Device>& device() {
  // Never closed: at exit the driver may be gone first.
  static const auto* shared = new std::shared_ptr<Device>(Device::open());
  return *shared;
}

std::unique_ptr<Handler> make(std::string_view type, const Settings& settings,
                              const std::shared_ptr<Device>& on) {
  auto handler = std::make_unique<Handler>(type, on);
  for (const auto& [name, value] : settings) handler->set(name, value);
  return handler;
}

Picture run(Handler& handler, const Picture& in, const FrameInfo& out, Layout layout) {
  const HostFrame source(in, layout);
  const HostFrame target(out, layout);
  const auto original = source.bytes;
  std::array<std::future<void>, 2> returned;
  const auto borrow = [&](const HostFrame& host, Access access) {
    const auto promise = std::make_shared<std::promise<void>>();
    auto loan = Importer(handler.device(), handler.statistics())
                    .borrow(host.external, access, [promise](const auto& error) {
                      error ? promise->set_exception(error) : promise->set_value();
                    });
    returned.at(static_cast<int>(access)) = promise->get_future();
    return loan;
  };
  try {
    const auto input = borrow(source, Access::read);
    const auto output = borrow(target, Access::write);
    handler.process(input->frame(), output->frame());
    output->deliver();
  } catch (const Error&) {
    for (auto& each : returned) {
      if (each.valid()) each.wait();
    }
    throw;
  }
  for (auto& each : returned) each.wait();
  handler.finish();
  for (auto& each : returned) each.get();
  if (!target.guards_intact())
    throw std::logic_error("a byte outside the output's pixels was written");
  if (source.bytes != original) throw std::logic_error("the input was written");
  return target.picture();
}

Picture run(Handler& handler, const Picture& in) {
  return run(handler, in, handler.propose(in.info));
}

Picture run(std::string_view type, const Settings& settings, const Picture& in,
            const FrameInfo& out) {
  return run(*make(type, settings), in, out);
}

Picture run(std::string_view type, const Settings& settings, const Picture& in) {
  return run(*make(type, settings), in);
}

Picture run_joined(Handler& handler, const std::vector<Picture>& inputs,
                   std::optional<FrameInfo> out) {
  Handler::Request request{handler.parameters(), {}, {}};
  std::vector<FrameInfo> infos;
  for (const Picture& in : inputs) {
    request.inputs.push_back({to_device(HostFrame(in, {5, 3}))});
    infos.push_back(in.info);
  }
  request.output = Pool(device()).acquire(out ? *out : request.parameters.propose(infos));
  handler.process(request);
  return from_device(request.output);
}

Frame to_device(const HostFrame& host) {
  const auto storage = Pool(device()).acquire(host.bytes.size());
  std::ranges::copy(host.bytes, storage->map(Access::write));
  storage->unmap(Access::write);
  Frame frame{host.external.info};
  std::ranges::transform(host.external.planes, frame.planes.begin(), [&](const auto& plane) {
    return Plane{storage, plane.offset, plane.stride};
  });
  return frame;
}

Picture from_device(const Frame& frame) {
  const MappedFrame mapped(frame, Access::read);
  ExternalFrame host{frame.info};
  for (int p = 0; p < frame.info.format->planes(); ++p)
    host.planes.at(p) = {HostMemory{mapped.row(p, 0)}, 0, mapped.stride(p)};
  return unpack(host);
}

Settings busy_settings(const HandlerType& type) {
  if (type.name == "convertscale") return {{"video-direction", "horiz"}};
  if (type.name == "warp") return {{"zoom", 1.5}, {"address-mode", "clamp-to-edge"}};
  if (type.name == "balance") return {{"contrast", 1.2}, {"hue", 0.1}, {"gamma", 1.2}};
  if (type.name == "statistics") return {{"zones-x", 3.0}, {"zones-y", 2.0}};
  if (type.name == "mask")
    return {{"regions", "0.1 0.2 0.9 0.4 0.5 0.95"}, {"effect", "blur"}, {"size", 9.0}};
  if (type.name == "tensor") return {{"width", 40.0}, {"height", 30.0}, {"type", "uint8"}};
  if (type.name == "stitch") return {{"projection", "plane"}};
  if (type.name == "tonemap") return {{"curve", "knee"}};
  if (type.name == "lut") {
    static const std::string cube = temporary_file(
        "LUT_3D_SIZE 2\n.1 .1 0\n1 0 .1\n0 .9 0\n1 1 0\n0 .2 1\n.8 0 1\n0 1 1\n.9 1 1\n");
    return {{"location", cube}};
  }
  if (type.name == "program") {
    return {{"source",
             "kernel void invert(global const uchar* in, global uchar* out, int w, int h, int os, "
             "int is) {"
             "  int x = get_global_id(0), y = get_global_id(1); out[y * os + x] = 255 - in[y * is "
             "+ x]; }"}};
  }
  return {};
}

std::string first_inputs(const Parameter& parameter) {
  return parameter.name + (parameter.is_per_input ? "[0]" : "");
}

FrameInfo usual_input(std::string_view type, int width, int height) {
  return info_of(handler_type(type).abilities.takes_raw ? "rggb" : "NV12", width, height);
}

}  // namespace clcam::test
