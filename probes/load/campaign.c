#include "probes/load/campaign.h"

#include <sys/param.h>

#include "diagnosis/load/culprits.h"
#include "probes/load/patterns.h"

#define CHOKED_SHARE 0.3

enum {
	/* Beyond those in which the good partners, doubling each round, come to be enough. */
	SPARE_RETESTS = 6
};

/* A slow port's pauses would slow the flows that share its links, so such are found first. */
static const struct stage {
	enum load_pattern pattern;
	pattern_fn *lay_out; /* NULL for one round that is not laid out by rail */
} stages[] = {
	{ LOAD_PAIRS, pattern_pairs },
	{ LOAD_RETEST, pattern_retests },
	{ LOAD_ACROSS, pattern_across },
	{ LOAD_RETEST, pattern_retests },
	{ LOAD_BESIDE_TCP, NULL },
	{ LOAD_TCP, NULL },
	{ LOAD_HALVES, pattern_halves },
	{ LOAD_INCAST, pattern_incast },
	{ LOAD_ALL_TO_ALL, pattern_all_to_all },
	/* Each of these is a campaign by itself. */
	{ LOAD_PERFTEST, pattern_pairs },
	{ LOAD_NCCL_TESTS, pattern_pairs },
};

static int compare_stations(const void *a, const void *b)
{
	const struct station *first = a;
	const struct station *second = b;

	if (first->rail != second->rail)
		return COMPARE(first->rail, second->rail);
	return first->leaf != second->leaf ? COMPARE(first->leaf, second->leaf)
					   : COMPARE(first->ref.host, second->ref.host);
}

void campaign_begin(struct campaign *campaign)
{
	array_sort(&campaign->trials.stations, compare_stations);
}

/* Returns how many steps the stage needs. */
static unsigned lay_out_rails(const struct draft *draft, pattern_fn *lay_out)
{
	const struct station *stations = draft->trials->stations.items;
	size_t count = draft->trials->stations.count;
	uint32_t *rail = must_alloc(count + 1, sizeof(*rail));
	unsigned steps = 0;
	size_t members = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (!stations[i].retired)
			rail[members++] = i;
		if (members && (i + 1 == count || stations[i + 1].rail != stations[i].rail)) {
			unsigned needed = lay_out(draft, (struct span){ rail, members });

			steps = MAX(steps, needed);
			members = 0;
		}
	}
	free(rail);
	return steps;
}

static void repeat_for_tcp(const struct draft *draft)
{
	for (size_t i = 0, known = draft->trials->transfers.count; i < known; i++) {
		struct transfer flow = draft->trials->transfers.items[i];

		if (flow.pattern == LOAD_BESIDE_TCP && flow.bits_per_second > 0)
			draft_add(draft, flow.ends[DIRECTION_TX], flow.ends[DIRECTION_RX]);
	}
}

static unsigned most_retests(const struct trials *trials)
{
	return SPARE_RETESTS + (unsigned)(64 - __builtin_clzll(trials->stations.count + 1)) / 2;
}

static void lay_out(struct campaign *campaign)
{
	const struct stage *stage = &stages[campaign->stage];
	struct draft draft = { &campaign->trials, stage->pattern, campaign->rounds,
			       campaign->step };

	if (stage->pattern == LOAD_RETEST)
		trials_judge(&campaign->trials, campaign->tuning);
	if (stage->pattern == LOAD_RETEST && draft.step == most_retests(&campaign->trials))
		return;
	if (stage->lay_out)
		lay_out_rails(&draft, stage->lay_out);
	else if (!draft.step)
		(stage->pattern == LOAD_TCP ? repeat_for_tcp : pattern_comparisons)(&draft);
}

static void retire_slow_ports(const struct trials *trials)
{
	array_each(transfer, &trials->transfers)
		for (enum direction end = 0;
		     end < DIRECTION_COUNT && transfer->status == STATUS_FAIL; end++)
			if (!transfer_clears(trials, transfer, end) &&
			    transfer_clears(trials, transfer, !end))
				transfer_end(trials, transfer, end)->retired = true;
}

