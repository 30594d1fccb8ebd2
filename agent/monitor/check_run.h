/* The measuring part of `check`: samples counters and, with --peers, probes and answers. */
#ifndef ROCEGUARD_AGENT_MONITOR_CHECK_RUN_H
#define ROCEGUARD_AGENT_MONITOR_CHECK_RUN_H

#include "agent/options.h"
#include "common/model/report.h"

/*
 * `report` arrives from observe_host(). Sends the fuller report to `pipe_fd` whenever it has learnt
 * more, the last time before `deadline_ns`; all but a complete one have head.incomplete set.
 * Returns EXIT_USAGE, having logged why, or EXIT_READY.
 */
enum exit_code check_run(const struct options *options, const struct policy *policy,
			 const struct report *report, int64_t deadline_ns, int pipe_fd);
/* The same without load, in place. It traces the flows that cross a spine, sound ones too. */
enum exit_code check_run_traced(const struct options *options, const struct policy *policy,
				int64_t deadline_ns, struct report *report);

#endif
