// Never runs. The name of its kernel tells the host which family of CPU the compiler builds for.
#if defined(__AVX512BW__)
#define FAMILY avx512
#elif defined(__AVX2__)
#define FAMILY avx2
#elif defined(__SSE4_1__)
#define FAMILY sse
#elif defined(__aarch64__)
#define FAMILY neon
#else
#define FAMILY untold
#endif

kernel void FAMILY(global int* unused) {}
