#include "agent/monitor/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/load/marker.h"
#include "agent/monitor/check_run.h"
#include "agent/monitor/report_pipe.h"
#include "agent/survey/privileged_health.h"
#include "agent/survey/running_jobs.h"
#include "agent/survey/survey.h"
#include "common/base/text.h"
#include "diagnosis/path/timing.h"
#include "host/system/file.h"
#include "host/system/privilege.h"
#include "host/system/tool.h"

enum {
	LOCAL_TIMEOUT_SECONDS = 5,
	PEERS_TIMEOUT_SECONDS = 60
};
/* The child aims this much short of the deadline, so that its last report arrives. */
#define MARGIN_NS (250 * NS_PER_MS)
/* Vendors' tools stop this long before it, which leaves time to sample counters. */
#define SAMPLING_NS (1500 * NS_PER_MS)
/* Stored settings are only advice, and peers may be waiting. */
#define FIRMWARE_WAIT_NS (3 * NS_PER_S)
/* No tool is started with less time than this to run in. */
#define FIRMWARE_RUN_NS (1500 * NS_PER_MS)
/* Modules only warn, so they get one part in so many of the time that is left. */
#define MODULES_SHARE 3
/* For a live job to finish once it is asked to: more than mesh_stop() takes. */
#define STOPPING_NS (10 * NS_PER_S)

/* The parent's side of a job. */
struct collection {
	const struct worker_job *job;
	struct report *report;
	pid_t child;
	int64_t deadline_ns;
	pipe_bytes received;
	bool reported;
	bool stopping;
	const char *given_up; /* why; or NULL */
};

void worker_observe_more(const struct policy *policy, bool hurried, int64_t deadline_ns,
			 struct report *report)
{
	int64_t tools_end_ns = deadline_ns - SAMPLING_NS;
	struct running_jobs jobs = { 0 };
	int64_t modules_end_ns;

	running_jobs_report(&jobs, report);
	running_jobs_free(&jobs);
	if (hurried)
		tools_end_ns = earliest_of(tools_end_ns, clock_now_ns() + FIRMWARE_WAIT_NS);
	tool_limit_time(tools_end_ns - FIRMWARE_RUN_NS, tools_end_ns);
	report_add_firmware(policy, report);
	modules_end_ns =
		clock_now_ns() + (deadline_ns - SAMPLING_NS / 2 - clock_now_ns()) / MODULES_SHARE;
	if (hurried)
		modules_end_ns = earliest_of(modules_end_ns, clock_now_ns() + FIRMWARE_WAIT_NS);
	health_read_now(&policy->thresholds, modules_end_ns, report);
}

static enum exit_code measure(const struct worker_job *job, int pipe_fd)
{
	const struct options *options = job->options;
	const struct policy *policy = job->policy;
	int64_t deadline_ns = job->deadline_ns;
	struct report report = { 0 };
	enum exit_code code;

	tool_limit_time(deadline_ns - SAMPLING_NS, deadline_ns - SAMPLING_NS);
	observe_host(policy, &report);
	report.head.incomplete = true;
	report_pipe_send(pipe_fd, &report);
	worker_observe_more(policy, options->peers, deadline_ns, &report);
	report.head.incomplete = false;
	if (options->load)
		load_marker_prepare(&report.ports);
	code = check_run(options, policy, &report, deadline_ns - MARGIN_NS, pipe_fd);
	report_free(&report);
	return code;
}

/*
 * A child that is stuck in the kernel outlives us. Were it to hold our own output, whoever reads
 * that would wait for it too, so its messages come through a pipe; a terminal has no such reader.
 */
static void run_child(const struct worker_job *job, const int reports[2], const int messages[2])
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(reports[0]);
	close(messages[0]);
	if (!isatty(STDERR_FILENO))
		dup2(messages[1], STDERR_FILENO);
	dup2(messages[1], STDOUT_FILENO);
	close(messages[1]);
	_exit((int)job->measure(job, reports[1]));
}

/* Returns false at the end of the pipe. */
static bool relay_messages(int fd)
{
	char bytes[4096];
	ssize_t got = read(fd, bytes, sizeof(bytes));

	if (got > 0)
		file_write_all(STDERR_FILENO, bytes, (size_t)got);
	return got > 0;
}

/* The child inherits the mask, so that a signal to the whole group reaches it only through us. */
static int catch_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* The first waits for the probes under way, if there are any; a second does not. */
static void take_signal(struct collection *collection, int fd)
{
	struct signalfd_siginfo signal;

	if (read(fd, &signal, sizeof(signal)) < 0)
		return;
	if (collection->stopping || !collection->reported)
		collection->given_up = "it was interrupted";
	else
		kill(collection->child, WORKER_STOP_SIGNAL);
	collection->stopping = true;
	collection->deadline_ns =
		earliest_of(collection->deadline_ns, clock_now_ns() + STOPPING_NS);
}

