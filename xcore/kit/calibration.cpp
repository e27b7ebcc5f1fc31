#include "kit/calibration.hpp"

#include <algorithm>
#include <map>

#include "document.hpp"
#include "text.hpp"

namespace clcam {
namespace {

using Names = std::initializer_list<std::string_view>;

/// Makes camera_matrix, cameraMatrix and "Camera Matrix" one name.
std::string plain_name(std::string_view written) {
  std::string name = lower_case(written);
  std::erase_if(name, [](char c) { return !std::isalnum(c, std::locale::classic()); });
  return name;
}

/// The first of the names that is a key of `node`, with `suffix` after it.
const DocumentNode* find(const DocumentNode& node, Names names, std::string_view suffix = {}) {
  for (const std::string_view name : names) {
    const auto found =
        std::ranges::find(node.children, text(name, suffix),
                          [](const DocumentNode& child) { return plain_name(child.key); });
    if (found != node.children.end()) return &*found;
  }
  return nullptr;
}

/// Whether it is a list, a list of lists, or a matrix with `data`.
bool is_array(const DocumentNode& node) {
  if (node.children.empty()) return split(node.text, blanks).size() > 1;
  return node.children[0].key.empty() || find(node, {"data"}) != nullptr;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the document.
void append_numbers(const DocumentNode& node, const std::string& key, Numbers& numbers) {
  if (const DocumentNode* data = find(node, {"data"})) return append_numbers(*data, key, numbers);
  for (const std::string_view word : split(node.text, blanks)) {
    const auto number = to_number(word);
    if (!number) {
      fail(Errc::invalid_argument, key, ": \"", word.substr(0, 40),
           "\" is not a finite number with a decimal point");
    }
    numbers.push_back(*number);
  }
  for (const DocumentNode& child : node.children) append_numbers(child, key, numbers);
}

/// Empty if there is no node.
Numbers numbers_of(const DocumentNode* node, std::initializer_list<std::size_t> counts) {
  Numbers numbers;
  if (node == nullptr) return numbers;
  append_numbers(*node, node->key, numbers);
  if (std::ranges::count(counts, numbers.size()) == 0) {
    std::vector<std::string> allowed;
    for (const std::size_t count : counts) allowed.push_back(text(count));
    fail(Errc::invalid_argument, node->key, " has ", numbers.size(), " numbers; it takes ",
         joined(allowed));
  }
  return numbers;
}

/// ROS fills what has not been calibrated with zeros.
bool is_given(const Numbers& numbers) {
  return std::ranges::any_of(numbers, [](double number) { return number != 0; });
}

LensModel model_of(const DocumentNode& camera) {
  using enum LensModel;
  static const std::map<std::string, LensModel> models = {{"", none},
                                                          {"none", pinhole},
                                                          {"plumbbob", pinhole},
                                                          {"radtan", pinhole},
                                                          {"pinhole", pinhole},
                                                          {"rationalpolynomial", pinhole},
                                                          {"radialtangential", pinhole},
                                                          {"fisheye", fisheye},
                                                          {"equi", fisheye},
                                                          {"equidistant", fisheye},
                                                          {"kannalabrandt", fisheye}};
  LensModel model = none;
  // Kalibr's fisheye is a pinhole camera with equidistant distortion, so the later key decides.
  for (const char* key : {"cameramodel", "model", "distortionmodel"}) {
    const DocumentNode* named = find(camera, {key});
    if (named == nullptr) continue;
    const auto known = models.find(plain_name(named->text));
    if (known == models.end()) {
      fail(Errc::unsupported, named->key, " is ", trimmed(named->text).substr(0, 40),
           "; only OpenCV's pinhole and fisheye models are supported");
    }
    model = known->second;
  }
  if (find(camera, {"xi"}) != nullptr) {
    fail(Errc::unsupported, "it has xi, of the omnidirectional model, which is not supported");
  }
  if (const DocumentNode* flag = find(camera, {"fisheyemodel", "fisheye"})) {
    const std::string value = plain_name(flag->text);
    model = value == "0" || value == "false" ? pinhole : fisheye;
  }
  return model;
}

Numbers size_of(const DocumentNode& node) {
  const DocumentNode* width = find(node, {"imagewidth", "width"});
  const DocumentNode* height = find(node, {"imageheight", "height"});
  Numbers size = width != nullptr && height != nullptr
                     ? Numbers{numbers_of(width, {1})[0], numbers_of(height, {1})[0]}
                     : numbers_of(find(node, {"resolution", "imagesize", "dim"}), {2});
  if (!size.empty() && std::min(size[0], size[1]) < 1) {
    fail(Errc::invalid_argument, "the image size is empty");
  }
  return size;
}

/// `suffix` is that of a stereo pair's keys, such as M1 and D1.
Calibration read_camera(const DocumentNode& root, const DocumentNode& camera,
                        const DocumentNode& matrix, std::string_view suffix) try {
  Calibration result{.model = model_of(camera)};
  result.intrinsics = to_intrinsics(numbers_of(&matrix, {4, 9}));
  const DocumentNode* distortion = find(camera,
                                        {"distortioncoefficients", "distortioncoeffs", "distcoeffs",
                                         "distcoeff", "distcoefs", "distortion", "dist", "d"},
                                        suffix);
  if (distortion == nullptr) {
    fail(Errc::invalid_argument, "it has ", matrix.key,
         " but no distortion_coefficients, dist_coeffs or D");
  }
  result.distortion = numbers_of(distortion, {0, 4, 5, 8, 12, 14});
  result.size = size_of(camera);
  if (result.size.empty()) result.size = size_of(root);
  const DocumentNode* part = find(camera, {"roi"});
  const Numbers part_width = numbers_of(part != nullptr ? find(*part, {"width"}) : nullptr, {1});
  if (is_given(part_width) && !result.size.empty() && part_width[0] != result.size[0]) {
    fail(Errc::unsupported, "it has a roi; give the calibration of the whole picture");
  }

  // Without a P, an R is the pose of another camera.
  const Numbers p = numbers_of(find(camera, {"projectionmatrix", "p"}, suffix), {9, 12});
  if (!is_given(p)) return result;
  const std::size_t row = p.size() / 3;
  result.projection = to_intrinsics({p[0], p[row + 1], p[2], p[row + 2]});
  const Numbers r = numbers_of(find(camera, {"rectificationmatrix", "r"}, suffix), {9});
  if (is_given(r)) result.rectification = Affine::linear(r);
  if (std::abs(result.rectification.determinant() - 1) > 0.01) {
    fail(Errc::invalid_argument, "the rectification matrix is no rotation");
  }
  return result;
} catch (const Error& error) {
  return {.refusal = error};
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the document.
void find_cameras(const DocumentNode& root, const DocumentNode& node,
                  std::vector<Calibration>& found) {
  const std::size_t before = found.size();
  for (const char* suffix : {"", "1", "2"}) {
    const DocumentNode* matrix =
        find(node, {"cameramatrix", "intrinsicmatrix", "intrinsics", "intrinsic", "mtx", "k", "m"},
             suffix);
    if (matrix != nullptr && is_array(*matrix))
      found.push_back(read_camera(root, node, *matrix, suffix));
  }
  if (found.size() > before) return;
  for (const DocumentNode& child : node.children) find_cameras(root, child, found);
}

}  // namespace

Numbers to_intrinsics(const Numbers& given) {
  if (given.size() == 9 && (given[6] != 0 || given[7] != 0)) {
    fail(Errc::invalid_argument, "the matrix is transposed: its last row must be 0 0 1");
  }
  Numbers n = given.size() == 9 ? Numbers{given[0], given[4], given[2], given[5]} : given;
  if (!n.empty() && (n[0] <= 0 || n[1] <= 0)) {
    fail(Errc::invalid_argument, "the focal lengths must be positive");
  }
  return n;
}

std::vector<Calibration> read_calibrations(const std::string& path) {
  std::vector<Calibration> cameras;
  if (path.empty()) return cameras;
  const DocumentNode root = read_document(path);
  find_cameras(root, root, cameras);
  if (cameras.empty()) {
    fail(Errc::invalid_argument, path, " has no camera_matrix, K or intrinsics");
  }
  for (Calibration& camera : cameras) {
    if (!camera.refusal) continue;
    camera.refusal = Error(camera.refusal->cause(), text(path, ": ", camera.refusal->what()));
  }
  if (std::ranges::all_of(cameras,
                          [](const Calibration& each) { return each.refusal.has_value(); }))
    throw Error(*cameras[0].refusal);
  return cameras;
}

}  // namespace clcam
