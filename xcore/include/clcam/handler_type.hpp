// What each kind of handler is called, and what it can do.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "clcam/format.hpp"
#include "clcam/parameter.hpp"

namespace clcam {

/// How an output may differ from its input. A filter changes nothing but the pixels.
struct Abilities {
  bool converts = false;      ///< Format, range, matrix and chroma site.
  bool resizes = false;       ///< Size and pixel aspect.
  bool crops = false;         ///< It reads any part of its input, at no extra cost.
  bool relights = false;      ///< Transfer and primaries: how codes stand for light.
  bool drops_field = false;   ///< It makes a progressive frame from one field.
  bool takes_raw = false;     ///< Its input is Bayer data instead of a picture.
  bool reframes = false;      ///< An output of another shape needs no other pixel aspect.
  bool joins_fields = false;  ///< It takes an interlaced frame whole, not field by field.
  bool makes_data = false;    ///< Its output is data instead of a picture.
  bool keeps_raw = false;     ///< It takes Bayer data as well as pictures, and gives that back.
  /// It changes nothing and only has results. So it can do without an output buffer.
  bool only_measures = false;
  /// It hides things, so no frame may get older parameters while new ones fail or compile.
  bool fails_closed = false;
  /// Inputs after the first are pictures to draw on it, in any format. Its element has one sink
  /// pad, and takes them from each buffer's overlay composition.
  bool draws_overlays = false;
  bool deinterlaces = false;  ///< It makes a progressive frame from one field or from each.
  int fewest_inputs = 1;
  int most_inputs = 1;

  /// Whether its inputs are streams of equal standing, such as several cameras.
  [[nodiscard]] bool joins_streams() const { return most_inputs > 1 && !draws_overlays; }
};

struct CLCAM_EXPORT HandlerType {
  std::string name;  ///< The element's name without "cl".
  std::string description;
  Abilities abilities;
  std::vector<Parameter> parameters;
  /// For the library's own use.
  std::unique_ptr<Operation> (*create)() = nullptr;
  std::shared_ptr<const Params> defaults{};

  [[nodiscard]] bool accepts(const Format& format) const;
  /// Throws unless it takes this many inputs.
  void check_input_count(std::size_t count) const;
  /// Letter case and '_' for '-' do not matter. Throws if there is no such parameter.
  [[nodiscard]] const Parameter& parameter(std::string_view wanted) const;
  /// The parameter that has this role, or null.
  [[nodiscard]] const Parameter* parameter_for(Parameter::Role role) const;
};

CLCAM_EXPORT std::span<const HandlerType> handler_types();
/// Throws if there is none of this name.
CLCAM_EXPORT const HandlerType& handler_type(std::string_view name);

}  // namespace clcam
