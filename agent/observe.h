/* Reads this host and judges its settings against the policy. */
#ifndef ROCEGUARD_AGENT_OBSERVE_H
#define ROCEGUARD_AGENT_OBSERVE_H

#include "common/report.h"
#include "policies/policy.h"

/*
 * Fills an empty report with the selected ports and their graded readiness findings. What cannot
 * be read becomes an `unknown` finding. Blocks for as long as a driver does.
 */
void observe_host(const struct policy *policy, struct report *report);

#endif
