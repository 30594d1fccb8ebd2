#include "common/thresholds.h"

#define ROW(field, ...)                                                 \
	{                                                               \
#field, offsetof(struct thresholds, field), __VA_ARGS__ \
	}

const struct tunable threshold_tunables[] = {
	ROW(storm_pause_percent, 90, 50, 100),
	{ 0 },
};
