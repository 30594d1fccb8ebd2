/* The causes that a service has seen, now and earlier. Times are Unix seconds. */
#ifndef ROCEGUARD_COMMON_MODEL_CLUSTER_TIMELINE_H
#define ROCEGUARD_COMMON_MODEL_CLUSTER_TIMELINE_H

#include "common/model/analysis.h"

struct timeline_entry {
	char key[2 * PEER_NAME_SIZE]; /* see cause_format_key() */
	enum finding_id id;
	enum status status; /* the worst that it had */
	char summary[256];
	double from;
	double to;
	bool lasts;
};

typedef ARRAY(struct timeline_entry) cause_timeline;

/* The present causes join it, and those that are no longer among them end. */
void timeline_follow(cause_timeline *timeline, const struct fleet *fleet,
		     const struct analysis *analysis, double now);
/* One of the past. */
void timeline_add(cause_timeline *timeline, const struct fleet *fleet, const struct cause *cause,
		  double from, double to);
/* Whether it has that cause as one that lasts. */
bool timeline_has(const cause_timeline *timeline, const struct fleet *fleet,
		  const struct cause *cause);

#endif
