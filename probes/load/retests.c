/* Tries each end of a slow flow again with a partner that is known to be good. */
#include <sys/param.h>

#include "probes/load/patterns.h"

enum {
	MOST_RETESTS = 2, /* of a port that is in doubt, in each direction */
	/* New queue pairs take other uplinks, so the way between two leaves takes more. */
	MOST_REPEATS = 3,
};

/* The flows of one round: a port has one, and a leaf sends one and receives one across the spines.
 */
struct booking {
	const struct draft *draft;
	struct span rail;
	bool *taken;                    /* by station */
	bool *crossed[DIRECTION_COUNT]; /* by leaf */
};

enum whereabouts {
	SAME_LEAF,
	ANY_LEAF,
	THIRD_LEAF, /* neither its own nor the one to avoid */
};

static const struct station *station_at(const struct draft *draft, uint32_t index)
{
	return &draft->trials->stations.items[index];
}

static bool book(const struct booking *booking, uint32_t station, enum direction direction,
		 uint32_t partner)
{
	const struct trials *trials = booking->draft->trials;
	struct transfer flow = { 0 };
	bool crosses;

	flow.ends[direction] = station;
	flow.ends[!direction] = partner;
	crosses = transfer_crosses(trials, &flow);
	for (enum direction end = 0; end < DIRECTION_COUNT; end++)
		if (station == partner || booking->taken[flow.ends[end]] ||
		    transfer_end(trials, &flow, end)->retired ||
		    (crosses && booking->crossed[end][transfer_end(trials, &flow, end)->leaf]))
			return false;
	for (enum direction end = 0; end < DIRECTION_COUNT; end++) {
		booking->taken[flow.ends[end]] = true;
		if (crosses)
			booking->crossed[end][transfer_end(trials, &flow, end)->leaf] = true;
	}
	draft_add(booking->draft, flow.ends[DIRECTION_TX], flow.ends[DIRECTION_RX]);
	return true;
}

/*
 * The i-th place of the rail to try. What passes for a leaf may be a subnet of many, so neighbours
 * in name order come first, from the side that the pairs have not tried. Others differ each round.
 */
static size_t place_to_try(const struct booking *booking, size_t own, enum direction direction,
			   enum whereabouts where, size_t i)
{
	size_t count = booking->rail.count;
	size_t distance = (i / 2 + 1) % count;

	if (where != SAME_LEAF)
		return (own + i + booking->draft->round * (count / 3 + 1)) % count;
	return (i % 2 == (direction == DIRECTION_TX) ? own + distance : own + count - distance) %
	       count;
}

static bool book_good_partner(const struct booking *booking, uint32_t station,
			      enum direction direction, enum whereabouts where,
			      uint32_t avoided_leaf)
{
	const struct draft *draft = booking->draft;
	uint32_t leaf = station_at(draft, station)->leaf;
	size_t own = 0;

	while (own < booking->rail.count && booking->rail.stations[own] != station)
		own++;
	for (size_t i = 0; i < booking->rail.count && !booking->taken[station]; i++) {
		uint32_t index =
			booking->rail.stations[place_to_try(booking, own, direction, where, i)];
		const struct station *partner = station_at(draft, index);

		if (partner->proven[!direction] &&
		    (where == ANY_LEAF ||
		     (where == SAME_LEAF
			      ? partner->leaf == leaf
			      : partner->leaf != leaf && partner->leaf != avoided_leaf)) &&
		    book(booking, station, direction, index))
			return true;
	}
	return false;
}

static void retest_port(const struct booking *booking, uint32_t station, enum direction direction)
{
	if (station_at(booking->draft, station)->retests[direction] < MOST_RETESTS &&
	    !book_good_partner(booking, station, direction, SAME_LEAF, FLEET_NONE))
		book_good_partner(booking, station, direction, ANY_LEAF, FLEET_NONE);
}

static bool is_on_rail(const struct booking *booking, const struct transfer *transfer)
{
	return transfer_end(booking->draft->trials, transfer, DIRECTION_TX)->rail ==
	       station_at(booking->draft, booking->rail.stations[0])->rail;
}

static bool takes_same_way(const struct trials *trials, const struct transfer *first,
			   const struct transfer *second)
{
	bool same = true;

	for (enum direction end = 0; end < DIRECTION_COUNT; end++)
		same = same && (transfer_crosses(trials, second)
					? transfer_end(trials, first, end)->leaf ==
							  transfer_end(trials, second, end)->leaf &&
						  transfer_end(trials, first, end)->rail ==
							  transfer_end(trials, second, end)->rail
					: first->ends[end] == second->ends[end]);
	return same;
}

