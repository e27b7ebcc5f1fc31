// The size of a tally. The host includes this too.
#pragma once
#include "kit/shared.h"

BEGIN_SHARED

enum { TALLY_COPIES = 4 };

END_SHARED
