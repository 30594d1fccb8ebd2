/* The latest report of each listed daemon, kept current by asking only for what has changed. */
#ifndef ROCEGUARD_AGENT_FABRIC_SERVICE_MIRROR_H
#define ROCEGUARD_AGENT_FABRIC_SERVICE_MIRROR_H

#include "agent/fabric/fan_out.h"
#include "common/model/fleet.h"

struct mirrored {
	struct fleet_host host;
	int64_t renewed_ns; /* or, of a silent one, when it was last asked */
	unsigned failures;  /* in a row */
	bool due;           /* it is to give its report, changed or not */
};

/* Start with all zero but the first two. */
struct mirror {
	struct fan_out *fan;
	int64_t patience_ns;
	ARRAY(struct mirrored) hosts; /* in the order of the fan's */
	uint64_t reports;             /* received so far */
};

void mirror_update(struct mirror *mirror);
/* Fills an empty fleet, which an analysis may then change. */
void mirror_copy(const struct mirror *mirror, struct fleet *fleet);

#endif
