/* roceguard ping: the probes of `check --peers` to one host, shown as they go. */
#include <errno.h>
#include <event2/thread.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "agent/commands/commands.h"
#include "agent/mesh/mesh.h"
#include "agent/observe.h"
#include "agent/watch/monitor.h"
#include "agent/watch/privilege.h"
#include "common/log.h"
#include "common/text.h"
#include "exporters/json.h"
#include "exporters/paths.h"
#include "exporters/table.h"
#include "probes/host_list.h"
#include "probes/path_findings.h"
#include "probes/timing.h"

/* How long to wait for the peer's first answer, without --timeout. */
#define ANSWER_WAIT_NS (10 * NS_PER_S)

enum {
	TICK_US = 50000
};

struct ping {
	const struct options *options;
	const struct policy *policy;
	struct event_base *loop;
	struct mesh *mesh;
	struct monitor *monitor;
	struct report observed;
	struct report report;
	finding_list shown;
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

static void print_news(struct ping *ping)
{
	array_each(path, &ping->report.paths)
		print_path(path);
	array_each(finding, &ping->report.findings) {
		if (finding->status == STATUS_PASS ||
		    path_findings_find(&ping->shown, finding->id, finding->port, finding->peer))
			continue;
		printf("%s: %s\n", finding_kinds[finding->id].name, finding->summary);
		*array_push(&ping->shown) = *finding;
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
	if (!ping->options->json) {
		measure(ping);
		print_news(ping);
	}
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

/* The first waits for the probes under way; a second does not. */
static void on_signal(evutil_socket_t number, short what, void *context)
{
	struct ping *ping = context;

	(void)number;
	(void)what;
	if (ping->stopping)
		event_base_loopbreak(ping->loop);
	stop(ping);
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
		must(evsignal_new(ping->loop, SIGINT, on_signal, ping)),
		must(evsignal_new(ping->loop, SIGTERM, on_signal, ping)),
	};

	ping->monitor = monitor_new(ping->loop, &config);
	monitor_update(ping->monitor, &ping->observed);
	mesh_update(ping->mesh, ping->policy, &ping->observed.ports, NULL);
	for (size_t i = 0; i < COUNT_OF(events); i++)
		event_add(events[i], i ? NULL : &(struct timeval){ .tv_usec = TICK_US });
	event_base_dispatch(ping->loop);
	measure(ping);
	ping->report.head.incomplete = !mesh_judged(ping->mesh);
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

static enum exit_code conclude(const struct ping *ping)
{
	if (ping->options->json) {
		json_print(stdout, report_to_json(&ping->report));
	} else {
		if (ping->report.paths.count)
			putchar('\n');
		paths_print(stdout, &ping->report);
		table_print_findings(stdout, &ping->report);
	}
	return report_exit_code(&ping->report);
}

static enum exit_code probe(struct ping *ping, struct error *err)
{
	int64_t timeout_ns = seconds_to_ns(ping->options->timeout_seconds);
	int64_t now_ns = clock_now_ns();
	struct mesh_config config = {
		.peers = ping->options->operand,
		.once = true,
		.live = true,
		.deadline_ns = timeout_ns ? now_ns + timeout_ns : INT64_MAX,
		.on_overdue = on_overdue,
		.context = ping,
	};

	ping->give_up_ns = now_ns + (timeout_ns ? timeout_ns : ANSWER_WAIT_NS);
	if (privilege_drop(err) == 0)
		ping->mesh = mesh_new(ping->loop, &config, err);
	if (!ping->mesh) {
		log_error("%s", err->text);
		return EXIT_UNKNOWN;
	}
	run(ping);
	mesh_free(ping->mesh);
	return conclude(ping);
}

enum exit_code command_ping(const struct options *options, const struct policy *policy)
{
	struct ping ping = { .options = options, .policy = policy };
	enum exit_code code = EXIT_USAGE;
	struct error err;
	int rc = check_operand(options->operand, &err);

	if (!rc) {
		observe_host(policy, &ping.observed);
		rc = narrow(&ping.observed, options->port, &err);
	}
	if (rc < 0) {
		log_error("%s", err.text);
	} else {
		evthread_use_pthreads();
		ping.loop = must(event_base_new());
		code = probe(&ping, &err);
		event_base_free(ping.loop);
	}
	report_free(&ping.observed);
	report_free(&ping.report);
	array_free(&ping.shown);
	return code;
}
