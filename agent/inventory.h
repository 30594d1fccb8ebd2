/* Finds the RoCE ports that a policy means, with their bonds' members and their VLANs. */
#ifndef ROCEGUARD_AGENT_INVENTORY_H
#define ROCEGUARD_AGENT_INVENTORY_H

#include "common/host.h"
#include "policies/policy.h"

/*
 * Fills an empty host with ports, their identity and GIDs; device_read() adds the settings. With
 * `everything`, the policy says only which ports are named exactly.
 */
void inventory_take(const struct policy *policy, bool everything, struct host *host);

#endif
