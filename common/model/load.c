#include "common/model/load.h"

#include <math.h>

#include "common/base/text.h"
#include "common/model/sample.h"

enum {
	/* A change of route may reorder a probe or two on any fabric. */
	LEAST_REORDERED = 3,
	/* That none is lost where so many should be is no chance, even if losses come in bursts. */
	LEAST_EXPECTED = 30,
	/* With fewer probes, that none was lost says little. */
	LEAST_WITNESSES = 100,
};

const char *load_pattern_name(enum load_pattern pattern)
{
	static const char *const names[] = { "pairs",    "incast",     "halves",     "across",
					     "retest",   "all-to-all", "beside-tcp", "tcp",
					     "perftest", "nccl-tests" };

	return names[pattern];
}

bool load_pattern_is_site(enum load_pattern pattern)
{
	return pattern == LOAD_PERFTEST || pattern == LOAD_NCCL_TESTS;
}

bool load_pattern_is_uncontended(enum load_pattern pattern)
{
	return pattern == LOAD_PAIRS || pattern == LOAD_ACROSS || pattern == LOAD_RETEST ||
	       load_pattern_is_site(pattern);
}

bool load_was_measured(const struct port_load *load)
{
	load_each_flow(flow, load)
		if (!isnan(flow->bits_per_second))
			return true;
	return false;
}

bool load_was_cut_off(const struct port_load *load)
{
	load_each_flow(flow, load)
		if (flow->cut_off)
			return true;
	return false;
}

double load_rate(const struct port_load *load, enum load_pattern pattern, enum direction direction)
{
	double best = NAN;

	load_each_flow(flow, load) {
		double sum = NAN;

		if (flow->pattern != pattern)
			continue;
		load_each_flow(other, load)
			if (other->round == flow->round && other->direction == direction)
				sum = add_known(sum, other->bits_per_second);
		best = fmax(best, sum);
	}
	return best;
}

double load_link_percent(double bits_per_second, uint32_t link_mbps)
{
	return link_mbps ? 100 * bits_per_second / (link_mbps * 1e6) : NAN;
}

struct rate_text rate_text(double bits_per_second)
{
	bool giga = bits_per_second >= 1e9;
	double value = bits_per_second / (giga ? 1e9 : 1e6);
	struct rate_text rate = { "-" };

	if (!isnan(value))
		TEXT_FORMAT(rate.text, "%.*f %cbit/s", value < 100, value, giga ? 'G' : 'M');
	return rate;
}

double congestion_marks(const struct congestion *congestion)
{
	double sampled = congestion->probes > 0 ? congestion->marked_probes : NAN;

	return fmax(add_known(congestion->ecn_marks, congestion->notifications), sampled);
}

double congestion_pauses(const struct congestion *congestion)
{
	return add_known(congestion->pause_frames[DIRECTION_RX],
			 congestion->pause_frames[DIRECTION_TX]);
}

/* If each gap were a loss, so many probes would be missing too. */
static double losses_expected(const struct congestion *congestion, enum direction direction)
{
	double packets = congestion->packets[direction];

	return packets > 0
		       ? congestion->gaps[direction] / packets * congestion->witnesses[direction]
		       : 0;
}

bool congestion_is_reordered(const struct congestion *congestion)
{
	/* Some receivers count every packet behind a loss; a sender is told of it once. */
	enum direction direction = congestion->gaps[DIRECTION_TX] > 0 ? DIRECTION_TX : DIRECTION_RX;

	return congestion->reordering || congestion->reordered_probes >= LEAST_REORDERED ||
	       (!congestion->lost_probes &&
		losses_expected(congestion, direction) >= LEAST_EXPECTED);
}

double congestion_drops(const struct congestion *congestion)
{
	double gaps = add_known(congestion->gaps[DIRECTION_RX], congestion->gaps[DIRECTION_TX]);
	double witnesses =
		congestion->witnesses[DIRECTION_RX] + congestion->witnesses[DIRECTION_TX];
	double drops = witnesses >= LEAST_WITNESSES || congestion->lost_probes
			       ? congestion->lost_probes
			       : NAN;

	/* If no packet of the load was missed or late, a probe was not lost in its queues. */
	if (gaps == 0)
		drops = 0;
	else if (!congestion_is_reordered(congestion))
		drops = fmax(drops, gaps);
	/* A discard here leaves a gap too. That there were none says nothing of the switches. */
	return congestion->discards > 0 ? fmax(drops, congestion->discards) : drops;
}

bool congestion_arose(const struct congestion *congestion)
{
	return congestion_marks(congestion) > 0 || congestion_pauses(congestion) > 0 ||
	       congestion_drops(congestion) > 0;
}
