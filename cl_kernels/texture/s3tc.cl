// BC1's colour, and the single channel that BC3, BC4 and BC5 have.
#include "texture/encode.h"
#include "texture/line.h"

/// These formats number the ends first, and then the steps between them.
INLINE void put_steps(Bits* bits, int position, int width, Mode mode, const Block* block,
                      Line line) {
  intv steps[TEXELS] = {0};
  find_steps(mode, block, ALL_TEXELS, line, steps);
  UNROLLED(i, TEXELS)
    put(bits, position + width * i, width,
        steps[i] == 0            ? 0
        : steps[i] == mode.steps ? 1
                                 : steps[i] + 1);
}

INLINE intv as_565(Texel colour) {
  return narrowed(colour.c[0], 5) << 11 | narrowed(colour.c[1], 6) << 5 | narrowed(colour.c[2], 5);
}

// In both, the greater end comes first. The other order would select another set of steps.

INLINE void put_colour(Bits* bits, int position, const Block* block) {
  const Mode mode = {0, 3, 3, RGB_565, 2};
  Line line = fit_line(mode, block, ALL_TEXELS);
  line = reversed_if(mode, as_565(line.from) < as_565(line.to), line);
  put(bits, position, 16, as_565(line.from));
  put(bits, position + 16, 16, as_565(line.to));
  put_steps(bits, position + 32, 2, mode, block, line);
}

INLINE void put_channel(Bits* bits, int position, const Block* block, int c) {
  const Mode mode = {c, c + 1, 7, EIGHT_BITS, 2};
  Line line = fit_line(mode, block, ALL_TEXELS);
  line = reversed_if(mode, line.from.c[c] < line.to.c[c], line);
  put(bits, position, 8, to_int(line.from.c[c]));
  put(bits, position + 8, 8, to_int(line.to.c[c]));
  put_steps(bits, position + 16, 3, mode, block, line);
}

INLINE Bits encoded(const Block* block) {
  Bits bits = no_bits();
  if (TEXTURE != BC1) put_channel(&bits, 0, block, TEXTURE == BC3 ? 3 : 0);
  if (TEXTURE == BC5) put_channel(&bits, 64, block, 1);
  if (TEXTURE == BC1 || TEXTURE == BC3) put_colour(&bits, TEXTURE == BC3 ? 64 : 0, block);
  return bits;
}
