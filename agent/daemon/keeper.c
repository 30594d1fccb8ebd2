#include "agent/daemon/keeper.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/daemon/enforcer.h"
#include "agent/daemon/module_rounds.h"
#include "agent/daemon/pipe_writer.h"
#include "agent/daemon/policy_message.h"
#include "agent/daemon/reload.h"
#include "agent/state/applied.h"
#include "agent/state/hold.h"
#include "agent/state/policy_file.h"
#include "agent/state/tls_files.h"
#include "agent/survey/privileged_health.h"
#include "agent/survey/running_jobs.h"
#include "agent/survey/survey.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "host/kernel/events.h"
#include "host/system/child.h"
#include "host/system/tool.h"

#define PERIOD_NS (5 * NS_PER_S)
/* Lets a burst of announcements end, and GID tables catch up with addresses. */
#define SETTLE_NS (200 * NS_PER_MS)
/* Between looks that announcements bring on, so that a storm of them costs little. */
#define LEAST_GAP_NS (500 * NS_PER_MS)
/* Stored settings are only advice: their tools must not make the report stale. */
#define FIRMWARE_START_NS NS_PER_S
#define FIRMWARE_FINISH_NS (8 * NS_PER_S)
#define WATCHER_GRACE_NS (3 * NS_PER_S)
/* Services that wait for this one start after so many, or so long, even if the ports still drift.
 */
#define MOST_EARLY_APPLIES 3
#define MOST_EARLY_NS (480 * NS_PER_S)

struct keeper {
	const struct options *options;
	struct policy policy;
	pid_t watcher;
	struct pipe_writer *pipe;
	struct event_base *loop;
	struct event *timer;
	int64_t next_look_ns;
	int64_t last_look_ns;
	int64_t started_ns;
	unsigned early_applies;
	struct json_object *seen_record; /* of an apply of some other policy */
	uint64_t files_stamp; /* 0 at first, since they may have changed after they were read */
	struct enforcer enforcer;
	struct keeper_status status;
	struct report report; /* the last one sent */
	finding_list firmware;
	struct kernel_log kernel_log;
	struct module_rounds *modules;
	struct running_jobs jobs;
	enum exit_code exit_code;
};

static void look_by(struct keeper *keeper, int64_t when_ns)
{
	int64_t wait_ns = when_ns - clock_now_ns();
	struct timeval wait = { 0 };

	if (evtimer_pending(keeper->timer, NULL) && keeper->next_look_ns <= when_ns)
		return;
	if (wait_ns > 0)
		wait = (struct timeval){ wait_ns / NS_PER_S, wait_ns % NS_PER_S / NS_PER_US };
	keeper->next_look_ns = when_ns;
	event_base_update_cache_time(keeper->loop);
	evtimer_add(keeper->timer, &wait);
}

static void look_soon(void *context)
{
	struct keeper *keeper = context;
	int64_t settled_ns = clock_now_ns() + SETTLE_NS;
	int64_t rested_ns = keeper->last_look_ns + LEAST_GAP_NS;

	look_by(keeper, settled_ns > rested_ns ? settled_ns : rested_ns);
}

static bool may_enforce(const struct keeper *keeper)
{
	return keeper->policy.enforce && geteuid() == 0;
}

static void send_report(struct keeper *keeper)
{
	keeper->status.running = true;
	keeper->status.on_hold = keeper->enforcer.on_hold;
	keeper->status.enforcing = may_enforce(keeper) && !keeper->status.on_hold;
	keeper->report.head.keeper = keeper->status;
	keeper->report.head.period_ns = PERIOD_NS;
	pipe_writer_send(keeper->pipe, &keeper->report);
}

/* The watcher must hear of a bounce before it sees one, or it would call it a flap. */
static void on_disturbance(void *context, const struct port *disturbed)
{
	struct keeper *keeper = context;

	array_each(port, &keeper->report.ports)
		if (port->rdma_index == disturbed->rdma_index)
			port->observed.disturbed_ns = disturbed->observed.disturbed_ns;
	send_report(keeper);
}

static void on_module_round(void *context)
{
	struct keeper *keeper = context;

	module_rounds_report(keeper->modules, &keeper->report);
	send_report(keeper);
}

/* Returns true if the findings changed. */
static bool refresh_firmware(struct keeper *keeper)
{
	struct report scratch = { .ports = keeper->report.ports };
	bool changed;

	tool_limit_time(clock_now_ns() + FIRMWARE_START_NS, clock_now_ns() + FIRMWARE_FINISH_NS);
	report_add_firmware(&keeper->policy, &scratch);
	tool_limit_time(INT64_MAX, INT64_MAX);
	changed = scratch.findings.count != keeper->firmware.count;
	for (size_t i = 0; i < scratch.findings.count && !changed; i++)
		changed = !text_equal(scratch.findings.items[i].summary,
				      keeper->firmware.items[i].summary);
	findings_free(&keeper->firmware);
	keeper->firmware = scratch.findings;
	return changed;
}

