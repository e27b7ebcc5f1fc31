// The constants of SMPTE ST 2084's curve, which floats hold exactly. The host includes this too.
#pragma once

#define PQ_M1 (2610 / 16384.0f)
#define PQ_M2 (2523 / 32.0f)
#define PQ_C1 (3424 / 4096.0f)
#define PQ_C2 (2413 / 128.0f)
#define PQ_C3 (2392 / 128.0f)