static void take_live_report(struct collection *collection)
{
	const struct worker_job *job = collection->job;

	if (!collection->reported) {
		privilege_give_up(&(struct error){ 0 });
		collection->deadline_ns = job->deadline_ns;
	}
	collection->reported = true;
	json_object_put(report_pipe_take(&collection->received, collection->report));
	if (collection->report->head.incomplete)
		job->on_progress(job->context, collection->report);
	else /* A thread that is stuck in a driver would keep the pipes open. */
		collection->given_up = "its last report has come";
}

/* Until the child has closed both pipes, or we give up on it. */
static void collect(struct collection *collection, int pipe_fd, int messages_fd, int signal_fd)
{
	struct pollfd sources[] = { { pipe_fd, POLLIN, 0 },
				    { messages_fd, POLLIN, 0 },
				    { signal_fd, POLLIN, 0 } };

	while ((sources[0].fd >= 0 || sources[1].fd >= 0) && !collection->given_up) {
		if (clock_now_ns() >= collection->deadline_ns) {
			collection->given_up = "the deadline passed";
			break;
		}
		if (poll(sources, COUNT_OF(sources), clock_ms_until(collection->deadline_ns)) <= 0)
			continue;
		if (sources[0].revents && report_pipe_receive(pipe_fd, &collection->received) < 0)
			sources[0].fd = -1;
		if (report_pipe_keep_newest(&collection->received) && collection->job->on_progress)
			take_live_report(collection);
		if (sources[1].revents && !relay_messages(messages_fd))
			sources[1].fd = -1;
		if (sources[2].revents)
			take_signal(collection, signal_fd);
	}
}

static void note_unfinished(struct report *report, const char *why)
{
	struct finding *finding;

	if (report->head.observed_ns) {
		if (report->head.incomplete)
			report_note_unchecked(report, "the rest: %s", why);
		return;
	}
	observe_host_name(report);
	report->head.observed_ns = clock_now_ns();
	report->head.incomplete = true;
	finding = finding_unknown(&report->findings, FINDING_PORTS_COUNT, NULL,
				  "the ports were not read: %s", why);
	TEXT_COPY(finding->fix,
		  "see the kernel log for a driver or firmware that hangs; or raise --timeout");
	finding_add_text(finding, "error", "%s", why);
}

enum exit_code worker_run(const struct worker_job *job, struct report *report)
{
	struct collection collection = { job, report, .child = -1,
					 .deadline_ns = earliest_of(job->deadline_ns,
								    job->first_report_ns) };
	int signal_fd = job->on_progress ? catch_signals() : -1;
	int messages[2];
	int reports[2];
	int status = 0;

	if (pipe2(reports, O_CLOEXEC) == 0 && pipe2(messages, O_CLOEXEC) == 0)
		collection.child = fork();
	if (collection.child < 0) {
		note_unfinished(report, "no process could be started");
		return EXIT_READY;
	}
	if (collection.child == 0)
		run_child(job, reports, messages);
	close(reports[1]);
	close(messages[1]);
	collect(&collection, reports[0], messages[0], signal_fd);
	if (collection.given_up)
		kill(collection.child, SIGKILL);
	else if (waitpid(collection.child, &status, 0) == collection.child && !WIFEXITED(status))
		collection.given_up = "the measuring process crashed";
	/* The report comes from a process that read the network. If that could not leave root, it
	 * has said so. */
	if (job->options->peers)
		privilege_give_up(&(struct error){ 0 });
	json_object_put(report_pipe_take(&collection.received, report));
	array_free(&collection.received);
	if (!collection.given_up && !report->head.observed_ns)
		collection.given_up = "the measuring process could not begin";
	if (collection.given_up)
		note_unfinished(report, collection.given_up);
	close(reports[0]);
	close(messages[0]);
	if (signal_fd >= 0)
		close(signal_fd);
	return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_USAGE ? EXIT_USAGE : EXIT_READY;
}

enum exit_code worker_measure(const struct options *options, const struct policy *policy,
			      struct report *report)
{
	double usual = options->peers ? PEERS_TIMEOUT_SECONDS : LOCAL_TIMEOUT_SECONDS;
	double seconds = options->timeout_seconds ? options->timeout_seconds : usual;
	struct worker_job job = { options, policy, clock_now_ns() + seconds_to_ns(seconds),
				  .measure = measure };

	return worker_run(&job, report);
}
