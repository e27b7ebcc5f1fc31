// A user's compiled kernel, and what its signature asks for.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "clcam/frame.hpp"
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

/// Our images hold values from 0 to 1. This makes read_imageui() and its kin give and take codes
/// from 0 to `max_code`, in a source that uses them.
std::string with_integer_images(const std::string& code, int max_code);

// NOLINTNEXTLINE(bugprone-exception-escape): CLHPP throws if the driver loses a handle.
class UserKernel {
 public:
  /// The values of the arguments that need none in `args`.
  struct Facts {
    Size input;  ///< Of the plane or image.
    int index = 0;
    int max_code = 0;
  };

  /// Throws with what is wrong with the signature.
  UserKernel(Queue& queue, const BuiltProgram& built, const std::string& kernel_name);

  [[nodiscard]] bool takes_images() const { return takes_images_; }
  /// What the per-plane form points to.
  [[nodiscard]] Sample sample() const { return sample_; }
  /// Whether it is written for an input of another size than its output.
  [[nodiscard]] bool resizes() const { return resizes_; }
  [[nodiscard]] const cl::Kernel& handle() const { return kernel_; }

  /// The work-groups for this many work-items.
  [[nodiscard]] cl::NDRange group(Size size) const;

  /// Sets the further scalar arguments. Throws, and sets none, unless they match exactly.
  void set_values(const NamedValues& values);
  void set_facts(const Facts& facts);
  /// Strides count samples.
  void set_plane(const cl::Buffer& in, const cl::Buffer& out, Size size, int out_stride,
                 int in_stride);
  void set_images(const cl::Image2D& in, const cl::Image2D& out);

 private:
  struct Scalar {
    cl_uint index;
    std::string name;
    std::string type;
    std::string fact{};      ///< The name of the fact that it can take, if any.
    bool has_value = false;  ///< Whether `args` gives it one.
  };

  void read_signature(Queue& queue, std::string_view signature);

  cl::Kernel kernel_;
  int longest_row_ = 0;  ///< Of a group that is a whole row.
  cl::NDRange required_group_;
  bool takes_images_ = false;
  bool resizes_ = false;
  Sample sample_ = Sample::u8;
  cl_uint in_image_ = 0;
  cl_uint out_image_ = 0;
  cl::Sampler sampler_;
  std::vector<Scalar> scalars_;
};

/// The last few kernels of one operation, so that going back to one of them builds nothing.
class UserKernels {
 public:
  /// Null if the queue now awaits the program. Throws with the build log, or as UserKernel does.
  /// The kernel stays valid until the next call.
  UserKernel* find(Queue& queue, const UserSource& source);

 private:
  struct Entry {
    UserSource source;
    PendingProgram program{};
    std::optional<UserKernel> kernel{};
  };
  std::list<Entry> entries_;  ///< The last one used is first.
};

}  // namespace clcam
