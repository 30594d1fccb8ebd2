/* One of this host's ports in a load test: whether it may take load, with whom, and its counters.
 */
#ifndef ROCEGUARD_AGENT_LOAD_LOADED_PORT_H
#define ROCEGUARD_AGENT_LOAD_LOADED_PORT_H

#include "common/model/report.h"
#include "diagnosis/port/counter_track.h"
#include "probes/load/endpoint.h"

/* The port itself, or a member of its bond. */
struct counted_port {
	struct port port;
	struct counter_track track;
};

struct loaded_port {
	struct port port;
	bool force;                     /* it takes load even if it is busy */
	struct load_endpoint *endpoint; /* NULL if it takes no load */
	int marker_fd;                  /* or negative */
	ARRAY(struct counted_port) counted;
	struct port_load result;
	size_t flow_hosts[MAX_LOAD_FLOWS];
};

typedef ARRAY(struct loaded_port) loaded_port_list;

/* One for each RDMA port. Those that `report` speaks against get a refusal. */
void loaded_ports_choose(const struct report *report, bool force, loaded_port_list *ports);
/* Gives it a new endpoint, unless it was refused or is busy, and adds it to our offer. */
void loaded_port_open(struct loaded_port *loaded, uint16_t service, struct host_offer *offer);
/* Just before the load: marks it and reads its counters. Returns whether it still takes part. */
bool loaded_port_begin(struct loaded_port *loaded);
/* Does nothing once there is no room. */
void loaded_port_add_flow(struct loaded_port *loaded, const struct load_flow *flow, size_t host);
/* Lets go of a port that has changed: a driver may be waiting, and its losses prove nothing. */
void loaded_port_inspect(struct loaded_port *loaded);
/* How long after a round its counters may still lag. */
int64_t loaded_port_lag_ns(const struct loaded_port *loaded);
/* Adds its counters and its endpoint's probes to `result`; once for each endpoint. */
void loaded_port_count(struct loaded_port *loaded);
void loaded_ports_free(loaded_port_list *ports);

#endif
