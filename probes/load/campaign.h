/*
 * The rounds of `accept`. Each follows from what the earlier ones measured, and their number grows
 * with the logarithm of the cluster. Pure.
 */
#ifndef ROCEGUARD_PROBES_LOAD_CAMPAIGN_H
#define ROCEGUARD_PROBES_LOAD_CAMPAIGN_H

#include "diagnosis/load/trials.h"

/* Start with all zero but `tuning`, `trials.leaves` and the stations, one of a host in each rail.
 */
struct campaign {
	const struct load_tuning *tuning;
	struct trials trials;
	size_t first; /* the latest round's first transfer */
	uint32_t rounds;
	unsigned stage;
	unsigned step; /* the next round of that stage */
};

/* Sorts the stations. */
void campaign_begin(struct campaign *campaign);
/*
 * Appends the transfers of a round, for the caller to measure; false when all are done. A station
 * has at most MAX_LOAD_PARTNERS in one, and each receives the first flow of at most four senders.
 */
bool campaign_advance(struct campaign *campaign);
/* About how many more there will be, if nothing has to be tried again. */
unsigned campaign_rounds_left(const struct campaign *campaign);
/*
 * Makes a campaign that is all zero one of the same pairs, for the site's own test. Slow ports are
 * left out, and for nccl-tests all but one port of each host.
 */
void campaign_begin_site(struct campaign *site, const struct campaign *ours,
			 enum load_pattern pattern);
/* At the end: a flow that was slow only once is no longer marked. Returns how many there were. */
size_t campaign_conclude(struct campaign *campaign);

#endif
