// An element's streaming state, from start to stop. Both kinds of element are shells over it.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "buffers.hpp"
#include "negotiation.hpp"
#include "output.hpp"
#include "overlays.hpp"
#include "weaver.hpp"

namespace clcam::gst {

/// Used by the streaming thread alone. Its methods throw, and the element reports it.
class Session {
 public:
  /// What belongs to one sink pad.
  struct Input {
    BufferBinder binder;
    Allocator allocator;
    Owned<GstCaps> caps{};
    std::optional<Stream> stream{};
    Orientation orientation = Orientation::identity;  ///< From the image-orientation tag.

    /// The stream's frames, with the tag's orientation.
    [[nodiscard]] FrameInfo info() const;
  };
  /// One buffer for each input that has one, by the input's number.
  using Buffers = std::vector<std::pair<int, GstBuffer*>>;
  /// Gives a writable buffer for each output that some inputs make. It stays the caller's.
  using NextOutput = std::function<GstBuffer*(bool is_last)>;

  /// The handler must be open.
  Session(GstElement* element, Handler& handler, OutputMemory memory);

  /// Inputs begin to exist when they are first named.
  Input& input(int number = 0);
  /// Says which sink pads there are, and forgets the inputs of any others.
  void keep_inputs(const std::vector<int>& numbers);
  void set_input_caps(int number, GstCaps* caps);
  [[nodiscard]] bool has_caps(int number) const {
    return inputs_.contains(number) && inputs_.at(number).stream;
  }
  [[nodiscard]] bool has_any_caps() const;

  /// The parameters that frames get. They lag behind the properties while those do not work, or
  /// while a live stream does not wait for their kernels.
  [[nodiscard]] const Snapshot& parameters() const { return parameters_; }
  /// Follows the properties as far as they suit the next buffers, or without those the caps.
  /// Returns whether the output must be negotiated anew.
  bool update_parameters(const Buffers& next = {});

  /// The output among `offers` that suits the inputs best.
  [[nodiscard]] Owned<GstCaps> choose_output(GstCaps* offers) const {
    return choose_output(parameters_, offers);
  }
  /// What the inputs allow and downstream takes.
  [[nodiscard]] Owned<GstCaps> possible_outputs() const;
  [[nodiscard]] bool is_negotiated() const { return is_negotiated_; }
  /// Checks the plan, and starts the compiler without waiting for it.
  void set_output_caps(const GstCaps* caps);
  /// Reads downstream's answer to an allocation query, or null if it gave none.
  void note_downstream(GstQuery* allocation);
  /// Fills in an allocation query from upstream.
  void propose_allocation(int number, GstQuery* allocation);
  OutputBuffers& outputs() { return outputs_; }

  /// What is in doubt about the input's caps, or "".
  [[nodiscard]] std::string caps_warning() const;
  [[nodiscard]] bool only_measures() const { return handler_.type().abilities.only_measures; }
  /// Whether the handler changes nothing for these caps.
  [[nodiscard]] bool is_idle() const;
  /// Whether this buffer can go downstream as it is.
  [[nodiscard]] bool can_pass(GstBuffer* buffer) const;

  // These three throw LostFrame, having changed nothing, for a frame that upstream could not fill,
  // and Errc::cancelled if the element is flushed or stopped while it waits for the compiler.

  /// For several streams. The outputs get their regions, or if they are data a meta that names
  /// them.
  void join(const Buffers& in, const NextOutput& next);
  /// For one input, whose timestamps and metas go to the outputs that show it. Returns false while
  /// a handler that looks ahead has no output yet. With a null `in`, it gives what it owes for a
  /// frame.
  bool transform(GstBuffer* in, const NextOutput& next);
  /// For a handler that only measures: adds the results to a writable buffer that passes through.
  void measure(GstBuffer* buffer);
  [[nodiscard]] bool owes_output() const { return !awaiting_output_.empty(); }
  /// How many frames later an input is shown, with these parameters.
  [[nodiscard]] int delay(const Snapshot& parameters) const;
  /// The buffer itself, unless it has one field. Then a frame for every second buffer, or null.
  Owned<GstBuffer> whole_frame(Owned<GstBuffer> buffer);

  /// Whether frames come in the reverse order of their times. So then must the fields of each.
  bool plays_backwards = false;
  /// What an aggregator has lined up for the output that it is making, by the inputs' numbers.
  std::optional<std::vector<std::pair<int, Owned<GstBuffer>>>> lined_up;

  /// Forgets earlier frames.
  void reset();
  /// Gives back the buffers that upstream has lent to the device.
  void drain();

 private:
  [[nodiscard]] Owned<GstCaps> choose_output(const Snapshot& parameters, GstCaps* offers) const;
  /// The streams as a request that has no buffers yet.
  [[nodiscard]] Handler::Request describe_streams() const;
  [[nodiscard]] Handler::Input describe_buffer(int number, GstBuffer* buffer,
                                               const Snapshot& parameters) const;
  /// A request whose output has no planes yet. Its inputs are valid while `sources` lives.
  Handler::Request bind_inputs(const Buffers& in, std::vector<BoundFrame>& sources);
  /// Gives the request what the buffers' metas and flags say. `shown` is the one that it will show.
  void fill_roles(Handler::Request& request, const Buffers& in, GstBuffer* shown);
  using Outputs = std::vector<std::pair<GstBuffer*, Results>>;
  Outputs process(const Buffers& in, GstBuffer* shown, const NextOutput& next);
  [[nodiscard]] FrameInfo propose(const Snapshot& parameters) const;
  [[nodiscard]] Rate natural_rate(const Snapshot& parameters) const;
  [[nodiscard]] const Input& first_input() const;
  [[nodiscard]] bool is_flushing() const;
  [[nodiscard]] bool is_live() const;

  GstElement* element_;
  Handler& handler_;
  Snapshot parameters_;
  bool is_lagging_ = false;  ///< Whether the last update left `parameters_` behind.
  std::map<int, Input> inputs_;
  Stream out_;
  bool is_negotiated_ = false;  ///< Whether `out_` was chosen for the present inputs.
  bool downstream_reads_video_meta_ = false;
  BufferBinder output_binder_;
  OutputBuffers outputs_;
  Overlays overlays_;
  Weaver weaver_;
  /// The parameters of the last frame, before and after fill_roles(). While the buffers say the
  /// same, frames share a snapshot, and so a plan.
  std::optional<std::pair<Snapshot, Snapshot>> filled_;
  /// For a handler that looks ahead: the times and metas of the inputs that no output has shown
  /// yet, the last input, and the calls so far.
  std::deque<Owned<GstBuffer>> awaiting_output_;
  Owned<GstBuffer> last_input_;
  std::uint64_t calls_ = 0;
  std::vector<std::pair<int, GstClockTime>> last_joined_;  ///< The inputs' numbers and times.
};

}  // namespace clcam::gst
