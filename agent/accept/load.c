/* Has the agents run each round of the campaign: open, connect, and then all send at once. */
#include <math.h>

#include "agent/accept/stages.h"
#include "common/json/put.h"
#include "diagnosis/path/timing.h"

#define SLACK_NS (10 * NS_PER_S)

/* One host's share of a round. */
struct part {
	ARRAY(size_t) transfers; /* in which it sends or receives */
	double busy_seconds;
};

struct round {
	struct acceptance *test;
	struct trials *trials;
	enum load_pattern pattern;
	struct part *parts; /* by host */
};

static struct part *part_of(const struct round *round, const struct candidate *host)
{
	return &round->parts[host - round->test->roster.hosts.items];
}

/* Returns whether both ends still take part, and can be linked. */
static bool find_link(const struct round *round, const struct transfer *transfer,
		      enum direction end, struct link_order *link)
{
	const struct station *near = transfer_end(round->trials, transfer, end);
	const struct station *far = transfer_end(round->trials, transfer, !end);
	const struct candidate *host = station_host(round->test, near);
	const struct candidate *peer = station_host(round->test, far);
	const struct port_offer *ours = station_offer(round->test, near);
	const struct port_offer *theirs = station_offer(round->test, far);

	if (!ours || !theirs || ours->state != OFFER_UP)
		return false;
	*link = (struct link_order){
		.port = (uint32_t)(ours - host->offer.ports.items),
		.partner = { .host = far->ref.host,
			     .service = load_service_beside(peer->listed.port),
			     .calls_us = far->ref.host < near->ref.host },
	};
	return !load_partner_find(&host->offer, ours, &peer->offer, &link->partner) &&
	       text_equal(link->partner.port.name, theirs->name);
}

static void add_link(struct round_order *order, struct link_order link, enum direction end)
{
	struct link_order *same = NULL;

	array_each(known, &order->links)
		if (known->port == link.port && known->partner.host == link.partner.host)
			same = known;
	if (!same)
		*(same = array_push(&order->links)) = link;
	*(end == DIRECTION_TX ? &same->sends : &same->receives) = true;
}

static void tell_to_connect(const struct round *round, const struct candidate *host)
{
	struct round_order order = { round->pattern,
				     .seconds = round->test->roster.policy->load.seconds };
	struct codec writer = order_writer(ORDER_CONNECT);
	struct link_order link;

	/* Those that it sends come first, in the campaign's order. */
	for (int end = DIRECTION_TX; end >= DIRECTION_RX; end--) {
		array_each(index, &part_of(round, host)->transfers) {
			const struct transfer *transfer = &round->trials->transfers.items[*index];

			if (station_host(round->test, transfer_end(round->trials, transfer, end)) ==
				    host &&
			    find_link(round, transfer, end, &link))
				add_link(&order, link, end);
		}
	}
	code_round_order(writer, &order);
	roster_tell(&round->test->roster, host, writer.object);
	array_free(&order.links);
}

static void take_flow(const struct round *round, const struct candidate *host,
		      const struct sent_flow *flow)
{
	struct acceptance *test = round->test;

	array_each(index, &part_of(round, host)->transfers) {
		struct transfer *transfer = &round->trials->transfers.items[*index];
		const struct station *sender = transfer_end(round->trials, transfer, DIRECTION_TX);
		const struct port_offer *port = station_offer(test, sender);

		if (station_host(test, sender) != host || !port ||
		    port - host->offer.ports.items != flow->port ||
		    transfer_end(round->trials, transfer, DIRECTION_RX)->ref.host != flow->host)
			continue;
		transfer->bits_per_second = flow->transfer.bits_per_second;
		transfer->weakest = flow->transfer.weakest;
		transfer->rtt_median_seconds = flow->transfer.rtt_median_seconds;
		transfer->rtt_p99_seconds = flow->transfer.rtt_p99_seconds;
		transfer->lossy = flow->transfer.lossy;
		if (flow->problem[0] && !test->failed_flows[round->pattern]++)
			TEXT_FORMAT(test->first_failure[round->pattern].text, "%s %s: %s",
				    host->view.name, port->name, flow->problem);
	}
}

