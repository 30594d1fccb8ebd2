/* Which ports take load, and which of them belong to one rail. */
#include "agent/accept/stages.h"
#include "common/json/get.h"
#include "common/json/offer.h"
#include "common/json/put.h"
#include "diagnosis/load/judge.h"
#include "diagnosis/path/pairing.h"

void candidate_note_untested(struct candidate *host, const char *port, const char *why)
{
	if (!finding_worst(&host->findings, FINDING_LOAD_BANDWIDTH, port))
		load_note_untested(&host->findings, port, why,
				   "mend that, and test this host again with --against");
}

const struct port_offer *station_offer(const struct acceptance *test, const struct station *station)
{
	const struct candidate *host = station_host(test, station);

	array_each(port, &host->offer.ports)
		if (!host->gone && fleet_host_port(&host->view, port->name) == station->ref.port)
			return port;
	return NULL;
}

void stations_tell_to_open(struct acceptance *test, const struct candidate *host)
{
	struct codec order = order_writer(ORDER_OPEN);

	json_put_bool(order.object, "force", test->roster.options->force);
	json_put_integer(order.object, "service", load_service_beside(host->listed.port));
	roster_tell(&test->roster, host, order.object);
}

static void take_offer(struct roster *roster, struct candidate *host, struct codec answer,
		       void *context)
{
	(void)roster;
	(void)context;
	host->offer.ports.count = 0;
	code_offer(code_object(answer, "offer"), &host->offer);
	code_each(item, answer, "refusals", 0)
		if (item.index < host->offer.ports.count && json_get_text(item.object, "why")[0])
			candidate_note_untested(host, host->offer.ports.items[item.index].name,
						json_get_text(item.object, "why"));
}

void stations_await_offers(struct acceptance *test)
{
	roster_await(&test->roster, OPENING_NS, "opening its ports for load", take_offer, NULL);
	array_each(station, &test->load.trials.stations) {
		const struct port_offer *offer = station_offer(test, station);

		station->retired = station->retired || !offer || offer->state != OFFER_UP;
	}
}

/* Its faults would show on its partners, and load would add nothing to what is known. */
static bool is_blamed(const struct analysis *analysis, const struct fleet_port *port)
{
	return port->culprit && analysis->causes.items[port->cause].finding.status == STATUS_FAIL &&
	       !analysis->causes.items[port->cause].finding.waived;
}

/* The first with the commonest number of ports. The rails are numbered as it has them. */
static const struct candidate *choose_model(const struct roster *roster)
{
	size_t hosts_with[MAX_OFFERED_PORTS + 1] = { 0 };
	size_t usual = 0;

	array_each(host, &roster->hosts)
		if (!host->gone && host->offer.ports.count &&
		    ++hosts_with[host->offer.ports.count] > hosts_with[usual])
			usual = host->offer.ports.count;
	for (int sound = 1; usual && sound >= 0; sound--)
		array_each(host, &roster->hosts)
			if (!host->gone && host->offer.ports.count == usual &&
			    (!sound || host->view.verdict == VERDICT_READY))
				return host;
	return NULL;
}

/* FLEET_NONE if it pairs with no port of the model. */
static uint32_t rail_of(const struct candidate *model, const struct candidate *host,
			const struct port_offer *port)
{
	struct pair pair = { .port = port };

	if (host != model && !pairing_mutual(&host->offer, port, &model->offer, &pair))
		return FLEET_NONE;
	return (uint32_t)(pair.port - model->offer.ports.items);
}

static void enlist(struct acceptance *test, const struct candidate *model, struct candidate *host,
		   const struct port_offer *offer)
{
	const struct fleet_host *seen = roster_find(&test->idle.fleet, host);
	uint32_t port = seen ? fleet_host_port(seen, offer->name) : FLEET_NONE;
	struct station station = {
		.ref = { (uint32_t)(host - test->roster.hosts.items), port },
		.rail = rail_of(model, host, offer),
		.link_mbps = offer->speed_mbps,
		.expected = test->baseline ? baseline_rate(test->baseline, offer->speed_mbps) : 0,
		.reference = host->reference,
	};

	if (offer->state != OFFER_UP || port == FLEET_NONE)
		return;
	station.leaf = seen->ports.items[port].leaf;
	if (is_blamed(&test->idle.analysis, &seen->ports.items[port]))
		candidate_note_untested(host, offer->name, "the idle checks blame this port");
	else if (station.rail == FLEET_NONE)
		candidate_note_untested(host, offer->name,
					"most hosts have no port to pair with it");
	else
		*array_push(&test->load.trials.stations) = station;
}

void stations_enlist(struct acceptance *test)
{
	struct roster *roster = &test->roster;
	const struct candidate *model;

	array_each(host, &roster->hosts)
		stations_tell_to_open(test, host);
	stations_await_offers(test);
	model = choose_model(roster);
	array_each(host, &roster->hosts)
		array_each(offer, &host->offer.ports)
			if (model && !host->gone)
				enlist(test, model, host, offer);
	test->load.tuning = &roster->policy->load;
	test->load.trials.leaves = test->idle.fleet.leaves.count;
	campaign_begin(&test->load);
}
