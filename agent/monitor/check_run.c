#include "agent/monitor/check_run.h"

#include <stdio.h>
#include <unistd.h>

#include "agent/load/load_test.h"
#include "agent/monitor/monitor.h"
#include "agent/monitor/report_pipe.h"
#include "common/base/clock.h"

#define TICK_NS (20 * NS_PER_MS)
#define UPDATE_NS (500 * NS_PER_MS)
/* The time that each stage leaves to the next: the mesh to us, and we to the caller. */
#define HANDOVER_NS (150 * NS_PER_MS)

struct run {
	const struct options *options;
	struct monitor *monitor;
	int pipe_fd; /* or negative */
	int64_t end_ns;
	int64_t next_update_ns;
	bool complete; /* the full report has been sent */
	bool progress;
};

static int send_report(const struct run *run)
{
	struct report *report = monitor_judge(run->monitor);

	report->head.incomplete = report->head.incomplete || !run->complete || run->options->load;
	return run->pipe_fd < 0 ? 0 : report_pipe_send(run->pipe_fd, report);
}

static bool is_done(void *context)
{
	struct run *run = context;
	const struct mesh *mesh = run->monitor->mesh;
	int64_t now_ns = clock_now_ns();
	bool late = now_ns >= run->end_ns;
	bool update = now_ns >= run->next_update_ns;
	char line[80];

	if (!run->complete) {
		run->complete = sampling_settled(run->monitor->sampling) &&
				(late || health_sampling_settled(run->monitor->health)) &&
				(!mesh || mesh_judged(mesh));
		if ((run->complete || late || update) && send_report(run) < 0)
			return true;
	}
	if (update)
		run->next_update_ns = now_ns + UPDATE_NS;
	if (update && run->progress) {
		mesh_progress(mesh, line, sizeof(line));
		fprintf(stderr, "\r\033[K%s\r", line);
	}
	return late || (run->complete && (!mesh || mesh_finished(mesh)));
}

/* Leaves the monitor in `run`, unless it could not be made. */
static enum exit_code run_idle(struct run *run, const struct policy *policy,
			       const struct report *report, int64_t deadline_ns)
{
	const struct options *options = run->options;
	struct monitor_config config = {
		.run = MESH_CHECK,
		.peers = options->peers,
		.tracing = run->pipe_fd < 0,
		.listen = options->listen ? options->listen : DEFAULT_LISTEN,
		.deadline_ns = deadline_ns - 2 * HANDOVER_NS,
		.tick_ns = TICK_NS,
		.is_done = is_done,
		.context = run,
	};
	enum exit_code code = EXIT_READY;

	run->end_ns = deadline_ns - HANDOVER_NS;
	run->progress = options->peers && isatty(STDERR_FILENO);
	run->monitor = monitor_new(&config, policy, &code);
	if (!run->monitor)
		return code;
	report_copy(&run->monitor->observed, report);
	monitor_follow(run->monitor);
	monitor_run(run->monitor);
	if (run->progress)
		fputs("\r\033[K", stderr);
	return EXIT_READY;
}

enum exit_code check_run(const struct options *options, const struct policy *policy,
			 const struct report *report, int64_t deadline_ns, int pipe_fd)
{
	struct run run = { options, .pipe_fd = pipe_fd };
	enum exit_code code = run_idle(
		&run, policy, report,
		options->load ? load_test_idle_deadline_ns(options, deadline_ns) : deadline_ns);
	struct load_test *load = NULL;

	if (!run.monitor)
		return code;
	if (options->load && run.complete)
		load = load_test_new(options, policy, mesh_peer_list(run.monitor->mesh),
				     monitor_judge(run.monitor));
	monitor_free(run.monitor);
	if (load)
		load_test_finish(load, deadline_ns - HANDOVER_NS, pipe_fd);
	return EXIT_READY;
}

enum exit_code check_run_traced(const struct options *options, const struct policy *policy,
				int64_t deadline_ns, struct report *report)
{
	struct run run = { options, .pipe_fd = -1 };
	enum exit_code code = run_idle(&run, policy, report, deadline_ns);

	if (!run.monitor)
		return code;
	report_copy(report, monitor_judge(run.monitor));
	report->head.incomplete = report->head.incomplete || !run.complete;
	monitor_free(run.monitor);
	return EXIT_READY;
}
