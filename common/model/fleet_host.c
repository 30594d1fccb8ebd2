/* The fleet's compact view of one report. */
#include <math.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/model/fleet.h"

#define LONGEST_RTT_NS (3600 * NS_PER_S)

enum {
	MOST_NOTES = 32,
	MOST_RAILS = 256,
	LONGEST_WINDOW_SECONDS = 86400
};

static char *copy(const char *text)
{
	return must(strdup(text));
}

/* Reports give milliseconds. */
static double unix_seconds(int64_t ns)
{
	return round((double)ns / NS_PER_MS) / 1000;
}

static void take_addresses(struct fleet_host *host, const struct port *port,
			   struct fleet_port *view)
{
	for (const struct gid *gid = port->observed.gids;
	     gid < port->observed.gids + port->observed.gid_count; gid++) {
		if (address_equal(&gid->address, &(struct address){ 0 }))
			continue;
		if (!address_is_link_local(&gid->address))
			*array_push(&host->addresses) =
				(struct fleet_address){ gid->address, (uint32_t)host->ports.count };
		if (!view->addressed ||
		    (address_is_ipv4(&gid->address) && !address_is_ipv4(&view->address))) {
			view->address = gid->address;
			view->verbs.gid_index = gid->index;
		}
		view->addressed = true;
	}
}

static void take_traits(const struct port *port, struct fleet_port *view)
{
	const struct settings *settings = &port->observed.settings;

	TEXT_COPY(view->traits[TRAIT_DRIVER], port->driver);
	TEXT_COPY(view->traits[TRAIT_FIRMWARE], port->firmware);
	if (port->observed.speed_mbps)
		TEXT_FORMAT(view->traits[TRAIT_SPEED], "%u", port->observed.speed_mbps);
	if (settings_known(settings, SETTING_MTU))
		TEXT_FORMAT(view->traits[TRAIT_MTU], "%u", settings->value[SETTING_MTU]);
	if (settings_known(settings, SETTING_PFC))
		priorities_describe(settings->value[SETTING_PFC], view->traits[TRAIT_PFC],
				    sizeof(view->traits[TRAIT_PFC]));
	if (port->wanted.classes.unmapped)
		return;
	TEXT_FORMAT(view->traits[TRAIT_DSCP], "%u", port->wanted.classes.roce_dscp);
	TEXT_FORMAT(view->traits[TRAIT_PRIORITY], "%u", port->wanted.classes.roce_priority);
}

static struct fleet_cable *cable_of(const struct port_health *health)
{
	struct fleet_cable *cable = must_alloc(1, sizeof(*cable));

	TEXT_COPY(cable->vendor, health->module.vendor);
	TEXT_COPY(cable->part, health->module.part);
	TEXT_COPY(cable->serial, health->module.serial);
	cable->quality = health->quality;
	return cable;
}

static void take_port(struct fleet_host *host, const struct port *port,
		      const struct port_health *health)
{
	struct fleet_port view = {
		.kind = port->kind,
		.rail = port->rail < MOST_RAILS ? port->rail : 0,
		.admin_up = port->observed.admin_up,
		.carrier = port->observed.carrier,
		.lossless = classes_are_lossless(&port->wanted.classes),
		.switch_name = copy(port->neighbour.name),
		.chassis = copy(port->neighbour.chassis),
		.switch_port = copy(port->neighbour.port),
		.cable = health ? cable_of(health) : NULL,
		.pause_peak = { NAN, NAN },
	};

	TEXT_COPY(view.name, port->name);
	TEXT_COPY(view.parent, port->parent);
	TEXT_COPY(view.verbs.device, port->rdma);
	view.verbs.port = port->rdma_port;
	take_addresses(host, port, &view);
	take_traits(port, &view);
	*array_push(&host->ports) = view;
}

/* Clock jitter can put a share a little over 1. */
static void take_pauses(const struct port_counters *counters, struct fleet_port *view)
{
	if (counters->pause_share[DIRECTION_RX] <= 2)
		view->paused_percent = round(1000 * counters->pause_share[DIRECTION_RX]) / 10;
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++)
		if (counters->pause_peak[pause] <= 2)
			view->pause_peak[pause] = fmin(1, counters->pause_peak[pause]);
}

static void take_spell(const struct path *path, struct fleet_path *view)
{
	uint32_t losses[PATH_FLOWS];

	view->last_loss = unix_seconds(path->last_loss_ns);
	for (unsigned flow = 0; flow < PATH_FLOWS; flow++) {
		view->spell_lost += path->spell_losses[flow];
		losses[flow] = path->source_ports[flow] ? path->spell_losses[flow] : 0;
	}
	view->spell_lost = MIN(view->spell_lost, path->classes[PROBE_CLASS_ROCE].lost);
	for (unsigned place = 0; place < LOSSY_SOURCE_PORTS; place++) {
		unsigned worst = 0;

		for (unsigned flow = 0; flow < PATH_FLOWS; flow++)
			worst = losses[flow] > losses[worst] ? flow : worst;
		view->lossy_source_ports[place] = losses[worst] ? path->source_ports[worst] : 0;
		losses[worst] = 0;
	}
}

static double rtt_seconds(int64_t ns)
{
	return ns > LONGEST_RTT_NS ? 0 : (double)ns / NS_PER_S;
}

