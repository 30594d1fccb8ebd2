/*
 * One RDMA port in a load test: its reliable connections to the partners, and the traffic on them.
 * It only sends and receives; no memory is open to remote reads or writes. Calls block, each until
 * its deadline at most. One thread at a time may use a station.
 */
#ifndef ROCEGUARD_PROBES_LOAD_STATION_H
#define ROCEGUARD_PROBES_LOAD_STATION_H

#include "common/error.h"
#include "probes/load/rounds.h"
#include "probes/offer.h"

struct station;

/* The far end of a link. */
struct load_partner {
	size_t host;
	char incarnation[OFFER_ID_SIZE];
	struct port_offer port;
	uint16_t service;   /* its rdma_cm port */
	uint32_t link_mbps; /* the slower of the two ports; 0 if either is unknown */
	bool calls_us;
	struct address local;
	struct address remote;
};

struct station_round {
	unsigned number;
	struct load_round part;
	int64_t duration_ns;
	int64_t deadline_ns;
};

/* Listens on the port's addresses, but makes no connected QP yet. Returns 0 or a negative errno. */
int station_open(const struct port *port, uint16_t service, const char *incarnation,
		 struct station **opened, struct error *err);
/* Accepts NULL. */
void station_close(struct station *station);
/* Fills the offer's addresses, and where probes go. */
void station_describe(const struct station *station, struct port_offer *offer);

/* Why it must be closed, as when its link or device has gone; NULL while it is sound. */
const char *station_outdated(struct station *station);

/* At most MAX_LOAD_PARTNERS, all before station_connect(). Nobody else can connect. */
void station_add(struct station *station, const struct load_partner *partner);
void station_connect(struct station *station, int64_t deadline_ns);
/* Whether any link still works. */
bool station_is_linked(const struct station *station);
void station_run(struct station *station, const struct station_round *round);
/* Goes on answering the partners, and waiting for their answers. */
void station_linger(struct station *station, int64_t until_ns);

/* Fills what was measured of a flow with a partner that was added, or else its problem. */
void station_result(const struct station *station, size_t host, struct load_flow *flow);
void station_count_probes(const struct station *station, struct congestion *congestion);

#endif
