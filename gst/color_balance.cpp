#include "color_balance.hpp"

#include <gst/video/colorbalance.h>

#include <algorithm>
#include <cmath>

#include "state.hpp"

namespace clcam::gst {
namespace {

/// A channel's values run from minus this to this, over the range of its parameter.
constexpr int channel_end = 1000;

G_DEFINE_QUARK(clcam_channels, channels)

const GList* list_channels(GstColorBalance* balance) {
  State& state = state_of(balance);
  const std::lock_guard lock(state.mutex);
  auto* channels = static_cast<GList*>(g_object_get_qdata(G_OBJECT(balance), channels_quark()));
  if (channels != nullptr) return channels;
  for (const Parameter& parameter : state.handler.type().parameters) {
    if (!parameter.is_balance) continue;
    auto* channel =
        GST_COLOR_BALANCE_CHANNEL(g_object_new(GST_TYPE_COLOR_BALANCE_CHANNEL, nullptr));
    channel->label = g_ascii_strup(parameter.name.c_str(), -1);
    channel->min_value = -channel_end;
    channel->max_value = channel_end;
    channels = g_list_append(channels, channel);
  }
  g_object_set_qdata_full(G_OBJECT(balance), channels_quark(), channels, [](gpointer list) {
    g_list_free_full(static_cast<GList*>(list), g_object_unref);
  });
  return channels;
}

/// Null for a channel of some other element that we do not have.
const Parameter* parameter_of(GstColorBalance* balance, const GstColorBalanceChannel* channel) {
  for (const Parameter& parameter : state_of(balance).handler.type().parameters) {
    if (parameter.is_balance && g_ascii_strcasecmp(parameter.name.c_str(), channel->label) == 0)
      return &parameter;
  }
  return nullptr;
}

gint get_value(GstColorBalance* balance, GstColorBalanceChannel* channel) {
  const Parameter* parameter = parameter_of(balance, channel);
  if (parameter == nullptr) return 0;
  const double value = std::get<double>(state_of(balance).handler.get(parameter->name));
  const double share = (value - parameter->minimum) / (parameter->maximum - parameter->minimum);
  return static_cast<gint>(std::lround((2 * share - 1) * channel_end));
}

void set_value(GstColorBalance* balance, GstColorBalanceChannel* channel, gint value) {
  const Parameter* parameter = parameter_of(balance, channel);
  value = std::clamp(value, -channel_end, channel_end);
  if (parameter == nullptr || value == get_value(balance, channel)) return;
  const double share = (1.0 * value / channel_end + 1) / 2;
  g_object_set(balance, parameter->name.c_str(),
               std::lerp(parameter->minimum, parameter->maximum, share), nullptr);
  gst_color_balance_value_changed(balance, channel, value);
}

void init_interface(gpointer methods, gpointer /*data*/) {
  auto* balance = static_cast<GstColorBalanceInterface*>(methods);
  balance->list_channels = list_channels;
  balance->set_value = set_value;
  balance->get_value = get_value;
  balance->get_balance_type = [](GstColorBalance*) { return GST_COLOR_BALANCE_SOFTWARE; };
}

}  // namespace

void add_color_balance(GType element_type) {
  const GInterfaceInfo info{init_interface, nullptr, nullptr};
  g_type_add_interface_static(element_type, GST_TYPE_COLOR_BALANCE, &info);
}

}  // namespace clcam::gst
