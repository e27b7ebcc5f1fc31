// Look-up tables, against FFmpeg, and the parsers under mutation.
#include <fstream>
#include <regex>

#include "testing.hpp"

namespace clcam::test {
namespace {

const std::string identity =
    "LUT_3D_SIZE 2\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n";

Picture graded(const std::string& cube, const Picture& in,
               const char* interpolation = "tetrahedral") {
  return run("lut", {{"location", temporary_file(cube)}, {"interpolation", interpolation}}, in);
}

TEST(Lut, MatchesFfmpeg) {
  cv::RNG generator(3);
  std::string cube = "LUT_3D_SIZE 5\n";
  for (int i = 0; i < 375; ++i) cube += text(generator.uniform(-0.1, 1.1), i % 3 == 2 ? '\n' : ' ');
  const Picture in = Picture::random(info_of("RGBA", 99, 20));
  Picture deep{info_of("RGBA64_LE", 99, 20), {}};
  for (const auto& component : in.c) deep.c.emplace_back(component * 257);
  HostFrame host(deep);
  const std::string input = temporary_file({host.bytes.begin(), host.bytes.end()});
  const std::string cube_file = temporary_file(cube, ".cube");
  for (const char* interpolation : {"tetrahedral", "trilinear"}) {
    const std::string command =
        text("ffmpeg -v error -f rawvideo -pix_fmt rgba64le -s 99x20 -i ", input,
             " -vf lut3d=", cube_file, ":interp=", interpolation, " -f rawvideo - 2>/dev/null");
    FILE* pipe = popen(command.c_str(), "r");
    const std::size_t got = fread(host.bytes.data(), 1, host.bytes.size(), pipe);
    if (WEXITSTATUS(pclose(pipe)) == 127) GTEST_SKIP() << "FFmpeg is not installed";
    ASSERT_EQ(got, host.bytes.size());
    const Picture out = graded(cube, in, interpolation);
    for (int c = 0; c < 4; ++c)
      EXPECT_LE(max_difference(out.c[c], host.picture().c[c] / 257), 0.52) << interpolation;
  }
}

TEST(Lut, AppliesCurvesDomainsAndAShaperBeforeTheCube) {
  const Picture in = Picture::flat(info_of("RGBA", 40, 2), {51, 102, 204, 9});
  const auto gives = [&](const std::string& cube, const cv::Scalar& codes) {
    return max_difference(graded(cube, in), Picture::flat(in.info, codes));
  };
  EXPECT_EQ(gives("LUT_1D_SIZE 3\n1 0 0\n0 1 0\n0 0 1\n", {153, 204, 153, 9}), 0);
  EXPECT_EQ(gives("DOMAIN_MIN 0 0 -1\nDOMAIN_MAX 0.5 2 2\n" + identity, {102, 51, 153, 9}), 0);
  EXPECT_EQ(gives("LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\nLUT_3D_INPUT_RANGE 0 4\nLUT_3D_SIZE 2\n8 "
                  "0 0\n0 16 8\n" +
                      identity.substr(14),
                  {255, 204, 204, 9}),
            0);
}

TEST(Lut, ReadsFilesAsPeopleSaveThem) {
  const Picture in = Picture::random(info_of("RGBA", 40, 2));
  const auto with = [](const char* from, const char* to) {
    return std::regex_replace(identity, std::regex(from), to);
  };
  for (const std::string& cube :
       {with("\n", "\r\n"), with("\n", "\r"), with(" ", "\t"), with("\n", "  # note\n\n "),
        with("LUT_3D_SIZE", "lut_3d_size"), with("1", "+1.0E0"),
        "\xEF\xBB\xBFTITLE \"Caf\xE9 #1\"\n" + identity.substr(0, identity.size() - 1)}) {
    EXPECT_EQ(max_difference(graded(cube, in), in), 0) << cube;
  }
}

TEST(Lut, RefusesBrokenFilesByLine) {
  const std::vector<std::pair<std::string, const char*>> cases = {
      {"", "line 1: there is no LUT"},
      {"#\nLUT_3D_SIZE 257\n", "line 2: the size is 257"},
      {"0 0 0\n", "line 1: data comes before"},
      {"LUT_3D_SIZE 2\r\n0 0 0\r\n0 0\r\n", "line 3: expected 3"},
      {"LUT_3D_SIZE 2\n0,5 0 0\n", "line 2: \"0,5\""},
      {"LUT_3D_SIZE 2\n0 0 0\n", "line 2: the file ends after 1 of 8"},
      {identity + "0 0 0", "line 10: there are more"},
      {"DOMAIN_MIN 1 1 1\nDOMAIN_MAX 1 1 1\n" + identity, "line 2: the domain"},
      {std::string("L\0U\0T\0", 6), "UTF-8"}};
  for (const auto& each : cases)
    EXPECT_TRUE(refuses(
        [&] {
          make("lut", {{"location", temporary_file(each.first)}});
        },
        each.second));
}

TEST(Parsers, AcceptOrRefuseWhateverTheyAreGiven) {
  const std::vector<std::string> pieces = {"0",           "-",
                                           "e",           "1e39",
                                           "nan",         " ",
                                           "\n",          "\r",
                                           ";",           ",",
                                           "#",           "[",
                                           "]",           "=",
                                           "0x",          ".",
                                           "\xFF",        "LUT_1D_SIZE 2\n",
                                           "DOMAIN_MAX ", std::string(1, '\0')};
  const std::string path = temporary_file("");
  cv::RNG generator(7);
  for (const auto& [type, name, seed] : {std::tuple{"lut", "location", identity},
                                         {"convolve", "kernel", "1 2 1; 2 4 2"},
                                         {"warp", "matrix", "1 0 0 0 1 0"},
                                         {"program", "args", "a=1,b=2.5"}}) {
    Handler handler(type);
    int accepted = 0;
    constexpr int rounds = 3000;
    for (int round = 0; round < rounds; ++round) {
      std::string mutant = seed;
      for (int edits = 1 + round % 4; edits > 0; --edits) {
        mutant.replace(generator(mutant.size()), generator(3), pieces[generator(pieces.size())]);
      }
      if (type == std::string("lut"))
        std::ofstream(path, std::ios::binary) << std::exchange(mutant, path);
      try {
        handler.set(name, mutant);
        ++accepted;
      } catch (const Error& error) {
        ASSERT_TRUE(std::string_view(error.what()).starts_with(name)) << error.what();
      }
    }
    EXPECT_GT(accepted, 0) << type;
    EXPECT_LT(accepted, rounds) << type;
  }
}

}  // namespace
}  // namespace clcam::test
