// Sets of pixels, as spans along each row.
#pragma once

#include <span>
#include <vector>

#include "clcam/frame.hpp"

namespace clcam {

/// Everything errs on the side of covering too much.
class Coverage {
 public:
  /// It will consist of whole blocks of this size.
  Coverage(Size frame, Size block);

  /// Adds every block that a shape touches, or comes within `margin` pixels of. Where a polygon
  /// crosses itself, all that it winds around counts.
  void add(std::span<const Point> polygon, double margin = 0);
  void add(const Area& area, double margin = 0);
  /// Becomes all blocks but those that lie wholly inside a shape, by at least the margin.
  void invert();

  [[nodiscard]] bool is_empty() const;
  /// The `rows` argument of cl_kernels/kit/cover.cl.
  [[nodiscard]] std::vector<int> table() const;

 private:
  struct Span {
    int first;
    int end;
  };
  using Spans = std::vector<Span>;
  /// For one row of blocks, in columns of pixels.
  struct Band {
    Spans touched;
    Spans inside;
  };

  static Spans merged(Spans spans);
  [[nodiscard]] Span outwards(double left, double right) const;

  Size frame_;
  Size block_;
  std::vector<Band> bands_;
};

}  // namespace clcam
