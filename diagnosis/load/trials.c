#include "diagnosis/load/trials.h"

#include <math.h>
#include <sys/param.h>

/* One slow port spoils two flows, which in a small cluster are half of all. */
#define TYPICAL_QUANTILE 0.75
/* Flows that share links differ by design, as when only some leave their pod. */
#define SHARED_QUANTILE 0.25
/* Where a rail's middle half is within this share, a port that is under the next stands out. */
#define UNIFORM_SHARE 0.9
#define WEAK_SHARE 0.75

enum {
	LEAST_UNIFORM_FLOWS = 16
};

typedef ARRAY(double) rate_list;

/* What the flows of one kind are held against. */
struct yardstick {
	uint32_t link_mbps;
	uint32_t rail;
	uint32_t round; /* of flows that share links; else FLEET_NONE */
	double typical;
	double weak; /* a flow below it stands out; or 0 */
};

typedef ARRAY(struct yardstick) yardstick_list;

bool transfer_crosses(const struct trials *trials, const struct transfer *transfer)
{
	uint32_t near = transfer_end(trials, transfer, DIRECTION_TX)->leaf;
	uint32_t far = transfer_end(trials, transfer, DIRECTION_RX)->leaf;

	return near != far && MAX(near, far) != FLEET_NONE;
}

double transfer_speed(const struct trials *trials, const struct transfer *transfer)
{
	return transfer_crosses(trials, transfer)
		       ? fmin(transfer->bits_per_second, transfer->weakest)
		       : transfer->bits_per_second;
}

bool transfer_clears(const struct trials *trials, const struct transfer *transfer,
		     enum direction end)
{
	return transfer_end(trials, transfer, end)->best[end] >= transfer->clearing;
}

void transfer_mark_slow(const struct trials *trials, struct transfer *transfer, enum status status,
			double reference, double least)
{
	transfer->status = status;
	transfer->reference = reference;
	transfer->clearing = fmax(least, sqrt(transfer_speed(trials, transfer) * reference));
}

static bool is_judged(const struct transfer *transfer)
{
	return transfer->bits_per_second >= 0 &&
	       (load_pattern_is_uncontended(transfer->pattern) || transfer->pattern == LOAD_HALVES);
}

static void tally(struct station *station, enum direction direction,
		  const struct transfer *transfer)
{
	station->retests[direction] += transfer->pattern == LOAD_RETEST;
	if (transfer->pattern != LOAD_TCP)
		station->best[direction] =
			fmax(station->best[direction], transfer->bits_per_second);
	station->flows[direction] += is_judged(transfer);
	if (is_judged(transfer) && transfer->pattern != LOAD_HALVES &&
	    transfer->status == STATUS_PASS)
		station->proven[direction] = true;
}

void trials_tally(struct trials *trials)
{
	array_each(station, &trials->stations) {
		for (enum direction each = 0; each < DIRECTION_COUNT; each++) {
			station->best[each] = station->flows[each] = station->retests[each] = 0;
			station->proven[each] = false;
		}
	}
	array_each(transfer, &trials->transfers) {
		for (enum direction end = 0; end < DIRECTION_COUNT; end++) {
			tally(transfer_end(trials, transfer, end), end, transfer);
			/* Which way the site's command sends is its own affair. */
			if (load_pattern_is_site(transfer->pattern))
				tally(transfer_end(trials, transfer, end), !end, transfer);
		}
	}
}

static uint32_t link_of(const struct trials *trials, const struct transfer *transfer)
{
	return MIN(transfer_end(trials, transfer, DIRECTION_TX)->link_mbps,
		   transfer_end(trials, transfer, DIRECTION_RX)->link_mbps);
}

static uint32_t rail_of(const struct trials *trials, const struct transfer *transfer)
{
	return transfer_end(trials, transfer, DIRECTION_TX)->rail;
}

/* Of the uncontended flows of that speed, on that rail or on FLEET_NONE for any. */
static void gather_rates(const struct trials *trials, uint32_t link_mbps, uint32_t rail,
			 rate_list *rates)
{
	rates->count = 0;
	array_each(transfer, &trials->transfers)
		if (is_judged(transfer) && transfer->pattern != LOAD_HALVES &&
		    transfer->pattern != LOAD_RETEST && link_of(trials, transfer) == link_mbps &&
		    (rail == FLEET_NONE || rail_of(trials, transfer) == rail))
			*array_push(rates) = transfer->bits_per_second;
}

