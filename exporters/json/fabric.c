/* Written an item at a time: json-c would need a gigabyte to hold a large fleet's. */
#include <math.h>

#include "common/base/text.h"
#include "common/json/put.h"
#include "common/json/report.h"
#include "exporters/json/load.h"
#include "exporters/terminal/fabric.h"

enum {
	FABRIC_SCHEMA = 1
};

struct writer {
	FILE *out;
	const struct fleet *fleet;
	size_t items; /* in the open list */
};

static void print_value(FILE *out, struct json_object *value)
{
	fputs(json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE), out);
	json_object_put(value);
}

static void print_text(FILE *out, const char *key, const char *text)
{
	fprintf(out, ",\n  \"%s\": ", key);
	print_value(out, must(json_object_new_string(text)));
}

static void open_list(struct writer *writer, const char *key)
{
	fprintf(writer->out, ",\n  \"%s\": [", key);
	writer->items = 0;
}

static void print_item(struct writer *writer, struct json_object *item)
{
	fputs(writer->items++ ? ",\n    " : "\n    ", writer->out);
	print_value(writer->out, item);
}

static void close_list(const struct writer *writer)
{
	fputs(writer->items ? "\n  ]" : "]", writer->out);
}

static void put_positive(struct json_object *object, const char *key, double value, int decimals)
{
	json_put_real(object, key, value > 0 ? value : NAN, decimals);
}

static void put_any_text(struct json_object *object, const char *key, const char *text)
{
	if (text[0])
		json_put_text(object, key, text);
}

static void put_port_ref(struct json_object *object, const struct fleet *fleet, struct port_ref ref)
{
	json_put_text(object, "host", fleet->hosts.items[ref.host].name);
	json_put_text(object, "port", fleet_port_at(fleet, ref)->name);
}

static void put_switches(struct json_object *object, const struct fleet *fleet,
			 const struct cause *cause)
{
	struct json_object *list = json_put_array(object, "leaves");
	bool *listed = cause_leaves(fleet, cause);
	const char *name = cause_switch(fleet, cause);

	for (size_t leaf = 0; leaf < fleet->leaves.count; leaf++)
		if (listed[leaf])
			json_object_array_add(
				list, json_object_new_string(fleet->leaves.items[leaf].name));
	if (name[0] || cause->origin.host == FLEET_NONE)
		json_put_text(object, "switch", name);
	free(listed);
}

static struct json_object *cause_to_json(const struct fleet *fleet, const struct cause *cause)
{
	struct json_object *object = finding_to_json(&cause->finding);
	struct json_object *victims;

	if (cause->origin.host != FLEET_NONE)
		json_put_text(object, "host", fleet->hosts.items[cause->origin.host].name);
	else
		put_any_text(object, "host", cause->finding.peer);
	put_switches(object, fleet, cause);
	if (cause->onset > 0)
		json_put_real(object, "onset", cause->onset, 3);
	json_put_integer(object, "symptoms", (int64_t)cause->symptoms);
	victims = json_put_array(object, "victims");
	array_each(ref, &cause->victims)
		put_port_ref(json_push_object(victims), fleet, *ref);
	return object;
}

static struct json_object *symptom_to_json(const struct fleet_host *host,
					   const struct symptom *symptom)
{
	struct json_object *object = must(json_object_new_object());

	json_put_text(object, "id", symptom->name);
	json_put_text(object, "status", status_name(symptom->status));
	json_put_text(object, "blame", blame_name(symptom->blame));
	json_put_text(object, "host", host->name);
	json_put_text(object, "port", symptom->port_name);
	put_any_text(object, "peer", symptom->peer);
	if (symptom->onset > 0)
		json_put_real(object, "onset", symptom->onset - host->clock_offset, 3);
	json_put_text(object, "summary", symptom->summary);
	json_put_text(object, "fix", symptom->fix);
	if (symptom->waived)
		json_put_bool(object, "waived", true);
	if (symptom->of_job)
		json_put_bool(object, "of_job", true);
	json_put_evidence(object, &symptom->evidence);
	return object;
}

static struct json_object *silence_to_json(const struct fleet_host *host)
{
	finding_list one = { 0 };
	struct finding *finding =
		finding_unknown(&one, FINDING_PEER_SILENT, NULL, "%s", host->problem);
	struct json_object *object;

	TEXT_COPY(finding->fix, "see that the host is up and runs roceguard, and collect again");
	finding_add_text(finding, "state", "%s", host_state_name(host->state));
	object = finding_to_json(finding);
	json_put_text(object, "host", host->name);
	findings_free(&one);
	return object;
}

