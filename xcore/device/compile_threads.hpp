// The threads that build programs for the whole process: up to one for each core, and none while
// there is nothing to build.
#pragma once

#include <functional>
#include <string>

namespace clcam {

/// Runs `task` on one of the threads. Tasks with equal keys run one after the other, so that the
/// second finds in the disk cache what the first has built.
///
/// An exit waits for the tasks that have begun. The others are called with `is_exiting`, and must
/// then return at once.
void compile_in_background(std::string key, std::function<void(bool is_exiting)> task);

}  // namespace clcam
