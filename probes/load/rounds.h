/* Who sends to whom in each round. Every host derives the same from the list's length. Pure. */
#ifndef ROCEGUARD_PROBES_LOAD_ROUNDS_H
#define ROCEGUARD_PROBES_LOAD_ROUNDS_H

#include <stddef.h>

#include "common/base/clock.h"
#include "common/model/load.h"
#include "common/model/offer.h"

#define NO_HOST SIZE_MAX

enum {
	MAX_LOAD_ROUNDS = 3 + (MAX_INCAST_SENDERS + 1) + 1,
	MAX_LOAD_PARTNERS = 2 + MAX_INCAST_SENDERS + 1,
};

/* One host's part in one round. Hosts are positions in the sorted list. */
struct load_round {
	enum load_pattern pattern;
	size_t target; /* or NO_HOST */
	size_t source_count;
	size_t sources[MAX_INCAST_SENDERS];
};

/* The TCP and rdma_cm port of the load, for a host whose daemon has that one. */
uint16_t load_service_beside(uint16_t port);

/* `hosts` is at least 2. */
unsigned load_round_count(size_t hosts);
/* They come first, and the rounds of incast follow. */
unsigned load_pair_rounds(size_t hosts);
struct load_round load_round_of(size_t hosts, size_t self, unsigned round);
/* The hosts that `self` meets in any round. Returns how many. */
size_t load_partners(size_t hosts, size_t self, size_t partners[MAX_LOAD_PARTNERS]);

/*
 * From the common start. Each round has time to spare even if all before it used theirs up, so a
 * host that has waited for a dead one is not given up in its turn.
 */
#define LOAD_CONNECT_NS (7 * NS_PER_S) /* rdma_cm repeats a lost request after 4.3 s */
int64_t load_round_over_by_ns(unsigned round, double seconds);

/* The longest that a flow is preceded by probes that go one at a time. */
#define PINGING_NS (500 * NS_PER_MS)

/* The far end of a link. */
struct load_partner {
	size_t host;
	char incarnation[OFFER_ID_SIZE];
	struct port_offer port;
	uint16_t service;   /* its rdma_cm port */
	uint32_t link_mbps; /* the slower of the two ports; 0 if either is unknown */
	bool calls_us;
	bool crowded; /* its flows will share links with many others */
	struct address local;
	struct address remote;
};

/* Fills in all but `host`, `service` and `calls_us`. Returns NULL, or why there can be no link. */
const char *load_partner_find(const struct host_offer *host, const struct port_offer *ours,
			      const struct host_offer *peer, struct load_partner *partner);

#endif
