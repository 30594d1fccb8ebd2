#include "common/probe_tuning.h"

#define ROW(field, ...)                                                   \
	{                                                                 \
#field, offsetof(struct probe_tuning, field), __VA_ARGS__ \
	}

const struct tunable probe_tunables[] = {
	ROW(rate, 10, 1, 100),
	{ 0 },
};
