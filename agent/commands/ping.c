/* roceguard ping: the probes of `check --peers` to one host, shown as they go. */
#include <errno.h>
#include <event2/thread.h>
#include <inttypes.h>
#include <string.h>

#include "agent/commands/commands.h"
#include "agent/feed.h"
#include "agent/mesh/mesh.h"
#include "agent/observe.h"
#include "agent/watch/monitor.h"
#include "agent/watch/privilege.h"
#include "agent/worker.h"
#include "common/log.h"
#include "common/text.h"
#include "exporters/json.h"
#include "exporters/paths.h"
#include "exporters/table.h"
#include "probes/host_list.h"
#include "probes/path_findings.h"
#include "probes/timing.h"

/* Without --timeout: how long to wait for the ports to be read, and for the peer's first answer. */
#define ANSWER_WAIT_NS (10 * NS_PER_S)
/* The child aims this much short of the deadline, so that its last report arrives. */
#define MARGIN_NS (100 * NS_PER_MS)

enum {
	TICK_US = 50000
};

/* The measuring process's state. */
struct ping {
	const struct options *options;
	const struct policy *policy;
	struct event_base *loop;
	struct mesh *mesh;
	struct monitor *monitor;
	struct report observed;
	struct report report;
	int feed_fd;
	int64_t give_up_ns;
	int64_t next_line_ns; /* 0 until there is a path */
	unsigned seconds;
	bool stopping;
};

static void measure(struct ping *ping)
{
	report_copy(&ping->report, &ping->observed);
	monitor_report(ping->monitor, clock_now_ns(), &ping->report);
	mesh_report(ping->mesh, &ping->report);
	policy_grade(ping->policy, &ping->report.findings);
}

