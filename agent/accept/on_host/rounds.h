/* A host's part in the load of `accept`. Each call carries out one order, and fills in its answer.
 */
#ifndef ROCEGUARD_AGENT_ACCEPT_ON_HOST_ROUNDS_H
#define ROCEGUARD_AGENT_ACCEPT_ON_HOST_ROUNDS_H

#include "agent/accept/orders.h"
#include "agent/load/port_threads.h"
#include "policies/file/policy.h"

/* Start with all zero but the first three. */
struct host_load {
	const struct policy *policy;
	struct report *report;       /* of the idle checks */
	struct port_threads threads; /* but for its ports */

	loaded_port_list ports;
	struct host_offer offer;
	uint16_t service;
	bool carried[MAX_OFFERED_PORTS];
	struct round_order round;
	int tcp_listener; /* during a round in which it receives TCP */
};

/* New endpoints, so that nothing of one round arrives in the next. */
void host_load_open(struct host_load *load, struct codec order, struct codec answer);
void host_load_connect(struct host_load *load, struct codec order);
void host_load_run(struct host_load *load, struct codec answer);
/* Lets go of the ports, and adds load.lossless to the report. */
void host_load_conclude(struct host_load *load, struct codec order);

#endif