static void publish(struct keeper *keeper, const struct survey *survey)
{
	struct report *report = &keeper->report;

	report_free(report);
	survey_report(&keeper->policy, survey, report);
	enforcer_findings(&keeper->enforcer, survey, &report->findings);
	array_each(finding, &keeper->firmware)
		if (port_find(&report->ports, finding->port))
			findings_add(&report->findings, finding);
	running_jobs_report(&keeper->jobs, report);
	policy_grade(&keeper->policy, &report->findings);
	health_begin_report(&keeper->kernel_log, report);
	module_rounds_report(keeper->modules, report);
	send_report(keeper);
}

static void warn_if_powerless(const struct policy *policy)
{
	if (policy->enforce && geteuid() != 0)
		log_warning("the policy says enforce, but without root this daemon only observes");
}

/* Falling back on the built-in profile would quietly change what is enforced. */
static const char *policy_path(const struct keeper *keeper)
{
	return keeper->policy.intent != INTENT_POLICY ? keeper->options->policy_path
						      : keeper->policy.source;
}

static void reload_policy(struct keeper *keeper)
{
	struct policy_text text = { 0 };
	struct error err;

	keeper->status.reloads++;
	keeper->status.reload_failed = reload_files(policy_path(keeper), keeper->options,
						    &keeper->policy, &text, &err) < 0;
	if (!keeper->status.reload_failed)
		pipe_writer_enclose(keeper->pipe, "policy",
				    policy_message_make(&keeper->policy, text.bytes, text.length));
	free(text.bytes);
	if (keeper->status.reload_failed) {
		log_error("%s; the old policy stays in force", err.text);
		return;
	}
	pipe_writer_enclose(keeper->pipe, "tls", tls_files_to_json());
	log_info("policy reloaded from %s", keeper->policy.source);
	warn_if_powerless(&keeper->policy);
	enforcer_forget(&keeper->enforcer);
	tool_configure(keeper->policy.tool_directory, keeper->policy.tool_timeout_seconds);
	tool_forget_readings();
}

/* An apply by hand or by the epilog reads the file afresh, and the daemon must not undo it. */
static bool file_was_applied(struct keeper *keeper)
{
	struct json_object *record = applied_load();
	struct policy *fresh;
	bool applied;

	if (json_object_equal(record, keeper->seen_record) || applied_is(record, &keeper->policy)) {
		json_object_put(record);
		return false;
	}
	fresh = must_alloc(1, sizeof(*fresh));
	applied = policy_file_load(policy_path(keeper), fresh, NULL, &(struct error){ 0 }) == 0 &&
		  applied_is(record, fresh);
	free(fresh);
	json_object_put(keeper->seen_record);
	keeper->seen_record = record;
	return applied;
}

static bool files_have_changed(struct keeper *keeper)
{
	uint64_t before = keeper->files_stamp;

	keeper->files_stamp = reload_stamp(keeper->options, &keeper->policy);
	return keeper->files_stamp != before;
}

static void recall_applied(struct keeper *keeper)
{
	struct policy *policy = &keeper->policy;
	enum intent intent = policy->intent;
	char digest[POLICY_DIGEST_SIZE];

	TEXT_COPY(digest, policy->digest);
	applied_recall(policy);
	if (policy->intent != intent || !text_equal(policy->digest, digest))
		pipe_writer_enclose(keeper->pipe, "policy", policy_message_make(policy, NULL, 0));
}

static void look(evutil_socket_t unused, short what, void *context)
{
	struct keeper *keeper = context;
	bool has_work;
	struct survey survey;

	(void)unused;
	(void)what;
	child_reap();
	if ((keeper->options->follow && files_have_changed(keeper)) ||
	    (keeper->policy.intent == INTENT_POLICY && file_was_applied(keeper)))
		reload_policy(keeper);
	if (tls_files_follow(&keeper->policy.tls))
		pipe_writer_enclose(keeper->pipe, "tls", tls_files_to_json());
	hold_announce_enforcing(may_enforce(keeper));
	recall_applied(keeper);
	survey_take(&keeper->policy, 0, &survey);
	has_work =
		may_enforce(keeper) && enforcer_review(&keeper->enforcer, &keeper->policy, &survey);
	if (!keeper->status.settled && !keeper->enforcer.awaits_switch)
		keeper->status.settled = !has_work || keeper->early_applies++ == MOST_EARLY_APPLIES;
	if (clock_now_ns() - keeper->started_ns > MOST_EARLY_NS)
		keeper->status.settled = true;
	publish(keeper, &survey);
	if (has_work)
		enforcer_apply(&keeper->enforcer, &keeper->policy, &survey, &keeper->status);
	else if (refresh_firmware(keeper))
		publish(keeper, &survey);
	keeper->last_look_ns = survey.taken_ns;
	look_by(keeper, survey.taken_ns + (keeper->enforcer.awaits_switch ? NS_PER_S : PERIOD_NS));
	if (has_work || survey.overlaps_writes)
		look_soon(keeper);
	survey_free(&survey);
}

