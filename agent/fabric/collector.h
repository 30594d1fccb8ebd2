/* Collects the reports of the daemons of a LIST. */
#ifndef ROCEGUARD_AGENT_FABRIC_COLLECTOR_H
#define ROCEGUARD_AGENT_FABRIC_COLLECTOR_H

#include "agent/fabric/fan_out.h"
#include "common/model/fleet.h"

struct collection {
	int64_t deadline_ns;
	double at;                 /* Unix seconds, for reports from their history; or 0 */
	const host_indices *hosts; /* those to ask; NULL: all */
	const char *save;          /* a directory that exists; or NULL */
	bool with_incidents;       /* of the hosts nearest to a storm or a stall */
	int64_t patience_ns;       /* see struct fan_out_round */

	struct error save_problem; /* the first; empty if there was none */
};

/* Gives the fleet a host for each listed one. */
void collector_run(struct fan_out *fan, struct collection *collection, struct fleet *fleet);
/* Replaces a host with the answer; or, if that is no report, only sets its problem. */
void collector_take_report(struct fleet_host *host, const struct http_result *result, double at);

#endif
