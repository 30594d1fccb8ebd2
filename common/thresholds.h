/* The policy's "thresholds": where the counter detectors draw their lines. */
#ifndef ROCEGUARD_COMMON_THRESHOLDS_H
#define ROCEGUARD_COMMON_THRESHOLDS_H

#include "common/tunable.h"

struct thresholds {
	double storm_pause_percent;
};

extern const struct tunable threshold_tunables[];

#endif