static void take_result(struct roster *roster, struct candidate *host, struct codec answer,
			void *context)
{
	const struct round *round = context;
	struct round_result result = { 0 };

	(void)roster;
	code_round_result(answer, &result);
	part_of(round, host)->busy_seconds = result.busy_seconds;
	array_each(flow, &result.flows)
		take_flow(round, host, flow);
	array_free(&result.flows);
}

/* In a comparison, a host has just one flow. */
static void charge_processors(const struct round *round, struct transfer *transfer)
{
	double gigabytes =
		transfer->bits_per_second / 8e9 * round->test->roster.policy->load.seconds;

	transfer->cpu_seconds = 0;
	for (enum direction end = 0; end < DIRECTION_COUNT; end++)
		transfer->cpu_seconds +=
			round->parts[transfer_end(round->trials, transfer, end)->ref.host]
				.busy_seconds /
			gigabytes;
}

/* Declares `host`, which visits those that have a part in the round. */
#define each_party(host, round)                        \
	array_each(host, &(round)->test->roster.hosts) \
		if (part_of(round, host)->transfers.count)

static void run_round(struct acceptance *test)
{
	struct roster *roster = &test->roster;
	struct trials *trials = &test->load.trials;
	struct round round = { test, trials, trials->transfers.items[test->load.first].pattern,
			       must_alloc(roster->hosts.count, sizeof(struct part)) };

	for (size_t i = test->load.first; i < trials->transfers.count; i++)
		for (enum direction end = 0; end < DIRECTION_COUNT; end++)
			*array_push(
				&round.parts[transfer_end(trials, &trials->transfers.items[i], end)
						     ->ref.host]
					 .transfers) = i;
	each_party(host, &round) if (test->load.rounds > 1) stations_tell_to_open(test, host);
	stations_await_offers(test);
	each_party(host, &round) tell_to_connect(&round, host);
	roster_await(roster, LOAD_CONNECT_NS + SLACK_NS, "connecting for load", NULL, NULL);
	each_party(host, &round) roster_tell(roster, host, order_writer(ORDER_RUN).object);
	roster_await(roster, seconds_to_ns(roster->policy->load.seconds) + DRAINING_NS + SLACK_NS,
		     "under load", take_result, &round);
	for (size_t i = test->load.first; i < trials->transfers.count; i++)
		if (round.pattern == LOAD_BESIDE_TCP || round.pattern == LOAD_TCP)
			charge_processors(&round, &trials->transfers.items[i]);
	each_party(host, &round) array_free(&part_of(&round, host)->transfers);
	free(round.parts);
}

static void retire_the_gone(struct acceptance *test)
{
	array_each(station, &test->load.trials.stations)
		station->retired = station->retired || station_host(test, station)->gone;
}

static void conclude(struct acceptance *test)
{
	struct codec order = order_writer(ORDER_CONCLUDE);
	struct json_object *gone = json_put_array(order.object, "gone");

	array_each(host, &test->roster.hosts)
		if (host->gone)
			json_object_array_add(
				gone, must(json_object_new_int64(host - test->roster.hosts.items)));
	roster_tell_all(&test->roster, order.object);
	roster_await(&test->roster, OPENING_NS, "reporting on the load", roster_take_report, NULL);
	retire_the_gone(test);
	test->passing_flows = campaign_conclude(&test->load);
}

void stage_run_load(struct acceptance *test)
{
	enum load_pattern told = LOAD_PATTERN_COUNT;
	struct campaign *campaign = &test->load;
	int64_t begin_ns;

	stations_enlist(test);
	begin_ns = clock_now_ns();
	while (!crew_was_interrupted() && campaign_advance(campaign)) {
		enum load_pattern pattern =
			campaign->trials.transfers.items[campaign->first].pattern;
		unsigned left = 1 + campaign_rounds_left(campaign);
		double each = (double)(clock_now_ns() - begin_ns) / NS_PER_S /
			      fmax(1, campaign->rounds - 1);

		if (pattern != told)
			progress_tell(test, left * fmax(each, campaign->tuning->seconds),
				      "5/5 load: %s, round %u of about %u",
				      load_pattern_name(pattern), campaign->rounds,
				      campaign->rounds - 1 + left);
		told = pattern;
		run_round(test);
		retire_the_gone(test);
	}
	conclude(test);
}
