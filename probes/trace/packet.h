/* One UDP packet that routers hash as they do a probe flow, and the ICMP of the one where it dies.
 */
#ifndef ROCEGUARD_PROBES_TRACE_PACKET_H
#define ROCEGUARD_PROBES_TRACE_PACKET_H

#include <stdint.h>

#include "common/base/address.h"
#include "common/model/probe.h"

/* All that a router may hash. */
struct flow_header {
	const char *netdev;
	struct address source;
	struct address destination;
	uint16_t source_port;
	uint16_t destination_port;
	uint8_t tos;
	uint32_t flow_label;
	uint32_t destination_qp;
};

enum echo {
	ECHO_NONE,     /* nothing yet, or the late answer to another packet */
	ECHO_OURS,     /* it quotes the token */
	ECHO_UNQUOTED, /* it quotes only the ports, which the flow's earlier packets had too */
};

/*
 * Returns a socket that wakes its reader when ICMP has come, or a negative errno: -EDOM if this
 * host's packets start from a TTL that routers_passed() would misread. Needs no privilege.
 */
int trace_packet_send(const struct flow_header *header, uint8_t ttl, uint32_t token);
/* Sets `router` unless the result is ECHO_NONE. */
enum echo trace_packet_receive(int fd, uint32_t token, struct address *router);

#endif
