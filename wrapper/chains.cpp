// The C API's chains.
#include "boundary.hpp"

using namespace clcam;
using namespace clcam::c;

namespace {

Chain& chain_of(clcam_chain* handle) { return required(handle, "the chain").chain; }
const Chain& chain_of(const clcam_chain* handle) { return required(handle, "the chain").chain; }

template <class T>
T value_as(const clcam_chain* chain, int step, const char* name) {
  const Value value = chain_of(chain).handler(step).get(required_text(name, "the name"));
  if (!std::holds_alternative<T>(value)) {
    fail(Errc::invalid_argument, name, value.index() == 0 ? " is a number" : " is text");
  }
  return std::get<T>(value);
}

}  // namespace

clcam_status clcam_chain_create(clcam_device* device, const clcam_frame_info* input,
                                clcam_chain** chain) {
  return clcam_chain_create_with_priority(device, input, CLCAM_PRIORITY_NORMAL, chain);
}

clcam_status clcam_chain_create_with_priority(clcam_device* device, const clcam_frame_info* input,
                                              clcam_priority priority, clcam_chain** chain) {
  return create(chain, [&] {
    const auto& shared = required(device, "the device").device;
    const auto level = static_cast<unsigned>(priority);
    if (level > CLCAM_PRIORITY_HIGH)
      fail(Errc::invalid_argument, "the priority ", level, " is unknown");
    return new clcam_chain{shared, Chain(shared, from_c(input), static_cast<Priority>(level))};
  });
}

clcam_status clcam_chain_add(clcam_chain* chain, int parent, const char* handler,
                             const clcam_frame_info* output, int* step) {
  return clcam_chain_add_joining(chain, &parent, 1, handler, output, step);
}

clcam_status clcam_chain_add_joining(clcam_chain* chain, const int* parents, size_t count,
                                     const char* handler, const clcam_frame_info* output,
                                     int* step) {
  return guarded([&] {
    int& result = required(step, "the place for the step");
    const HandlerType& type = handler_type(required_text(handler, "the handler's name"));
    type.check_input_count(count);
    result =
        chain_of(chain).add_joining({&required(parents, "the array of parents"), parents + count},
                                    type.name, output != nullptr ? from_c(output) : FrameInfo());
  });
}

clcam_status clcam_chain_add_input(clcam_chain* chain, const clcam_frame_info* input, int* step) {
  return guarded([&] {
    int& result = required(step, "the place for the step");
    result = chain_of(chain).add_input(from_c(input));
  });
}

clcam_status clcam_chain_set_number(clcam_chain* chain, int step, const char* name, double value) {
  return guarded([&] { chain_of(chain).set(step, required_text(name, "the name"), value); });
}

clcam_status clcam_chain_set_text(clcam_chain* chain, int step, const char* name,
                                  const char* value) {
  return guarded([&] {
    chain_of(chain).set(step, required_text(name, "the name"), required_text(value, "the value"));
  });
}

clcam_status clcam_chain_set_numbers(clcam_chain* chain, int step, const char* name,
                                     const double* values, size_t rows, size_t columns) {
  return guarded([&] {
    chain_of(chain).handler(step).set_numbers(required_text(name, "the name"),
                                              from_c(values, rows, columns));
  });
}

clcam_status clcam_chain_get_number(const clcam_chain* chain, int step, const char* name,
                                    double* value) {
  return guarded(
      [&] { required(value, "the place for the value") = value_as<double>(chain, step, name); });
}

clcam_status clcam_chain_get_text(const clcam_chain* chain, int step, const char* name,
                                  const char** value) {
  return guarded([&] { return_text(value_as<std::string>(chain, step, name), value); });
}

clcam_status clcam_chain_take_warnings(clcam_chain* chain, int step, const char** lines) {
  return guarded([&] {
    required(lines, "the place for the lines");
    return_lines(chain_of(chain).handler(step).take_warnings(), lines);
  });
}

clcam_status clcam_chain_get_frame_info(const clcam_chain* chain, int step,
                                        clcam_frame_info* info) {
  return guarded([&] { to_c(chain_of(chain).info(step), info); });
}

clcam_status clcam_chain_prepare(clcam_chain* chain) {
  return guarded([&] { chain_of(chain).prepare(); });
}
clcam_status clcam_chain_flush(clcam_chain* chain) {
  return guarded([&] { chain_of(chain).flush(); });
}
clcam_status clcam_chain_reset(clcam_chain* chain) {
  return guarded([&] { chain_of(chain).reset(); });
}
void clcam_chain_release(clcam_chain* chain) { delete chain; }

clcam_status clcam_chain_get_statistics(const clcam_chain* chain, int step,
                                        clcam_statistics* statistics) {
  return guarded([&] {
    const Chain& steps = chain_of(chain);
    const Statistics& own =
        step == CLCAM_INPUT ? steps.input_statistics() : *steps.handler(step).statistics();
    clcam_statistics sum{
        0, own.frames, 0, 0, 0, 0, 0, chain->device->allocations(), chain->device->compiles()};
    const auto add = [&sum](const Statistics& part) {
      sum.uploads += part.uploads;
      sum.downloads += part.downloads;
      sum.imports += part.imports;
      sum.mappings += part.mappings;
      sum.kernel_ns += part.kernel_ns;
    };
    add(own);
    for (int each = 1; step == CLCAM_INPUT && each <= steps.steps(); ++each) {
      if (!steps.is_input(each)) add(*steps.handler(each).statistics());
    }
    write_struct(statistics, "the statistics", sum);
  });
}

clcam_status clcam_chain_set_profiling(clcam_chain* chain, int enabled) {
  return guarded([&] {
    for (int step = 1; step <= chain_of(chain).steps(); ++step) {
      if (!chain->chain.is_input(step)) chain->chain.handler(step).set_profiling(enabled != 0);
    }
  });
}
