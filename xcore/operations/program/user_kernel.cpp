#include "operations/program/user_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "device/kernel.hpp"
#include "logging.hpp"
#include "text.hpp"

namespace clcam {
namespace {

constexpr const char* forms =
    "; it must take (global const T *in, global T *out, int width, int height, int out_stride, int "
    "in_stride), where T is uchar, ushort or float, or a read_only and a write_only image2d_t, and "
    "then only scalars";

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

/// A line for each kernel: its name, and then ";kind type name" for each argument. Only a program
/// that was built from source can tell them.
std::string list_signatures(const cl::Program& program) {
  const std::string names = program.getInfo<CL_PROGRAM_KERNEL_NAMES>();
  std::string lines;
  for (const std::string_view name : split(names, ";")) {
    const cl::Kernel kernel(program, std::string(name).c_str());
    lines += name;
    for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i) {
      std::string type = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(i);
      std::erase(type, ' ');
      const bool written =
          kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(i) == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
      const bool global =
          kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(i) == CL_KERNEL_ARG_ADDRESS_GLOBAL;
      lines += text(';',
                    written  ? "written"
                    : global ? "global"
                             : "other",
                    ' ', type, ' ', kernel.getArgInfo<CL_KERNEL_ARG_NAME>(i));
    }
    lines += '\n';
  }
  if (lines.empty()) fail(Errc::invalid_argument, "the source has no kernel");
  return lines;
}

std::string_view pick_signature(std::string_view signatures, const std::string& wanted) {
  const auto lines = split(signatures, "\n");
  std::vector<std::string> names;
  for (const std::string_view line : lines) {
    names.emplace_back(split(line, ";")[0]);
    if (names.back() == wanted || (wanted.empty() && lines.size() == 1)) return line;
  }
  fail(Errc::invalid_argument, "kernel-name must be one of ", joined(names),
       wanted.empty() ? "" : ", not " + wanted);
}

std::optional<Sample> pointed_to(std::string_view type) {
  if (type.ends_with("char*")) return Sample::u8;
  if (type.ends_with("short*")) return Sample::u16;
  return type == "float*" ? std::optional(Sample::f32) : std::nullopt;
}

std::map<std::string_view, int> by_name(const UserKernel::Facts& facts) {
  return {{"in_width", facts.input.width},
          {"in_height", facts.input.height},
          {"index", facts.index},
          {"max_code", facts.max_code}};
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

std::string with_integer_images(const std::string& code, int max_code) {
  if (code.find("_imageui") == std::string::npos && code.find("_imagei") == std::string::npos)
    return code;
  std::string macros;
  for (const auto& [suffix, type] : {std::pair{"ui", "uint4"}, {"i", "int4"}}) {
    macros += text("#undef read_image", suffix, "\n#undef write_image", suffix,
                   "\n#define read_image", suffix, "(...) convert_", type,
                   "_rte(clamp(read_imagef(__VA_ARGS__), 0.0f, 1.0f) * ", max_code, ".0f)",
                   "\n#define write_image", suffix, "(image, at, ...) write_imagef(image, at, ",
                   "convert_float4((", type, ")(__VA_ARGS__)) / ", max_code, ".0f)\n");
  }
  return macros + "#line 1\n" + code;
}

UserKernel* UserKernels::find(Queue& queue, const UserSource& source) {
  constexpr std::size_t most_kept = 8;
  auto known = std::ranges::find(entries_, source, &Entry::source);
  if (known == entries_.end()) known = entries_.insert(known, {source});
  entries_.splice(entries_.begin(), entries_, known);
  if (entries_.size() > most_kept) entries_.pop_back();
  Entry& entry = entries_.front();
  if (!entry.program.valid() || has_failed(entry.program)) {
    entry.program = queue.runtime.programs.request(
        {"your-kernel.cl", source.code, source.options + " -cl-kernel-arg-info"}, list_signatures);
  }
  if (!queue.has_or_awaits(entry.program)) return nullptr;
  return entry.kernel ? &*entry.kernel
                      : &entry.kernel.emplace(queue, entry.program.get(), source.kernel_name);
}

UserKernel::UserKernel(Queue& queue, const BuiltProgram& built, const std::string& kernel_name) {
  const auto& [program, signatures] = built;
  const std::string_view signature = pick_signature(signatures, kernel_name);
  kernel_ = cl::Kernel(program, std::string(split(signature, ";")[0]).c_str());
  read_signature(queue, signature);
  Log{LogLevel::info}("the kernel ", split(signature, ";")[0], " runs ",
                      takes_images_ ? "on images" : "per plane");
  const auto required =
      kernel_.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(queue.runtime.device);
  if (required[0] != 0) {
    required_group_ = cl::NDRange(required[0], required[1]);
  } else if (queue.info.serial) {
    longest_row_ = static_cast<int>(
        std::min(largest_group(queue.runtime, kernel_),
                 queue.runtime.device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0)));
  }
}

cl::NDRange UserKernel::group(Size size) const {
  // Left to itself, a CPU driver picks groups too narrow to vectorise for some widths.
  return size.width <= longest_row_ ? cl::NDRange(size.width, 1) : required_group_;
}

void UserKernel::read_signature(Queue& queue, std::string_view signature) {
  const auto parts = split(signature, ";");
  std::string letters;  // One for each argument.
  for (cl_uint i = 0; i + 1 < parts.size(); ++i) {
    const auto words = split(parts[i + 1], " ");
    const std::string type(words.at(1));
    std::string name(words.size() > 2 ? words[2] : "");
    // PoCL renames whatever has the name of a built-in function, such as step.
    if (name.starts_with("_cl_")) name.erase(0, 4);
    if (type.find("image2d_t") != std::string::npos) {
      const bool out = words[0] == "written";
      (out ? out_image_ : in_image_) = i;
      letters += out ? 'w' : 'r';
    } else if (type == "sampler_t") {
      sampler_ =
          cl::Sampler(queue.runtime.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
      kernel_.setArg(i, sampler_);
      letters += 's';
    } else if (scalar_types().contains(type)) {
      const bool holds_facts = type.ends_with("int") || type == "float";
      scalars_.push_back({i, name, type, holds_facts && by_name({}).contains(name) ? name : ""});
      letters += type.ends_with("int") ? 'i' : 'n';
    } else {
      const auto sample = words[0] == "global" ? pointed_to(type) : std::nullopt;
      if (sample && i == 0) sample_ = *sample;
      letters += sample == sample_ ? 'p' : '?';
    }
  }
  const auto has = [&letters](char letter) { return std::ranges::count(letters, letter); };
  takes_images_ = has('r') == 1 && has('w') == 1 && has('s') <= 1 && has('p') + has('?') == 0;
  if (!takes_images_) {
    if (!letters.starts_with("ppiiii") || letters.find_first_not_of("in", 2) != std::string::npos)
      fail(Errc::invalid_argument, "the kernel ", parts[0], " has an unknown signature", forms);
    scalars_.erase(scalars_.begin(), scalars_.begin() + 4);
  }
  // FFmpeg's kernels take the output, the frame's number and the input.
  const bool is_ffmpegs = letters.starts_with("wir");
  if (is_ffmpegs) scalars_[0].fact = "index";
  resizes_ = is_ffmpegs || std::ranges::any_of(scalars_, [](const Scalar& scalar) {
               return scalar.fact.starts_with("in_");
             });
}

void UserKernel::set_values(const NamedValues& values) {
  for (const auto& [name, value] : values) {
    if (std::ranges::count(scalars_, name, &Scalar::name) == 0) {
      std::vector<std::string> names(scalars_.size());
      std::ranges::transform(scalars_, names.begin(), &Scalar::name);
      fail(Errc::invalid_argument, "args: the kernel has no further argument called ", name,
           "; it has ", names.empty() ? "none" : joined(names));
    }
  }
  for (const Scalar& scalar : scalars_) {
    const auto given = values.find(scalar.name);
    if (given == values.end()) {
      if (scalar.fact.empty())
        fail(Errc::invalid_argument, "args: ", scalar.name, " needs a value");
    } else if (!scalar_types().at(scalar.type)(given->second)) {
      fail(Errc::invalid_argument, "args: ", scalar.type, ' ', scalar.name, " cannot hold ",
           given->second);
    }
  }
  for (Scalar& scalar : scalars_) {
    scalar.has_value = values.contains(scalar.name);
    if (scalar.has_value)
      scalar_types().at(scalar.type)(values.at(scalar.name))(kernel_, scalar.index);
  }
}

void UserKernel::set_facts(const Facts& facts) {
  for (const Scalar& scalar : scalars_) {
    if (scalar.has_value) continue;
    scalar_types().at(scalar.type)(by_name(facts).at(scalar.fact))(kernel_, scalar.index);
  }
}

void UserKernel::set_plane(const cl::Buffer& in, const cl::Buffer& out, Size size, int out_stride,
                           int in_stride) {
  kernel_.setArg(0, in);
  kernel_.setArg(1, out);
  cl_uint index = 2;
  for (const cl_int value : {size.width, size.height, out_stride, in_stride})
    kernel_.setArg(index++, value);
}

void UserKernel::set_images(const cl::Image2D& in, const cl::Image2D& out) {
  kernel_.setArg(in_image_, in);
  kernel_.setArg(out_image_, out);
}

}  // namespace clcam
