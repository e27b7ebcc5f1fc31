// What the BC formats share: texels lie at even steps along a line between two end colours.
//
// The line begins along the texels' principal axis. Each round then gives every texel its nearest
// step, and moves the ends to where those steps fit best, among the values that the format can
// hold.
#include "texture/block.h"

/// What the ends can be. BC7's parity is a lowest bit that all channels share.
enum {
  RGB_565,
  SEVEN_BITS,
  EIGHT_BITS,
  SEVEN_WITH_SHARED_PARITY,
  EIGHT_WITH_PARITY,
  HALF_TEN_BITS,
  HALF_SEVEN_BITS
};

/// All of this is constant.
typedef struct {
  int first, end;  // The channels.
  int steps;       // One less than the colours on the line.
  int precision;
  int rounds;
} Mode;

typedef struct {
  Texel from, to;  // As a decoder will see them.
  floatv error;    // The sum of the squared differences.
} Line;

#define EACH_CHANNEL(c) \
  UNROLLED(c, 4)        \
    if (c >= mode.first && c < mode.end)
/// `members` has a bit for each texel that belongs to the line.
#define ALL_TEXELS 0xffff

INLINE floatv membership(intv members, int i) { return to_float(members >> i & 1); }

INLINE int bits_of(Mode mode, int c) {
  const int p = mode.precision;
  if (p == RGB_565) return c == 1 ? 6 : 5;
  return p == HALF_TEN_BITS ? 10 : p == EIGHT_BITS || p == EIGHT_WITH_PARITY ? 8 : 7;
}
INLINE bool has_parity(Mode mode) {
  return mode.precision == SEVEN_WITH_SHARED_PARITY || mode.precision == EIGHT_WITH_PARITY;
}

/// BC6H's values are the bits of a half, up to the largest that is finite.
#define LARGEST_HALF 0x7bff

/// The distance between neighbouring values.
INLINE float spacing(Mode mode, int c) {
  return (mode.precision >= HALF_TEN_BITS ? LARGEST_HALF + 1.0f
          : has_parity(mode)              ? 512.0f
                                          : 256.0f) /
         (1 << bits_of(mode, c));
}

INLINE floatv nearest_end(Mode mode, int c, floatv v, floatv parity) {
  const int bits = bits_of(mode, c), last = (1 << bits) - 1;
  if (mode.precision >= HALF_TEN_BITS) {
    const floatv code = clampv(rounded(v * (1 / spacing(mode, c)) - 0.5f), 0, last);
    return code == 0 ? 0 : code == (float)last ? LARGEST_HALF : (code + 0.5f) * spacing(mode, c);
  }
  if (!has_parity(mode)) return nearest_value(v, bits);
  return widened(
      to_int(2 * clampv(rounded(0.5f * (v * (last / 255.0f) - parity)), 0, last / 2) + parity),
      bits);
}

/// By how much an odd parity suits a colour better than an even one.
INLINE floatv gain_of_odd(Mode mode, Texel colour) {
  floatv gain = 0;
  if (!has_parity(mode)) return gain;
  EACH_CHANNEL(c) {
    const floatv even = nearest_end(mode, c, colour.c[c], 0) - colour.c[c],
                 odd = nearest_end(mode, c, colour.c[c], 1) - colour.c[c];
    gain += even * even - odd * odd;
  }
  // Only an odd alpha can be opaque, and only an even one transparent.
  if (mode.precision != EIGHT_WITH_PARITY) return gain;
  if (mode.end < 4) return 1;
  gain = colour.c[3] > 254.5f ? 1 : colour.c[3] < 0.5f ? -1 : gain;
  return gain;
}

/// What takes a colour's distance from the first end to its step.
INLINE Texel per_step(Mode mode, Line line) {
  Texel direction;
  floatv length = 1e-6f;
  EACH_CHANNEL(c)
  direction.c[c] = line.to.c[c] - line.from.c[c], length += direction.c[c] * direction.c[c];
  const floatv scale = quotient(mode.steps, length);
  EACH_CHANNEL(c) direction.c[c] *= scale;
  return direction;
}

