/* The JSON that fleet.js reads. It is private to the page, and may change with it. */
#include <sys/param.h>

#include "common/base/name_list.h"
#include "common/base/text.h"
#include "common/json/put.h"
#include "exporters/page/page.h"

enum {
	/* Of the findings that a host's panel lists, which in a storm would be most of the file. */
	FLEET_FINDINGS = 20000,
	FEWEST_HOST_FINDINGS = 2,
};

/* A '<' is all that could end the script element, or open a comment in it. */
static void print_value(FILE *out, struct json_object *value)
{
	const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);

	for (; *text; text++) {
		if (*text == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(*text, out);
	}
	json_object_put(value);
}

static void put_index(struct json_object *object, const char *key, uint32_t index)
{
	if (index != FLEET_NONE)
		json_put_integer(object, key, index);
}

static void put_probes(struct json_object *object, const struct probe_totals *probes)
{
	json_put_integer(object, "sent", (int64_t)probes->sent);
	if (probes->lost)
		json_put_integer(object, "lost", (int64_t)probes->lost);
	if (probes->rtt_median_seconds > 0)
		json_put_real(object, "median", probes->rtt_median_seconds * 1e6, 1);
	if (probes->rtt_p99_seconds > 0)
		json_put_real(object, "p99", probes->rtt_p99_seconds * 1e6, 1);
}

/* A source's, if the port is one; otherwise the earliest. */
static const struct symptom *first_pause(const struct fleet_host *host, size_t port)
{
	const struct symptom *first = NULL;

	array_each(symptom, &host->symptoms) {
		if (symptom->port != port || !symptom->onset || symptom->status < STATUS_WARN ||
		    !text_starts_with(symptom->name, "pfc."))
			continue;
		if (symptom->id == FINDING_PFC_STORM_SOURCE)
			return symptom;
		if (!first || symptom->status > first->status ||
		    (symptom->status == first->status && symptom->onset < first->onset))
			first = symptom;
	}
	return first;
}

/* That a switch announces no PFC, say, does not make the port's measurements unknown. */
static enum status shown_status(const struct fleet_host *host, size_t port)
{
	enum status status = host->ports.items[port].status;

	if (status != STATUS_UNKNOWN)
		return status;
	array_each(symptom, &host->symptoms)
		if (symptom->port == port && !symptom->waived &&
		    (text_starts_with(symptom->name, "path.") ||
		     text_starts_with(symptom->name, "pfc.")))
			return status;
	return STATUS_PASS;
}

static void put_port(struct json_object *object, const struct fleet_host *host, size_t index)
{
	const struct fleet_port *port = &host->ports.items[index];
	const struct symptom *pause = first_pause(host, index);
	enum status status = shown_status(host, index);

	json_put_text(object, "name", port->name);
	put_index(object, "rail", port->rail);
	put_index(object, "leaf", port->leaf);
	put_index(object, "cause", port->cause);
	put_probes(object, &port->probes);
	if (port_throughput_rate(&port->throughput) > 0)
		json_put_real(object, "rate", port_throughput_rate(&port->throughput), 0);
	if (port->kind == PORT_MEMBER || port->kind == PORT_VLAN)
		json_put_text(object, "parent", port->parent);
	if (port->switch_port[0])
		json_put_text(object, "socket", port->switch_port);
	if (status != STATUS_PASS)
		json_put_text(object, "status", status_name(status));
	if (port->culprit)
		json_put_bool(object, "culprit", true);
	if (pause) {
		json_put_text(object, "pause", pause->name);
		json_put_real(object, "onset", pause->onset - host->clock_offset, 3);
	}
}

static void put_findings(struct json_object *list, const struct fleet_host *host, size_t most)
{
	for (enum status status = STATUS_FAIL; status > STATUS_PASS; status--) {
		array_each(symptom, &host->symptoms) {
			struct json_object *object;

			if (symptom->status != status || json_object_array_length(list) == most)
				continue;
			object = json_push_object(list);
			json_put_text(object, "id", symptom->name);
			json_put_text(object, "status", standing(status, symptom->waived));
			json_put_text(object, "port", symptom->port_name);
			json_put_text(object, "summary", symptom->summary);
			put_index(object, "cause", symptom->cause);
		}
	}
}

