// The list of handlers.
#include "graph/schedule.hpp"

namespace clcam {

// Each is defined beside its operation.
#define CLCAM_HANDLERS(X) \
  X(denoise)              \
  X(convertscale)         \
  X(warp)                 \
  X(convolve)             \
  X(median)               \
  X(sobel)                \
  X(canny)                \
  X(program)              \
  X(tonemap)              \
  X(lut)                  \
  X(debayer)              \
  X(statistics)           \
  X(balance)              \
  X(enhance)              \
  X(compositor)           \
  X(mask)                 \
  X(overlay)              \
  X(tensor)               \
  X(stitch)               \
  X(stabilize)            \
  X(deinterlace)          \
  X(texture)

#define DECLARE(name) HandlerType describe_##name();
CLCAM_HANDLERS(DECLARE)

std::span<const HandlerType> handler_types() {
#define CALL(name) describe_##name(),
  static const std::vector<HandlerType> types{CLCAM_HANDLERS(CALL)};
  return types;
}

const HandlerType& copier_type() {
  static const HandlerType type = describe_convertscale();
  return type;
}

}  // namespace clcam
