/* A port's counters under vendor-neutral names. Plain data. */
#ifndef ROCEGUARD_COMMON_COUNTER_H
#define ROCEGUARD_COMMON_COUNTER_H

#include <net/if.h>

struct port_counters {
	char port[IF_NAMESIZE];
};

#endif
