/* When to read each port's counters, so that reads take at most 2% of any minute. Pure. */
#ifndef ROCEGUARD_PROBES_SAMPLE_PACE_H
#define ROCEGUARD_PROBES_SAMPLE_PACE_H

#include <stdbool.h>
#include <stdint.h>

enum {
	PACE_COSTS = 5
};

/* Of the whole host. All zero is a full reserve. */
struct read_budget {
	int64_t repaid_ns;     /* when the reserve will be full again */
	int64_t round_cost_ns; /* of reading every port once */
};

/* Of one port. All zero has never been read. */
struct pace {
	int64_t costs_ns[PACE_COSTS];
	uint64_t reads;
	int64_t read_ns;
	int64_t refresh_ns;
	int64_t hurry_until_ns;
};

/* The time between two reads of a port that is in no hurry. */
int64_t pace_period_ns(const struct read_budget *budget);
int64_t pace_due_ns(const struct pace *pace, const struct read_budget *budget);
/* Records a read that ended at `now_ns`, from a driver that renews its counters that often. */
void pace_charge(struct pace *pace, struct read_budget *budget, int64_t now_ns, int64_t cost_ns,
		 int64_t refresh_ns);
/* Call when the port is gone. */
void pace_leave(const struct pace *pace, struct read_budget *budget);
/* Asks for a short run of fast reads. */
void pace_hurry(struct pace *pace, const struct read_budget *budget, int64_t now_ns);

#endif
