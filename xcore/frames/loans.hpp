// The ways in which the caller's memory reaches a device.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "clcam/importer.hpp"
#include "device/runtime.hpp"

namespace clcam {

/// What every kind of loan is made from.
struct LoanTerms {
  std::shared_ptr<Queue> queue;
  std::shared_ptr<Statistics> statistics;
  ExternalFrame external;
  Access access = Access::read;
  /// Released, on the completion thread, just before the caller is told.
  std::vector<std::shared_ptr<void>> held{};
  Completion done;
};

/// Host memory by way of `staging`, a pooled frame that is copied from or to it.
std::unique_ptr<Loan> lend_by_copy(LoanTerms terms, Frame staging);

/// What a device's buffers need besides kernels.
enum class Upkeep {
  none,
  write_back,  ///< CL_MEM_USE_HOST_PTR: the caller's bytes are current only after a map.
  hand_over,   ///< cl_khr_external_memory: an acquire and a release.
};

/// A device buffer for each plane.
std::unique_ptr<Loan> lend_buffers(LoanTerms terms, const std::vector<cl::Buffer>& buffers,
                                   Upkeep upkeep);

}  // namespace clcam
