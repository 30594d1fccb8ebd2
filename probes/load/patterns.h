/* Who sends to whom in one round of a campaign. Pure. */
#ifndef ROCEGUARD_PROBES_LOAD_PATTERNS_H
#define ROCEGUARD_PROBES_LOAD_PATTERNS_H

#include "diagnosis/load/trials.h"

/* Stations that still take load, of one rail, in the order of their leaves and then their hosts. */
struct span {
	const uint32_t *stations;
	size_t count;
};

/* The round that is being laid out. */
struct draft {
	struct trials *trials;
	enum load_pattern pattern;
	uint32_t round;
	unsigned step; /* how many of this kind came before it */
};

void draft_add(const struct draft *draft, uint32_t sender, uint32_t receiver);
/* The stations of the leaf that begins at that place of a rail. */
struct span span_leaf_at(const struct trials *trials, struct span rail, size_t at);

/* Each adds a rail's flows, if it has any at that step, and returns how many steps the rail needs.
 */
typedef unsigned pattern_fn(const struct draft *draft, struct span rail);
pattern_fn pattern_pairs;
pattern_fn pattern_across;
pattern_fn pattern_halves;
pattern_fn pattern_incast;
pattern_fn pattern_all_to_all;
/* retests.c. It needs judged trials, and as many steps as it finds work for. */
pattern_fn pattern_retests;
/* The same, for the first slow port of some hosts and for one sound pair; no host has two flows. */
void pattern_comparisons(const struct draft *draft);

#endif
