/* The host around the ports: its cables, its PCI bus, its GPUs, and what its jobs are set to do. */
#ifndef ROCEGUARD_AGENT_SURROUNDINGS_H
#define ROCEGUARD_AGENT_SURROUNDINGS_H

#include "common/report.h"
#include "policies/policy.h"

/* Sets the placement of the report's ports, and adds the findings. It changes no setting. */
void surroundings_report(const struct policy *policy, struct report *report);

#endif
