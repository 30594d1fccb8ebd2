#include "diagnosis/path/pairing.h"

#include "common/base/text.h"

static bool same_family(const struct offered_address *a, const struct offered_address *b)
{
	return address_is_ipv4(&a->address) == address_is_ipv4(&b->address);
}

static const struct offered_address *find_address(const struct port_offer *port,
						  const struct offered_address *local, bool routed)
{
	for (uint32_t i = 0; i < port->address_count; i++) {
		const struct offered_address *remote = &port->addresses[i];

		/* An address that both hosts have would only loop back. */
		if (address_equal(&remote->address, &local->address))
			continue;
		if (routed ? same_family(remote, local)
			   : address_in_subnet(&remote->address, &local->address))
			return remote;
	}
	return NULL;
}

static bool shares_subnet(const struct host_offer *host, const struct port_offer *theirs)
{
	array_each(port, &host->ports)
		for (uint32_t i = 0; i < port->address_count; i++)
			if (find_address(theirs, &port->addresses[i], false))
				return true;
	return false;
}

/* Where several rails share the subnet, the same rail is preferred. */
static struct pair find_on_subnet(const struct port_offer *ours,
				  const struct offered_address *local,
				  const struct host_offer *peer)
{
	struct pair best = { .local = local };

	array_each(port, &peer->ports) {
		const struct offered_address *remote = find_address(port, local, false);

		if (remote && (!best.port || port->rail == ours->rail))
			best = (struct pair){ local, port, remote };
	}
	return best;
}

static const struct port_offer *find_same_rail(const struct host_offer *host,
					       const struct port_offer *ours,
					       const struct host_offer *peer)
{
	/* A missing port shifts the numbers of the rails after it. */
	if (host->ports.count != peer->ports.count)
		return NULL;
	array_each(port, &peer->ports)
		if (port->rail == ours->rail && !shares_subnet(host, port))
			return port;
	return NULL;
}

static bool is_paired(const struct pair *pairs, size_t count, const struct offered_address *local,
		      bool on_any_netdev)
{
	for (size_t i = 0; i < count; i++)
		if (same_family(pairs[i].local, local) &&
		    (on_any_netdev || pairs[i].local->ifindex == local->ifindex))
			return true;
	return false;
}

size_t pairing_find(const struct host_offer *host, const struct port_offer *ours,
		    const struct host_offer *peer, struct pair pairs[MAX_PORT_GIDS])
{
	const struct port_offer *partner;
	size_t count = 0;

	for (uint32_t i = 0; i < ours->address_count; i++) {
		struct pair pair = find_on_subnet(ours, &ours->addresses[i], peer);

		if (pair.port && !is_paired(pairs, count, pair.local, false))
			pairs[count++] = pair;
	}
	partner = count ? pairs[0].port : find_same_rail(host, ours, peer);
	for (uint32_t i = 0; partner && i < ours->address_count; i++) {
		const struct offered_address *local = &ours->addresses[i];
		struct pair pair = { local, partner, find_address(partner, local, true) };

		if (pair.remote && !is_paired(pairs, count, local, true))
			pairs[count++] = pair;
	}
	return count;
}

bool pairing_mutual(const struct host_offer *host, const struct port_offer *ours,
		    const struct host_offer *peer, struct pair *found)
{
	struct pair pairs[MAX_PORT_GIDS];

	if (!pairing_find(host, ours, peer, pairs))
		return false;
	*found = pairs[0];
	return pairing_find(peer, found->port, host, pairs) && pairs[0].port == ours;
}

bool pairing_across(const struct port_offer *ours, const struct port_offer *theirs,
		    struct pair *pair)
{
	if (ours->dscp != theirs->dscp)
		return false;
	for (int routed = 0; routed <= 1; routed++) {
		for (uint32_t i = 0; i < ours->address_count; i++) {
			const struct offered_address *local = &ours->addresses[i];

			*pair = (struct pair){ local, theirs, find_address(theirs, local, routed) };
			if (pair->remote)
				return true;
		}
	}
	return false;
}