static void print_findings(struct writer *writer, const struct analysis *analysis)
{
	const struct fleet *fleet = writer->fleet;

	open_list(writer, "findings");
	array_each(cause, &analysis->causes)
		print_item(writer, cause_to_json(fleet, cause));
	array_each(group, &analysis->leftovers)
		array_each(ref, &group->symptoms)
			print_item(writer, symptom_to_json(&fleet->hosts.items[ref->host],
							   fleet_symptom_at(fleet, *ref)));
	array_each(host, &fleet->hosts)
		if (host->state != HOST_REPORTED)
			print_item(writer, silence_to_json(host));
	close_list(writer);
}

static void print_hosts(struct writer *writer, const struct analysis *analysis)
{
	open_list(writer, "hosts");
	array_each(host, &writer->fleet->hosts) {
		struct json_object *object = must(json_object_new_object());

		json_put_text(object, "name", host->name);
		json_put_text(object, "state", host_state_name(host->state));
		json_put_text(object, "verdict", verdict_name(host->verdict));
		put_positive(object, "time", host->time, 3);
		if (fabs(host->clock_offset) > 0)
			json_put_real(object, "clock_offset", host->clock_offset, 0);
		put_any_text(object, "problem", host->problem);
		if (analysis->grades.count) {
			const struct host_grade *grade =
				&analysis->grades.items[host - writer->fleet->hosts.items];

			json_put_text(object, "grade", grade_name(grade->grade));
			put_any_text(object, "reason", grade->reason);
		}
		print_item(writer, object);
	}
	close_list(writer);
}

static void print_leaves(struct writer *writer)
{
	open_list(writer, "leaves");
	array_each(leaf, &writer->fleet->leaves) {
		struct json_object *object = must(json_object_new_object());

		json_put_text(object, "name", leaf->name);
		json_put_text(object, "known_by", leaf_source_name(leaf->source));
		json_put_real(object, "rail", leaf->rail == FLEET_NONE ? NAN : (double)leaf->rail,
			      0);
		json_put_integer(object, "plane", leaf->plane);
		json_put_integer(object, "ports", (int64_t)leaf->ports.count);
		print_item(writer, object);
	}
	close_list(writer);
}

static void print_routers(struct writer *writer)
{
	open_list(writer, "routers");
	array_each(router, &writer->fleet->routers) {
		struct json_object *object = must(json_object_new_object());
		struct json_object *addresses;

		json_put_text(object, "name", router->name);
		json_put_integer(object, "tier", router->tier);
		addresses = json_put_array(object, "addresses");
		array_each(address, &router->addresses)
			json_object_array_add(
				addresses,
				must(json_object_new_string(address_text(address, false).text)));
		print_item(writer, object);
	}
	close_list(writer);
	open_list(writer, "router_links");
	array_each(link, &writer->fleet->router_links) {
		struct json_object *object = must(json_object_new_object());

		json_put_integer(object, "from", link->ends[0]);
		json_put_integer(object, "to", link->ends[1]);
		json_put_integer(object, "flows", link->flows);
		print_item(writer, object);
	}
	close_list(writer);
}

static void put_probes(struct json_object *object, const struct probe_totals *probes)
{
	put_positive(object, "window_seconds", probes->seconds, 0);
	json_put_integer(object, "probes", (int64_t)probes->sent);
	json_put_integer(object, "lost", (int64_t)probes->lost);
	put_positive(object, "rtt_median_seconds", probes->rtt_median_seconds, 9);
}

static void print_ports(struct writer *writer, const struct fleet_host *host, bool with_hardware)
{
	array_each(port, &host->ports) {
		struct json_object *object = must(json_object_new_object());

		json_put_text(object, "host", host->name);
		json_put_text(object, "name", port->name);
		json_put_integer(object, "rail", port->rail);
		if (port->leaf != FLEET_NONE)
			json_put_text(object, "leaf", writer->fleet->leaves.items[port->leaf].name);
		put_any_text(object, "switch_port", port->switch_port);
		json_put_text(object, "status", status_name(port->status));
		put_probes(object, &port->probes);
		if (with_hardware)
			json_put_port_load(object, port);
		print_item(writer, object);
	}
}

static void print_lossy_paths(struct writer *writer, const struct fleet_host *host)
{
	array_each(path, &host->paths) {
		struct json_object *object =
			path->probes.lost ? must(json_object_new_object()) : NULL;

		if (!object)
			continue;
		json_put_text(object, "host", host->name);
		json_put_text(object, "port", host->ports.items[path->port].name);
		json_put_text(object, "peer", path->peer);
		json_put_text(object, "peer_port", path->peer_port);
		put_probes(object, &path->probes);
		print_item(writer, object);
	}
}

