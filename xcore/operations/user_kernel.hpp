// A user's compiled kernel, and what its signature asks for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "device/runtime.hpp"

namespace clcam {

struct UserSource {
  std::string code;
  std::string kernel_name;  ///< May be empty if there is only one kernel.
  std::string options;
  bool operator==(const UserSource&) const = default;
};

using NamedValues = std::map<std::string, double>;

/// Reads "name=value,...".
NamedValues parse_named_values(std::string_view written);

// NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
class UserKernel {
 public:
  /// Throws with the build log, or with what is wrong with the signature.
  UserKernel(Runtime& runtime, const UserSource& source);

  [[nodiscard]] bool takes_images() const { return takes_images_; }
  [[nodiscard]] const cl::Kernel& handle() const { return kernel_; }

  /// The work-groups for this many work-items.
  [[nodiscard]] cl::NDRange group(Size size) const;

  /// Sets the further scalar arguments. Throws, and sets none, unless they match exactly.
  void set_values(const NamedValues& values);
  void set_plane(const cl::Buffer& in, const cl::Buffer& out, int width, int height, int stride);
  void set_images(const cl::Image2D& in, const cl::Image2D& out);

 private:
  struct Scalar {
    cl_uint index;
    std::string name;
    std::string type;
  };

  void read_signature(Runtime& runtime);

  cl::Kernel kernel_;
  int longest_row_ = 0;  ///< Of a group that is a whole row.
  bool takes_images_ = false;
  cl_uint in_image_ = 0;
  cl_uint out_image_ = 0;
  cl::Sampler sampler_;
  std::vector<Scalar> scalars_;
};

}  // namespace clcam
