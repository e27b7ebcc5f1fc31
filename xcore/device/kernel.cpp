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
  if (name != "OUT_FORMAT") {
    if (input_format_ != nullptr && input_format_ != &format) add("MIXED_FORMATS", 1);
    input_format_ = &format;
  }
  return add(name, "((Format){" + fields + "})");
}

std::size_t largest_group(const Runtime& runtime, const cl::Kernel& kernel) {
  return std::min(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(runtime.device),
                  runtime.info.max_work_group);
}

void Kernel::build(Queue& queue, std::string_view file, const char* name, const Defines& defines) {
  std::string key = defines.str() + name;
  if (const auto known = std::ranges::find(variants_, key, &Variant::key); known != variants_.end())
    return void(std::rotate(known, known + 1, variants_.end()));
  Runtime& runtime = queue.runtime;
  const PendingProgram pending = runtime.programs.request(file, defines.str());
  if (!queue.has_or_awaits(pending)) return;
  tuning_ = &runtime.tuning;
  max_items_ = runtime.device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  const cl::Kernel kernel(pending.get().program, name);
  variants_.push_back({std::move(key), kernel, largest_group(runtime, kernel)});
  constexpr std::size_t most_variants = 32;
  if (variants_.size() > most_variants) variants_.erase(variants_.begin());
}

LaunchRange Kernel::blocks(Size size, Size block) const {
  const std::size_t across = divide_up(size.width, block.width);
  const std::size_t down = divide_up(size.height, block.height);
  if (tuning_->serial) return {{1, down}, {1, 1}};
  const std::size_t largest = variants_.back().largest_group;
  const auto width =
      std::min({static_cast<std::size_t>(tuning_->group.width), largest, max_items_.at(0)});
  const auto height = std::min(
      {static_cast<std::size_t>(tuning_->group.height), largest / width, max_items_.at(1)});
  return {{round_up(across, width), round_up(down, height)}, {width, height}};
}

LaunchRange Kernel::groups(int count, int items) const {
  const std::size_t largest = variants_.back().largest_group;
  const auto size =
      tuning_->serial ? 1 : std::min({static_cast<std::size_t>(items), largest, max_items_.at(0)});
  return {{count * size}, {size}};
}

}  // namespace clcam
