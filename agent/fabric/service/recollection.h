/* Fills a new service's timeline from the hosts' histories, a moment at a time. */
#ifndef ROCEGUARD_AGENT_FABRIC_SERVICE_RECOLLECTION_H
#define ROCEGUARD_AGENT_FABRIC_SERVICE_RECOLLECTION_H

#include "agent/fabric/fan_out.h"
#include "common/model/cluster/timeline.h"
#include "diagnosis/past/moments.h"

/* All zero has not begun. */
struct recollection {
	struct json_object *digest;
	struct retrospect span; /* only its times */
	past_incident_list incidents;
	unsigned moments;
	bool done;
};

/* Each call takes about as long as asking all hosts for their reports, until it is done. */
void recollection_advance(struct recollection *recollection, struct fan_out *fan,
			  const struct policy *policy, cause_timeline *timeline);

#endif
