/*
 * Posting work and taking completions. A sender never has more under way than the receiver has
 * given credit for: a receiver that is not ready would look like loss in the counters.
 */
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "probes/load/endpoint_private.h"

enum work_kind {
	WORK_DATA,
	WORK_SIGNAL,
	WORK_RECEIVE
};

/* The id of a request, which its completion gives back. */
union work {
	uint64_t id;
	struct {
		uint8_t kind;
		uint8_t link;
		uint8_t connection;
		uint8_t messages; /* that are done when this one is */
	};
};

enum {
	COMPLETION_BATCH = 64
};

uint32_t link_send_slots(const struct load_link *link)
{
	return link->shape.depth + SIGNAL_SLOTS;
}

uint32_t link_receive_slots(const struct load_link *link)
{
	return link->shape.window + SIGNAL_SLOTS;
}

static uint64_t work_id(const struct connection *connection, enum work_kind kind, uint32_t messages)
{
	const struct load_link *link = connection->link;
	union work work = { 0 };

	work.kind = (uint8_t)kind;
	work.link = link->index;
	work.connection = (uint8_t)(connection - link->connections);
	work.messages = (uint8_t)messages;
	return work.id;
}

void connection_post_receive(const struct load_endpoint *endpoint, struct connection *connection)
{
	struct ibv_sge sink = { (uintptr_t)endpoint->memory->sink, MAX_LOAD_MESSAGE,
				endpoint->region->lkey };
	struct ibv_recv_wr request = { .wr_id = work_id(connection, WORK_RECEIVE, 1),
				       .sg_list = &sink,
				       .num_sge = 1 };
	struct ibv_recv_wr *refused;
	int rc = ibv_post_recv(connection->id->qp, &request, &refused);

	if (rc)
		link_break(connection->link, "cannot receive: %s", strerror(abs(rc)));
}

static void post(struct connection *connection, struct ibv_send_wr *request)
{
	struct ibv_send_wr *refused;
	int rc = connection->link->problem[0]
			 ? 0
			 : ibv_post_send(connection->id->qp, request, &refused);

	if (rc)
		link_break(connection->link, "cannot send: %s", strerror(abs(rc)));
}

/* With one doorbell and one completion. The receiver is woken only when it owes credit. */
static void post_data(const struct load_endpoint *endpoint, struct connection *connection,
		      uint32_t count)
{
	const struct load_shape *shape = &connection->link->shape;
	struct ibv_sge zeros = { (uintptr_t)endpoint->memory->zeros, shape->message_bytes,
				 endpoint->region->lkey };
	struct ibv_send_wr requests[MAX_LOAD_DEPTH];

	for (uint32_t i = 0; i < count; i++) {
		bool last = i + 1 == count;

		connection->credit--;
		requests[i] = (struct ibv_send_wr){
			.wr_id = work_id(connection, WORK_DATA, count),
			.next = last ? NULL : &requests[i + 1],
			.sg_list = &zeros,
			.num_sge = 1,
			.opcode = IBV_WR_SEND,
			.send_flags = (last ? IBV_SEND_SIGNALED : 0) |
				      (connection->credit % shape->batch ? 0 : IBV_SEND_SOLICITED),
		};
	}
	connection->data_under_way += count;
	post(connection, requests);
}

void link_fill(const struct load_endpoint *endpoint, struct load_link *link, uint32_t depth)
{
	each_connection(connection, link)
		while (connection->credit && connection->data_under_way + depth / 2 <= depth)
			post_data(endpoint, connection, MIN(depth / 2, connection->credit));
}

static void send_signal(struct connection *connection, struct load_signal signal)
{
	struct ibv_send_wr request = { .wr_id = work_id(connection, WORK_SIGNAL, 1),
				       .opcode = IBV_WR_SEND_WITH_IMM,
				       .send_flags = IBV_SEND_SIGNALED | IBV_SEND_SOLICITED,
				       .imm_data = htonl(load_signal_encode(signal)) };

	connection->signals_under_way++;
	post(connection, &request);
}

void link_signal(struct load_link *link, struct load_signal signal)
{
	send_signal(link->connections, signal);
}

/* Credits whose acknowledgement is late must leave room for the other signals. */
static void give_credit(struct connection *connection)
{
	uint32_t batch = connection->link->shape.batch;

	while (connection->owed >= batch && connection->signals_under_way < SIGNAL_SLOTS / 2) {
		connection->owed -= batch;
		send_signal(connection, (struct load_signal){ .kind = SIGNAL_CREDIT });
	}
}