INLINE floatv step_of(Mode mode, Line line, Texel per_step, Texel texel) {
  floatv along = 0.5f;
  EACH_CHANNEL(c) along += (texel.c[c] - line.from.c[c]) * per_step.c[c];
  return to_float(to_int(clampv(along, 0, mode.steps)));
}

/// The sums of the products of channels, less their means.
typedef struct {
  Texel rows[4];
} Covariance;

/// By the power method. Its length is 1, or 0 if the texels are all alike.
INLINE Texel principal_axis(Mode mode, Covariance covariance, int rounds, floatv* variance) {
  Texel axis = covariance.rows[mode.first];
  floatv widest = 0;
  EACH_CHANNEL(c) {
    const intv is_wider = covariance.rows[c].c[c] > widest;
    widest = maxv(widest, covariance.rows[c].c[c]);
    EACH_CHANNEL(d) axis.c[d] = is_wider ? covariance.rows[c].c[d] : axis.c[d];
  }
  UNROLLED_UP_TO(round, 4, rounds + 1) {
    if (round > 0) {
      const Texel last = axis;
      EACH_CHANNEL(c) {
        axis.c[c] = 0;
        EACH_CHANNEL(d) axis.c[c] += covariance.rows[c].c[d] * last.c[d];
      }
    }
    floatv length = 1e-12f;
    EACH_CHANNEL(c) length += axis.c[c] * axis.c[c];
    const floatv scale = quotient(1, root(length));
    *variance = length * scale;
    EACH_CHANNEL(c) axis.c[c] *= scale;
  }
  return axis;
}

INLINE Covariance covariance_of(Mode mode, const Block* block, intv members, Texel* mean) {
  floatv count = 0;
  Covariance covariance;
  EACH_CHANNEL(c) {
    mean->c[c] = 0;
    EACH_CHANNEL(d) covariance.rows[c].c[d] = 0;
  }
  UNROLLED(i, TEXELS) {
    count += membership(members, i);
    EACH_CHANNEL(c) mean->c[c] += membership(members, i) * block->at[i].c[c];
  }
  EACH_CHANNEL(c) mean->c[c] = quotient(mean->c[c], count);
  UNROLLED(i, TEXELS) EACH_CHANNEL(c) {
      const floatv own = membership(members, i) * (block->at[i].c[c] - mean->c[c]);
      EACH_CHANNEL(d)
      if (d <= c) covariance.rows[c].c[d] += own * (block->at[i].c[d] - mean->c[d]);
    }
  EACH_CHANNEL(c)
  EACH_CHANNEL(d)
  if (d > c) covariance.rows[c].c[d] = covariance.rows[d].c[c];
  return covariance;
}

/// It spans the texels, and is never quite a point, so that flat colour can use the steps between
/// ends.
INLINE Line first_line(Mode mode, const Block* block, intv members) {
  Texel mean;
  floatv variance, least = 0, most = 0;
  const Texel axis = principal_axis(mode, covariance_of(mode, block, members, &mean), 2, &variance);
  UNROLLED(i, TEXELS) {
    floatv along = 0;
    EACH_CHANNEL(c) along += (block->at[i].c[c] - mean.c[c]) * axis.c[c];
    along *= membership(members, i);
    least = minv(least, along), most = maxv(most, along);
  }
  Line line;
  EACH_CHANNEL(c) {
    const floatv spread = most - least < 0.5f ? 0.5f * spacing(mode, c) : 0;
    line.from.c[c] = mean.c[c] + least * axis.c[c] - spread;
    line.to.c[c] = mean.c[c] + most * axis.c[c] + spread;
  }
  return line;
}

/// The normal equations for the ends, whose shares in a texel are a and b.
typedef struct {
  floatv aa, ab, bb;
  Texel a, b;
} Sums;

