#include "graph/repacker.hpp"

#include "arithmetic.hpp"
#include "frames/siting.hpp"
#include "frames/words.hpp"
#include "graph/intermediate.hpp"

namespace clcam {

FrameInfo Repacker::plan(Queue& queue, const FrameInfo& info, Access access, bool dithers) {
  const Format& packed = *info.format;
  plain_ = {};
  if (packed.unpacks_to.empty()) {
    allocated_ = {};
    return info;
  }
  FrameInfo plain = info;
  plain.format = &packed.unpacked();
  const Word word = word_of(packed);
  std::string fields;
  for (const auto& [at, bits, low_at, low_bits] : word.fields)
    fields += text('{', at, ',', bits, ',', low_at, ',', low_bits, "},");
  kernel_.build(
      queue, "kit/repack.cl", "repack",
      Defines()
          .add("PACKED_FORMAT", packed)
          .add("PLAIN_FORMAT", *plain.format)
          .add("IN_FORMAT", "PLAIN_FORMAT")
          .add("WORD_BYTES", word.bytes)
          .add("WORD_SAMPLES", word.samples)
          .add("FIELDS", '{' + fields + '}')
          .add("GROUP", pixels_per_group(packed))
          .add("PACKS", access == Access::write ? 1 : 0)
          .add("DITHERS", dithers ? 1 : 0)
          .add("COSITED", packed.chroma_shift_x == 2 && chroma_site_x(info) == 0 ? 1 : 0));

  // Rows have room for a last whole group. Halved chroma of a field may have one row more than
  // that of a frame of its size.
  const Size size = plain.samples();
  ensure_frame(allocated_, queue,
               {plain.format, size.width, size.height + (plain.field != Field::both ? 1 : 0)},
               round_up(size.width, pixels_per_group(packed)) - size.width);
  plain_ = {plain, allocated_.planes};
  return plain;
}

const Frame& Repacker::unpacked(Batch& batch, const Frame& in) {
  if (!is_needed()) return in;
  launch(batch, in.info, in, plain_);
  return plain_;
}

void Repacker::pack(Batch& batch, const Frame& out) {
  if (is_needed()) launch(batch, out.info, plain_, out);
}

void Repacker::launch(Batch& batch, const FrameInfo& packed, const Frame& from, const Frame& to) {
  cl_int4 row_bytes{};
  for (int c = 0; c < packed.format->colours(); ++c)
    row_bytes.s[c] = static_cast<cl_int>(packed.row_bytes(packed.format->component.at(c).plane));
  batch.launch(kernel_, kernel_.blocks(packed.samples(), {pixels_per_group(*packed.format), 1}),
               row_bytes, reads(from), writes(to));
}

}  // namespace clcam
