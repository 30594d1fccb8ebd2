/* What the files of an endpoint share. */
#ifndef ROCEGUARD_PROBES_LOAD_ENDPOINT_PRIVATE_H
#define ROCEGUARD_PROBES_LOAD_ENDPOINT_PRIVATE_H

#include <rdma/rdma_cma.h>

#include "probes/load/rounds.h"
#include "probes/load/side_probes.h"
#include "probes/load/wire.h"
#include "probes/verbs/endpoint.h"

enum {
	/* Places in each queue beside the data: two signals a round, and the credits. */
	SIGNAL_SLOTS = 2 * MAX_LOAD_ROUNDS + 8,
	KEPT_ROUND_TRIPS = 512,
};

struct load_link;

struct connection {
	struct load_link *link;
	struct rdma_cm_id *id;
	bool established;
	uint32_t data_under_way;
	uint32_t signals_under_way;
	uint32_t credit;             /* messages that the peer has room for */
	uint32_t owed;               /* messages taken since our last credit */
	uint64_t acknowledged_bytes; /* of this round's flow */
	int64_t acknowledged_ns;
};

/* All the connections to one partner. Signals but credit travel on the first. */
struct load_link {
	uint8_t index; /* in its endpoint */
	struct load_partner partner;
	struct load_shape shape;
	struct connection connections[LOAD_QPS];
	bool connected;                  /* it was, at the end of load_endpoint_connect() */
	struct route *route;             /* for probes; or NULL */
	char problem[LOAD_PROBLEM_SIZE]; /* empty while it works */

	unsigned unfinished_flows;
	uint32_t witnesses_sent;
	struct witness_tally requests;
	struct witness_tally replies;
	double flow_bytes[DIRECTION_COUNT]; /* of all rounds; for those received, an estimate */

	double round_trips[KEPT_ROUND_TRIPS]; /* the latest, in seconds */
	double weakest;                       /* as in struct transfer */
	uint32_t ready_rounds;                /* a bit each */
	double rates[DIRECTION_COUNT][MAX_LOAD_ROUNDS];
	double peer_best;
};

struct load_memory {
	uint8_t zeros[MAX_LOAD_MESSAGE];
	uint8_t sink[MAX_LOAD_MESSAGE]; /* every receive lands here, and nothing reads it */
};

struct load_endpoint {
	struct port port;
	char incarnation[OFFER_ID_SIZE];
	struct endpoint *endpoint;
	struct rdma_event_channel *events;
	struct rdma_cm_id *listeners[MAX_PORT_GIDS];
	struct ibv_context *context;
	struct ibv_pd *domain;
	struct load_memory *memory;
	struct ibv_mr *region;
	struct ibv_comp_channel *channel;
	struct ibv_cq *queue;
	bool solicited_only; /* the queue is armed so that our own sends would not wake us */

	size_t link_count;
	struct load_link links[MAX_LOAD_PARTNERS];
	bool best_told;
	uint64_t probes;
	uint64_t marked_probes;
};

#define each_link(link, endpoint)                           \
	for (struct load_link * (link) = (endpoint)->links; \
	     (link) < (endpoint)->links + (endpoint)->link_count; (link)++)
#define each_connection(connection, link)                            \
	for (struct connection * (connection) = (link)->connections; \
	     (connection) < (link)->connections + LOAD_QPS; (connection)++)

/* endpoint.c */
/* Whether rdma_cm has bound the id to the endpoint's own device and port. */
bool load_endpoint_owns(const struct load_endpoint *endpoint, const struct rdma_cm_id *id);
/* Stops all its traffic for good. The first problem is the one that is kept. */
void link_break(struct load_link *link, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* connect.c */
void load_endpoint_read_events(struct load_endpoint *endpoint);

/* queues.c */
uint32_t link_send_slots(const struct load_link *link);
uint32_t link_receive_slots(const struct load_link *link);
void connection_post_receive(const struct load_endpoint *endpoint, struct connection *connection);
/* Posts as much data as credit and that depth, of 2 or more, allow. */
void link_fill(const struct load_endpoint *endpoint, struct load_link *link, uint32_t depth);
void link_signal(struct load_link *link, struct load_signal signal);
/* Sleeps until something happens or that time comes, and deals with it. */
void load_endpoint_wait(struct load_endpoint *endpoint, int64_t until_ns);

#endif