static void print_links(struct writer *writer, const struct analysis *analysis)
{
	open_list(writer, "links");
	array_each(link, &analysis->links) {
		const struct fleet_port *port = fleet_port_at(writer->fleet, link->port);
		struct codec item = codec_writer(JSON_PUBLIC);

		put_port_ref(item.object, writer->fleet, link->port);
		json_put_text(item.object, "status", bad_link_standing(link));
		json_put_text(item.object, "summary", link->summary);
		json_put_text(item.object, "fix", bad_link_fix(link));
		put_any_text(item.object, "switch", fleet_port_switch(port));
		put_any_text(item.object, "switch_port", port->switch_port);
		if (port->cable) {
			put_any_text(item.object, "part", port->cable->part);
			put_any_text(item.object, "serial", port->cable->serial);
			code_quality(item, &port->cable->quality);
		}
		json_put_measure(item.object, "usual_error_ratio", link->usual_ratio);
		json_put_measure(item.object, "usual_rx_power_watts", link->usual_rx_watts);
		print_item(writer, item.object);
	}
	close_list(writer);
}

static void print_notes(struct writer *writer, const char *key, const struct note *notes,
			size_t count)
{
	open_list(writer, key);
	for (size_t i = 0; i < count; i++)
		print_item(writer, must(json_object_new_string(notes[i].text)));
	close_list(writer);
}

static void print_head(FILE *out, const struct analysis *analysis, const char *own_name)
{
	fprintf(out, "{\n  \"schema\": %d", FABRIC_SCHEMA);
	print_text(out, "host", own_name);
	print_text(out, "verdict", verdict_name(analysis->verdict));
	print_text(out, "summary", analysis->headline);
}

static void print_coverage(struct writer *writer, const struct analysis *analysis)
{
	print_notes(writer, "measured", analysis->measured.items, analysis->measured.count);
	print_notes(writer, "unchecked", analysis->unchecked.items, analysis->unchecked.count);
}

static void print_past_item(struct writer *writer, struct json_object *item,
			    const struct past_cause *cause)
{
	json_put_real(item, "since", cause->from, 3);
	json_put_real(item, "until", cause->to, 3);
	print_item(writer, item);
}

void fabric_print_past_json(FILE *out, const struct retrospect *retrospect, const char *own_name)
{
	struct writer writer = { .out = out };

	print_head(out, &retrospect->whole, own_name);
	fprintf(out, ",\n  \"since\": %.3f,\n  \"until\": %.3f", retrospect->since,
		retrospect->until);
	open_list(&writer, "findings");
	array_each(cause, &retrospect->causes) {
		const struct fleet *fleet = &retrospect->episodes.items[cause->episode].fleet;
		const struct analysis *analysis =
			&retrospect->episodes.items[cause->episode].analysis;

		if (!cause->leftover) {
			print_past_item(&writer,
					cause_to_json(fleet, &analysis->causes.items[cause->index]),
					cause);
			continue;
		}
		array_each(ref, &analysis->leftovers.items[cause->index].symptoms)
			print_past_item(&writer,
					symptom_to_json(&fleet->hosts.items[ref->host],
							fleet_symptom_at(fleet, *ref)),
					cause);
	}
	close_list(&writer);
	print_coverage(&writer, &retrospect->whole);
	fputs("\n}\n", out);
}

void fabric_print_json(FILE *out, const struct fleet *fleet, const struct analysis *analysis,
		       const char *own_name)
{
	struct writer writer = { .out = out, .fleet = fleet };

	print_head(out, analysis, own_name);
	fprintf(out, fleet->time > 0 ? ",\n  \"time\": %.3f" : ",\n  \"time\": null", fleet->time);
	fprintf(out,
		fleet->window_seconds ? ",\n  \"window_seconds\": %u"
				      : ",\n  \"window_seconds\": null",
		fleet->window_seconds);
	print_findings(&writer, analysis);
	print_coverage(&writer, analysis);
	if (analysis->changes.count)
		print_notes(&writer, "changes", analysis->changes.items, analysis->changes.count);
	if (analysis->load.ports) {
		fputs(",\n  \"load\": ", out);
		print_value(out, load_figures_to_json(fleet, &analysis->load));
	}
	print_links(&writer, analysis);
	print_hosts(&writer, analysis);
	print_leaves(&writer);
	print_routers(&writer);
	open_list(&writer, "ports");
	array_each(host, &fleet->hosts)
		print_ports(&writer, host, analysis->load.ports || analysis->grades.count);
	close_list(&writer);
	open_list(&writer, "paths");
	array_each(host, &fleet->hosts)
		print_lossy_paths(&writer, host);
	close_list(&writer);
	fputs("\n}\n", out);
}
