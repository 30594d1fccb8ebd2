/* One TCP stream between two RoCE ports, to hold RDMA against. Calls block until their deadline at
 * most. */
#ifndef ROCEGUARD_PROBES_LOAD_TCP_STREAM_H
#define ROCEGUARD_PROBES_LOAD_TCP_STREAM_H

#include "common/model/cluster/transfer.h"
#include "probes/load/rounds.h"

struct tcp_stream {
	const struct load_partner *partner;
	uint32_t ifindex; /* of the netdev with our address */
	unsigned pings;
	int64_t duration_ns;
	int64_t deadline_ns;
};

/* On our address of that link. Returns a socket or a negative errno. */
int tcp_stream_listen(const struct tcp_stream *stream, uint16_t service);
/* Takes the partner's stream, and nobody else's. */
void tcp_stream_receive(const struct tcp_stream *stream, int listener);
/* Fills in the rate that the receiver saw, and the round trip before it. Returns 0 or a negative
 * errno. */
int tcp_stream_send(const struct tcp_stream *stream, struct transfer *transfer);

#endif
