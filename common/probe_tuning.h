/* The policy's "probes": how much is sent, and how it is judged. */
#ifndef ROCEGUARD_COMMON_PROBE_TUNING_H
#define ROCEGUARD_COMMON_PROBE_TUNING_H

#include "common/tunable.h"

struct probe_tuning {
	double rate; /* a second, for each port and class */
};

extern const struct tunable probe_tunables[];

#endif
