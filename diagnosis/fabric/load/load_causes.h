/* What the causes of slow flows and of loss under load share. */
#ifndef ROCEGUARD_DIAGNOSIS_FABRIC_LOAD_LOAD_CAUSES_H
#define ROCEGUARD_DIAGNOSIS_FABRIC_LOAD_LOAD_CAUSES_H

#include "diagnosis/fabric/causes.h"
#include "diagnosis/load/culprits.h"

/* The causes of one kind of trouble. A port's place is its node. */
struct load_cause {
	struct culprit culprit;
	uint32_t cause;
};

typedef ARRAY(struct load_cause) load_cause_list;

/* That of the place, which is made if there is none. Bad ports of one host share one. */
uint32_t load_cause_for(struct inquiry *inquiry, load_cause_list *causes, struct culprit culprit,
			enum finding_id seen_as);
/* As in "gpu041 rdma3", "leaf7" or "rail 3". Adds the scope, and any switch port, to the evidence.
 */
void load_cause_name(const struct inquiry *inquiry, const struct load_cause *cause, char *out,
		     size_t size);
/* The failing link or switch that the idle probes found at that port; or FLEET_NONE. */
uint32_t load_cause_known(const struct inquiry *inquiry, struct port_ref port);

#endif