struct difference {
	const char *key;
	const char *label;
	int ours;
	int wanted;
	int theirs;
	bool is_switch;
};

static int pfc_on(int mask, unsigned priority)
{
	return mask == OFFER_UNKNOWN ? OFFER_UNKNOWN : mask >> priority & 1;
}

static void describe(const struct difference *difference, int value, char *out, size_t size)
{
	if (difference->is_switch)
		text_format(out, size, "%s", value ? "on" : "off");
	else
		text_format(out, size, "%d", value);
}

static void add_difference(struct finding *finding, const struct difference *difference)
{
	char theirs[16];
	char wanted[16];

	describe(difference, difference->theirs, theirs, sizeof(theirs));
	describe(difference, difference->wanted, wanted, sizeof(wanted));
	TEXT_APPEND(finding->summary, "%s %s %s (here %s)", finding->evidence.count ? "," : "",
		    difference->label, theirs, wanted);
	finding_add_text(finding, difference->key, "%s there, %s here", theirs, wanted);
}

/* Ours or else theirs, if only that shows a difference: as when this host has no PFC at all. */
static unsigned telling_priority(const struct port_offer *ours, unsigned priority,
				 const struct port_offer *theirs)
{
	bool alike = pfc_on(ours->pfc, priority) == pfc_on(theirs->pfc, priority);

	return alike && theirs->priority != OFFER_UNKNOWN ? (unsigned)theirs->priority : priority;
}

struct finding *pairing_compare(const struct port_offer *ours, const struct traffic_classes *wanted,
				const struct pair *pair, const char *peer, finding_list *findings)
{
	const struct port_offer *theirs = pair->port;
	unsigned priority = telling_priority(ours, wanted->roce_priority, theirs);
	bool in_standby = wanted->standby && theirs->dscp == wanted->standby_dscp &&
			  theirs->priority == wanted->standby_priority;
	bool sure = !ours->unsure && !theirs->unsure && !in_standby;
	int mtu = (int)pair->local->mtu;
	char pfc_label[24] = "PFC";
	const struct difference differences[] = {
		{ "dscp", "RoCE DSCP", ours->dscp, wanted->roce_dscp,
		  sure ? theirs->dscp : OFFER_UNKNOWN, false },
		{ "priority", "RoCE priority", ours->priority, wanted->roce_priority,
		  sure ? theirs->priority : OFFER_UNKNOWN, false },
		{ "pfc", pfc_label, pfc_on(ours->pfc, priority), pfc_on(wanted->pfc, priority),
		  pfc_on(theirs->pfc, priority), true },
		/* The smaller MTU is the one that holds a connection back. */
		{ "roce_mtu", "RoCE MTU", mtu, mtu,
		  (int)pair->remote->mtu < mtu ? (int)pair->remote->mtu : mtu, false },
	};
	struct finding *finding = NULL;

	if (priority != wanted->roce_priority)
		TEXT_FORMAT(pfc_label, "PFC for priority %u", priority);
	for (size_t i = 0; i < COUNT_OF(differences); i++) {
		const struct difference *each = &differences[i];

		if (each->theirs == OFFER_UNKNOWN || each->ours == OFFER_UNKNOWN ||
		    each->theirs == each->ours || each->theirs == each->wanted)
			continue;
		if (!finding)
			finding = finding_raise(findings, FINDING_PEER_MISMATCH, ours->name,
						"%s on %s has", theirs->name, peer);
		add_difference(finding, each);
	}
	if (finding) {
		TEXT_COPY(finding->peer, peer);
		if (wanted->adopted)
			TEXT_FORMAT(finding->fix,
				    "compare roceguard show here and on %s, and set up the one "
				    "that departs like the rest of the cluster",
				    peer);
		else
			TEXT_FORMAT(finding->fix,
				    "give %s the same policy and run roceguard apply there", peer);
		finding_add_text(finding, "peer_port", "%s", theirs->name);
	}
	return finding;
}
