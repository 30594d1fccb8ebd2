/* What probes measured between one local port and one peer. Plain data. */
#ifndef ROCEGUARD_COMMON_PATH_H
#define ROCEGUARD_COMMON_PATH_H

#include <stdint.h>

#include "common/finding.h"

struct path {
	char port[IF_NAMESIZE];
	char peer[PEER_NAME_SIZE];
	uint64_t sent;
	uint64_t lost;
};

#endif
