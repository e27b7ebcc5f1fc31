// Handlers: one image operation each, looked up by name.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "clcam/frame.hpp"
#include "clcam/importer.hpp"
#include "clcam/parameter.hpp"
#include "clcam/statistics.hpp"

namespace clcam {

/// How an output may differ from its input. A filter changes nothing but the pixels.
struct Abilities {
  bool converts = false;     ///< Format, range, matrix and chroma site.
  bool resizes = false;      ///< Size and pixel aspect.
  bool crops = false;        ///< It reads any window of its input, at no extra cost.
  bool relights = false;     ///< Transfer and primaries.
  bool drops_field = false;  ///< It makes a progressive frame from one field.
  bool takes_raw = false;    ///< Its input is Bayer data instead of a picture.
  bool reframes = false;     ///< An output of another shape needs no other pixel aspect.
};

struct CLCAM_EXPORT HandlerType {
  std::string name;  ///< The element's name without "cl".
  std::string description;
  Abilities abilities;
  std::vector<Parameter> parameters;
  std::unique_ptr<Operation> (*create)() = nullptr;  ///< For the library's own use.

  [[nodiscard]] bool accepts(const Format& format) const;
  /// Letter case and '_' for '-' do not matter. Throws if there is no such parameter.
  [[nodiscard]] const Parameter& parameter(std::string_view wanted) const;
};

CLCAM_EXPORT std::span<const HandlerType> handler_types();
/// Throws if there is none of this name.
CLCAM_EXPORT const HandlerType& handler_type(std::string_view name);

/// Any thread may call any method at any time. Each frame sees one consistent set of parameters.
class CLCAM_EXPORT Handler {
 public:
  /// Without a device it holds parameters and answers questions about them, until open().
  explicit Handler(std::string_view type, const std::shared_ptr<Device>& device = nullptr);
  ~Handler();

  /// Moves to another device, or with null lets go of it. Parameters stay.
  void open(const std::shared_ptr<Device>& device);
  [[nodiscard]] std::shared_ptr<Device> device() const;
  [[nodiscard]] const HandlerType& type() const;

  /// Applies from the next frame. Throws, and changes nothing, if the value is refused.
  void set(std::string_view name, const Value& value);
  /// set() in two halves: this checks the value, and calling the result applies it.
  [[nodiscard]] std::function<void()> stage(std::string_view name, const Value& value);
  /// A setting, or a read-only result of the last frame, for which it may wait.
  [[nodiscard]] Value get(std::string_view name) const;

  /// `in` as the parameters say it really is: raw data may be labelled as grey, for example.
  [[nodiscard]] FrameInfo interpret(const FrameInfo& in) const;
  /// The output that suits `in` if the consumer has no wishes.
  [[nodiscard]] FrameInfo propose(const FrameInfo& in) const;
  /// Whether the output would equal the input, so that the caller can skip this handler.
  [[nodiscard]] bool is_idle(const FrameInfo& in, const FrameInfo& out) const;

  /// Validates, compiles and allocates, so that process() need not.
  void configure(const FrameInfo& in, const FrameInfo& out);
  /// Enqueues one frame, and waits only if several are already in flight. It configures itself
  /// if the frames differ from the last. Throws if an earlier frame has failed on the device.
  void process(const Frame& in, const Frame& out);
  /// The same for the part of `in` that lies in `visible`, letterboxed to `size` if that differs.
  void process(const Frame& in, const Rect& visible, Size size, const Frame& out);
  /// Reports the end of the last frame to `done`. If it fails, later calls do not throw for it.
  void when_done(Completion done);
  /// Waits for every frame in flight, and throws if one failed.
  void finish();
  /// Forgets earlier frames, as after a seek.
  void reset();

  /// Where a region of the last input lies in its output, if any of it does.
  [[nodiscard]] std::optional<Rect> map_region(const Rect& region) const;
  /// The same for a point, and the way back. The result may lie outside the frame. There is none
  /// for what a virtual camera cannot see.
  [[nodiscard]] std::optional<Point> to_output(Point input) const;
  [[nodiscard]] std::optional<Point> to_input(Point output) const;
  /// What the handler has worked around since the last call.
  std::vector<std::string> take_warnings();

  [[nodiscard]] const std::shared_ptr<Statistics>& statistics() const;
  /// Whether parameters that contradict each other, as they may between two calls of set(), give a
  /// warning and leave the last ones that worked in force. Otherwise process() throws.
  void set_forgiving(bool enabled);
  /// Whether kernel time is added to the statistics.
  void set_profiling(bool enabled);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace clcam
