#include "agent/accept/on_host/rounds.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "common/base/random.h"
#include "common/json/get.h"
#include "common/json/offer.h"
#include "diagnosis/load/judge.h"
#include "diagnosis/path/timing.h"
#include "host/system/processes.h"
#include "probes/load/tcp_stream.h"

enum {
	COMPARISON_PINGS = 200
};

static uint32_t index_of(const struct host_load *load, const struct loaded_port *port)
{
	return (uint32_t)(port - load->ports.items);
}

void host_load_open(struct host_load *load, struct codec order, struct codec answer)
{
	bool first = !load->threads.ports;

	if (first) {
		loaded_ports_choose(load->report, json_get_bool(order.object, "force"),
				    &load->ports);
		load->threads.ports = &load->ports;
	}
	CODE_NUMBER(order, "service", load->service);
	TEXT_FORMAT(load->offer.incarnation, "%016" PRIx64, random_bits());
	load->offer.ports.count = 0;
	code_each(item, answer, "refusals", load->ports.count) {
		struct loaded_port *port = &load->ports.items[item.index];

		port->result.congestion.reordering = load->policy->load.reordering > 0;
		loaded_port_open(port, load->service, &load->offer);
		if (first && !loaded_port_begin(port))
			load->offer.ports.items[item.index].state = OFFER_DOWN;
		CODE_TEXT(item, "why", port->result.refusal);
	}
	code_offer(code_object(answer, "offer"), &load->offer);
}

/* A host has at most one TCP stream. NULL if its port has left the test. */
static const struct link_order *tcp_link(const struct host_load *load, struct tcp_stream *stream)
{
	const struct link_order *link = load->round.links.items;
	const struct port *port;

	if (!load->round.links.count || link->port >= load->ports.count ||
	    !load->ports.items[link->port].endpoint)
		return NULL;
	port = &load->ports.items[link->port].port;
	*stream = (struct tcp_stream){ &link->partner, port->ifindex, COMPARISON_PINGS,
				       seconds_to_ns(load->round.seconds),
				       clock_now_ns() + seconds_to_ns(load->round.seconds) +
					       DRAINING_NS };
	for (uint32_t i = 0; i < port->observed.gid_count; i++)
		if (address_equal(&port->observed.gids[i].address, &link->partner.local))
			stream->ifindex = port->observed.gids[i].ifindex;
	return link;
}

static void connect_port(struct loaded_port *port, void *context)
{
	const struct host_load *load = context;
	size_t links = 0;

	array_each(link, &load->round.links) {
		struct load_partner partner = link->partner;

		partner.crowded = !load_pattern_is_uncontended(load->round.pattern);
		if (link->port == index_of(load, port) && links++ < MAX_LOAD_PARTNERS)
			load_endpoint_add(port->endpoint, &partner);
	}
	if (links)
		load_endpoint_connect(port->endpoint, clock_now_ns() + LOAD_CONNECT_NS);
}

void host_load_connect(struct host_load *load, struct codec order)
{
	const struct link_order *link;
	struct tcp_stream stream;

	load->round.links.count = 0;
	code_round_order(order, &load->round);
	load->round.seconds = fmin(fmax(load->round.seconds, 0), MOST_LOAD_SECONDS);
	load->threads.ports = &load->ports;
	if (load->round.pattern != LOAD_TCP) {
		port_threads_run(&load->threads, connect_port, load);
		return;
	}
	link = tcp_link(load, &stream);
	load->tcp_listener =
		link && link->receives ? tcp_stream_listen(&stream, load->service) : -1;
}

static void run_port(struct loaded_port *port, void *context)
{
	const struct host_load *load = context;
	bool compared = load->round.pattern == LOAD_BESIDE_TCP;
	struct load_endpoint_round round = {
		.pattern = load->round.pattern,
		.witnessed = !compared,
		.pings = compared ? COMPARISON_PINGS : 0,
		.duration_ns = seconds_to_ns(load->round.seconds),
		.deadline_ns = clock_now_ns() + seconds_to_ns(load->round.seconds) + DRAINING_NS,
	};

	array_each(link, &load->round.links) {
		if (link->port == index_of(load, port) && link->sends &&
		    round.target_count < MAX_LOAD_PARTNERS)
			round.targets[round.target_count++] = link->partner.host;
		if (link->port == index_of(load, port) && link->receives &&
		    round.source_count < MAX_LOAD_PARTNERS)
			round.sources[round.source_count++] = link->partner.host;
	}
	if (load_endpoint_is_linked(port->endpoint))
		load_endpoint_run(port->endpoint, &round);
}

