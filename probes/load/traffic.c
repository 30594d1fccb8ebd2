/* An endpoint's part in one round. */
#include <math.h>

#include "diagnosis/path/timing.h"
#include "probes/load/endpoint.h"
#include "probes/load/endpoint_private.h"

static bool works(const struct load_link *link)
{
	return link && !link->problem[0];
}

static struct load_link *link_to(struct load_endpoint *endpoint, size_t host)
{
	each_link(link, endpoint)
		if (link->partner.host == host)
			return link;
	return NULL;
}

/* Returns whether the link still works; at the deadline it is broken for that reason. */
static bool wait_on(struct load_endpoint *endpoint, struct load_link *link, int64_t deadline_ns,
		    const char *reason)
{
	if (clock_now_ns() >= deadline_ns)
		link_break(link, "%s", reason);
	if (!works(link))
		return false;
	load_endpoint_wait(endpoint, deadline_ns);
	return true;
}

static bool has_data_under_way(struct load_link *link)
{
	each_connection(connection, link)
		if (connection->data_under_way)
			return true;
	return false;
}

/* They share the data's queues, and unlike the data they show how they fared. */
static void send_witnesses(struct load_endpoint *endpoint, struct load_link *link, unsigned count)
{
	const struct port_offer *port = &link->partner.port;
	struct mailbox to = { port->qp[PROBE_CLASS_ROCE], port->qkey };

	if (!link->route || !witness_may_send(&link->replies, link->witnesses_sent))
		return;
	for (unsigned i = 0; i < count; i++) {
		struct probe_message probe = { .probe_class = PROBE_CLASS_ROCE,
					       .flow = witness_flow(link->witnesses_sent),
					       .bytes = WIRE_HEADER_BYTES,
					       .sequence = link->witnesses_sent,
					       .sent_ns = clock_now_ns() };

		link->witnesses_sent += endpoint_send(endpoint->endpoint, link->route, to, &probe);
	}
}

static void ping(struct load_endpoint *endpoint, struct load_link *link, unsigned count)
{
	int64_t end_ns = clock_now_ns() + PINGING_NS;

	while (link->route && works(link) && link->replies.arrived < count &&
	       clock_now_ns() < end_ns) {
		if (link->replies.next == link->witnesses_sent)
			send_witnesses(endpoint, link, 1);
		load_endpoint_wait(endpoint, end_ns);
	}
}

static double rate_of(uint64_t bytes, int64_t span_ns)
{
	return (double)bytes * 8 * (double)NS_PER_S / (double)latest_of(span_ns, 1);
}

static uint64_t acknowledged(struct load_link *link)
{
	uint64_t bytes = 0;

	each_connection(connection, link)
		bytes += connection->acknowledged_bytes;
	return bytes;
}

static double rate_since(struct load_link *link, int64_t begin_ns)
{
	return rate_of(acknowledged(link), clock_now_ns() - begin_ns);
}

/* The links of a round's targets, without those that were never added. */
struct targets {
	size_t count;
	struct load_link *links[MAX_LOAD_PARTNERS];
};

static void send_from(struct load_endpoint *endpoint, const struct targets *targets,
		      int64_t begin_ns, const struct load_endpoint_round *round)
{
	int64_t end_ns = earliest_of(begin_ns + round->duration_ns, round->deadline_ns);
	int64_t probe_ns = round->witnessed ? begin_ns : end_ns;
	bool working = true;

	for (int64_t now_ns = begin_ns; now_ns < end_ns && working; now_ns = clock_now_ns()) {
		working = false;
		for (size_t i = 0; i < targets->count; i++) {
			struct load_link *link = targets->links[i];

			if (works(link))
				link_fill(endpoint, link,
					  load_depth_at(&link->shape, rate_since(link, begin_ns)));
			working = working || works(link);
		}
		if (now_ns >= probe_ns) {
			send_witnesses(endpoint, targets->links[0], WITNESS_TRAIN);
			probe_ns =
				now_ns + witness_period_ns(rate_since(targets->links[0], begin_ns));
		}
		if (working)
			load_endpoint_wait(endpoint, earliest_of(end_ns, probe_ns));
	}
}

/* A flow counts only if all of it was acknowledged: a peer that dies is not a slow one. */
static void finish_flow(struct load_endpoint *endpoint, struct load_link *link, int64_t begin_ns,
			double rate, const struct load_endpoint_round *round)
{
	struct load_signal sent = { .kind = SIGNAL_SENT, .round = round->number };
	int64_t drained_ns = begin_ns;

	while (has_data_under_way(link))
		if (!wait_on(endpoint, link, round->deadline_ns,
			     "the peer stopped acknowledging data"))
			return;
	if (!works(link) || !acknowledged(link))
		return;
	link->flow_bytes[DIRECTION_TX] += (double)acknowledged(link);
	link->weakest = INFINITY;
	each_connection(connection, link) {
		drained_ns = latest_of(drained_ns, connection->acknowledged_ns);
		link->weakest = fmin(link->weakest,
				     LOAD_QPS * rate_of(connection->acknowledged_bytes,
							connection->acknowledged_ns - begin_ns));
	}
	/* Both fall short: the first by messages that had partly left, this by a resent tail. */
	sent.bits_per_second = fmax(rate, rate_of(acknowledged(link), drained_ns - begin_ns));
	link_signal(link, sent);
	link->rates[DIRECTION_TX][round->number] =
		load_signal_decode(load_signal_encode(sent)).bits_per_second;
}

