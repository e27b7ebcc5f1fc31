// Primitives for NVIDIA's GPUs.
#if defined(__NV_CL_C_VERSION) && !PORTABLE

#define EACH_LANE_BY(instruction, v)          \
  UNROLLED(i, LANES) {                        \
    float lane = LANE(float, v, i);           \
    asm(instruction " %0, %0;" : "+f"(lane)); \
    LANE(float, v, i) = lane;                 \
  }

// The hardware does this for free, but the compiler does not see it.
#define saturated saturated
INLINE floatv saturated(floatv v) {
  EACH_LANE_BY("cvt.sat.f32.f32", v)
  return v;
}

// native_recip() spends four more instructions on subnormal numbers.
#define reciprocal reciprocal
INLINE floatv reciprocal(floatv v) {
  EACH_LANE_BY("rcp.approx.ftz.f32", v)
  return v;
}

// Converting a short takes eight times as long as adding.
#define low_halves low_halves
INLINE floatv low_halves(intv words) {
  return as_floatv((words & 0xffff) ^ as_int(WHOLE_PART_SHIFT + 32768)) -
         (WHOLE_PART_SHIFT + 32768);
}
INLINE floatv high_halves(intv words) {
  return as_floatv((words >> 16) + as_int(WHOLE_PART_SHIFT)) - WHOLE_PART_SHIFT;
}

#define fetch_soon fetch_soon
INLINE void fetch_soon(global const uchar* p) {
  asm volatile("prefetch.global.L1 [%0];" : : "l"(p));
}

#define load_shared load_shared
INLINE uint load_shared(global uint* p) { return *(volatile global uint*)p; }

#endif
