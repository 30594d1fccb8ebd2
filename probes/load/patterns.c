#include "probes/load/patterns.h"

#include <sys/param.h>

#include "probes/load/rounds.h"

enum {
	ACROSS_STEPS = 2,
	LEAST_HALVES_STEPS = 2,
	INCAST_TURNS = 2, /* in which each member of a group has been a sender */
	MESH_SIZE = MAX_LOAD_PARTNERS + 1,
};

void draft_add(const struct draft *draft, uint32_t sender, uint32_t receiver)
{
	*array_push(&draft->trials->transfers) =
		transfer_new(sender, receiver, draft->pattern, draft->round);
}

struct span span_leaf_at(const struct trials *trials, struct span rail, size_t at)
{
	const struct station *stations = trials->stations.items;
	struct span leaf = { rail.stations + at, 0 };

	while (at + leaf.count < rail.count &&
	       stations[leaf.stations[leaf.count]].leaf == stations[leaf.stations[0]].leaf)
		leaf.count++;
	return leaf;
}

/* Declares `leaf`, which visits the span of each leaf of a rail. */
#define each_leaf(leaf, draft, rail)                                                   \
	for (struct span(leaf) = span_leaf_at((draft)->trials, rail, 0); (leaf).count; \
	     (leaf) = span_leaf_at((draft)->trials, rail,                              \
				   (size_t)((leaf).stations - (rail).stations) + (leaf).count))

/* A ring on each leaf, as `check --load` has one of all hosts. */
unsigned pattern_pairs(const struct draft *draft, struct span rail)
{
	unsigned steps = 0;

	each_leaf(leaf, draft, rail)
	{
		if (leaf.count < 2)
			continue;
		steps = MAX(steps, load_pair_rounds(leaf.count));
		for (size_t i = 0; i < leaf.count && draft->step < load_pair_rounds(leaf.count);
		     i++) {
			size_t target = load_round_of(leaf.count, i, draft->step).target;

			if (target != NO_HOST)
				draft_add(draft, leaf.stations[i], leaf.stations[target]);
		}
	}
	return steps;
}

unsigned pattern_across(const struct draft *draft, struct span rail)
{
	ARRAY(struct span) leaves = { 0 };
	size_t count;

	each_leaf(leaf, draft, rail) * array_push(&leaves) = leaf;
	count = leaves.count;
	for (size_t i = 0; count > 1 && draft->step < ACROSS_STEPS && i < count; i++) {
		struct span from = leaves.items[i];
		struct span to = leaves.items[(i + (draft->step ? count - 1 : 1)) % count];

		draft_add(draft, from.stations[draft->step % from.count],
			  to.stations[(draft->step + 1) % to.count]);
	}
	array_free(&leaves);
	return count > 1 ? ACROSS_STEPS : 0;
}

/* The first is the bisection. The others give each leaf other partners, so that a slow one shows.
 */
unsigned pattern_halves(const struct draft *draft, struct span rail)
{
	size_t largest = 1;
	unsigned steps = 0;
	size_t shift;

	each_leaf(leaf, draft, rail) largest = MAX(largest, leaf.count);
	while (rail.count / 2 >> steps >= largest)
		steps++;
	shift = rail.count / 2 >> (draft->step < steps ? draft->step : 0);
	steps = rail.count < 2 ? 0 : largest == rail.count ? 1 : MAX(steps, LEAST_HALVES_STEPS);
	for (size_t i = 0; draft->step < steps && i < rail.count; i++)
		draft_add(draft, rail.stations[i], rail.stations[(i + shift) % rail.count]);
	return steps;
}

/* The members of a group are as far apart as the span allows. */
static void add_incast(const struct draft *draft, struct span span, unsigned turn)
{
	for (size_t i = 0; span.count > 2 && i < span.count; i++) {
		size_t target =
			load_round_of(span.count, i, load_pair_rounds(span.count) + turn).target;

		if (target != NO_HOST)
			draft_add(draft, span.stations[i], span.stations[target]);
	}
}

/* Across the rail, which tries the spines' PFC; and then within each leaf, which tries its own. */
unsigned pattern_incast(const struct draft *draft, struct span rail)
{
	unsigned steps = rail.count > 2 ? INCAST_TURNS : 0;

	if (draft->step < INCAST_TURNS)
		add_incast(draft, rail, draft->step);
	each_leaf(leaf, draft, rail)
	{
		if (leaf.count <= 2 || leaf.count == rail.count)
			continue;
		steps = 2 * INCAST_TURNS;
		if (draft->step >= INCAST_TURNS && draft->step < steps)
			add_incast(draft, leaf, draft->step - INCAST_TURNS);
	}
	return steps;
}

/* In groups of eight, whose members are eight times as far apart at each step: a butterfly. */
unsigned pattern_all_to_all(const struct draft *draft, struct span rail)
{
	unsigned steps = 0;

	for (size_t stride = 1; stride < rail.count && rail.count > 2; stride *= MESH_SIZE) {
		for (size_t i = 0; steps == draft->step && i < rail.count; i++) {
			size_t place = i / stride % MESH_SIZE;

			/* From the next member on, so that each gets the probes of one sender. */
			for (size_t ahead = 1; ahead < MESH_SIZE; ahead++) {
				size_t other =
					i - place * stride + (place + ahead) % MESH_SIZE * stride;

				if (other < rail.count)
					draft_add(draft, rail.stations[i], rail.stations[other]);
			}
		}
		steps++;
	}
	return steps;
}
