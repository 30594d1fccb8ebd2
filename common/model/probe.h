/* A probe as it travels. docs/dev/protocol.md gives the layout and the rule for versions. */
#ifndef ROCEGUARD_COMMON_MODEL_PROBE_H
#define ROCEGUARD_COMMON_MODEL_PROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/address.h"
#include "common/model/probe_stats.h"

enum {
	ROCE_UDP_PORT = 4791,
	WIRE_VERSION = 1,
	WIRE_OLDEST_READER = 1, /* the first version that can act on what this one sends */
	WIRE_HEADER_BYTES = 64, /* also the size of a small probe */
	WIRE_MAX_BYTES = 4096,
	NETWORK_HEADER_BYTES = 40, /* precede each datagram in a receive buffer */
	ROCE_FLOWS = 16,
	CONTROL_FLOWS = 4,
	RECALL_DEPTH = 64,
	TOS_ECN_MASK = 3,
	TOS_ECT = 2,
	TOS_CE = 3,
};

/* Verbs reserves the other QP numbers and Q_Keys. */
#define MIN_QP_NUMBER UINT32_C(2)
#define MAX_QP_NUMBER UINT32_C(0xfffffe)
#define MAX_QKEY UINT32_C(0x7fffffff)

struct mailbox {
	uint32_t qp;
	uint32_t qkey;
};

/* Which of the requests before this one the responder has seen. */
struct recall {
	uint64_t arrived; /* bit n: that with a sequence number n + 1 lower */
	uint8_t depth;    /* how many of the bits it can answer for */
};

/* Of one flow's replies, as the prober has judged them. Both wrap. */
struct reply_count {
	uint8_t judged;
	uint8_t lost;
};

struct probe_message {
	bool is_reply;
	enum probe_class probe_class;
	uint8_t flow;   /* chooses the UDP source port, in both directions */
	uint8_t tos;    /* that this message was sent with */
	uint32_t bytes; /* with padding; not a field, but the datagram's length */
	struct mailbox reply_to;
	/* The prober's own, which a reply repeats. */
	uint32_t stream;
	uint32_t sequence;
	int64_t sent_ns;
	/* In a request. */
	bool hunting; /* its port is losing probes */
	struct reply_count replies;
	/* In a reply: what the responder saw, and when by its clock. */
	uint8_t request_tos;
	uint8_t request_ttl;
	int64_t received_ns;
	int64_t replied_ns;
	struct recall recall;
};

/* How a datagram arrived. */
struct arrival {
	struct address source;
	struct address destination;
	uint8_t tos;
	uint8_t ttl;
	int64_t at_ns;
};

unsigned wire_flow_count(enum probe_class probe_class);
void wire_encode(const struct probe_message *message, uint8_t header[WIRE_HEADER_BYTES]);
/* `header` starts a datagram of `length` bytes. False if this version cannot act on it. */
bool wire_decode(const uint8_t *header, size_t length, struct probe_message *message);
/* Fills all but at_ns. False if the header is neither IPv4 nor IPv6. */
bool wire_decode_arrival(const uint8_t header[NETWORK_HEADER_BYTES], struct arrival *arrival);
/* As large as the request, so that the way back is tested too, but at most `mtu` bytes. It passes
 * on the recall that the responder has put in the request. */
struct probe_message wire_reply(const struct probe_message *request, const struct arrival *arrival,
				uint32_t mtu, int64_t now_ns);

#endif
