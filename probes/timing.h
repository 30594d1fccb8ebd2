/* The times that probing runs by. An instant of 0 means "never". */
#ifndef ROCEGUARD_PROBES_TIMING_H
#define ROCEGUARD_PROBES_TIMING_H

#include "common/clock.h"

#define PROBE_OVERDUE_NS (250 * NS_PER_MS)
/* After a link bounce ARP starts again, which delays replies by up to 1.1 s. */
#define PROBE_LOST_NS (1500 * NS_PER_MS)
/* A delay of this much, in a queue or in either host, could make a probe look lost. */
#define PROBE_HELD_NS (750 * NS_PER_MS)

static inline int64_t earliest_of(int64_t a_ns, int64_t b_ns)
{
	return !a_ns || (b_ns && b_ns < a_ns) ? b_ns : a_ns;
}

static inline int64_t latest_of(int64_t a_ns, int64_t b_ns)
{
	return a_ns > b_ns ? a_ns : b_ns;
}

static inline int64_t seconds_to_ns(double seconds)
{
	return (int64_t)(seconds * (double)NS_PER_S);
}

#endif
