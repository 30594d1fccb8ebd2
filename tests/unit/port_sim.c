#include "tests/unit/port_sim.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"

#define TICK_NS (5 * NS_PER_MS)
#define TICK_SECONDS 0.005
#define LINE_BYTES 50e9
#define LONGEST_PAUSE_SECONDS 83.9e-6
#define SHORT_PAUSE_SECONDS 20e-6
#define OVERDUE_NS (250 * NS_PER_MS)
#define ROUND_TRIP_SECONDS 20e-6
enum {
	ROCE = 3,
	PACKET_BYTES = 4096
};

double sim_uniform(struct sim *sim, double low, double high)
{
	sim->random = sim->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return low + (high - low) * (double)(sim->random >> 11) / 0x1p53;
}

static void add(struct sim *sim, enum counter counter, enum direction direction, unsigned priority,
		double amount)
{
	sim->hardware[counter_slot((struct counter_key){ counter, direction, priority })] += amount;
}

static bool has(enum sim_adapter adapter, struct counter_key key)
{
	bool by_priority = counter_kinds[key.counter].flags & COUNTER_BY_PRIORITY;

	if (by_priority == (key.priority == ALL_PRIORITIES))
		return false;
	switch (key.counter) {
	case COUNTER_PFC_PAUSE_TIME:
		return adapter != SIM_INTEL;
	case COUNTER_PFC_RESUME_FRAMES:
		return adapter == SIM_INTEL;
	case COUNTER_PRIORITY_BYTES:
	case COUNTER_PRIORITY_PACKETS:
		return adapter <= SIM_BROADCOM;
	case COUNTER_PRIORITY_DISCARDS:
		return adapter == SIM_NVIDIA;
	case COUNTER_RDMA_BYTES:
		return adapter != SIM_AMD; /* to try the fallback to the port's total */
	default:
		return true;
	}
}

static void count_traffic(struct sim *sim, const struct weather *weather, enum direction direction)
{
	double pause = weather->pause[direction];
	double roce = weather->traffic[direction] * LINE_BYTES * TICK_SECONDS;
	double lossy = weather->lossy_traffic * LINE_BYTES * TICK_SECONDS;
	/* An unbroken pause is renewed halfway; a broken one is short pauses, each ended early. */
	double frames = pause * TICK_SECONDS /
			(pause < 1 ? SHORT_PAUSE_SECONDS : LONGEST_PAUSE_SECONDS / 2);

	add(sim, COUNTER_PFC_PAUSE_TIME, direction, ROCE, pause * TICK_SECONDS * 1e6);
	add(sim, COUNTER_PFC_PAUSE_FRAMES, direction, ROCE, frames);
	add(sim, COUNTER_PFC_RESUME_FRAMES, direction, ROCE, pause < 1 ? frames : 0);
	add(sim, COUNTER_PRIORITY_BYTES, direction, ROCE, roce);
	add(sim, COUNTER_PRIORITY_BYTES, direction, 0, lossy);
	add(sim, COUNTER_PRIORITY_PACKETS, direction, ROCE, roce / PACKET_BYTES);
	add(sim, COUNTER_PRIORITY_PACKETS, direction, 0, lossy / PACKET_BYTES);
	add(sim, COUNTER_RDMA_BYTES, direction, ALL_PRIORITIES, roce);
	add(sim, COUNTER_PORT_BYTES, direction, ALL_PRIORITIES, roce + lossy);
}

static void count_events(struct sim *sim, const struct weather *weather)
{
	add(sim, COUNTER_PRIORITY_DISCARDS, DIRECTION_RX, ROCE, weather->discards * TICK_SECONDS);
	add(sim, COUNTER_PRIORITY_DISCARDS, DIRECTION_RX, 0,
	    weather->lossy_discards * TICK_SECONDS);
	add(sim, COUNTER_PORT_DISCARDS, DIRECTION_RX, ALL_PRIORITIES,
	    (weather->discards + weather->lossy_discards) * TICK_SECONDS);
	add(sim, COUNTER_SEQUENCE_NAKS, DIRECTION_RX, ALL_PRIORITIES, weather->naks * TICK_SECONDS);
	add(sim, COUNTER_CRC_ERRORS, DIRECTION_RX, ALL_PRIORITIES,
	    weather->crc_errors * TICK_SECONDS);
	add(sim, COUNTER_PCS_ERRORS, DIRECTION_RX, ALL_PRIORITIES,
	    weather->symbol_errors * TICK_SECONDS);
	add(sim, COUNTER_CARRIER_DROPS, DIRECTION_RX, ALL_PRIORITIES,
	    weather->carrier_drops * TICK_SECONDS);
}

