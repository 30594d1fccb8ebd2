/* The policy's "load": how long the load test runs, and how it is judged. */
#ifndef ROCEGUARD_COMMON_TUNING_LOAD_TUNING_H
#define ROCEGUARD_COMMON_TUNING_LOAD_TUNING_H

#include "common/tuning/tunable.h"

enum {
	MOST_LOAD_SECONDS = 20
};

struct load_tuning {
	double seconds;          /* of traffic in each round */
	double relative_percent; /* of what comparable flows reach, below which one is slow */
	double floor_percent;    /* of the link speed, for pairs; 0: no floor */
	double bisection_floor_percent; /* the same for half against half */
	double drop_count;              /* drops that fail load.lossless; fewer only warn */
	double reordering; /* not 0: the fabric reorders packets, so gaps are no drops */
};

extern const struct tunable load_tunables[];

#endif
