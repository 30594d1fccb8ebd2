/* Measures the host in a child process, so that a driver that hangs cannot hold up the answer. */
#ifndef ROCEGUARD_AGENT_MONITOR_WORKER_H
#define ROCEGUARD_AGENT_MONITOR_WORKER_H

#include <signal.h>

#include "agent/options.h"
#include "common/model/report.h"

/* What a live job's child gets at the user's first SIGINT or SIGTERM. */
#define WORKER_STOP_SIGNAL SIGUSR1

struct worker_job {
	const struct options *options;
	const struct policy *policy;
	int64_t deadline_ns;
	/* In the child. Sends reports to `pipe_fd`; all but the last have head.incomplete set. */
	enum exit_code (*measure)(const struct worker_job *job, int pipe_fd);
	/*
	 * Makes the job live: it is called here with each incomplete report, and a signal asks the
	 * child to finish. The child must give up root before it sends the first.
	 */
	void (*on_progress)(void *context, const struct report *report);
	void *context;
	int64_t first_report_ns; /* of a live job: an earlier deadline, until a report has come */
};

/*
 * Fills an empty report. At the deadline it holds what was learnt by then, marked incomplete.
 * Returns EXIT_USAGE or EXIT_READY.
 */
enum exit_code worker_run(const struct worker_job *job, struct report *report);
/* The same with settings, counters and, with --peers, probes. */
enum exit_code worker_measure(const struct options *options, const struct policy *policy,
			      struct report *report);
/* Adds jobs, stored firmware settings and modules, in this process. `hurried`: peers are waiting.
 */
void worker_observe_more(const struct policy *policy, bool hurried, int64_t deadline_ns,
			 struct report *report);

#endif