static void take_signal(struct connection *connection, struct load_signal signal)
{
	struct load_link *link = connection->link;

	if (signal.kind == SIGNAL_CREDIT)
		connection->credit += link->shape.batch;
	else if (signal.kind == SIGNAL_READY)
		link->ready_rounds |= 1U << signal.round;
	else if (signal.kind == SIGNAL_BEST)
		link->peer_best = signal.bits_per_second;
	else if (signal.round < MAX_LOAD_ROUNDS)
		link->rates[DIRECTION_RX][signal.round] = signal.bits_per_second;
}

static void take_completion(struct load_endpoint *endpoint, const struct ibv_wc *done)
{
	union work work = { .id = done->wr_id };
	struct load_link *link = &endpoint->links[work.link];
	struct connection *connection = &link->connections[work.connection];

	if (done->status != IBV_WC_SUCCESS) {
		link_break(link, "the connection failed: %s", ibv_wc_status_str(done->status));
		return;
	}
	if (work.kind == WORK_DATA) {
		connection->data_under_way -= work.messages;
		connection->acknowledged_bytes +=
			(uint64_t)work.messages * link->shape.message_bytes;
		connection->acknowledged_ns = clock_now_ns();
	} else if (work.kind == WORK_SIGNAL) {
		connection->signals_under_way--;
	} else {
		connection_post_receive(endpoint, connection);
		if (done->wc_flags & IBV_WC_WITH_IMM)
			take_signal(connection, load_signal_decode(ntohl(done->imm_data)));
		else
			connection->owed++;
	}
}

static bool has_sends_under_way(struct load_endpoint *endpoint)
{
	each_link(link, endpoint)
		each_connection(connection, link)
			if (!link->problem[0] &&
			    (connection->data_under_way || connection->signals_under_way))
				return true;
	return false;
}

/* Credit goes out only afterwards, which bounds the loop however fast the sender is. */
static void take_completions(struct load_endpoint *endpoint)
{
	struct ibv_wc done[COMPLETION_BATCH];
	struct ibv_cq *queue;
	void *unused;
	int count;

	if (ibv_get_cq_event(endpoint->channel, &queue, &unused) == 0)
		ibv_ack_cq_events(queue, 1);
	endpoint->solicited_only = !has_sends_under_way(endpoint);
	count = ibv_req_notify_cq(endpoint->queue, endpoint->solicited_only) ? -1
									     : COMPLETION_BATCH;
	while (count == COMPLETION_BATCH) {
		count = ibv_poll_cq(endpoint->queue, COMPLETION_BATCH, done);
		for (int i = 0; i < count; i++)
			take_completion(endpoint, &done[i]);
	}
	each_link(link, endpoint) {
		if (count < 0)
			link_break(link, "the completion queue failed");
		each_connection(connection, link)
			give_credit(connection);
	}
}

static struct load_link *link_from(struct load_endpoint *endpoint, const struct address *source)
{
	each_link(link, endpoint)
		if (address_equal(&link->partner.remote, source))
			return link;
	return NULL;
}

static void take_witness(void *context, const struct probe_message *message,
			 const struct arrival *arrival)
{
	struct load_endpoint *endpoint = context;
	struct load_link *link = link_from(endpoint, &arrival->source);
	struct probe_message reply =
		wire_reply(message, arrival, WIRE_HEADER_BYTES, arrival->at_ns);

	endpoint->probes++;
	endpoint->marked_probes += (arrival->tos & TOS_ECN_MASK) == TOS_CE;
	if (!link)
		return;
	if (message->is_reply)
		link->round_trips[link->replies.arrived % KEPT_ROUND_TRIPS] =
			(double)(arrival->at_ns - message->sent_ns) / NS_PER_S;
	witness_add(message->is_reply ? &link->replies : &link->requests, message->sequence);
	if (!message->is_reply && link->route)
		endpoint_send(endpoint->endpoint, link->route, message->reply_to, &reply);
}

void load_endpoint_wait(struct load_endpoint *endpoint, int64_t until_ns)
{
	struct pollfd sources[] = { { endpoint->events->fd, POLLIN, 0 },
				    { endpoint->channel->fd, POLLIN, 0 },
				    { endpoint_receive_fd(endpoint->endpoint), POLLIN, 0 } };

	if (endpoint->solicited_only && has_sends_under_way(endpoint)) {
		take_completions(endpoint);
		return;
	}
	if (poll(sources, COUNT_OF(sources), clock_ms_until(until_ns)) <= 0)
		return;
	if (sources[0].revents)
		load_endpoint_read_events(endpoint);
	/* Also after an event: a peer that leaves may just have sent its last signal. */
	if (sources[0].revents || sources[1].revents)
		take_completions(endpoint);
	if (sources[2].revents)
		endpoint_receive(endpoint->endpoint, take_witness, endpoint);
	if (!((sources[0].revents | sources[1].revents | sources[2].revents) & ~POLLIN))
		return;
	each_link(link, endpoint)
		link_break(link, "the device is gone");
}
