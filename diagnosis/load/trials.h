/* The flows between a cluster's ports, and which of them are slow. Pure. */
#ifndef ROCEGUARD_DIAGNOSIS_LOAD_TRIALS_H
#define ROCEGUARD_DIAGNOSIS_LOAD_TRIALS_H

#include "common/model/fleet.h"
#include "common/tuning/load_tuning.h"

/* A port that sends and receives load. */
struct station {
	struct port_ref ref;
	uint32_t rail; /* flows stay within one */
	uint32_t leaf; /* or FLEET_NONE */
	uint32_t link_mbps;
	double expected; /* bits a second, from an earlier run; or 0 */
	bool reference;  /* its host is known to be good */
	bool retired;    /* it takes no more load */

	/* The rest is set by trials_tally(), for each direction. */
	double best[DIRECTION_COUNT];
	unsigned flows[DIRECTION_COUNT];   /* that could have shown it to be fast */
	unsigned retests[DIRECTION_COUNT]; /* measured or not */
	bool proven[DIRECTION_COUNT];      /* an uncontended flow was not slow */
};

struct trials {
	ARRAY(struct station) stations;
	ARRAY(struct transfer) transfers; /* their ends are stations */
	size_t leaves;                    /* more than any station's */
};

static inline struct station *transfer_end(const struct trials *trials,
					   const struct transfer *transfer, enum direction end)
{
	return &trials->stations.items[transfer->ends[end]];
}

static inline bool transfer_is_slow(const struct transfer *transfer)
{
	return transfer->status >= STATUS_WARN;
}

/* Its ends are known to be on two leaves. */
bool transfer_crosses(const struct trials *trials, const struct transfer *transfer);
/* What it is judged by: across the spines, its slowest queue pair. */
double transfer_speed(const struct trials *trials, const struct transfer *transfer);
/* Whether that end of a slow one has been fast with another partner. */
bool transfer_clears(const struct trials *trials, const struct transfer *transfer,
		     enum direction end);
/* `least` is the rate below which it counts as slow, if that is known; else 0. */
void transfer_mark_slow(const struct trials *trials, struct transfer *transfer, enum status status,
			double reference, double least);

void trials_tally(struct trials *trials);
/* Sets each transfer's status anew, and tallies. */
void trials_judge(struct trials *trials, const struct load_tuning *tuning);
void trials_free(struct trials *trials);

#endif
