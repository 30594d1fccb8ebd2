#include "exporters/fleet_ports.h"

#include <math.h>
#include <sys/param.h>

#include "common/text.h"
#include "exporters/fleet_parse.h"
#include "exporters/loose_json.h"

/* Sums over every path of a fleet stay within 64 bits. */
#define MOST_PROBES (UINT64_C(1) << 35)
#define LONGEST_RTT_SECONDS 3600
#define LONGEST_WINDOW_SECONDS 86400

static enum port_kind kind_named(const char *name)
{
	for (enum port_kind kind = 0; kind <= PORT_SHARED; kind++)
		if (text_equal(name, port_kind_name(kind)))
			return kind;
	return PORT_PHYSICAL;
}

static void read_address(struct json_object *gids, struct fleet_port *port, struct fleet_host *host)
{
	struct json_object *gid;

	loose_each(gid, gids) {
		struct address address;

		if (address_parse(loose_text(gid, "address"), &address) < 0)
			continue;
		if (!address_is_link_local(&address))
			*array_push(&host->addresses) =
				(struct fleet_address){ address, (uint32_t)host->ports.count };
		if (!port->addressed ||
		    (address_is_ipv4(&address) && !address_is_ipv4(&port->address)))
			port->address = address;
		port->addressed = true;
	}
}

static void read_number(struct json_object *object, const char *key, char *out, size_t size)
{
	double value = loose_real(object, key, UINT32_MAX);

	if (!isnan(value))
		text_format(out, size, "%.0f", value);
}

static void read_traits(struct json_object *json, struct fleet_port *port)
{
	struct json_object *settings = loose_member(json, "settings", json_type_object);
	struct json_object *classes = loose_member(json, "classes", json_type_object);
	struct json_object *pfc = loose_member(settings, "pfc", json_type_array);
	size_t size = sizeof(port->traits[0]);
	struct json_object *priority;

	TEXT_COPY(port->traits[TRAIT_DRIVER], loose_text(json, "driver"));
	TEXT_COPY(port->traits[TRAIT_FIRMWARE], loose_text(json, "firmware"));
	read_number(json, "speed_mbps", port->traits[TRAIT_SPEED], size);
	read_number(settings, "mtu", port->traits[TRAIT_MTU], size);
	read_number(classes, "roce_dscp", port->traits[TRAIT_DSCP], size);
	read_number(classes, "roce_priority", port->traits[TRAIT_PRIORITY], size);
	loose_each(priority, pfc)
		TEXT_APPEND(port->traits[TRAIT_PFC], "%s%d", port->traits[TRAIT_PFC][0] ? "," : "",
			    json_object_get_int(priority));
	if (pfc && !loose_length(pfc))
		TEXT_COPY(port->traits[TRAIT_PFC], "none");
}

static void read_port(struct json_object *json, struct fleet_host *host)
{
	struct json_object *neighbour = loose_member(json, "neighbour", json_type_object);
	struct fleet_port port = { .pause_peak = { NAN, NAN } };

	TEXT_COPY(port.name, loose_text(json, "name"));
	if (!port.name[0] || fleet_host_port(host, port.name) != FLEET_NONE)
		return;
	TEXT_COPY(port.parent, loose_text(json, "parent"));
	port.kind = kind_named(loose_text(json, "kind"));
	port.rail = (uint32_t)loose_count(json, "rail", MAX_REPORT_PORTS - 1);
	port.admin_up = loose_bool(json, "up");
	port.carrier = loose_bool(json, "carrier");
	read_address(loose_member(json, "gids", json_type_array), &port, host);
	read_traits(json, &port);
	port.switch_name = loose_copy(loose_text(neighbour, "switch"), NEIGHBOUR_TEXT_SIZE);
	port.chassis = loose_copy(loose_text(neighbour, "chassis"), NEIGHBOUR_TEXT_SIZE);
	port.switch_port = loose_copy(loose_text(neighbour, "port"), NEIGHBOUR_TEXT_SIZE);
	*array_push(&host->ports) = port;
}

