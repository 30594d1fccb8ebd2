/* Finds the other programs on this host that write the same settings. */
#ifndef ROCEGUARD_AGENT_HOST_RIVALS_H
#define ROCEGUARD_AGENT_HOST_RIVALS_H

#include "common/host.h"

void rivals_find(struct host *host);

#endif
