/* A digest of what in a report could change a fleet's answer, so that a service asks only for news.
 */
#ifndef ROCEGUARD_COMMON_MODEL_CLUSTER_GIST_H
#define ROCEGUARD_COMMON_MODEL_CLUSTER_GIST_H

#include "common/model/report.h"

/* What a daemon answers to `/v1/report?brief&unless=GIST` while that is still its gist. */
#define GIST_UNCHANGED "{\"unchanged\":true}\n"

enum {
	GIST_SIZE = 17
};

/* Counts of probes that were answered, round trips and the turn of the peers are not part of it. */
void report_gist(const struct report *report, char gist[GIST_SIZE]);

#endif
