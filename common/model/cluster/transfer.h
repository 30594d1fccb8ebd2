/* The load between the ports of a whole cluster, and what it adds up to. */
#ifndef ROCEGUARD_COMMON_MODEL_CLUSTER_TRANSFER_H
#define ROCEGUARD_COMMON_MODEL_CLUSTER_TRANSFER_H

#include "common/model/load.h"

/* One flow of one round. Figures that were not measured are NAN. */
struct transfer {
	uint32_t ends[DIRECTION_COUNT]; /* the receiver and the sender, as its owner numbers them */
	enum load_pattern pattern;
	uint32_t round;
	double bits_per_second;
	/* Its slowest queue pair's rate, times their number. Each may take another uplink, and
	 * the others make up for a slow one. */
	double weakest;
	double rtt_median_seconds; /* of probes beside it; of those before it, if it is compared
				      with TCP */
	double rtt_p99_seconds;
	double cpu_seconds; /* that both hosts spent on a gigabyte, if it is compared with TCP */
	bool lossy; /* its sender lost packets; in a lossy class, only where flows share links */

	enum status status; /* warn or fail: it is slow; unknown: loss may be why */
	double reference;   /* what a slow one should have reached */
	double clearing;    /* an end that reaches this elsewhere is not why it is slow */
};

/* What the load showed of one port. All zero is a port that took none. */
struct port_throughput {
	bool loaded;
	bool congested;               /* it saw marks, pauses or drops */
	bool paused;                  /* by its switch, at some time */
	double best[DIRECTION_COUNT]; /* of its flows; 0 if there was none */
	double site_best;             /* by the site's own test; or 0 */
	double rtt_median_seconds;    /* the worst of any round; or 0 */
};

struct transfer transfer_new(uint32_t sender, uint32_t receiver, enum load_pattern pattern,
			     uint32_t round);
/* The slower of its two directions, or the only one that was measured; else 0. */
double port_throughput_rate(const struct port_throughput *throughput);

#endif