static void retire_leaf(const struct trials *trials, uint32_t rail, uint32_t leaf)
{
	array_each(station, &trials->stations)
		station->retired |=
			station->rail == rail && (leaf == FLEET_NONE || station->leaf == leaf);
}

/* Where one flow alone hardly gets through, many would only collapse. */
static void retire_behind_choked_ways(const struct trials *trials)
{
	struct culprit *culprits = culprits_find(trials);

	array_each(transfer, &trials->transfers) {
		const struct culprit *culprit = &culprits[transfer - trials->transfers.items];
		uint32_t rail = transfer_end(trials, transfer, DIRECTION_TX)->rail;

		if (culprit->kind < CULPRIT_UPLINK || culprit->kind > CULPRIT_SPINES ||
		    transfer->status != STATUS_FAIL ||
		    transfer->bits_per_second > CHOKED_SHARE * transfer->reference)
			continue;
		retire_leaf(trials, rail,
			    culprit->kind == CULPRIT_SPINES ? FLEET_NONE : culprit->places[0]);
		if (culprit->kind == CULPRIT_LEAF_PAIR)
			retire_leaf(trials, rail, culprit->places[1]);
	}
	free(culprits);
}

static bool is_over(unsigned stage, unsigned first_stage)
{
	return stage == COUNT_OF(stages) ||
	       (stage > first_stage && load_pattern_is_site(stages[stage].pattern));
}

bool campaign_advance(struct campaign *campaign)
{
	unsigned first_stage = campaign->stage;

	campaign->first = campaign->trials.transfers.count;
	for (; !is_over(campaign->stage, first_stage); campaign->stage++, campaign->step = 0) {
		lay_out(campaign);
		if (campaign->trials.transfers.count > campaign->first) {
			campaign->rounds++;
			campaign->step++;
			return true;
		}
		if (stages[campaign->stage].pattern == LOAD_RETEST)
			retire_slow_ports(&campaign->trials);
		if (stages[campaign->stage].pattern == LOAD_TCP)
			retire_behind_choked_ways(&campaign->trials);
	}
	return false;
}

unsigned campaign_rounds_left(const struct campaign *campaign)
{
	struct trials scratch = { .stations = campaign->trials.stations,
				  .leaves = campaign->trials.leaves };
	unsigned left = 0;

	for (unsigned at = campaign->stage; !is_over(at, campaign->stage); at++) {
		struct draft draft = { &scratch, stages[at].pattern, .step = UINT8_MAX };
		unsigned done = at == campaign->stage ? campaign->step : 0;
		unsigned steps = draft.pattern == LOAD_RETEST ? 0
				 : stages[at].lay_out ? lay_out_rails(&draft, stages[at].lay_out)
						      : 1;

		left += MAX(steps, done) - done;
	}
	return left;
}

void campaign_begin_site(struct campaign *site, const struct campaign *ours,
			 enum load_pattern pattern)
{
	site->tuning = ours->tuning;
	site->trials.leaves = ours->trials.leaves;
	site->rounds = ours->rounds;
	array_each(station, &ours->trials.stations)
		if (!station->retired && (pattern == LOAD_PERFTEST ||
					  station->rail == ours->trials.stations.items->rail))
			*array_push(&site->trials.stations) =
				(struct station){ station->ref, station->rail, station->leaf,
						  station->link_mbps,
						  .reference = station->reference };
	while (stages[site->stage].pattern != pattern)
		site->stage++;
}

size_t campaign_conclude(struct campaign *campaign)
{
	struct trials *trials = &campaign->trials;
	struct culprit *culprits;
	size_t passing = 0;

	trials_judge(trials, campaign->tuning);
	culprits = culprits_find(trials);
	array_each(transfer, &trials->transfers) {
		if (!transfer_is_slow(transfer) ||
		    culprits[transfer - trials->transfers.items].kind)
			continue;
		transfer->status = STATUS_PASS;
		passing++;
	}
	trials_tally(trials);
	free(culprits);
	return passing;
}