static void answer(struct sim *sim, struct class_stats *stats, double seconds, unsigned tx_priority,
		   unsigned rx_priority)
{
	int bucket = 0;

	while (bucket < RTT_BUCKET_COUNT && seconds > rtt_bucket_bounds[bucket])
		bucket++;
	if (bucket < RTT_BUCKET_COUNT)
		stats->rtt_buckets[bucket]++;
	stats->answered++;
	stats->rtt_sum_seconds += seconds;
	stats->last_reply_ns = sim->now_ns;
	stats->waiting_since_ns = 0;
	add(sim, COUNTER_PORT_BYTES, DIRECTION_RX, ALL_PRIORITIES, PACKET_BYTES);
	add(sim, COUNTER_PRIORITY_PACKETS, DIRECTION_TX, tx_priority, 1);
	add(sim, COUNTER_PRIORITY_PACKETS, DIRECTION_RX, rx_priority, 1);
}

static void keep_first(int64_t *since_ns, bool holds, int64_t now_ns)
{
	*since_ns = !holds ? 0 : *since_ns ? *since_ns : now_ns;
}

static void send_probes(struct sim *sim, const struct weather *weather)
{
	struct class_stats *roce = &sim->probes.classes[PROBE_CLASS_ROCE];
	struct class_stats *control = &sim->probes.classes[PROBE_CLASS_CONTROL];
	double seconds = ROUND_TRIP_SECONDS + sim_uniform(sim, 0, weather->cpu_delay);
	bool blocked = weather->blocked || weather->pause[DIRECTION_RX] >= 1;
	bool held = blocked || weather->pause[DIRECTION_TX] >= 1;
	bool lost = !held && sim_uniform(sim, 0, 1) < weather->roce_loss;

	control->sent++;
	control->lost += weather->control_dead;
	if (!weather->control_dead)
		answer(sim, control, ROUND_TRIP_SECONDS + sim_uniform(sim, 0, weather->cpu_delay),
		       0, 0);
	roce->sent += !blocked;
	roce->lost += lost;
	sim->held_probes += held;
	keep_first(&roce->blocked_since_ns, blocked, sim->now_ns);
	keep_first(&roce->waiting_since_ns, held || lost, sim->now_ns);
	keep_first(&roce->peer_waiting_since_ns, held || weather->peer_cut_off, sim->now_ns);
	for (; !held && sim->held_probes; sim->held_probes--)
		answer(sim, roce, 0.1 * (double)sim->held_probes, ROCE, ROCE);
	if (!held && !lost)
		answer(sim, roce, seconds + weather->roce_delay, ROCE,
		       weather->remapped ? 0 : ROCE);
	if (lost || (held && sim->now_ns - roce->waiting_since_ns >= OVERDUE_NS))
		port_watch_hurry(&sim->watch, &sim->budget, sim->now_ns);
}

