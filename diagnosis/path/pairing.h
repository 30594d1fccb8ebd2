/* Which of a peer's ports belongs with one of ours, and whether their settings agree. Pure. */
#ifndef ROCEGUARD_DIAGNOSIS_PATH_PAIRING_H
#define ROCEGUARD_DIAGNOSIS_PATH_PAIRING_H

#include "common/model/finding.h"
#include "common/model/offer.h"

struct pair {
	const struct offered_address *local;
	const struct port_offer *port;
	const struct offered_address *remote;
};

/*
 * `ours` is one of `host`'s ports. It gets a pair for each of its netdevs and address families
 * that shares a subnet with the peer; those come first. A family that shares none is paired with
 * the same port of the peer or, if there is no such port and the hosts have equally many, with that
 * of the same rail. Returns how many.
 */
size_t pairing_find(const struct host_offer *host, const struct port_offer *ours,
		    const struct host_offer *peer, struct pair pairs[MAX_PORT_GIDS]);

/* The first of those, if the peer's port chooses ours too: else one end would wait in vain. */
bool pairing_mutual(const struct host_offer *host, const struct port_offer *ours,
		    const struct host_offer *peer, struct pair *found);

/*
 * The one pair from `ours` to a port of another rail: on a subnet of both if there is one, else in
 * the first address family of both. False if `theirs` is in another class, as a storage port may
 * be.
 */
bool pairing_across(const struct port_offer *ours, const struct port_offer *theirs,
		    struct pair *pair);

/*
 * Raises peer.mismatch if the peer's port differs both from ours and from what is wanted
 * of ours: a fault of our own is not the peer's. Returns the finding, or NULL.
 */
struct finding *pairing_compare(const struct port_offer *ours, const struct traffic_classes *wanted,
				const struct pair *pair, const char *peer, finding_list *findings);

#endif
