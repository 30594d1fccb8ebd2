#include "diagnosis/load/culprits.h"

#include <math.h>
#include <sys/param.h>

enum {
	/* A place is named only if it was slow this often. */
	LEAST_TRIES = 2,
	/* If it takes more than one leaf in so many to explain the flows, it is the spines. */
	LEAVES_PER_FAULT = 3,
};

struct leaf_tally {
	double crossing_best[DIRECTION_COUNT];
	size_t stations;
	size_t suspects;
	uint32_t first_host;
	bool several_hosts;
	/* Of the slow flows that still lack a culprit. */
	size_t flows;
	uint32_t first_partner;
	bool several_partners;
	uint64_t rounds; /* a bit each */
};

struct search {
	const struct trials *trials;
	struct culprit *culprits;
	struct leaf_tally *leaves;
	bool *suspect; /* by station: it was slow with a partner that is fast */
	bool *named;
};

typedef ARRAY(const struct transfer *) transfer_refs;

static struct culprit *culprit_of(const struct search *search, const struct transfer *transfer)
{
	return &search->culprits[transfer - search->trials->transfers.items];
}

static uint32_t leaf_at(const struct search *search, const struct transfer *transfer,
			enum direction end)
{
	return transfer_end(search->trials, transfer, end)->leaf;
}

static uint64_t round_bit(const struct transfer *transfer)
{
	return UINT64_C(1) << transfer->round % 64;
}

static void tally_leaves(const struct search *search)
{
	const struct trials *trials = search->trials;

	array_each(station, &trials->stations) {
		struct leaf_tally *leaf;

		if (station->leaf == FLEET_NONE ||
		    !(station->flows[DIRECTION_RX] + station->flows[DIRECTION_TX]))
			continue;
		leaf = &search->leaves[station->leaf];
		if (!leaf->stations++)
			leaf->first_host = station->ref.host;
		leaf->several_hosts = leaf->several_hosts || leaf->first_host != station->ref.host;
	}
	array_each(transfer, &trials->transfers) {
		for (enum direction end = 0;
		     end < DIRECTION_COUNT && transfer_crosses(trials, transfer); end++) {
			double *best =
				&search->leaves[leaf_at(search, transfer, end)].crossing_best[end];

			*best = fmax(*best,
				     transfer->pattern == LOAD_TCP ? 0 : transfer->bits_per_second);
		}
	}
}

/* In a ring, as in `check --load`, a partner may have been tried in this direction only here. */
static bool is_slow_both_ways(const struct trials *trials, const struct transfer *transfer,
			      enum direction end)
{
	const struct station *station = transfer_end(trials, transfer, end);

	return station->flows[!end] && station->best[!end] < transfer->clearing &&
	       transfer_end(trials, transfer, !end)->best[end] >= transfer->clearing;
}

static void suspect(const struct search *search, const struct transfer *transfer,
		    enum direction end)
{
	const struct station *station = transfer_end(search->trials, transfer, end);
	uint32_t index = transfer->ends[end];

	if (transfer_clears(search->trials, transfer, end) ||
	    !(is_slow_both_ways(search->trials, transfer, end) ||
	      (transfer_clears(search->trials, transfer, !end) &&
	       station->flows[end] >= LEAST_TRIES)))
		return;
	if (!search->suspect[index] && station->leaf != FLEET_NONE)
		search->leaves[station->leaf].suspects++;
	search->suspect[index] = true;
	/* Across the spines it may be the leaf's uplinks, unless a neighbour got through. */
	if (!transfer_crosses(search->trials, transfer) ||
	    search->leaves[station->leaf].crossing_best[end] >= transfer->clearing)
		search->named[index] = true;
}

static struct culprit culprit_at(const struct search *search, uint32_t index)
{
	uint32_t leaf = search->trials->stations.items[index].leaf;
	const struct leaf_tally *tally = leaf == FLEET_NONE ? NULL : &search->leaves[leaf];

	if (tally && tally->several_hosts && tally->suspects == tally->stations)
		return (struct culprit){ CULPRIT_LEAF, { leaf } };
	/* Alone on its leaf, a port cannot be told from the leaf's uplinks. */
	if (tally && tally->stations == 1 && search->suspect[index])
		return (struct culprit){ CULPRIT_UPLINK, { leaf } };
	return (struct culprit){ search->named[index] ? CULPRIT_PORT : CULPRIT_NONE, { index } };
}

static void blame_ends(const struct search *search, const struct transfer *transfer)
{
	struct culprit *culprit = culprit_of(search, transfer);
	bool cleared = true;

	for (enum direction end = 0; end < DIRECTION_COUNT && !culprit->kind; end++) {
		if (transfer_clears(search->trials, transfer, end))
			continue;
		cleared = false;
		*culprit = culprit_at(search, transfer->ends[end]);
	}
	if (!cleared && !culprit->kind)
		*culprit = (struct culprit){
			CULPRIT_OPEN, { transfer_end(search->trials, transfer, DIRECTION_TX)->rail }
		};
}

static bool touches(const struct search *search, const struct transfer *transfer, uint32_t leaf)
{
	return leaf_at(search, transfer, DIRECTION_TX) == leaf ||
	       leaf_at(search, transfer, DIRECTION_RX) == leaf;
}

