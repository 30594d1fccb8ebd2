/* Measures the host in a child process, so that a driver that hangs cannot hold up the answer. */
#ifndef ROCEGUARD_AGENT_WORKER_H
#define ROCEGUARD_AGENT_WORKER_H

#include "agent/options.h"
#include "common/report.h"

/*
 * Fills an empty report with settings, counters and, with --peers, probes. At the deadline it
 * holds what was learnt by then, marked incomplete. Returns EXIT_USAGE or EXIT_READY.
 */
enum exit_code worker_measure(const struct options *options, const struct policy *policy,
			      struct report *report);

#endif
