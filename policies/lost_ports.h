/* Rails that a host had, and has no more. */
#ifndef ROCEGUARD_POLICIES_LOST_PORTS_H
#define ROCEGUARD_POLICIES_LOST_PORTS_H

#include "common/host.h"
#include "policies/policy.h"

/* What a rail is remembered by: its names, its PCI function and its addresses. */
struct port rail_identity(const struct host *host, const struct device *rail);
/* Whether `known` is among the host's devices, even under another name or in another slot. */
bool rail_is_present(const struct host *host, const struct port *known);
/* Adds to host->lost those of `known` that are not in use. */
void lost_ports_find(const struct policy *policy, const port_list *known, bool applied,
		     struct host *host);
/* Numbers the rails as if none were lost. Call it once, when host->lost is complete. */
void lost_ports_keep_numbers(struct host *host);
void lost_ports_judge(const struct host *host, finding_list *findings);

#endif