/* The leaf that is slow with several others in most rounds, and has most flows; or FLEET_NONE. */
static uint32_t worst_leaf(const struct search *search, const transfer_refs *slow, int least_rounds)
{
	uint32_t worst = FLEET_NONE;

	for (size_t leaf = 0; leaf < search->trials->leaves; leaf++) {
		search->leaves[leaf].flows = search->leaves[leaf].rounds = 0;
		search->leaves[leaf].several_partners = false;
	}
	array_each(each, slow) {
		for (enum direction end = 0;
		     end < DIRECTION_COUNT && !culprit_of(search, *each)->kind; end++) {
			uint32_t index = leaf_at(search, *each, end);
			uint32_t partner = leaf_at(search, *each, !end);
			struct leaf_tally *leaf = &search->leaves[index];

			if (!leaf->flows++)
				leaf->first_partner = partner;
			leaf->several_partners =
				leaf->several_partners || partner != leaf->first_partner;
			leaf->rounds |= round_bit(*each);
			if (leaf->several_partners &&
			    __builtin_popcountll(leaf->rounds) >= least_rounds &&
			    (worst == FLEET_NONE || leaf->flows > search->leaves[worst].flows))
				worst = index;
		}
	}
	return worst;
}

/* Returns whether the two leaves of that flow were slow in more than one round. */
static bool blame_pair(const struct search *search, const transfer_refs *slow,
		       const struct transfer *first)
{
	uint32_t near = leaf_at(search, first, DIRECTION_TX);
	uint32_t far = leaf_at(search, first, DIRECTION_RX);
	uint64_t rounds = 0;

	array_each(each, slow)
		if (touches(search, *each, near) && touches(search, *each, far))
			rounds |= round_bit(*each);
	if (__builtin_popcountll(rounds) < LEAST_TRIES)
		return false;
	array_each(each, slow)
		if (touches(search, *each, near) && touches(search, *each, far))
			*culprit_of(search, *each) =
				(struct culprit){ CULPRIT_LEAF_PAIR,
						  { MIN(near, far), MAX(near, far) } };
	return true;
}

/* `slow` are the rail's flows between leaves whose ends are both fast. */
static void blame_uplinks(const struct search *search, uint32_t rail, const transfer_refs *slow)
{
	bool *on_rail = must_alloc(search->trials->leaves + 1, sizeof(*on_rail));
	uint64_t shared_rounds = 0;
	size_t leaves = 0;
	size_t faults = 0;
	int least_rounds;

	array_each(station, &search->trials->stations) {
		if (station->rail == rail && station->leaf != FLEET_NONE &&
		    !on_rail[station->leaf]) {
			on_rail[station->leaf] = true;
			leaves++;
		}
	}
	array_each(transfer, &search->trials->transfers)
		shared_rounds |= transfer->pattern == LOAD_HALVES ? round_bit(transfer) : 0;
	least_rounds = MAX(LEAST_TRIES, (__builtin_popcountll(shared_rounds) + 1) / 2);
	for (uint32_t leaf; (leaf = worst_leaf(search, slow, least_rounds)) != FLEET_NONE; faults++)
		array_each(each, slow)
			if (!culprit_of(search, *each)->kind && touches(search, *each, leaf))
				*culprit_of(search, *each) =
					(struct culprit){ CULPRIT_UPLINK, { leaf } };
	array_each(each, slow)
		if (!culprit_of(search, *each)->kind &&
		    faults * LEAVES_PER_FAULT <= MAX(leaves, LEAVES_PER_FAULT))
			faults += blame_pair(search, slow, *each);
	if (faults * LEAVES_PER_FAULT > MAX(leaves, LEAVES_PER_FAULT))
		array_each(each, slow)
			*culprit_of(search, *each) = (struct culprit){ CULPRIT_SPINES, { rail } };
	free(on_rail);
}

static bool was_slow_again(const transfer_refs *slow, const struct transfer *transfer)
{
	array_each(other, slow)
		if (*other != transfer &&
		    !memcmp((*other)->ends, transfer->ends, sizeof(transfer->ends)))
			return true;
	return false;
}

static void blame_the_way(const struct search *search, uint32_t rail)
{
	const struct trials *trials = search->trials;
	transfer_refs crossing = { 0 };
	transfer_refs within = { 0 };

	array_each(transfer, &trials->transfers) {
		transfer_refs *list = transfer_crosses(trials, transfer) ? &crossing : &within;

		if (transfer_is_slow(transfer) && !culprit_of(search, transfer)->kind &&
		    transfer_end(trials, transfer, DIRECTION_TX)->rail == rail)
			*array_push(list) = transfer;
	}
	if (crossing.count)
		blame_uplinks(search, rail, &crossing);
	/* The site's test is not tried again, nor a flow that shares links: that is under the
	 * policy's floor, or has collapsed. */
	array_each(each, &within)
		if (!load_pattern_is_uncontended((*each)->pattern) ||
		    load_pattern_is_site((*each)->pattern) || was_slow_again(&within, *each))
			*culprit_of(search, *each) = (struct culprit){ CULPRIT_OPEN, { rail } };
	array_free(&crossing);
	array_free(&within);
}

struct culprit *culprits_find(const struct trials *trials)
{
	struct search search = {
		trials,
		must_alloc(trials->transfers.count + 1, sizeof(struct culprit)),
		must_alloc(trials->leaves + 1, sizeof(struct leaf_tally)),
		must_alloc(trials->stations.count + 1, sizeof(bool)),
		must_alloc(trials->stations.count + 1, sizeof(bool)),
	};
	uint32_t rails = 0;

	tally_leaves(&search);
	array_each(transfer, &trials->transfers)
		for (enum direction end = 0; end < DIRECTION_COUNT && transfer_is_slow(transfer);
		     end++)
			suspect(&search, transfer, end);
	array_each(transfer, &trials->transfers) {
		if (!transfer_is_slow(transfer))
			continue;
		blame_ends(&search, transfer);
		rails = MAX(rails, transfer_end(trials, transfer, DIRECTION_TX)->rail + 1);
	}
	for (uint32_t rail = 0; rail < rails; rail++)
		blame_the_way(&search, rail);
	free(search.leaves);
	free(search.suspect);
	free(search.named);
	return search.culprits;
}
