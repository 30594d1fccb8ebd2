/*
 * What `accept` and its agents tell each other, a line of JSON at a time, through the launcher's
 * standard input and output. Both are of one version. docs/dev/protocol.md gives the sequence.
 */
#ifndef ROCEGUARD_AGENT_ACCEPT_ORDERS_H
#define ROCEGUARD_AGENT_ACCEPT_ORDERS_H

#include "common/json/codec.h"
#include "common/model/cluster/transfer.h"
#include "probes/load/rounds.h"

/* It starts each of an agent's lines, since a login script may print others. */
#define ANSWER_MARK "@roceguard "
/* An empty line goes to each agent this often. */
#define HEARTBEAT_SECONDS 2
/* A switch announces itself every 30 s. */
#define LISTENING_NS (33 * NS_PER_S)
#define OPENING_NS (20 * NS_PER_S)
#define PROBING_NS (60 * NS_PER_S)
/* Beyond a round's own seconds: for a link at a thousandth of its speed to drain. */
#define DRAINING_NS (10 * NS_PER_S)

enum {
	ORDERS_VERSION = 1,
	MAX_MESSAGE_BYTES = 8 * 1024 * 1024,
};

enum order {
	ORDER_LISTEN,
	ORDER_PROBE,
	ORDER_OPEN,
	ORDER_CONNECT,
	ORDER_RUN,
	ORDER_CONCLUDE,
	ORDER_COUNT
};

/* One of a host's links in a round. */
struct link_order {
	uint32_t port; /* in its offer */
	struct load_partner partner;
	bool sends;
	bool receives;
};

struct round_order {
	enum load_pattern pattern;
	double seconds;
	ARRAY(struct link_order) links; /* a port's first that sends also carries its probes */
};

struct sent_flow {
	uint32_t port;
	uint32_t host; /* the receiver */
	struct transfer transfer;
	char problem[LOAD_PROBLEM_SIZE]; /* why it has no rate */
};

struct round_result {
	double busy_seconds; /* of all the host's processors together */
	ARRAY(struct sent_flow) flows;
};

/* A writer for that order. */
struct codec order_writer(enum order order);
/* ORDER_COUNT if it is none. */
enum order order_of(struct codec reader);
/* NULL unless the line is JSON. The caller releases it. */
struct json_object *message_parse(const char *line);
void code_round_order(struct codec at, struct round_order *round);
void code_round_result(struct codec at, struct round_result *result);

#endif
