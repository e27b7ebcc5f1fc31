#include "report.hpp"

#include <cmath>
#include <iomanip>

namespace clcam::bench {
namespace {

constexpr std::array columns{cpp, c, element, queued, copy, bus};

std::string fixed(double value, int digits) {
  return text(std::fixed, std::setprecision(digits), value);
}

}  // namespace

void Report::add(const Row& row, const Times& times) {
  const auto time_of = [&](const char* name) {
    return times.contains(name) ? times.at(name) : NAN;
  };
  std::string line = "| " + row.name;
  Times peers = times;
  for (const char* column : columns) {
    line += " | " + (peers.erase(column) > 0 ? fixed(times.at(column), 3) : "");
  }

  double worst = INFINITY;
  std::string compared;
  for (const auto& [name, time] : peers) {
    const auto peer = std::ranges::find(row.peers, name, &Peer::name);
    const auto kind = peer != row.peers.end() ? peer->kind : Peer::Kind::library;
    const double ratio = time / time_of(kind == Peer::Kind::library  ? cpp
                                        : kind == Peer::Kind::queued ? queued
                                                                     : element);
    worst = std::fmin(worst, ratio);
    compared +=
        text(compared.empty() ? "" : "; ", name, ' ', fixed(time, 3), " (", fixed(ratio, 1), "x)");
  }
  const char* goal = std::isfinite(worst) && worst >= 2    ? "2x"
                     : time_of(cpp) <= 1.5 * time_of(copy) ? "limit"
                     : peers.empty()                       ? ""
                                                           : "missed";
  lines_[{row.in.width, row.in.height}].emplace(worst,
                                                text(line, " | ", goal, " | ", compared, " |"));
}

void Report::print(std::ostream& out, const std::string& device) const {
  for (const auto& [size, lines] : lines_) {
    out << '\n' << device << ", " << size.first << 'x' << size.second << ", ms per frame\n\n| Work";
    for (const char* column : columns) out << " | " << column;
    out << " | Goal | Peers, and how many times as fast we are "
           "|\n|---|---|---|---|---|---|---|---|---|\n";
    for (const auto& [ratio, line] : lines) out << line << '\n';
  }
}

}  // namespace clcam::bench