/* Both its ends are fast with others. So it was a passing thing, or the way between them. */
static void retest_way(const struct booking *booking, struct transfer slow)
{
	const struct trials *trials = booking->draft->trials;
	bool crosses = transfer_crosses(trials, &slow);
	bool booked = false;
	unsigned repeats = 0;

	array_each(earlier, &trials->transfers)
		repeats +=
			earlier->pattern == LOAD_RETEST && takes_same_way(trials, earlier, &slow);
	for (enum direction end = 0; crosses && repeats && end < DIRECTION_COUNT; end++)
		if (transfer_end(trials, &slow, end)->retests[end] < 2 * MOST_REPEATS - 1 &&
		    booking->draft->step % 2)
			booked |= book_good_partner(booking, slow.ends[end], end, THIRD_LEAF,
						    transfer_end(trials, &slow, !end)->leaf);
	if (!booked && repeats < (crosses ? MOST_REPEATS : MOST_RETESTS))
		book(booking, slow.ends[DIRECTION_TX], DIRECTION_TX, slow.ends[DIRECTION_RX]);
}

static void retest_flow(const struct booking *booking, struct transfer slow)
{
	bool cleared = true;

	for (enum direction end = 0; end < DIRECTION_COUNT; end++) {
		if (transfer_clears(booking->draft->trials, &slow, end))
			continue;
		cleared = false;
		retest_port(booking, slow.ends[end], end);
	}
	if (cleared && slow.pattern != LOAD_RETEST)
		retest_way(booking, slow);
}

unsigned pattern_retests(const struct draft *draft, struct span rail)
{
	const struct trials *trials = draft->trials;
	size_t known = trials->transfers.count;
	struct booking booking = {
		draft,
		rail,
		must_alloc(trials->stations.count, sizeof(bool)),
		{ must_alloc(trials->leaves + 1, sizeof(bool)),
		  must_alloc(trials->leaves + 1, sizeof(bool)) },
	};

	for (size_t i = 0; i < known; i++) {
		const struct transfer *transfer = &trials->transfers.items[i];

		if (transfer_is_slow(transfer) && is_on_rail(&booking, transfer))
			retest_flow(&booking, *transfer);
	}
	/* As when its partner died. */
	for (size_t i = 0; i < rail.count; i++)
		for (enum direction each = 0; each < DIRECTION_COUNT; each++)
			if (!station_at(draft, rail.stations[i])->flows[each])
				retest_port(&booking, rail.stations[i], each);
	free(booking.taken);
	free(booking.crossed[DIRECTION_RX]);
	free(booking.crossed[DIRECTION_TX]);
	return draft->step + (trials->transfers.count > known);
}

static bool compare_once(const struct draft *draft, struct transfer flow, bool *busy_hosts)
{
	uint32_t sender = transfer_end(draft->trials, &flow, DIRECTION_TX)->ref.host;
	uint32_t receiver = transfer_end(draft->trials, &flow, DIRECTION_RX)->ref.host;

	if (busy_hosts[sender] || busy_hosts[receiver])
		return false;
	busy_hosts[sender] = busy_hosts[receiver] = true;
	draft_add(draft, flow.ends[DIRECTION_TX], flow.ends[DIRECTION_RX]);
	return true;
}

void pattern_comparisons(const struct draft *draft)
{
	const struct trials *trials = draft->trials;
	size_t known = trials->transfers.count;
	uint32_t hosts = 0;
	bool *busy_hosts;

	array_each(station, &trials->stations)
		hosts = MAX(hosts, station->ref.host + 1);
	busy_hosts = must_alloc(hosts + 1, sizeof(*busy_hosts));
	for (size_t i = 0; i < known; i++) {
		const struct transfer *flow = &trials->transfers.items[i];

		if (transfer_is_slow(flow) && transfer_clears(trials, flow, DIRECTION_TX) !=
						      transfer_clears(trials, flow, DIRECTION_RX))
			compare_once(draft, *flow, busy_hosts);
	}
	for (size_t i = 0; i < known; i++) {
		const struct transfer *flow = &trials->transfers.items[i];

		if (flow->status == STATUS_PASS && flow->bits_per_second > 0 &&
		    load_pattern_is_uncontended(flow->pattern) &&
		    !transfer_end(trials, flow, DIRECTION_TX)->retired &&
		    !transfer_end(trials, flow, DIRECTION_RX)->retired &&
		    compare_once(draft, *flow, busy_hosts))
			break;
	}
	free(busy_hosts);
}
