/* Says what is slow, by how much, and what to do about it. */
#ifndef ROCEGUARD_DIAGNOSIS_FABRIC_LOAD_SLOW_WORDS_H
#define ROCEGUARD_DIAGNOSIS_FABRIC_LOAD_SLOW_WORDS_H

#include "diagnosis/fabric/load/load_causes.h"

struct slow_search {
	struct inquiry *inquiry;
	struct trials trials; /* a station for each node */
	struct culprit *culprits;
	load_cause_list causes;
	uint32_t *cause_of; /* by transfer */
};

void slow_cause_word(const struct slow_search *search, const struct load_cause *cause);

#endif
