// Lane vectors, loops over them, and the primitives of arch/.
//
// The host defines LANES (2, 4, 8 or 16), SERIAL, ROUNDS_TO_NEAREST and PORTABLE. On a SERIAL
// device a work-group is one CPU thread that loops along rows. Elsewhere a work-item takes one step
// of each such loop.

// A kernel that needs many registers defines SCALAR_ITEMS first. On a GPU its vectors are then
// plain scalars, so it cannot use shuffles.h.
#if defined(SCALAR_ITEMS) && !SERIAL
#undef LANES
#define LANES 1
#endif

#define INLINE static inline __attribute__((always_inline))
#define GLUE_(a, b) a##b
#define GLUE(a, b) GLUE_(a, b)
#if LANES == 1
#define WIDE(name) name
#else
#define WIDE(name) GLUE(name, LANES)
#endif

typedef WIDE(float) floatv;
typedef WIDE(int) intv;
typedef WIDE(uint) uintv;
typedef WIDE(ushort) ushortv;
typedef WIDE(short) shortv;
typedef WIDE(uchar) ucharv;
#define as_floatv WIDE(as_float)
#define as_intv WIDE(as_int)
#define as_uintv WIDE(as_uint)

#include "arch/compiler.h"

// Vectors in memory. They must be aligned, except where CLANG_VECTORS holds.
typedef floatv ALIGNMENT stored_floatv;
typedef intv ALIGNMENT stored_intv;
typedef uintv ALIGNMENT stored_uintv;
typedef ushortv ALIGNMENT stored_ushortv;
typedef shortv ALIGNMENT stored_shortv;
typedef ucharv ALIGNMENT stored_ucharv;
#define AT(space, type, pointer) (*(space stored_##type*)(pointer))

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
/// For a count that becomes a constant only by inlining. With UNROLLED, the compiler would try to
/// unroll the loop before that, and give up.
#define UNROLLED_UP_TO(i, most, count) \
  UNROLLED(i, most)                    \
    if (i < (count))

/// Copies a statement up to twelve times, for a `count` that is a plain constant. Intel's compiler
/// ignores UNROLLED on a large body, and then moves every array that the loop indexes to slow
/// memory.
#define REPEATED(i, count, statement)        \
  do {                                       \
    FOUR_REPETITIONS(i, 0, count, statement) \
    FOUR_REPETITIONS(i, 4, count, statement) \
    FOUR_REPETITIONS(i, 8, count, statement) \
  } while (0)
#define FOUR_REPETITIONS(i, n, count, statement) \
  REPETITION(i, n, count, statement)             \
  REPETITION(i, n + 1, count, statement)         \
  REPETITION(i, n + 2, count, statement)         \
  REPETITION(i, n + 3, count, statement)
#define REPETITION(i, n, count, statement) \
  if (n < (count)) {                       \
    const int i = n;                       \
    statement;                             \
  }

// EACH_LANE is for rare paths: a CPU keeps the loop, to compile faster, and a GPU keeps the lanes
// in registers. TAP_LOOP marks a short loop of loads, which a GPU wants in flight together.
#if SERIAL
#define LANES_UP_TO(i, lanes, end) _Pragma("nounroll") for (int i = 0; i < MIN(lanes, end); ++i)
#define TAP_LOOP _Pragma("nounroll")
#define SHAPED_KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1)))
#else
#define LANES_UP_TO UNROLLED_UP_TO
#define TAP_LOOP _Pragma("unroll 4")
#define SHAPED_KERNEL kernel
#endif
#define EACH_LANE(i) LANES_UP_TO(i, LANES, LANES)

/// Lists `each(q, argument)` for every quad of four lanes.
#if LANES == 16
#define EACH_QUAD(each, argument) \
  each(0, argument), each(1, argument), each(2, argument), each(3, argument)
#elif LANES == 8
#define EACH_QUAD(each, argument) each(0, argument), each(1, argument)
#else
#define EACH_QUAD(each, argument) each(0, argument)
#endif

#if LANES >= 4
#define QUAD_INDEX(q, _) 4 * q, 4 * q + 1, 4 * q + 2, 4 * q + 3
#define LANE_INDEX ((intv)(EACH_QUAD(QUAD_INDEX, )))
#elif LANES == 2
#define LANE_INDEX ((intv)(0, 1))
#else
#define LANE_INDEX 0
#endif

/// The part of a row of `width` that this work-item covers, in blocks of `block`.
INLINE int first_column(int block) { return SERIAL ? 0 : (int)get_global_id(0) * block; }
INLINE int end_column(int block, int width) {
  return SERIAL ? width : MIN(first_column(block) + block, width);
}
#define FOR_EACH_BLOCK(x, block, width) \
  for (int x = first_column(block), x##_end = end_column(block, width); x < x##_end; x += (block))

INLINE int clampi(int v, int low, int high) { return MIN(MAX(v, low), high); }
INLINE intv clampiv(intv v, int low, int high) { return MIN(MAX(v, (intv)low), (intv)high); }
INLINE floatv to_float(intv v) { return CONVERT(float, v); }
INLINE floatv absv(floatv v) { return as_floatv(as_uintv(v) & 0x7fffffffu); }

/// Adding this to a float moves its whole part into its low bits.
#define WHOLE_PART_SHIFT 0x1.8p23f

// clang-format off
#include "arch/x86.h"
#include "arch/neon.h"
#include "arch/nvidia.h"
#include "arch/clang.h"
#include "arch/portable.h"
#include "arch/portable_fixed.h"
// clang-format on
