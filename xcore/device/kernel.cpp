#include "device/kernel.hpp"

#include <algorithm>

#include "arithmetic.hpp"

namespace clcam {

Defines& Defines::add(std::string_view name, std::string_view value) {
  text_.append("#define ").append(name).append(" ").append(value).append("\n");
  return *this;
}

Defines& Defines::add(std::string_view name, double value) {
  return add(name, text(std::showpoint, value, 'f'));
}

Defines& Defines::add(std::string_view name, const Format& format) {
  const auto nibbles = [&format](int Component::*member) {
    int packed = 0;
    for (int c = 0; c < 4; ++c) packed |= format.component.at(c).*member << (4 * c);
    return packed;
  };
  std::string fields;
  for (const int field :
       {static_cast<int>(format.sample), format.shift, static_cast<int>(format.full_scale()),
        format.colours(), static_cast<int>(format.alpha), format.chroma_shift_x,
        format.chroma_shift_y, nibbles(&Component::plane), nibbles(&Component::offset),
        nibbles(&Component::step)}) {
    fields += std::to_string(field) + ',';
  }
  return add(name, "((Format){" + fields + "})");
}

std::size_t largest_group(const Runtime& runtime, const cl::Kernel& kernel) {
  return std::min(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(runtime.device),
                  runtime.info.max_work_group);
}

void Kernel::build(Runtime& runtime, std::string_view file, const char* name,
                   const Defines& defines) {
  std::string key = defines.str() + name;
  if (key == key_) return;
  key_.clear();
  kernel_ = cl::Kernel(runtime.programs.get(file, defines.str()), name);
  tuning_ = &runtime.tuning;
  max_group_ = largest_group(runtime, kernel_);
  max_items_ = runtime.device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  key_ = std::move(key);
}

Grid Kernel::blocks(Size size, Size block) const {
  const std::size_t across = divide_up(size.width, block.width);
  const std::size_t down = divide_up(size.height, block.height);
  if (tuning_->serial) return {{1, down}, {1, 1}};
  const auto width =
      std::min({static_cast<std::size_t>(tuning_->group.width), max_group_, max_items_.at(0)});
  const auto height = std::min(
      {static_cast<std::size_t>(tuning_->group.height), max_group_ / width, max_items_.at(1)});
  return {{round_up(across, width), round_up(down, height)}, {width, height}};
}

Grid Kernel::groups(int count, int items) const {
  const auto size = tuning_->serial
                        ? 1
                        : std::min({static_cast<std::size_t>(items), max_group_, max_items_.at(0)});
  return {{count * size}, {size}};
}

}  // namespace clcam