static void reload(evutil_socket_t signal, short what, void *context)
{
	(void)signal;
	(void)what;
	reload_policy(context);
	look_by(context, 0);
}

static void stop(evutil_socket_t signal, short what, void *context)
{
	struct keeper *keeper = context;

	(void)signal;
	(void)what;
	event_base_loopbreak(keeper->loop);
}

static void check_watcher(evutil_socket_t signal, short what, void *context)
{
	struct keeper *keeper = context;
	int status;

	if (waitpid(keeper->watcher, &status, WNOHANG) != keeper->watcher)
		return;
	keeper->watcher = 0;
	/* A supervisor may signal both processes at once; the watcher then ends well. */
	keeper->exit_code = WIFEXITED(status) ? (enum exit_code)WEXITSTATUS(status) : EXIT_UNKNOWN;
	if (WIFSIGNALED(status))
		log_error("the watcher died of signal %d; exiting, to be restarted",
			  WTERMSIG(status));
	stop(signal, what, keeper);
}

static void end_watcher(const struct keeper *keeper)
{
	int64_t deadline_ns = clock_now_ns() + WATCHER_GRACE_NS;

	if (!keeper->watcher)
		return;
	kill(keeper->watcher, SIGTERM);
	while (waitpid(keeper->watcher, NULL, WNOHANG) == 0) {
		if (clock_now_ns() > deadline_ns) {
			kill(keeper->watcher, SIGKILL);
			return;
		}
		clock_sleep_ns(10 * NS_PER_MS);
	}
}

static void serve(struct keeper *keeper)
{
	static const struct {
		int number;
		event_callback_fn handle;
	} handlers[] = {
		{ SIGHUP, reload }, { SIGTERM, stop }, { SIGINT, stop }, { SIGCHLD, check_watcher }
	};
	struct host_events *events = host_events_open(keeper->loop, look_soon, keeper);
	struct event *signals[COUNT_OF(handlers)];
	sigset_t none;

	for (size_t i = 0; i < COUNT_OF(handlers); i++) {
		signals[i] = must(
			evsignal_new(keeper->loop, handlers[i].number, handlers[i].handle, keeper));
		evsignal_add(signals[i], NULL);
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	look_by(keeper, 0);
	event_base_dispatch(keeper->loop);
	end_watcher(keeper);
	for (size_t i = 0; i < COUNT_OF(handlers); i++)
		event_free(signals[i]);
	host_events_close(events);
}

enum exit_code keeper_run(const struct options *options, const struct policy *policy, pid_t watcher,
			  int pipe_fd, const _Atomic int64_t *alarm_until_ns)
{
	struct keeper *keeper = must_alloc(1, sizeof(*keeper));
	enum exit_code code;

	keeper->options = options;
	keeper->policy = *policy;
	keeper->watcher = watcher;
	keeper->started_ns = clock_now_ns();
	keeper->loop = must(event_base_new());
	keeper->pipe = pipe_writer_new(keeper->loop, pipe_fd);
	keeper->timer = must(evtimer_new(keeper->loop, look, keeper));
	keeper->modules = module_rounds_new(
		keeper->loop,
		&(struct module_rounds_config){ &keeper->policy.thresholds, alarm_until_ns,
						on_module_round, keeper });
	keeper->enforcer = (struct enforcer){ .on_disturbance = on_disturbance, .context = keeper };
	if (intent_is_stated(policy->intent))
		log_info("policy %s, mode %s", policy->source,
			 policy->enforce ? "enforce" : "observe");
	else
		log_info("no policy, mode observe: the ports' own set-up is judged");
	warn_if_powerless(policy);
	serve(keeper);
	code = keeper->exit_code;
	enforcer_forget(&keeper->enforcer);
	json_object_put(keeper->seen_record);
	findings_free(&keeper->firmware);
	report_free(&keeper->report);
	kernel_log_close(&keeper->kernel_log);
	running_jobs_free(&keeper->jobs);
	module_rounds_free(keeper->modules);
	pipe_writer_free(keeper->pipe);
	event_free(keeper->timer);
	event_base_free(keeper->loop);
	free(keeper);
	return code;
}