static void put_incident(struct json_object *object, const struct pause_incident *incident,
			 double clock_offset)
{
	struct json_object *samples = json_put_array(object, "samples");

	json_put_text(object, "id", finding_kinds[incident->id].name);
	json_put_text(object, "port", incident->port);
	json_put_real(object, "onset", incident->onset - clock_offset, 3);
	if (incident->cleared)
		json_put_real(object, "cleared", incident->cleared - clock_offset, 3);
	array_each(sample, &incident->samples) {
		struct json_object *each = json_push_object(samples);

		json_put_real(each, "from", sample->time - sample->seconds - clock_offset, 3);
		json_put_real(each, "to", sample->time - clock_offset, 3);
		json_put_real(each, "paused", sample->share[DIRECTION_RX], 3);
		json_put_real(each, "pausing", sample->share[DIRECTION_TX], 3);
	}
}

static struct json_object *host_to_json(const struct fleet_host *host, size_t most_findings)
{
	struct json_object *object = must(json_object_new_object());
	struct json_object *list = json_put_array(object, "ports");

	json_put_text(object, "name", host->name);
	if (host->state != HOST_REPORTED) {
		json_put_text(object, "silent", host->problem[0] ? host->problem : "no report");
		return object;
	}
	json_put_text(object, "verdict", verdict_name(host->verdict));
	if (host->incomplete)
		json_put_bool(object, "incomplete", true);
	for (size_t port = 0; port < host->ports.count; port++)
		put_port(json_push_object(list), host, port);
	json_put_integer(object, "findingCount", (int64_t)host->symptoms.count);
	put_findings(json_put_array(object, "findings"), host, most_findings);
	list = json_put_array(object, "incidents");
	array_each(incident, &host->incidents)
		put_incident(json_push_object(list), incident, host->clock_offset);
	return object;
}

static void put_leaves(struct json_object *object, const struct fleet *fleet)
{
	struct json_object *leaves = json_put_array(object, "leaves");

	array_each(leaf, &fleet->leaves) {
		struct json_object *each = json_push_object(leaves);

		json_put_text(each, "name", leaf->name);
		json_put_text(each, "source", leaf_source_name(leaf->source));
		put_index(each, "rail", leaf->rail);
		put_index(each, "plane", leaf->plane);
	}
}

static void put_routers(struct json_object *object, const struct fleet *fleet)
{
	struct json_object *routers = json_put_array(object, "routers");
	struct json_object *links = json_put_array(object, "links");

	array_each(router, &fleet->routers) {
		struct json_object *each = json_push_object(routers);
		struct name_list addresses = { 0 };

		array_each(address, &router->addresses)
			name_list_add(&addresses, "%s", address_text(address, false).text);
		json_put_text(each, "name", router->name);
		json_put_text(each, "addresses", name_list_end(&addresses));
		put_index(each, "tier", router->tier);
		put_index(each, "group", router->group);
		put_index(each, "cause", router->cause);
	}
	array_each(link, &fleet->router_links) {
		struct json_object *each = json_push_object(links);
		struct json_object *ends = json_put_array(each, "ends");

		for (size_t end = 0; end < COUNT_OF(link->ends); end++)
			json_object_array_add(ends, must(json_object_new_int64(link->ends[end])));
		put_index(each, "flows", link->flows);
		put_index(each, "cause", link->cause);
	}
}

static struct json_object *summary_to_json(const struct fleet *fleet,
					   const struct analysis *analysis)
{
	struct json_object *object = must(json_object_new_object());
	struct json_object *causes = json_put_array(object, "causes");
	char window[64];

	fleet_describe_window(fleet, window, sizeof(window));
	json_put_text(object, "window", window);
	json_put_real(object, "time", fleet->time, 3);
	array_each(cause, &analysis->causes) {
		struct json_object *each = json_push_object(causes);

		json_put_text(each, "status",
			      standing(cause->finding.status, cause->finding.waived));
		put_index(each, "host", cause->origin.host);
		put_index(each, "leaf", cause->leaves[0]);
		put_index(each, "otherLeaf", cause->leaves[1]);
	}
	put_leaves(object, fleet);
	put_routers(object, fleet);
	return object;
}

/* A list of the summary and then each host, so that only one host is in memory as JSON. */
void page_print_data(FILE *out, const struct fleet *fleet, const struct analysis *analysis)
{
	size_t troubled = 1;

	array_each(host, &fleet->hosts)
		troubled += host->symptoms.count > 0;
	putc('[', out);
	print_value(out, summary_to_json(fleet, analysis));
	array_each(host, &fleet->hosts) {
		fputs(",\n", out);
		print_value(out, host_to_json(host, MAX(FLEET_FINDINGS / troubled,
							FEWEST_HOST_FINDINGS)));
	}
	putc(']', out);
}
