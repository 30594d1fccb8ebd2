/* roceguard ping and trace: the probes of `check --peers` to one host, as they go or by route. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "agent/commands/commands.h"
#include "agent/monitor/monitor.h"
#include "agent/monitor/report_pipe.h"
#include "agent/monitor/worker.h"
#include "agent/survey/survey.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/json/put.h"
#include "diagnosis/path/findings.h"
#include "diagnosis/path/timing.h"
#include "exporters/terminal/flows.h"
#include "exporters/terminal/paths.h"
#include "exporters/terminal/report.h"
#include "probes/peers/host_list.h"

/* Without --timeout: how long to wait for the ports to be read, and for the peer's first answer. */
#define ANSWER_WAIT_NS (10 * NS_PER_S)
/* The child aims this much short of the deadline, so that its last report arrives. */
#define MARGIN_NS (100 * NS_PER_MS)

#define TICK_NS (50 * NS_PER_MS)

enum {
	/* Without --count, `trace` ends between these, once it knows every hop that it can. */
	LEAST_TRACE_SECONDS = 3,
	MOST_TRACE_SECONDS = 40,
};

/* The asking process's. */
struct asker {
	bool tracing;
	bool live;
	finding_list shown;
};

/* The measuring process's state. */
struct ping {
	const struct options *options;
	struct monitor *monitor;
	int pipe_fd;
	int64_t give_up_ns;
	int64_t next_line_ns; /* 0 until there is a path */
	unsigned seconds;
	bool begun; /* the parent has a report, and so may send the stop signal */
	bool stopping;
};

static int send_report(const struct ping *ping, bool incomplete)
{
	struct report *report = monitor_judge(ping->monitor);

	report->head.incomplete = incomplete;
	return report_pipe_send(ping->pipe_fd, report);
}

static void print_path(const struct path *path)
{
	char peer[PEER_NAME_SIZE + ADDRESS_TEXT_SIZE];
	char rtt[RTT_TEXT_SIZE];

	paths_format_peer(path, peer, sizeof(peer));
	printf("%s to %s:", path->port, peer);
	for (enum probe_class each = 0; each < PROBE_CLASS_COUNT; each++) {
		const struct path_class *counts = &path->classes[each];

		paths_format_rtt(counts->rtt_median_ns, rtt);
		printf("%s %s %" PRIu64 "/%" PRIu64 " answered, %" PRIu64 " lost, %s",
		       each ? ";" : "", probe_class_name(each), counts->answered, counts->sent,
		       counts->lost, rtt);
	}
	putchar('\n');
}

static void print_news(void *context, const struct report *report)
{
	struct asker *asker = context;
	finding_list *shown = &asker->shown;

	if (!asker->live || !report->paths.count)
		return;
	array_each(path, &report->paths)
		print_path(path);
	array_each(finding, &report->findings) {
		if (finding->status == STATUS_PASS ||
		    path_findings_find(shown, finding->id, finding->port, finding->peer))
			continue;
		printf("%s: %s\n", finding_kinds[finding->id].name, finding->summary);
		findings_add(shown, finding);
	}
	fflush(stdout);
}

static void stop(void *context)
{
	struct ping *ping = context;

	ping->stopping = true;
	mesh_stop(ping->monitor->mesh);
}

static bool has_traced(const struct ping *ping)
{
	bool under_way = false;

	array_each(path, &ping->monitor->judged.paths)
		under_way = under_way || (path->trace == TRACE_UNDER_WAY && path->arrival_ttl);
	return ping->monitor->config.tracing && !ping->options->count &&
	       ping->seconds >= (under_way ? MOST_TRACE_SECONDS : LEAST_TRACE_SECONDS);
}

static bool is_done(void *context)
{
	struct ping *ping = context;
	int64_t now_ns = clock_now_ns();

	if (!ping->begun && report_pipe_send(ping->pipe_fd, &ping->monitor->observed) < 0)
		return true;
	ping->begun = true;
	if (ping->stopping || mesh_finished(ping->monitor->mesh))
		return mesh_finished(ping->monitor->mesh);
	if (!ping->next_line_ns) {
		if (monitor_judge(ping->monitor)->paths.count)
			ping->next_line_ns = now_ns + NS_PER_S;
		else if (now_ns >= ping->give_up_ns)
			stop(ping);
	} else if (now_ns >= ping->next_line_ns) {
		ping->next_line_ns = latest_of(ping->next_line_ns + NS_PER_S, now_ns);
		if (send_report(ping, true) < 0)
			return true;
		if (++ping->seconds == ping->options->count || has_traced(ping))
			stop(ping);
	}
	return false;
}