static struct sent_flow *add_flow(const struct link_order *link, struct round_result *result)
{
	*array_push(&result->flows) = (struct sent_flow){ link->port, (uint32_t)link->partner.host,
							  .transfer = transfer_new(0, 0, 0, 0) };
	return &result->flows.items[result->flows.count - 1];
}

static void take_flows(struct host_load *load, struct loaded_port *port,
		       struct round_result *result)
{
	const struct congestion *seen = &port->result.congestion;
	double dropped = fmax(0, congestion_drops(seen));
	double timeouts = fmax(0, seen->ack_timeouts);
	bool lost;

	loaded_port_count(port);
	/* The loss of a flow's last packets leaves no gap. */
	lost = congestion_drops(seen) > (seen->ack_timeouts > timeouts ? 0 : dropped);
	array_each(link, &load->round.links) {
		struct load_flow flow = { .direction = link->sends ? DIRECTION_TX : DIRECTION_RX,
					  .bits_per_second = NAN };
		struct sent_flow *sent;

		if (link->port != index_of(load, port))
			continue;
		load_endpoint_result(port->endpoint, link->partner.host, &flow);
		load->carried[link->port] |= flow.cut_off || !isnan(flow.bits_per_second);
		if (flow.cut_off)
			loaded_port_add_flow(port, &flow, link->partner.host);
		if (!link->sends)
			continue;
		sent = add_flow(link, result);
		load_endpoint_sent(port->endpoint, link->partner.host, 0, &sent->transfer);
		sent->transfer.lossy = lost && (port->result.lossless ||
						!load_pattern_is_uncontended(load->round.pattern));
		TEXT_COPY(sent->problem, flow.problem);
	}
}

static void run_tcp(struct host_load *load, struct round_result *result)
{
	struct tcp_stream stream;
	const struct link_order *link = tcp_link(load, &stream);

	if (link && link->sends) {
		struct sent_flow *sent = add_flow(link, result);
		int rc = tcp_stream_send(&stream, &sent->transfer);

		TEXT_COPY(sent->problem, rc < 0 ? strerror(-rc) : "");
	} else if (link && load->tcp_listener >= 0) {
		tcp_stream_receive(&stream, load->tcp_listener);
		close(load->tcp_listener);
	}
}

void host_load_run(struct host_load *load, struct codec answer)
{
	struct round_result result = { .busy_seconds = -processors_busy_seconds() };
	bool tcp = load->round.pattern == LOAD_TCP;
	int64_t lag_ns = 0;

	load->threads.ports = &load->ports;
	if (tcp)
		run_tcp(load, &result);
	else
		port_threads_run(&load->threads, run_port, load);
	result.busy_seconds += processors_busy_seconds();
	array_each(port, &load->ports)
		lag_ns = latest_of(lag_ns, loaded_port_lag_ns(port));
	clock_sleep_ns(lag_ns);
	array_each(port, &load->ports)
		if (port->endpoint && !tcp)
			take_flows(load, port, &result);
	code_round_result(answer, &result);
	array_free(&result.flows);
}

/* A flow that its peer's death cut off says nothing of the fabric. */
static void forget_flows_with(struct loaded_port *port, struct json_object *gone)
{
	struct json_object *host;

	json_each(host, gone)
		for (uint32_t i = 0; i < port->result.flow_count; i++)
			port->result.flows[i].cut_off &=
				port->flow_hosts[i] != (size_t)json_object_get_int64(host);
}

void host_load_conclude(struct host_load *load, struct codec order)
{
	array_each(port, &load->ports) {
		forget_flows_with(port, json_object_object_get(order.object, "gone"));
		if (load->carried[index_of(load, port)])
			*array_push(&load->report->loads) = port->result;
	}
	loaded_ports_free(&load->ports);
	load_judge_losslessness(&load->policy->load, load->report);
	policy_grade(load->policy, &load->report->findings);
}