/// Gives each texel its step, and sets the line's error.
INLINE Sums assign_steps(Mode mode, const Block* block, intv members, Line* line) {
  // A slight pull towards the present ends decides where all texels have one step.
  const float pull = 0.01f;
  Sums sums = {pull, 0, pull};
  EACH_CHANNEL(c) sums.a.c[c] = pull * line->from.c[c], sums.b.c[c] = pull * line->to.c[c];
  const Texel direction = per_step(mode, *line);
  line->error = 0;
  UNROLLED(i, TEXELS) {
    const floatv t = step_of(mode, *line, direction, block->at[i]) * (1.0f / mode.steps),
                 member = membership(members, i);
    const floatv a = member * (1 - t), b = member * t;
    sums.aa += a * a, sums.ab += a * b, sums.bb += b * b;
    EACH_CHANNEL(c) {
      const floatv value = block->at[i].c[c],
                   miss = line->from.c[c] + t * (line->to.c[c] - line->from.c[c]) - value;
      line->error += member * miss * miss;
      sums.a.c[c] += a * value, sums.b.c[c] += b * value;
    }
  }
  return sums;
}

/// The first end is rounded both ways, and the second then makes up for it as far as it can.
INLINE Line best_ends(Mode mode, Sums sums) {
  const floatv scale = quotient(1, sums.aa * sums.bb - sums.ab * sums.ab),
               per_bb = quotient(1, sums.bb);
  Line exact, line;
  EACH_CHANNEL(c) {
    exact.from.c[c] = (sums.a.c[c] * sums.bb - sums.b.c[c] * sums.ab) * scale;
    exact.to.c[c] = (sums.b.c[c] * sums.aa - sums.a.c[c] * sums.ab) * scale;
  }
  floatv first_gain = gain_of_odd(mode, exact.from), second_gain = gain_of_odd(mode, exact.to);
  if (mode.precision == SEVEN_WITH_SHARED_PARITY)
    first_gain = second_gain = first_gain + second_gain;
  EACH_CHANNEL(c) {
    floatv least = INFINITY;
    line.from.c[c] = line.to.c[c] = 0;
    UNROLLED(way, 2) {
      const floatv from = nearest_end(mode, c, exact.from.c[c] + (way - 0.5f) * spacing(mode, c),
                                      first_gain > 0 ? 1.0f : 0.0f * scale);
      const floatv da = from - exact.from.c[c];
      const floatv to = nearest_end(mode, c, exact.to.c[c] - sums.ab * per_bb * da,
                                    second_gain > 0 ? 1.0f : 0.0f * scale);
      const floatv db = to - exact.to.c[c],
                   cost = sums.aa * da * da + 2 * sums.ab * da * db + sums.bb * db * db;
      line.from.c[c] = cost < least ? from : line.from.c[c];
      line.to.c[c] = cost < least ? to : line.to.c[c];
      least = minv(cost, least);
    }
  }
  return line;
}

INLINE Line one_of(Mode mode, intv condition, Line yes, Line no) {
  EACH_CHANNEL(c) {
    no.from.c[c] = condition ? yes.from.c[c] : no.from.c[c];
    no.to.c[c] = condition ? yes.to.c[c] : no.to.c[c];
  }
  no.error = condition ? yes.error : no.error;
  return no;
}

INLINE Line fit_line(Mode mode, const Block* block, intv members) {
  Line line = first_line(mode, block, members), best = line;
  best.error = INFINITY;
  _Pragma("nounroll") for (int round = 0;; ++round) {
    const Sums sums = assign_steps(mode, block, members, &line);
    // The first line's ends are not ones that the format can hold.
    if (round > 0) best = one_of(mode, line.error < best.error, line, best);
    if (round == mode.rounds) return best;
    line = best_ends(mode, sums);
  }
}

INLINE Line reversed_if(Mode mode, intv condition, Line line) {
  return one_of(mode, condition, (Line){line.to, line.from, line.error}, line);
}

/// Sets the steps of the line's members.
INLINE void find_steps(Mode mode, const Block* block, intv members, Line line, intv* steps) {
  const Texel direction = per_step(mode, line);
  UNROLLED(i, TEXELS)
    steps[i] =
        (members >> i & 1) != 0 ? to_int(step_of(mode, line, direction, block->at[i])) : steps[i];
}