static int check_operand(const char *command, const char *operand, struct error *err)
{
	host_list hosts = { 0 };
	int rc = operand ? host_list_parse(operand, strlen(operand), &hosts, err) : 0;

	if (!rc && hosts.count != 1)
		rc = error_set(err, -EINVAL,
			       "%s takes one HOST or HOST:PORT; for several, use "
			       "roceguard check --peers",
			       command);
	host_list_free(&hosts);
	return rc;
}

/* Keeps the port that --port names, with its members, and only the findings that bar probing. */
static int narrow(struct report *observed, const char *name, struct error *err)
{
	const struct port *named = name ? port_find(&observed->ports, name) : NULL;
	struct report kept = { .head = observed->head };

	if (name && !named)
		return error_set(err, -EINVAL,
				 "%s is not one of the RoCE ports that roceguard show lists", name);
	if (named && !port_has_rdma(named))
		name = named->parent;
	array_each(port, &observed->ports)
		if (!name || text_equal(port->name, name) || text_equal(port->parent, name))
			*array_push(&kept.ports) = *port;
	array_each(finding, &observed->findings)
		if ((finding->id == FINDING_LINK_STATE || finding->id == FINDING_GID_MISSING ||
		     !observed->ports.count) &&
		    finding->status != STATUS_PASS &&
		    (!name || port_find(&kept.ports, finding->port)))
			findings_add(&kept.findings, finding);
	report_free(observed);
	*observed = kept;
	return 0;
}

static enum exit_code observe_and_probe(const struct worker_job *job, int pipe_fd)
{
	const struct asker *asker = job->context;
	struct ping ping = { job->options, .pipe_fd = pipe_fd };
	struct monitor_config config = {
		.run = MESH_PING,
		/* Here it is a host's name. */
		.peers = host_list_is_slurm(job->options->operand) ? "slurm,"
								   : job->options->operand,
		.tracing = asker->tracing,
		.deadline_ns = job->deadline_ns - MARGIN_NS,
		.tick_ns = TICK_NS,
		.is_done = is_done,
		.stop_signal = WORKER_STOP_SIGNAL,
		.on_signal = stop,
		.context = &ping,
	};
	struct report observed = { 0 };
	enum exit_code code = EXIT_READY;
	struct error err;

	observe_host(job->policy, &observed);
	if (narrow(&observed, job->options->port, &err) < 0) {
		log_error("%s", err.text);
		code = EXIT_USAGE;
	} else {
		ping.monitor = monitor_new(&config, job->policy, &code);
	}
	if (ping.monitor) {
		ping.give_up_ns = job->options->timeout_seconds ? job->deadline_ns
								: clock_now_ns() + ANSWER_WAIT_NS;
		report_copy(&ping.monitor->observed, &observed);
		ping.monitor->observed.head.incomplete = true;
		monitor_follow(ping.monitor);
		monitor_run(ping.monitor);
		send_report(&ping, !mesh_judged(ping.monitor->mesh));
		monitor_free(ping.monitor);
	}
	report_free(&observed);
	return code;
}

static enum exit_code conclude(const struct worker_job *job, const struct report *report)
{
	const struct asker *asker = job->context;

	if (job->options->json) {
		struct json_object *json = report_to_json(report, JSON_PUBLIC);

		if (asker->tracing && !report->flows.count)
			json_put_array(json, "flows");
		json_print(stdout, json);
	} else {
		if (asker->tracing)
			flows_print(stdout, report, &job->policy->switch_names);
		else if (report->paths.count)
			putchar('\n');
		paths_print(stdout, report);
		table_print_findings(stdout, report);
	}
	return report_exit_code(report);
}

static enum exit_code run(const struct options *options, const struct policy *policy, bool tracing)
{
	int64_t timeout_ns = seconds_to_ns(options->timeout_seconds);
	int64_t now_ns = clock_now_ns();
	struct asker asker = { tracing, .live = !tracing && !options->json };
	struct worker_job job = {
		.options = options,
		.policy = policy,
		.deadline_ns = timeout_ns ? now_ns + timeout_ns : INT64_MAX,
		.first_report_ns = timeout_ns ? 0 : now_ns + ANSWER_WAIT_NS,
		.measure = observe_and_probe,
		.on_progress = print_news,
		.context = &asker,
	};
	struct report report = { 0 };
	enum exit_code code;
	struct error err;

	if (check_operand(tracing ? "trace" : "ping", options->operand, &err) < 0)
		return log_failure(EXIT_USAGE, "%s", err.text);
	code = worker_run(&job, &report);
	if (code != EXIT_USAGE)
		code = conclude(&job, &report);
	report_free(&report);
	findings_free(&asker.shown);
	return code;
}

enum exit_code command_ping(const struct options *options, const struct policy *policy)
{
	return run(options, policy, false);
}

enum exit_code command_trace(const struct options *options, const struct policy *policy)
{
	return run(options, policy, true);
}