/* The first of these would miss a whole rack that is slow alike. */
static double typical_alone(const struct trials *trials, uint32_t link_mbps, rate_list *rates)
{
	double typical;

	gather_rates(trials, link_mbps, FLEET_NONE, rates);
	typical = quantile(rates->items, rates->count, TYPICAL_QUANTILE);
	rates->count = 0;
	array_each(station, &trials->stations) {
		if (station->link_mbps != link_mbps)
			continue;
		typical = fmax(typical, station->expected);
		if (station->reference)
			*array_push(rates) =
				fmin(station->best[DIRECTION_RX], station->best[DIRECTION_TX]);
	}
	return fmax(typical, quantile(rates->items, rates->count, 0.5));
}

static void measure_yardstick(const struct trials *trials, struct yardstick *yardstick)
{
	rate_list rates = { 0 };
	double lower;

	if (yardstick->round == FLEET_NONE) {
		yardstick->typical = typical_alone(trials, yardstick->link_mbps, &rates);
		gather_rates(trials, yardstick->link_mbps, yardstick->rail, &rates);
		lower = quantile(rates.items, rates.count, 0.25);
		if (rates.count >= LEAST_UNIFORM_FLOWS &&
		    lower >= UNIFORM_SHARE * quantile(rates.items, rates.count, 0.75))
			yardstick->weak = WEAK_SHARE * lower;
	} else {
		array_each(transfer, &trials->transfers)
			if (transfer->round == yardstick->round && is_judged(transfer) &&
			    transfer_crosses(trials, transfer) &&
			    rail_of(trials, transfer) == yardstick->rail &&
			    link_of(trials, transfer) == yardstick->link_mbps)
				*array_push(&rates) = transfer_speed(trials, transfer);
		yardstick->typical = quantile(rates.items, rates.count, SHARED_QUANTILE);
	}
	array_free(&rates);
}

static const struct yardstick *yardstick_for(const struct trials *trials,
					     const struct transfer *transfer, yardstick_list *known)
{
	struct yardstick wanted = { link_of(trials, transfer), rail_of(trials, transfer),
				    .round = transfer->pattern == LOAD_HALVES ? transfer->round
									      : FLEET_NONE };

	array_each(each, known)
		if (each->link_mbps == wanted.link_mbps && each->rail == wanted.rail &&
		    each->round == wanted.round)
			return each;
	measure_yardstick(trials, &wanted);
	*array_push(known) = wanted;
	return &known->items[known->count - 1];
}

static double floor_of(const struct load_tuning *tuning, const struct transfer *transfer,
		       uint32_t link_mbps)
{
	if (load_pattern_is_site(transfer->pattern))
		return 0;
	return link_mbps * 1e4 *
	       (transfer->pattern == LOAD_HALVES ? tuning->bisection_floor_percent
						 : tuning->floor_percent);
}

static void judge(const struct trials *trials, const struct load_tuning *tuning,
		  const struct yardstick *yardstick, struct transfer *transfer)
{
	bool crosses = transfer_crosses(trials, transfer);
	double least = yardstick->typical * tuning->relative_percent / 100;
	double floor = floor_of(tuning, transfer, yardstick->link_mbps);

	/* Within a leaf, half against half shares no link that the pairs did not try. */
	if (transfer_speed(trials, transfer) < least &&
	    (crosses || transfer->pattern != LOAD_HALVES))
		transfer_mark_slow(trials, transfer, STATUS_FAIL, yardstick->typical,
				   fmax(least, floor));
	else if (transfer->bits_per_second < floor)
		transfer_mark_slow(trials, transfer, STATUS_FAIL, floor, floor);
	else if (transfer->bits_per_second < yardstick->weak && tuning->relative_percent > 0 &&
		 (!crosses || transfer->pattern == LOAD_RETEST))
		transfer_mark_slow(trials, transfer, STATUS_WARN, yardstick->weak / WEAK_SHARE,
				   yardstick->weak);
	if (transfer_is_slow(transfer) && transfer->lossy)
		transfer->status = STATUS_UNKNOWN;
}

void trials_judge(struct trials *trials, const struct load_tuning *tuning)
{
	yardstick_list yardsticks = { 0 };

	trials_tally(trials);
	array_each(transfer, &trials->transfers) {
		transfer->status = STATUS_PASS;
		if (is_judged(transfer))
			judge(trials, tuning, yardstick_for(trials, transfer, &yardsticks),
			      transfer);
	}
	trials_tally(trials);
	array_free(&yardsticks);
}

void trials_free(struct trials *trials)
{
	array_free(&trials->stations);
	array_free(&trials->transfers);
}
