#include "operations/user_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "device/kernel.hpp"
#include "text.hpp"

namespace clcam {
namespace {

constexpr const char* forms =
    "; it must take (global const uchar *in, global uchar *out, int width, int height, int "
    "out_stride, int in_stride) or a read_only and a write_only image2d_t, and then only scalars";

using Setter = std::function<void(cl::Kernel&, cl_uint)>;

/// Null if the type cannot hold the value.
template <class T>
Setter setter(double value) {
  using Limits = std::numeric_limits<T>;
  if (value < Limits::lowest() || value > Limits::max()) return nullptr;
  if (Limits::is_integer && value != std::floor(value)) return nullptr;
  return
      [value](cl::Kernel& kernel, cl_uint index) { kernel.setArg(index, static_cast<T>(value)); };
}

const std::map<std::string, Setter (*)(double)>& scalar_types() {
  static const std::map<std::string, Setter (*)(double)> types = {
      {"char", setter<cl_char>},     {"uchar", setter<cl_uchar>}, {"short", setter<cl_short>},
      {"ushort", setter<cl_ushort>}, {"int", setter<cl_int>},     {"uint", setter<cl_uint>},
      {"float", setter<cl_float>}};
  return types;
}

cl::Kernel pick_kernel(const cl::Program& program, const std::string& wanted) {
  const std::string listed = program.getInfo<CL_PROGRAM_KERNEL_NAMES>();
  const auto names = split(listed, ";");
  if (wanted.empty() && names.size() == 1) return {program, std::string(names[0]).c_str()};
  if (std::ranges::count(names, wanted) > 0) return {program, wanted.c_str()};
  if (names.empty()) fail(Errc::invalid_argument, "the source has no kernel");
  fail(Errc::invalid_argument, "kernel-name must be one of ", joined({names.begin(), names.end()}),
       wanted.empty() ? "" : ", not " + wanted);
}

}  // namespace

NamedValues parse_named_values(std::string_view written) {
  NamedValues values;
  for (const auto item : split(without_bom(written), ",;\r\n")) {
    const auto equals = item.find('=');
    auto number = item.substr(equals == std::string_view::npos ? item.size() : equals + 1);
    if (number.ends_with('f') && number.find('.') != std::string_view::npos)
      number.remove_suffix(1);
    const auto value = to_number(number);
    if (!value) fail(Errc::invalid_argument, '"', item, "\" is not name=number");
    if (!values.emplace(trimmed(item.substr(0, equals)), *value).second) {
      fail(Errc::invalid_argument, item.substr(0, equals), " is given twice");
    }
  }
  return values;
}

UserKernel::UserKernel(Runtime& runtime, const UserSource& source)
    : kernel_(pick_kernel(
          runtime.programs.compile(source.code, source.options + " -cl-kernel-arg-info"),
          source.kernel_name)) {
  read_signature(runtime);
  if (runtime.info.serial &&
      kernel_.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(runtime.device)[0] == 0) {
    longest_row_ =
        static_cast<int>(std::min(largest_group(runtime, kernel_),
                                  runtime.device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0)));
  }
}

cl::NDRange UserKernel::group(Size size) const {
  // Left to itself, a CPU driver picks groups too narrow to vectorise for some widths.
  return size.width <= longest_row_ ? cl::NDRange(size.width, 1) : cl::NullRange;
}

void UserKernel::read_signature(Runtime& runtime) {
  const cl_uint count = kernel_.getInfo<CL_KERNEL_NUM_ARGS>();
  std::string signature;  // A letter for each argument.
  for (cl_uint i = 0; i < count; ++i) {
    const std::string type = kernel_.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(i);
    const auto space = kernel_.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(i);
    if (type.find("image2d_t") != std::string::npos) {
      const bool out =
          kernel_.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(i) == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
      (out ? out_image_ : in_image_) = i;
      signature += out ? 'w' : 'r';
    } else if (type == "sampler_t") {
      sampler_ = cl::Sampler(runtime.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
      kernel_.setArg(i, sampler_);
      signature += 's';
    } else if (scalar_types().contains(type)) {
      scalars_.push_back({i, kernel_.getArgInfo<CL_KERNEL_ARG_NAME>(i), type});
      signature += type.ends_with("int") ? 'i' : 'n';
    } else {
      signature += space == CL_KERNEL_ARG_ADDRESS_GLOBAL && type.ends_with("char*") ? 'p' : '?';
    }
  }
  const auto has = [&signature](char letter) { return std::ranges::count(signature, letter); };
  takes_images_ = has('r') == 1 && has('w') == 1 && has('s') <= 1 && has('p') + has('?') == 0;
  if (takes_images_) return;
  if (!signature.starts_with("ppiiii") ||
      signature.find_first_not_of("in", 2) != std::string::npos) {
    fail(Errc::invalid_argument, "the kernel ", kernel_.getInfo<CL_KERNEL_FUNCTION_NAME>(),
         " has an unknown signature", forms);
  }
  scalars_.erase(scalars_.begin(), scalars_.begin() + 4);
}

void UserKernel::set_values(const NamedValues& values) {
  for (const auto& [name, value] : values) {
    if (std::ranges::count(scalars_, name, &Scalar::name) == 0) {
      fail(Errc::invalid_argument, "args: the kernel has no further argument called ", name);
    }
  }
  std::vector<Setter> setters;
  for (const auto& [index, name, type] : scalars_) {
    const auto given = values.find(name);
    if (given == values.end()) fail(Errc::invalid_argument, "args: ", name, " needs a value");
    setters.push_back(scalar_types().at(type)(given->second));
    if (!setters.back()) {
      fail(Errc::invalid_argument, "args: ", type, ' ', name, " cannot hold ", given->second);
    }
  }
  for (std::size_t i = 0; i < setters.size(); ++i) setters[i](kernel_, scalars_[i].index);
}

void UserKernel::set_plane(const cl::Buffer& in, const cl::Buffer& out, int width, int height,
                           int stride) {
  kernel_.setArg(0, in);
  kernel_.setArg(1, out);
  cl_uint index = 2;
  for (const cl_int value : {width, height, stride, stride}) kernel_.setArg(index++, value);
}

void UserKernel::set_images(const cl::Image2D& in, const cl::Image2D& out) {
  kernel_.setArg(in_image_, in);
  kernel_.setArg(out_image_, out);
}

}  // namespace clcam
