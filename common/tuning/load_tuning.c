#include "common/tuning/load_tuning.h"

#define AT(field) offsetof(struct load_tuning, field)

const struct tunable load_tunables[] = {
	{ "seconds", AT(seconds), 2, 0.25, MOST_LOAD_SECONDS },
	/* Well under a half, which is what two healthy adapters get from one shared PCIe uplink. */
	{ "relative_percent", AT(relative_percent), 30, 0, 100 },
	{ "floor_percent", AT(floor_percent), 0, 0, 100 },
	{ "bisection_floor_percent", AT(bisection_floor_percent), 0, 0, 100 },
	{ "drop_count", AT(drop_count), 3, 1, 1000000 },
	{ "reordering", AT(reordering), 0, 0, 1 },
	{ 0 },
};