static void read_peaks(struct json_object *counters, struct fleet_host *host)
{
	struct json_object *peaks = loose_member(counters, "pause_peak_ratio", json_type_object);
	struct json_object *percents = loose_member(counters, "pause_percent", json_type_object);
	uint32_t port = fleet_host_port(host, loose_text(counters, "port"));

	if (port == FLEET_NONE)
		return;
	host->ports.items[port].paused_percent = fmax(0, loose_real(percents, "rx", 200));
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++) {
		/* Clock jitter can put a share a little over 1. */
		double peak = loose_real(peaks, direction_name(pause), 2);

		host->ports.items[port].pause_peak[pause] = peak > 1 ? 1 : peak;
	}
}

static void read_spell(struct json_object *spell, struct fleet_path *path)
{
	struct json_object *flows = loose_member(spell, "flows", json_type_array);
	uint64_t losses[LOSSY_SOURCE_PORTS] = { 0 };
	struct json_object *flow;

	path->last_loss = loose_time(spell, "last");
	path->spell_lost = 0;
	loose_each(flow, flows) {
		uint64_t lost = loose_count(flow, "lost", MOST_PROBES);
		uint16_t source_port = (uint16_t)loose_count(flow, "source_port", UINT16_MAX);

		path->spell_lost = MIN(path->spell_lost + lost, path->probes.lost);
		for (size_t at = LOSSY_SOURCE_PORTS; source_port && at-- && lost > losses[at];) {
			if (at + 1 < LOSSY_SOURCE_PORTS) {
				losses[at + 1] = losses[at];
				path->lossy_source_ports[at + 1] = path->lossy_source_ports[at];
			}
			losses[at] = lost;
			path->lossy_source_ports[at] = source_port;
		}
	}
}

/* Older versions give only their totals. */
static void read_recent(struct json_object *recent, struct probe_totals *probes)
{
	probes->seconds = (uint32_t)fmax(1, loose_real(recent, "seconds", LONGEST_WINDOW_SECONDS));
	probes->sent = loose_count(recent, "sent", MOST_PROBES);
	probes->lost = MIN(loose_count(recent, "lost", MOST_PROBES), probes->sent);
	/* With no answer in the window, the round trips are from before it. */
	if (probes->lost == probes->sent)
		probes->rtt_median_seconds = probes->rtt_p99_seconds = 0;
}

static void read_path(struct json_object *json, struct fleet_host *host)
{
	struct json_object *roce = loose_member(json, "roce", json_type_object);
	struct json_object *recent = loose_member(json, "recent", json_type_object);
	struct fleet_path path = { .port = fleet_host_port(host, loose_text(json, "port")) };
	uint64_t sent = loose_count(roce, "sent", MOST_PROBES);
	struct json_object *spell;

	if (path.port == FLEET_NONE || !loose_text(json, "peer")[0])
		return;
	path.peer = loose_copy(loose_text(json, "peer"), PEER_NAME_SIZE);
	TEXT_COPY(path.peer_port, loose_text(json, "peer_port"));
	if (address_parse(loose_text(json, "source"), &path.source) < 0)
		path.source = (struct address){ 0 };
	if (address_parse(loose_text(json, "destination"), &path.destination) < 0)
		path.destination = (struct address){ 0 };
	path.arrival_ttl = (uint8_t)loose_count(json, "arrival_ttl", UINT8_MAX);
	path.probes.lost = loose_count(roce, "lost", MOST_PROBES);
	path.judged = loose_count(roce, "answered", MOST_PROBES) + path.probes.lost;
	path.probes.sent = path.judged;
	path.probes.rtt_median_seconds =
		fmax(0, loose_real(roce, "rtt_median_seconds", LONGEST_RTT_SECONDS));
	path.probes.rtt_p99_seconds =
		fmax(0, loose_real(roce, "rtt_p99_seconds", LONGEST_RTT_SECONDS));
	path.unsettled = MAX(sent, path.judged) - path.judged;
	path.spell_lost = path.probes.lost;
	if (json_object_object_get_ex(json, "loss_spell", &spell))
		read_spell(spell, &path);
	if (recent)
		read_recent(recent, &path.probes);
	*array_push(&host->paths) = path;
}

void fleet_ports_read(struct json_object *report, struct fleet_host *host)
{
	struct json_object *ports = loose_member(report, "ports", json_type_array);
	struct json_object *counters = loose_member(report, "counters", json_type_array);
	struct json_object *paths = loose_member(report, "paths", json_type_array);
	struct json_object *item;

	loose_each(item, ports)
		read_port(item, host);
	loose_each(item, counters)
		read_peaks(item, host);
	loose_each(item, paths)
		read_path(item, host);
}
