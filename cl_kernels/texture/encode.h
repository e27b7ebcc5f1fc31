// Compresses a picture of RGBA, in bytes or for BC6H in halves. The host defines TEXTURE and
// HAS_ALPHA, and each family of formats defines encoded().
#include "texture/block.h"

enum { BC1, BC3, BC4, BC5, BC6H, BC7, ETC2 };

INLINE Bits encoded(const Block* block);

#define BLOCK_WORDS (TEXTURE == BC1 || TEXTURE == BC4 || TEXTURE == ETC2 ? 2 : 4)

/// The bits of a half, which grow about as its logarithm. Negative numbers and NaN become 0.
INLINE floatv as_magnitude(uintv bits) {
  return bits > 0x7c00 ? 0 : minv(to_float(as_intv(bits)), 0x7bff);
}

/// The blocks from number x of a row of them on. The picture's edges repeat.
INLINE void load_blocks(global const uchar* picture, uint stride, int2 size, int x, int y,
                        Block* block) {
  UNROLLED(i, TEXELS) {
    global const uchar* line = picture + (size_t)MIN(4 * y + i / 4, size.y - 1) * stride;
    const intv column = MIN(4 * (x + LANE_INDEX) + i % 4, (intv)(size.x - 1));
    UNROLLED(c, 4) {
      block->at[i].c[c] =
          TEXTURE == BC6H
              ? as_magnitude(gather_words(line + c / 2 * 4, 8 * column) >> c % 2 * 16 & 0xffff)
              : to_float(as_intv(gather_words(line, 4 * column) >> 8 * c & 255));
    }
  }
}

/// The blocks go to byte `start` of the output, row by row.
SHAPED_KERNEL void encode(int2 size, uint start, global const uchar* restrict in, uint2 in_layout,
                          global uchar* restrict out, uint2 out_layout) {
  const int y = get_global_id(1), across = (size.x + 3) / 4;
  if (4 * y >= size.y) return;
  out += out_layout.x + start + (size_t)y * across * 4 * BLOCK_WORDS;
  const bool is_aligned = (size_t)out % 4 == 0;
  FOR_EACH_BLOCK(x, LANES, across) {
    Block block;
    load_blocks(in + in_layout.x, in_layout.y, size, x, y, &block);
    const Bits bits = encoded(&block);
    LANES_UP_TO(i, LANES, across - x)
      UNROLLED(w, BLOCK_WORDS) {
        const uint word = LANE(uint, bits.words[w], i);
        if (is_aligned) {
          ((global uint*)out)[(x + i) * BLOCK_WORDS + w] = word;
        } else {
          vstore4(as_uchar4(word), (x + i) * BLOCK_WORDS + w, out);
        }
      }
  }
}
