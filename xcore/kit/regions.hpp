// Lists that elements give to operations: regions of interest, and the numbers of inputs.
#pragma once

#include "graph/params.hpp"

namespace clcam {

struct Region {
  Area area;      ///< In pixels of the input's visible part.
  int input = 0;  ///< Its number.
};

/// From rows of "x y width height", with an input's number after them if that is not 0.
std::vector<Region> as_regions(const NumberRows& rows);
/// Where an area of an input's visible part lies in the frame that the operation is given.
Area area_in(const InputPort& port, const Area& area);

/// Whether a list of region types names any. Throws if it is malformed.
bool names_a_type(const std::string& list);

std::vector<int> as_input_numbers(const NumberRows& rows);
/// The numbers that are `listed`, or without a list those of the inputs that are present.
std::vector<int> all_input_numbers(const std::vector<int>& listed,
                                   std::span<const InputPort> present);
/// The index of the port with this number, if there is one.
std::optional<int> find_input(std::span<const InputPort> ports, int number);

}  // namespace clcam