static void send_flows(struct load_endpoint *endpoint, const struct targets *targets,
		       const struct load_endpoint_round *round)
{
	double rates[MAX_LOAD_PARTNERS];
	int64_t begin_ns;

	for (size_t i = 0; i < targets->count; i++) {
		struct load_link *link = targets->links[i];

		while (!(link->ready_rounds >> round->number & 1) &&
		       wait_on(endpoint, link, round->deadline_ns - round->duration_ns,
			       "the peer did not reach its round in time"))
			;
		each_connection(connection, link)
			connection->acknowledged_bytes = 0;
	}
	ping(endpoint, targets->links[0], round->pings);
	begin_ns = clock_now_ns();
	send_from(endpoint, targets, begin_ns, round);
	for (size_t i = 0; i < targets->count; i++)
		rates[i] = rate_since(targets->links[i], begin_ns);
	for (size_t i = 0; i < targets->count; i++)
		finish_flow(endpoint, targets->links[i], begin_ns, rates[i], round);
}

/* After the pairs, each port tells its partners what it can do. */
static void tell_best(struct load_endpoint *endpoint, unsigned pair_rounds)
{
	struct load_signal best = { .kind = SIGNAL_BEST, .bits_per_second = NAN };

	endpoint->best_told = true;
	each_link(link, endpoint)
		for (unsigned round = 0; round < pair_rounds; round++)
			best.bits_per_second =
				fmax(best.bits_per_second, fmax(link->rates[DIRECTION_RX][round],
								link->rates[DIRECTION_TX][round]));
	each_link(link, endpoint)
		if (!isnan(best.bits_per_second))
			link_signal(link, best);
}

static void await_flow(struct load_endpoint *endpoint, struct load_link *link,
		       const struct load_endpoint_round *round)
{
	while (isnan(link->rates[DIRECTION_RX][round->number]) &&
	       wait_on(endpoint, link, round->deadline_ns,
		       "the peer did not finish sending in time"))
		;
	link->unfinished_flows += !!isnan(link->rates[DIRECTION_RX][round->number]);
	link->flow_bytes[DIRECTION_RX] += fmax(0, link->rates[DIRECTION_RX][round->number]) / 8 *
					  (double)round->duration_ns / (double)NS_PER_S;
}

/* The peer needs our last signal, which closing the endpoint would take back. */
static void await_signals(struct load_endpoint *endpoint, struct load_link *link,
			  int64_t deadline_ns)
{
	while (link->connections[0].signals_under_way &&
	       wait_on(endpoint, link, deadline_ns, "the peer stopped acknowledging"))
		;
}

void load_endpoint_linger(struct load_endpoint *endpoint, int64_t until_ns)
{
	while (load_endpoint_is_linked(endpoint) && clock_now_ns() < until_ns)
		load_endpoint_wait(endpoint, until_ns);
}

void load_endpoint_run(struct load_endpoint *endpoint, const struct load_endpoint_round *round)
{
	struct load_link *sources[MAX_LOAD_PARTNERS] = { 0 };
	int64_t end_ns = earliest_of(clock_now_ns() + round->duration_ns, round->deadline_ns);
	struct targets targets = { 0 };

	if (round->pattern != LOAD_PAIRS && !endpoint->best_told)
		tell_best(endpoint, round->number);
	for (size_t i = 0; i < round->source_count; i++) {
		sources[i] = link_to(endpoint, round->sources[i]);
		if (works(sources[i]))
			link_signal(sources[i], (struct load_signal){ .kind = SIGNAL_READY,
								      .round = round->number });
	}
	for (size_t i = 0; i < round->target_count; i++)
		if (link_to(endpoint, round->targets[i]))
			targets.links[targets.count++] = link_to(endpoint, round->targets[i]);
	if (targets.count)
		send_flows(endpoint, &targets, round);
	for (size_t i = 0; i < round->source_count; i++)
		if (sources[i])
			await_flow(endpoint, sources[i], round);
	for (size_t i = 0; i < targets.count; i++) {
		struct load_link *link = targets.links[i];

		await_signals(endpoint, link, round->deadline_ns);
		link->unfinished_flows += !!isnan(link->rates[DIRECTION_TX][round->number]);
	}
	/* A host with no part sits the round out, to keep in step with the others. */
	load_endpoint_linger(endpoint, end_ns);
}
