/* From slow flows to the port, leaf or uplink that they have in common. Pure. */
#ifndef ROCEGUARD_DIAGNOSIS_LOAD_CULPRITS_H
#define ROCEGUARD_DIAGNOSIS_LOAD_CULPRITS_H

#include "diagnosis/load/trials.h"

enum culprit_kind {
	CULPRIT_NONE,      /* it is not slow; or it was once, and not when it was tried again */
	CULPRIT_PORT,      /* the place is a station */
	CULPRIT_LEAF,      /* a leaf, all of whose ports are slow */
	CULPRIT_UPLINK,    /* a leaf, from or to which flows are slow */
	CULPRIT_LEAF_PAIR, /* two leaves */
	CULPRIT_SPINES,    /* a rail */
	CULPRIT_OPEN,      /* a rail, on which the flows do not tell where */
};

struct culprit {
	enum culprit_kind kind;
	uint32_t places[2];
};

/* Of trials that are tallied: one for each transfer. The caller frees them. */
struct culprit *culprits_find(const struct trials *trials);

#endif
