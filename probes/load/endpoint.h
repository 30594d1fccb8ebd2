/*
 * One RDMA port in a load test: its reliable connections to the partners, and the traffic on them.
 * It only sends and receives; no memory is open to remote reads or writes. Calls block, each until
 * its deadline at most. One thread at a time may use an endpoint.
 */
#ifndef ROCEGUARD_PROBES_LOAD_ENDPOINT_H
#define ROCEGUARD_PROBES_LOAD_ENDPOINT_H

#include "common/base/error.h"
#include "common/model/cluster/transfer.h"
#include "common/model/offer.h"
#include "probes/load/rounds.h"

struct load_endpoint;

struct load_endpoint_round {
	unsigned number;
	enum load_pattern pattern;
	size_t targets[MAX_LOAD_PARTNERS]; /* hosts */
	size_t target_count;
	size_t sources[MAX_LOAD_PARTNERS];
	size_t source_count;
	bool witnessed; /* probes go beside the first target's data */
	unsigned pings; /* so many go before it, one at a time */
	int64_t duration_ns;
	int64_t deadline_ns;
};

/* Listens on the port's addresses, but makes no connected QP yet. Returns 0 or a negative errno. */
int load_endpoint_open(const struct port *port, uint16_t service, const char *incarnation,
		       struct load_endpoint **opened, struct error *err);
/* Accepts NULL. */
void load_endpoint_close(struct load_endpoint *endpoint);
/* Fills the offer's addresses, and where probes go. */
void load_endpoint_describe(const struct load_endpoint *endpoint, struct port_offer *offer);

/* Why it must be closed, as when its link or device has gone; NULL while it is sound. */
const char *load_endpoint_outdated(struct load_endpoint *endpoint);

/* At most MAX_LOAD_PARTNERS, all before load_endpoint_connect(). Nobody else can connect. */
void load_endpoint_add(struct load_endpoint *endpoint, const struct load_partner *partner);
void load_endpoint_connect(struct load_endpoint *endpoint, int64_t deadline_ns);
/* Whether any link still works. */
bool load_endpoint_is_linked(const struct load_endpoint *endpoint);
void load_endpoint_run(struct load_endpoint *endpoint, const struct load_endpoint_round *round);
/* Goes on answering the partners, and waiting for their answers. */
void load_endpoint_linger(struct load_endpoint *endpoint, int64_t until_ns);

/* Fills what was measured of a flow with a partner that was added, or else its problem. */
void load_endpoint_result(const struct load_endpoint *endpoint, size_t host,
			  struct load_flow *flow);
/* The same in detail, for the last flow that it sent to that partner. */
void load_endpoint_sent(const struct load_endpoint *endpoint, size_t host, unsigned round,
			struct transfer *transfer);
/* Adds to the counts. */
void load_endpoint_count_probes(const struct load_endpoint *endpoint,
				struct congestion *congestion);

#endif
