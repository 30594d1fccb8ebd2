#include "probes/load/rounds.h"

#include <sys/param.h>

#include "common/base/text.h"
#include "diagnosis/path/pairing.h"
#include "diagnosis/path/timing.h"

#define ROUND_SPARE_NS (3 * NS_PER_S)

/* Each host sends to the next in the ring: even ones, then odd ones, then an odd ring's last. */
unsigned load_pair_rounds(size_t hosts)
{
	return 2 + hosts % 2;
}

static unsigned pair_round_of(size_t hosts, size_t sender)
{
	return hosts % 2 && sender == hosts - 1 ? 2 : sender % 2;
}

static struct load_round pairs(size_t hosts, size_t self, unsigned round)
{
	struct load_round part = { .pattern = LOAD_PAIRS, .target = NO_HOST };
	size_t previous = (self + hosts - 1) % hosts;

	if (pair_round_of(hosts, self) == round)
		part.target = (self + 1) % hosts;
	if (pair_round_of(hosts, previous) == round)
		part.sources[part.source_count++] = previous;
	return part;
}

static size_t incast_groups(size_t hosts)
{
	return (hosts + MAX_INCAST_SENDERS) / (MAX_INCAST_SENDERS + 1);
}

/* Each host of a group is its receiver once. */
static unsigned incast_rounds(size_t hosts)
{
	return hosts > 2 ? (unsigned)((hosts - 1) / incast_groups(hosts) + 1) : 0;
}

/* A group's hosts are far apart in the list, so that its congestion reaches the spines. */
static struct load_round incast(size_t hosts, size_t self, unsigned turn)
{
	struct load_round part = { .pattern = LOAD_INCAST, .target = NO_HOST };
	size_t stride = incast_groups(hosts);
	size_t receiver = self % stride + turn * stride;

	if (receiver < hosts && receiver != self)
		part.target = receiver;
	for (size_t host = self % stride; receiver == self && host < hosts; host += stride)
		if (host != self)
			part.sources[part.source_count++] = host;
	return part;
}

static struct load_round halves(size_t hosts, size_t self)
{
	struct load_round part = { .pattern = LOAD_HALVES, .target = NO_HOST };
	size_t half = hosts / 2;

	if (self < 2 * half) {
		part.target = (self + half) % (2 * half);
		part.sources[part.source_count++] = part.target;
	}
	return part;
}

unsigned load_round_count(size_t hosts)
{
	return load_pair_rounds(hosts) + incast_rounds(hosts) + 1;
}

struct load_round load_round_of(size_t hosts, size_t self, unsigned round)
{
	if (round < load_pair_rounds(hosts))
		return pairs(hosts, self, round);
	round -= load_pair_rounds(hosts);
	return round < incast_rounds(hosts) ? incast(hosts, self, round) : halves(hosts, self);
}

static size_t add_partner(size_t *partners, size_t count, size_t host)
{
	for (size_t i = 0; i < count; i++)
		if (partners[i] == host)
			return count;
	if (host != NO_HOST)
		partners[count++] = host;
	return count;
}

size_t load_partners(size_t hosts, size_t self, size_t partners[MAX_LOAD_PARTNERS])
{
	size_t count = 0;

	for (unsigned round = 0; round < load_round_count(hosts); round++) {
		struct load_round part = load_round_of(hosts, self, round);

		count = add_partner(partners, count, part.target);
		for (size_t i = 0; i < part.source_count; i++)
			count = add_partner(partners, count, part.sources[i]);
	}
	return count;
}

int64_t load_round_over_by_ns(unsigned round, double seconds)
{
	return LOAD_CONNECT_NS + (round + 1) * (seconds_to_ns(seconds) + ROUND_SPARE_NS);
}

const char *load_partner_find(const struct host_offer *host, const struct port_offer *ours,
			      const struct host_offer *peer, struct load_partner *partner)
{
	struct pair pair;

	if (!pairing_mutual(host, ours, peer, &pair))
		return "the peer has no port to pair with this one";
	if (pair.port->state != OFFER_UP)
		return "the peer's port is busy, down or faulty";
	if (pair.port->dscp != ours->dscp)
		return "the peer has another RoCE DSCP";
	TEXT_COPY(partner->incarnation, peer->incarnation);
	partner->port = *pair.port;
	partner->link_mbps = MIN(ours->speed_mbps, pair.port->speed_mbps);
	partner->local = pair.local->address;
	partner->remote = pair.remote->address;
	return NULL;
}

uint16_t load_service_beside(uint16_t port)
{
	return port == UINT16_MAX ? port - 1 : port + 1;
}
