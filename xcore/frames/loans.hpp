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
  std::shared_ptr<Device> device;
  std::shared_ptr<Statistics> statistics;
  ExternalFrame external;
  Access access = Access::read;
  /// Released, on the completion thread, just before the caller is told.
  std::vector<std::shared_ptr<void>> held{};
  Completion done;
};

/// Host memory on a device that shares it: kernels use the caller's bytes.
std::unique_ptr<Loan> lend_in_place(LoanTerms terms);
/// Host memory by way of `twin`, a pooled frame that is copied from or to it.
std::unique_ptr<Loan> lend_by_copy(LoanTerms terms, Frame twin);
/// A device buffer for each plane. With `hand_over`, they are acquired and released as
/// cl_khr_external_memory demands.
std::unique_ptr<Loan> lend_buffers(LoanTerms terms, const std::vector<cl::Buffer>& buffers,
                                   bool hand_over);

}  // namespace clcam
