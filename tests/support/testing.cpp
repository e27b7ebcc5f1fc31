#include "testing.hpp"

namespace clcam::test {
namespace {

/// After each test, takes off the disguise and reports what the shim saw.
class ShimWatch : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    shim::restore();
    for (const auto& rule : shim::take_violations()) ADD_FAILURE() << rule;
  }
};

}  // namespace

testing::AssertionResult refuses(const std::function<void()>& step, std::string_view part) {
  try {
    step();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(part) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message lacks \"" << part << "\": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

bool eventually(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 3000 && !holds(); ++tries) usleep(10000);
  return holds();
}

std::shared_ptr<Device> disguised_device(const shim::Disguise& disguise) {
  device();
  shim::disguise(disguise);
  return Device::open();
}

long fail_each_call(const std::function<void(const std::function<void()>& arm)>& trial) {
  long number = 0;
  for (;; ++number) {
    trial([number] { shim::fail_call(number); });
    shim::fail_call(-1);
    if (shim::failed_call().empty() || testing::Test::HasFailure()) break;
  }
  std::cout << "  " << number << " faults\n";
  return number;
}

testing::AssertionResult names_failed_call(const std::string& message) {
  // CLHPP misspells the letter case of some.
  const bool named =
      strcasestr(message.c_str(), (shim::failed_call() + " failed").c_str()) != nullptr;
  return testing::AssertionResult(named) << shim::failed_call() << ": " << message;
}

std::vector<std::string> handler_names(const std::function<bool(const Abilities&)>& suits) {
  std::vector<std::string> names;
  for (const HandlerType& type : handler_types()) {
    if (!suits || suits(type.abilities)) names.push_back(type.name);
  }
  return names;
}

}  // namespace clcam::test

int main(int argc, char** argv) {
  shim::install();
  // ThreadSanitizer cannot follow OpenCV's threads.
  cv::setNumThreads(0);
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new clcam::test::ShimWatch);
  return RUN_ALL_TESTS();
}
