#include "probes/sample_pace.h"

#include <sys/param.h>

#include "common/clock.h"

#define PERIOD_NS NS_PER_S
#define LONGEST_PERIOD_NS (60 * NS_PER_S)
#define FIRST_PERIOD_NS (250 * NS_PER_MS)
#define FAST_PERIOD_NS (100 * NS_PER_MS)
#define STORM_NS (400 * NS_PER_MS)
#define HURRY_NS NS_PER_S
#define FOLLOW_UP_NS (1200 * NS_PER_MS) /* one more read, when a stall has had time to show */
#define REPEAT_NS (10 * NS_PER_S)
/*
 * A token bucket, kept as the time at which it is full again. A minute holds at most the reserve
 * and a minute's refill: (24 s + 60 s) / 75 = 1.12 s, which leaves room for the read under way.
 */
#define RESERVE_NS (24 * NS_PER_S)
enum {
	REFILL_RATIO = 75,
	ROUTINE_RATIO = 100, /* routine reads leave some of the refill to fast ones */
	FIRST_READS = 3,     /* they make the first verdict, and are not held back */
	FAST_RATIO = 20,
	OUTLIER_RATIO = 4,
};

/* What a read usually takes: the median of the last few. */
static int64_t usual_cost_ns(const struct pace *pace)
{
	int64_t median_ns = 0;

	for (int i = 0; i < PACE_COSTS; i++) {
		int at_least = 0;

		for (int j = 0; j < PACE_COSTS; j++)
			at_least += pace->costs_ns[j] >= pace->costs_ns[i];
		if (at_least > PACE_COSTS / 2)
			median_ns = MAX(median_ns, pace->costs_ns[i]);
	}
	return median_ns;
}

int64_t pace_period_ns(const struct read_budget *budget)
{
	return MIN(MAX(PERIOD_NS, budget->round_cost_ns * ROUTINE_RATIO), LONGEST_PERIOD_NS);
}

/* Dear reads are spaced out, so that the reserve can show a storm on every port at once. */
static int64_t fast_period_ns(const struct pace *pace)
{
	int64_t period_ns = FAST_PERIOD_NS;

	while (period_ns < STORM_NS && period_ns < usual_cost_ns(pace) * FAST_RATIO)
		period_ns *= 2;
	return MAX(period_ns, pace->refresh_ns);
}

int64_t pace_due_ns(const struct pace *pace, const struct read_budget *budget)
{
	int64_t affordable_ns = budget->repaid_ns - RESERVE_NS;
	int64_t routine_ns = MAX(pace->read_ns + pace_period_ns(budget), affordable_ns);
	int64_t spare_ns = affordable_ns + usual_cost_ns(pace) * REFILL_RATIO;
	int64_t fast_ns = pace->read_ns + fast_period_ns(pace);
	int64_t follow_up_ns = pace->hurry_until_ns + FOLLOW_UP_NS;

	if (pace->reads < FIRST_READS && fast_ns >= pace->hurry_until_ns)
		return pace->reads ? pace->read_ns + MAX(FIRST_PERIOD_NS, pace->refresh_ns) : 0;
	if (MAX(fast_ns, spare_ns) < pace->hurry_until_ns)
		return MIN(MAX(fast_ns, spare_ns), routine_ns);
	if (pace->hurry_until_ns && fast_ns < follow_up_ns)
		return MIN(MAX(follow_up_ns, spare_ns), routine_ns);
	return routine_ns;
}

void pace_charge(struct pace *pace, struct read_budget *budget, int64_t now_ns, int64_t cost_ns,
		 int64_t refresh_ns)
{
	int64_t charged_ns;

	pace_leave(pace, budget);
	pace->costs_ns[pace->reads++ % PACE_COSTS] = cost_ns;
	budget->round_cost_ns += usual_cost_ns(pace);
	pace->read_ns = now_ns;
	pace->refresh_ns = refresh_ns;
	/* A rare slow read was waiting for a lock or a CPU, and must not blind us for minutes. */
	charged_ns = MIN(cost_ns, OUTLIER_RATIO * usual_cost_ns(pace));
	budget->repaid_ns = MIN(MAX(budget->repaid_ns, now_ns) + charged_ns * REFILL_RATIO,
				now_ns + RESERVE_NS + LONGEST_PERIOD_NS);
}

void pace_leave(const struct pace *pace, struct read_budget *budget)
{
	budget->round_cost_ns -= usual_cost_ns(pace);
}

void pace_hurry(struct pace *pace, const struct read_budget *budget, int64_t now_ns)
{
	bool repeated = pace->hurry_until_ns && now_ns < pace->hurry_until_ns + REPEAT_NS;

	/* Lasting trouble on one port leaves half the reserve for news on another. */
	if (!repeated || budget->repaid_ns - now_ns < RESERVE_NS / 2)
		pace->hurry_until_ns = now_ns + HURRY_NS;
}
