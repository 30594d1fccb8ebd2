/* Makes an endpoint's connections, all before the first round: congestion could lose a request. */
#include <errno.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "probes/load/endpoint.h"
#include "probes/load/endpoint_private.h"

enum {
	RESOLVE_MS = 3000,
	ACK_TIMEOUT = 17,         /* 537 ms */
	CROWDED_ACK_TIMEOUT = 19, /* 2.1 s, so that long queues bring on no resending */
	RETRIES = 7,
};

/* The private data of a request. */
struct greeting {
	char incarnation[OFFER_ID_SIZE];
	uint8_t index; /* of the connection within its link */
};

static void break_on_errno(struct load_link *link, const char *step)
{
	link_break(link, "cannot %s: %s%s", step, strerror(errno),
		   errno == ENOMEM ? " (see ulimit -l)" : "");
}

static bool create_qp(const struct load_endpoint *endpoint, struct connection *connection)
{
	struct load_link *link = connection->link;
	struct ibv_qp_init_attr shape = {
		.send_cq = endpoint->queue,
		.recv_cq = endpoint->queue,
		.cap = { link_send_slots(link), link_receive_slots(link), .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};

	if (!load_endpoint_owns(endpoint, connection->id))
		link_break(link, "the route to the peer leaves by another port");
	else if (rdma_create_qp(connection->id, endpoint->domain, &shape) < 0)
		break_on_errno(link, "make a queue pair");
	for (uint32_t i = 0; !link->problem[0] && i < link_receive_slots(link); i++)
		connection_post_receive(endpoint, connection);
	return !link->problem[0];
}

static void resolve(const struct load_endpoint *endpoint, struct connection *connection)
{
	const struct load_partner *partner = &connection->link->partner;
	struct sockaddr_storage local = address_to_socket(&partner->local, 0);
	struct sockaddr_storage remote = address_to_socket(&partner->remote, partner->service);
	uint8_t tos = endpoint_tos(endpoint->endpoint, PROBE_CLASS_ROCE);
	uint8_t timeout = partner->crowded ? CROWDED_ACK_TIMEOUT : ACK_TIMEOUT;

	if (rdma_create_id(endpoint->events, &connection->id, connection, RDMA_PS_TCP) < 0 ||
	    rdma_set_option(connection->id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &tos, 1) < 0) {
		break_on_errno(connection->link, "start a connection");
		return;
	}
	/* Before Linux 5.1 this fails, and a longer default applies. */
	rdma_set_option(connection->id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, 1);
	if (rdma_resolve_addr(connection->id, (struct sockaddr *)&local, (struct sockaddr *)&remote,
			      RESOLVE_MS) < 0)
		break_on_errno(connection->link, "resolve the peer's address");
}

/* rdma_cm derives the VLAN priority from the ToS and the egress map, and cannot be told one. */
static bool is_in_class(const struct load_endpoint *endpoint, struct connection *connection)
{
	const struct traffic_classes *classes = &endpoint->port.wanted.classes;
	const struct rdma_route *route = &connection->id->route;

	if (!classes->by_pcp || !route->num_paths || route->path_rec->sl == classes->roce_priority)
		return true;
	link_break(connection->link, "the VLAN's egress map gives rdma_cm priority %u, not %u",
		   route->path_rec->sl, classes->roce_priority);
	return false;
}

static void call(const struct load_endpoint *endpoint, struct connection *connection)
{
	struct greeting greeting = { .index = (uint8_t)(connection -
							connection->link->connections) };
	struct rdma_conn_param terms = { .private_data = &greeting,
					 .private_data_len = sizeof(greeting),
					 .retry_count = RETRIES,
					 .rnr_retry_count = RETRIES };

	TEXT_COPY(greeting.incarnation, endpoint->incarnation);
	if (is_in_class(endpoint, connection) && create_qp(endpoint, connection) &&
	    rdma_connect(connection->id, &terms) < 0)
		break_on_errno(connection->link, "connect");
}

static bool comes_from(struct rdma_cm_id *id, const struct port_offer *port)
{
	struct address source = { 0 };

	address_of_socket(rdma_get_peer_addr(id), &source);
	for (uint32_t i = 0; i < port->address_count; i++)
		if (address_equal(&source, &port->addresses[i].address))
			return true;
	return false;
}

/* NULL unless a partner asks, from its own port, for a connection that it still lacks. */
static struct connection *find_expected(struct load_endpoint *endpoint,
					const struct rdma_cm_event *event)
{
	const struct greeting *greeting = event->param.conn.private_data;

	if (event->param.conn.private_data_len < sizeof(*greeting) || greeting->index >= LOAD_QPS)
		return NULL;
	each_link(link, endpoint) {
		const struct load_partner *partner = &link->partner;

		if (partner->calls_us && !link->problem[0] &&
		    !link->connections[greeting->index].id &&
		    comes_from(event->id, &partner->port) &&
		    strncmp(greeting->incarnation, partner->incarnation, OFFER_ID_SIZE) == 0)
			return &link->connections[greeting->index];
	}
	return NULL;
}

static void answer(struct load_endpoint *endpoint, struct rdma_cm_event *event)
{
	struct connection *connection = find_expected(endpoint, event);
	struct rdma_conn_param terms = { .rnr_retry_count = RETRIES };
	struct rdma_cm_id *id = event->id;

	rdma_ack_cm_event(event);
	if (!connection) {
		rdma_reject(id, NULL, 0);
		rdma_destroy_id(id);
		return;
	}
	connection->id = id;
	id->context = connection;
	if (!create_qp(endpoint, connection))
		rdma_reject(id, NULL, 0);
	else if (rdma_accept(id, &terms) < 0)
		break_on_errno(connection->link, "accept a connection");
}

static const char *failure_of(enum rdma_cm_event_type type)
{
	switch (type) {
	case RDMA_CM_EVENT_ADDR_ERROR:
		return "the peer's address does not resolve";
	case RDMA_CM_EVENT_REJECTED:
		return "the peer refused the connection";
	case RDMA_CM_EVENT_DISCONNECTED:
		return "the peer left the test";
	default:
		return rdma_event_str(type);
	}
}

static void advance(const struct load_endpoint *endpoint, struct connection *connection,
		    enum rdma_cm_event_type type)
{
	struct load_link *link = connection->link;

	if (link->problem[0]) {
		if (type == RDMA_CM_EVENT_ESTABLISHED)
			rdma_disconnect(connection->id);
	} else if (type == RDMA_CM_EVENT_ADDR_RESOLVED) {
		if (rdma_resolve_route(connection->id, RESOLVE_MS) < 0)
			break_on_errno(link, "find a route");
	} else if (type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		call(endpoint, connection);
	} else if (type == RDMA_CM_EVENT_ESTABLISHED) {
		connection->established = true;
	} else {
		link_break(link, "%s", failure_of(type));
	}
}

void load_endpoint_read_events(struct load_endpoint *endpoint)
{
	struct rdma_cm_event *event;

	while (rdma_get_cm_event(endpoint->events, &event) == 0) {
		struct connection *connection = event->id->context;
		enum rdma_cm_event_type type = event->event;

		if (type == RDMA_CM_EVENT_CONNECT_REQUEST) {
			answer(endpoint, event);
			continue;
		}
		rdma_ack_cm_event(event);
		if (connection)
			advance(endpoint, connection, type);
	}
}

static bool is_connecting(struct load_link *link)
{
	each_connection(connection, link)
		if (!connection->established)
			return !link->problem[0];
	return false;
}

static void create_queue(struct load_endpoint *endpoint)
{
	uint32_t slots = 1;

	each_link(link, endpoint)
		slots += LOAD_QPS * (link_send_slots(link) + link_receive_slots(link));
	endpoint->queue = ibv_create_cq(endpoint->context, (int)slots, NULL, endpoint->channel, 0);
	if (!endpoint->queue || ibv_req_notify_cq(endpoint->queue, 0))
		each_link(link, endpoint)
			break_on_errno(link, "make a completion queue");
}

void load_endpoint_connect(struct load_endpoint *endpoint, int64_t deadline_ns)
{
	create_queue(endpoint);
	each_link(link, endpoint)
		each_connection(connection, link)
			if (!link->partner.calls_us && !link->problem[0])
				resolve(endpoint, connection);
	each_link(link, endpoint) {
		while (is_connecting(link) && clock_now_ns() < deadline_ns)
			load_endpoint_wait(endpoint, deadline_ns);
		if (is_connecting(link))
			link_break(link, "no connection came about in time");
		link->connected = !link->problem[0];
	}
	/* Without a route there are no probes, and only the counters to go by. */
	each_link(link, endpoint)
		if (!link->problem[0])
			route_open(endpoint->endpoint, &link->partner.local, &link->partner.remote,
				   &link->route);
}
