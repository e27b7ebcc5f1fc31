// The table of results.
#pragma once

#include <map>
#include <ostream>

#include "rows.hpp"

namespace clcam::bench {

/// Milliseconds per frame, by column or peer.
using Times = std::map<std::string, double>;

inline constexpr const char* cpp = "C++";
inline constexpr const char* c = "C";
inline constexpr const char* element = "Element";
inline constexpr const char* queued = "Queued";
inline constexpr const char* copy = "Copy";
inline constexpr const char* bus = "Bus";

/// Markdown, with a table for each size and the worst ratio first.
class Report {
 public:
  void add(const Row& row, const Times& times);
  void print(std::ostream& out, const std::string& device) const;

 private:
  std::map<std::pair<int, int>, std::multimap<double, std::string>> lines_;
};

}  // namespace clcam::bench