static void take_path(const struct path *path, uint32_t port, struct fleet_path *view)
{
	const struct probe_count *recent = &path->recent.classes[PROBE_CLASS_ROCE];
	const struct path_class *roce = &path->classes[PROBE_CLASS_ROCE];
	uint64_t judged = roce->answered + roce->lost;

	*view = (struct fleet_path){
		.port = port,
		.peer = copy(path->peer),
		.source = path->source,
		.destination = path->destination,
		.arrival_ttl = path->arrival_ttl,
		.probes = { 0, judged, roce->lost, rtt_seconds(roce->rtt_median_ns),
			    rtt_seconds(roce->rtt_p99_ns) },
		.trace = path->trace,
		.counted_since = unix_seconds(path->counted_since_ns),
		.judged = judged,
		.unsettled = MAX(roce->sent, judged) - judged,
	};
	TEXT_COPY(view->peer_port, path->peer_port);
	take_spell(path, view);
	/* The first reports gave only their totals. */
	if (judged && !path->recent.seconds && !recent->sent)
		return;
	view->probes.seconds = MAX(1, MIN(path->recent.seconds, LONGEST_WINDOW_SECONDS));
	view->probes.sent = recent->sent;
	view->probes.lost = MIN(recent->lost, recent->sent);
	/* With no answer in the window, the round trips are from before it. */
	if (view->probes.lost == view->probes.sent)
		view->probes.rtt_median_seconds = view->probes.rtt_p99_seconds = 0;
}

static void take_paths(struct fleet_host *host, const struct report *report)
{
	uint32_t *taken = must_alloc(report->paths.count + 1, sizeof(*taken)); /* index plus one */

	array_each(path, &report->paths) {
		if (!path->peer[0] || fleet_host_port(host, path->port) == FLEET_NONE)
			continue;
		take_path(path, fleet_host_port(host, path->port), array_push(&host->paths));
		taken[path - report->paths.items] = (uint32_t)host->paths.count;
	}
	array_each(flow, &report->flows) {
		if (flow->path >= report->paths.count || !taken[flow->path] || !flow->traced_ns)
			continue;
		*array_push(&host->flows) = *flow;
		host->flows.items[host->flows.count - 1].path = taken[flow->path] - 1;
	}
	free(taken);
}

void fleet_host_take_finding(struct fleet_host *host, struct finding *finding)
{
	*array_push(&host->symptoms) = (struct symptom){
		.id = finding->id,
		.status = finding->status,
		.blame = finding->blame,
		.waived = finding->waived,
		.of_job = finding->of_job,
		.unrouted = finding->id == FINDING_PATH_UNREACHABLE &&
			    text_equal(finding_evidence(finding, "cause"), CAUSE_NO_ROUTE),
		.port = fleet_host_port(host, finding->port),
		.onset = unix_seconds(finding->onset_ns),
		.name = copy(finding->id < FINDING_ID_COUNT ? finding_kinds[finding->id].name
							    : finding->newer_id),
		.port_name = copy(finding->port),
		.peer = copy(finding->peer),
		.summary = copy(finding->summary),
		.fix = copy(finding->fix),
		.evidence = finding->evidence,
	};
	finding->evidence = (evidence_bytes){ 0 };
}

void fleet_host_add_transfer(struct fleet_host *host, uint32_t port, const char *peer,
			     const char *peer_port, const struct transfer *transfer)
{
	struct fleet_transfer *sent = array_push(&host->transfers);

	*sent = (struct fleet_transfer){ port, copy(peer), .transfer = *transfer };
	TEXT_COPY(sent->peer_port, peer_port);
}

static void take_load(struct fleet_host *host, const struct port_load *load)
{
	uint32_t port = fleet_host_port(host, load->port);

	if (port == FLEET_NONE || load->refusal[0])
		return;
	host->ports.items[port].throughput = (struct port_throughput){
		.loaded = true,
		.congested = congestion_arose(&load->congestion),
		.paused = load->congestion.pause_frames[DIRECTION_RX] > 0,
	};
	load_each_flow(flow, load) {
		struct transfer transfer = transfer_new(0, 0, flow->pattern, flow->round);

		transfer.bits_per_second = flow->bits_per_second;
		if (flow->direction == DIRECTION_TX && flow->bits_per_second > 0)
			fleet_host_add_transfer(host, port, flow->peer, flow->peer_port, &transfer);
	}
}

void fleet_host_take_report(struct fleet_host *host, struct report *report)
{
	host->incomplete = report->head.incomplete;
	host->time = unix_seconds(report->head.observed_ns);
	array_each(port, &report->ports)
		if (port->name[0] && fleet_host_port(host, port->name) == FLEET_NONE)
			take_port(host, port, health_find(&report->health, port->name));
	array_each(counters, &report->counters)
		if (fleet_host_port(host, counters->port) != FLEET_NONE)
			take_pauses(counters,
				    &host->ports.items[fleet_host_port(host, counters->port)]);
	take_paths(host, report);
	array_each(load, &report->loads)
		take_load(host, load);
	array_each(finding, &report->findings)
		if (finding->status != STATUS_PASS)
			fleet_host_take_finding(host, finding);
	if (host->verdict == VERDICT_NOT_READY && !host->symptoms.count)
		host->verdict = VERDICT_UNKNOWN;
	array_each(note, &report->unchecked)
		if (host->unchecked.count < MOST_NOTES)
			*array_push(&host->unchecked) = copy(note->text);
}