static void read_counters(struct sim *sim)
{
	bool slow = sim->adapter == SIM_BROADCOM;
	struct counter_reading reading = {
		/* The clock is read a little after the counters. */
		.at_ns = sim->now_ns + (int64_t)sim_uniform(sim, 0, 3 * NS_PER_MS),
		.cost_ns = NS_PER_MS,
		.error = sim->read_error,
		.refresh_ns = slow ? NS_PER_S : 0,
	};

	for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
		struct counter_key key = counter_key(slot);
		bool copied = slow && key.counter != COUNTER_CARRIER_DROPS;

		reading.raw.sources[slot] = !sim->read_error && has(sim->adapter, key);
		reading.raw.value[slot] =
			(uint64_t)(copied ? sim->driver_copy : sim->hardware)[slot];
	}
	port_watch_read(&sim->watch, &sim->budget, &sim->limits, &reading,
			sim->probing ? &sim->probes : NULL);
	report_copy(&sim->report, &(struct report){ 0 });
	port_watch_report(&sim->watch, &sim->budget, sim->now_ns, &sim->report);
	array_each(finding, &sim->report.findings)
		if (finding->status >= STATUS_WARN && !sim->raised_ns[finding->id])
			sim->raised_ns[finding->id] = sim->now_ns;
}

static bool due(const struct sim *sim, int64_t *next_ns, int64_t period_ns)
{
	if (sim->now_ns < *next_ns)
		return false;
	*next_ns = sim->now_ns + period_ns;
	return true;
}

static void tick(struct sim *sim, const struct weather *weather)
{
	sim->now_ns += TICK_NS;
	count_traffic(sim, weather, DIRECTION_RX);
	count_traffic(sim, weather, DIRECTION_TX);
	count_events(sim, weather);
	if (due(sim, &sim->next_refresh_ns, NS_PER_S))
		memcpy(sim->driver_copy, sim->hardware, sizeof(sim->hardware));
	if (due(sim, &sim->next_observation_ns, 2 * NS_PER_S))
		port_watch_observe(&sim->watch, &sim->port,
				   &(struct report_head){ .observed_ns = sim->now_ns,
							  .period_ns = 2 * NS_PER_S });
	if (sim->probing && due(sim, &sim->next_probe_ns,
				(int64_t)sim_uniform(sim, 80 * NS_PER_MS, 120 * NS_PER_MS)))
		send_probes(sim, weather);
	if (sim->now_ns >= sim->next_read_ns || sim->watch.pace.hurry_until_ns > sim->now_ns) {
		if (sim->now_ns >= pace_due_ns(&sim->watch.pace, &sim->budget))
			read_counters(sim);
		sim->next_read_ns = pace_due_ns(&sim->watch.pace, &sim->budget);
	}
}

void sim_continue(struct sim *sim, struct weather weather, double seconds)
{
	for (long ticks = lround(seconds / TICK_SECONDS); ticks > 0; ticks--)
		tick(sim, &weather);
}

void sim_run(struct sim *sim, struct weather weather, double seconds)
{
	memset(sim->raised_ns, 0, sizeof(sim->raised_ns));
	sim_continue(sim, weather, seconds);
}

struct sim *sim_new(enum sim_adapter adapter, bool probing, uint64_t seed)
{
	struct sim *sim = must_alloc(1, sizeof(*sim));

	sim->adapter = adapter;
	sim->probing = probing;
	sim->random = seed * UINT64_C(0x9e3779b97f4a7c15);
	sim->now_ns = 1000 * NS_PER_S;
	sim->port = (struct port){
		.name = "rail0",
		.kind = PORT_PHYSICAL,
		.admin_up = true,
		.carrier = true,
		.speed_mbps = 400000,
		.classes = { .roce_priority = ROCE, .pfc = 1 << ROCE },
	};
	tunables_init(threshold_tunables, &sim->limits);
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
		sim->hardware[slot] = sim->driver_copy[slot] = floor(sim_uniform(sim, 0, 1e10));
	sim->next_refresh_ns = sim->now_ns + (int64_t)sim_uniform(sim, 0, NS_PER_S);
	sim_run(sim, (struct weather){ 0 }, sim_uniform(sim, 3, 4));
	return sim;
}

void sim_free(struct sim *sim)
{
	report_free(&sim->report);
	free(sim);
}

void sim_reset_counters(struct sim *sim)
{
	memset(sim->hardware, 0, sizeof(sim->hardware));
}

const struct finding *sim_raised(const struct sim *sim, enum finding_id id)
{
	const struct finding *worst = finding_worst(&sim->report.findings, id, NULL);

	return worst && worst->status >= STATUS_WARN ? worst : NULL;
}
