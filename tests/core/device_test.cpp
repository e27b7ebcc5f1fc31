// Choosing devices, and their limits.
#include "clcam/pool.hpp"
#include "testing.hpp"

namespace clcam::test {
namespace {

TEST(Devices, AreChosenByIndexOrPartOfTheName) {
  const std::string name = Device::list().at(0).name;
  std::string shouted = " " + name.substr(1, 6) + "\r\n";
  for (char& letter : shouted) letter = std::toupper(letter, std::locale::classic());
  EXPECT_EQ(Device::open("0")->info().name, name);
  EXPECT_EQ(Device::open(shouted)->info().name, name);
  EXPECT_TRUE(refuses([] { Device::open("abacus"); }, "0: " + name));
  EXPECT_TRUE(refuses([] { Device::open("12"); }, "no OpenCL device matches"));
}

TEST(Limits, AreNamedAtOnce) {
  EXPECT_TRUE(refuses([] { Pool(device()).acquire(info_of("GRAY8", 16385, 1)); }, "16384"));
  const auto small = disguised_device({.max_allocation = 1 << 20});
  EXPECT_TRUE(refuses([&] { Pool(small).acquire(info_of("RGBA", 1024, 1024)); }, "1048576"));
  EXPECT_TRUE(refuses(
      [&] {
        make("denoise", {}, small)
            ->configure(info_of("GRAY8", 1024, 1024), info_of("GRAY8", 1024, 1024));
      },
      "1048576"));
}

}  // namespace
}  // namespace clcam::test