static void send_report(struct ping *ping, bool incomplete)
{
	measure(ping);
	ping->report.head.incomplete = incomplete;
	if (feed_send(ping->feed_fd, ping->policy, &ping->report) < 0)
		event_base_loopbreak(ping->loop);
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

/* `context` has the findings that were shown already; with --json it is NULL. */
static void print_news(void *context, const struct report *report)
{
	finding_list *shown = context;

	if (!shown || !report->paths.count)
		return;
	array_each(path, &report->paths)
		print_path(path);
	array_each(finding, &report->findings) {
		if (finding->status == STATUS_PASS ||
		    path_findings_find(shown, finding->id, finding->port, finding->peer))
			continue;
		printf("%s: %s\n", finding_kinds[finding->id].name, finding->summary);
		*array_push(shown) = *finding;
	}
	fflush(stdout);
}

static void stop(struct ping *ping)
{
	ping->stopping = true;
	mesh_stop(ping->mesh);
}

static void await_path(struct ping *ping, int64_t now_ns)
{
	measure(ping);
	if (ping->report.paths.count)
		ping->next_line_ns = now_ns + NS_PER_S;
	else if (now_ns >= ping->give_up_ns)
		stop(ping);
}

static void end_second(struct ping *ping, int64_t now_ns)
{
	ping->next_line_ns = latest_of(ping->next_line_ns + NS_PER_S, now_ns);
	send_report(ping, true);
	if (++ping->seconds == ping->options->count)
		stop(ping);
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
	struct ping *ping = context;
	int64_t now_ns = clock_now_ns();

	(void)fd;
	(void)what;
	if (mesh_finished(ping->mesh))
		event_base_loopbreak(ping->loop);
	else if (!ping->stopping && !ping->next_line_ns)
		await_path(ping, now_ns);
	else if (!ping->stopping && now_ns >= ping->next_line_ns)
		end_second(ping, now_ns);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
	(void)number;
	(void)what;
	stop(context);
}

static void on_overdue(void *context, const char *port)
{
	monitor_hurry(((struct ping *)context)->monitor, port);
}

static void run(struct ping *ping)
{
	struct monitor_config config = { .limits = &ping->policy->thresholds, .mesh = ping->mesh };
	struct event *events[] = {
		must(event_new(ping->loop, -1, EV_PERSIST, on_tick, ping)),
		must(evsignal_new(ping->loop, WORKER_STOP_SIGNAL, on_signal, ping)),
	};

	ping->monitor = monitor_new(ping->loop, &config);
	monitor_update(ping->monitor, &ping->observed);
	mesh_update(ping->mesh, ping->policy, &ping->observed.ports, NULL);
	for (size_t i = 0; i < COUNT_OF(events); i++)
		event_add(events[i], i ? NULL : &(struct timeval){ .tv_usec = TICK_US });
	send_report(ping, true);
	event_base_dispatch(ping->loop);
	send_report(ping, !mesh_judged(ping->mesh));
	for (size_t i = 0; i < COUNT_OF(events); i++)
		event_free(events[i]);
	monitor_free(ping->monitor);
}

static int check_operand(const char *operand, struct error *err)
{
	host_list hosts = { 0 };
	int rc = operand ? host_list_parse(operand, strlen(operand), &hosts, err) : 0;

	if (!rc && hosts.count != 1)
		rc = error_set(err, -EINVAL,
			       "ping takes one HOST or HOST:PORT; for several, use "
			       "roceguard check --peers");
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
			*array_push(&kept.findings) = *finding;
	report_free(observed);
	*observed = kept;
	return 0;
}

static void probe(struct ping *ping, int64_t deadline_ns)
{
	struct mesh_config config = {
		.peers = ping->options->operand,
		.once = true,
		.live = true,
		.deadline_ns = deadline_ns - MARGIN_NS,
		.on_overdue = on_overdue,
		.context = ping,
	};
	struct error err;

	ping->give_up_ns =
		ping->options->timeout_seconds ? deadline_ns : clock_now_ns() + ANSWER_WAIT_NS;
	if (privilege_drop(&err) == 0)
		ping->mesh = mesh_new(ping->loop, &config, &err);
	if (!ping->mesh) {
		log_error("%s", err.text);
		return;
	}
	run(ping);
	mesh_free(ping->mesh);
}

static enum exit_code observe_and_probe(const struct worker_job *job, int feed_fd)
{
	struct ping ping = { .options = job->options, .policy = job->policy, .feed_fd = feed_fd };
	struct error err;
	int rc;

	observe_host(job->policy, &ping.observed);
	rc = narrow(&ping.observed, job->options->port, &err);
	if (rc < 0) {
		log_error("%s", err.text);
	} else {
		evthread_use_pthreads();
		ping.loop = must(event_base_new());
		probe(&ping, job->deadline_ns);
		event_base_free(ping.loop);
	}
	report_free(&ping.observed);
	report_free(&ping.report);
	return rc < 0 ? EXIT_USAGE : EXIT_READY;
}

static enum exit_code conclude(const struct options *options, const struct report *report)
{
	if (options->json) {
		json_print(stdout, report_to_json(report));
	} else {
		if (report->paths.count)
			putchar('\n');
		paths_print(stdout, report);
		table_print_findings(stdout, report);
	}
	return report_exit_code(report);
}

enum exit_code command_ping(const struct options *options, const struct policy *policy)
{
	int64_t timeout_ns = seconds_to_ns(options->timeout_seconds);
	int64_t now_ns = clock_now_ns();
	finding_list shown = { 0 };
	struct worker_job job = {
		.options = options,
		.policy = policy,
		.deadline_ns = timeout_ns ? now_ns + timeout_ns : INT64_MAX,
		.first_report_ns = timeout_ns ? 0 : now_ns + ANSWER_WAIT_NS,
		.measure = observe_and_probe,
		.on_progress = print_news,
		.context = options->json ? NULL : &shown,
	};
	struct report report = { 0 };
	enum exit_code code;
	struct error err;

	if (check_operand(options->operand, &err) < 0) {
		log_error("%s", err.text);
		return EXIT_USAGE;
	}
	code = worker_run(&job, &report);
	if (code != EXIT_USAGE)
		code = conclude(options, &report);
	report_free(&report);
	array_free(&shown);
	return code;
}
