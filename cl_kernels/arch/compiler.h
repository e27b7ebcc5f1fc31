// What the device's compiler offers beyond OpenCL C. With PORTABLE, none of it is used.

#if defined(__has_builtin) && !PORTABLE
#define HAS_BUILTIN(name) __has_builtin(name)
#else
#define HAS_BUILTIN(name) 0
#endif

// With CLANG_VECTORS, a vector may lie at any address. The conversions of CPU drivers are library
// code, several times slower than the instructions that Clang's own vector operations give.
#if SERIAL && HAS_BUILTIN(__builtin_convertvector) && HAS_BUILTIN(__builtin_shufflevector)
#define CLANG_VECTORS 1
#define CONVERT(type, v) __builtin_convertvector(v, WIDE(type))
#define ALIGNMENT __attribute__((aligned(1)))
#else
#define CLANG_VECTORS 0
#define CONVERT(type, v) WIDE(GLUE(convert_, type))(v)
#define ALIGNMENT
#endif

#ifndef FIXED_POINT
#define FIXED_POINT 0
#endif

#if CLANG_VECTORS || FIXED_POINT
/// A vector of words, seen as bytes or as shorts.
typedef char __attribute__((ext_vector_type(4 * LANES))) bytev;
typedef short __attribute__((ext_vector_type(2 * LANES))) shorts;
typedef bytev __attribute__((aligned(1))) stored_bytev;
typedef shorts __attribute__((aligned(1))) stored_shorts;
#define as_bytev(v) __builtin_astype(v, bytev)
#define as_shorts(v) __builtin_astype(v, shorts)
#endif

// The min and max of CPU drivers are library code too.
#if SERIAL
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#else
#define MIN(a, b) min(a, b)
#define MAX(a, b) max(a, b)
#endif

/// Element i of a vector, which may be assigned to.
#if LANES == 1
#define LANE(type, v, i) (v)
#elif defined(__clang__)
#define LANE(type, v, i) (v)[i]
#else
#define LANE(type, v, i) ((private type*)&(v))[i]
#endif
