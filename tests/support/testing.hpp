// What every test file uses.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "quirks.hpp"
#include "running.hpp"
#include "shim.hpp"

namespace clcam::test {

/// Succeeds if `step` throws an Error whose message has `part`.
testing::AssertionResult refuses(const std::function<void()>& step, std::string_view part);

/// Whether something that another thread is to bring about does come about.
bool eventually(const std::function<bool()>& holds);

/// A second device, which looks like this. The disguise stays on until the test ends.
std::shared_ptr<Device> disguised_device(const shim::Disguise& disguise);

/// Calls `trial` again and again, and returns the faults that it met. From where the trial calls
/// `arm`, the first OpenCL call fails, next time the second, and so on until there are no more.
long fail_each_call(const std::function<void(const std::function<void()>& arm)>& trial);
/// Succeeds if a message names the call that was made to fail.
testing::AssertionResult names_failed_call(const std::string& message);

/// For suites that run once for each registered handler.
std::vector<std::string> handler_names(const std::function<bool(const Abilities&)>& suits = {});
inline std::string parameter_name(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

}  // namespace clcam::test
