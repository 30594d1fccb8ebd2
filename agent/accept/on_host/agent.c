#include "agent/accept/on_host/agent.h"

#include <event2/thread.h>
#include <unistd.h>

#include "agent/accept/on_host/mailbox.h"
#include "agent/accept/on_host/rounds.h"
#include "agent/load/marker.h"
#include "agent/monitor/check_run.h"
#include "agent/monitor/worker.h"
#include "agent/state/daemon_findings.h"
#include "agent/state/lldp_cache.h"
#include "agent/survey/survey.h"
#include "common/base/log.h"
#include "common/json/get.h"
#include "common/json/put.h"
#include "common/json/report.h"
#include "config.h"
#include "host/jobs/busy.h"
#include "host/system/privilege.h"
#include "host/system/tool.h"
#include "probes/lldp/listener.h"
#include "probes/peers/host_list.h"

#define OBSERVING_NS (25 * NS_PER_S)

struct agent {
	const struct policy *policy;
	struct report report;
	struct listener *listener;
	int64_t listening_since_ns;
	struct host_load load;
};

static void put_report(struct codec answer, const struct report *report)
{
	json_object_object_add(answer.object, "report", report_to_json(report, JSON_BRIEF));
}

static void greet(void)
{
	struct codec greeting = codec_writer(JSON_EXACT);

	json_put_text(greeting.object, "version", PACKAGE_VERSION);
	json_put_integer(greeting.object, "orders", ORDERS_VERSION);
	mailbox_answer(greeting.object);
}

static void on_lldp(void *context)
{
	(void)context;
}

/* All that takes root. */
static void observe(struct agent *agent)
{
	int64_t deadline_ns = clock_now_ns() + OBSERVING_NS;

	tool_limit_time(deadline_ns, deadline_ns);
	observe_host(agent->policy, &agent->report);
	worker_observe_more(agent->policy, false, deadline_ns, &agent->report);
	load_marker_prepare(&agent->report.ports);
	agent->listener = listener_new(agent->load.threads.loop, &agent->report, on_lldp, NULL);
}

static void tell_observation(struct agent *agent)
{
	struct codec answer = codec_writer(JSON_EXACT);
	char why[LOAD_PROBLEM_SIZE];

	listener_update(agent->listener);
	agent->listening_since_ns = clock_now_ns();
	agent->report.head.observed_ns = clock_now_ns();
	put_report(answer, &agent->report);
	array_each(port, &agent->report.ports)
		if (port_has_rdma(port) && port->rdma[0] &&
		    rdma_port_is_busy(port, why, sizeof(why)))
			json_put_text(answer.object, "busy", why);
	mailbox_answer(answer.object);
}

/* `known` is what a daemon has heard. */
static bool awaits_a_switch(const struct agent *agent, const struct report *known)
{
	array_each(port, &agent->report.ports)
		if (port->neighbour.hearing == HEARING_SILENCE && port->observed.carrier &&
		    !neighbour_known(
			    &known->ports.items[port - agent->report.ports.items].neighbour))
			return true;
	return false;
}

static void listen_to_switches(struct agent *agent)
{
	struct report known = { 0 };

	report_copy(&known, &agent->report);
	lldp_cache_fill(&known);
	while (awaits_a_switch(agent, &known) &&
	       clock_now_ns() < agent->listening_since_ns + LISTENING_NS) {
		event_base_loopexit(agent->load.threads.loop,
				    &(struct timeval){ .tv_usec = 100000 });
		event_base_dispatch(agent->load.threads.loop);
	}
	report_free(&known);
	listener_free(agent->listener);
	agent->listener = NULL;
	lldp_cache_fill(&agent->report);
}

static enum exit_code probe(struct agent *agent, struct codec order)
{
	char listen[8];
	struct options options = { .peers = json_get_text(order.object, "peers"),
				   .listen = listen };
	enum exit_code code;

	TEXT_FORMAT(listen, ":%u", (unsigned)json_get_count(order.object, "port", UINT16_MAX));
	/* The order is a list itself, and opens no file. */
	if (!host_list_is_literal(options.peers))
		return log_failure(EXIT_USAGE, "the order names no hosts");
	code = check_run_traced(&options, agent->policy, clock_now_ns() + PROBING_NS,
				&agent->report);
	daemon_findings_add(agent->policy, true, &agent->report);
	agent->report.head.observed_ns = clock_now_ns();
	return code;
}

static enum exit_code carry_out(struct agent *agent, struct codec order, struct codec answer)
{
	enum exit_code code = EXIT_READY;

	switch (order_of(order)) {
	case ORDER_LISTEN:
		listen_to_switches(agent);
		break;
	case ORDER_PROBE:
		code = probe(agent, order);
		break;
	case ORDER_OPEN:
		host_load_open(&agent->load, order, answer);
		return code;
	case ORDER_CONNECT:
		host_load_connect(&agent->load, order);
		return code;
	case ORDER_RUN:
		mailbox_set_loading(true);
		host_load_run(&agent->load, answer);
		mailbox_set_loading(false);
		return code;
	case ORDER_CONCLUDE:
		host_load_conclude(&agent->load, order);
		break;
	default:
		return log_failure(EXIT_USAGE, "--agent takes its orders from roceguard accept");
	}
	put_report(answer, &agent->report);
	return code;
}

enum exit_code accept_agent_run(const struct policy *policy)
{
	static struct agent agent;
	struct port_threads *threads = &agent.load.threads;
	enum exit_code code = EXIT_READY;
	struct error err;

	if (isatty(STDIN_FILENO))
		return log_failure(EXIT_USAGE, "--agent takes its orders from roceguard accept");
	greet();
	evthread_use_pthreads();
	agent = (struct agent){ policy, .load = { policy, &agent.report,
						  .threads.loop = must(event_base_new()) } };
	observe(&agent);
	if (privilege_drop(&err) < 0 ||
	    !(threads->background = background_new(threads->loop, &err)))
		return log_failure(EXIT_UNKNOWN, "%s", err.text);
	if (mailbox_open() < 0)
		return log_failure(EXIT_UNKNOWN, "cannot start a thread");
	tell_observation(&agent);
	while (code == EXIT_READY) {
		struct json_object *order = mailbox_take();
		struct codec answer = codec_writer(JSON_EXACT);

		code = carry_out(&agent, codec_reader(order, JSON_EXACT), answer);
		if (code == EXIT_READY)
			mailbox_answer(answer.object);
		json_object_put(order);
	}
	return code;
}
