#include "exporters/fleet_parse.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/json_text.h"
#include "common/text.h"
#include "exporters/fleet_ports.h"
#include "exporters/loose_json.h"
#include "exporters/report_skim.h"

enum {
	KNOWN_SCHEMA = 1,
	WORD_SIZE = 48,
	MOST_DEPTH = 32,
	MOST_NOTES = 32,
	MOST_INCIDENTS = 32,
	MOST_SAMPLES = 64,
};

static int parse(const char *text, size_t length, struct json_object **json, struct error *err)
{
	const char *cursor;
	char *skimmed;
	int rc;

	if (!length)
		return error_set(err, -EINVAL, "it is empty");
	if (length > MAX_REPORT_BYTES)
		return error_set(err, -EINVAL, "it is larger than 4 MiB");
	if (strlen(text) != length)
		return error_set(err, -EINVAL, "it is not text");
	cursor = skimmed = report_skim(text, length);
	rc = json_text_whole(&cursor, (struct json_limits){ MOST_DEPTH, MAX_REPORT_VALUES }, json,
			     err);
	free(skimmed);
	return rc;
}

/* A status that a newer version invented is no pass. */
static enum status status_named(const char *name)
{
	for (enum status status = STATUS_PASS; status <= STATUS_FAIL; status++)
		if (text_equal(name, status_name(status)))
			return status;
	return STATUS_UNKNOWN;
}

static enum blame blame_named(const char *name)
{
	for (enum blame blame = BLAME_HOST; blame <= BLAME_FABRIC; blame++)
		if (text_equal(name, blame_name(blame)))
			return blame;
	return BLAME_FABRIC;
}

static enum verdict verdict_named(const char *name)
{
	for (enum verdict verdict = VERDICT_READY; verdict <= VERDICT_UNKNOWN; verdict++)
		if (text_equal(name, verdict_name(verdict)))
			return verdict;
	return VERDICT_UNKNOWN;
}

static void read_evidence(struct json_object *evidence, struct symptom *symptom)
{
	struct finding packer = { 0 };
	struct lh_entry *member = evidence ? json_object_get_object(evidence)->head : NULL;

	for (; member; member = member->next) {
		struct json_object *value = lh_entry_v(member);
		char key[WORD_SIZE];

		TEXT_COPY(key, (const char *)lh_entry_k(member));
		if (json_object_is_type(value, json_type_string))
			finding_add_text(&packer, key, "%s", json_object_get_string(value));
		else if (json_object_is_type(value, json_type_int) ||
			 json_object_is_type(value, json_type_double))
			finding_add_number(&packer, key, json_object_get_double(value));
	}
	symptom->evidence_length = packer.evidence_length;
	symptom->evidence = memcpy(must_alloc(packer.evidence_length + 1U, 1), packer.evidence,
				   packer.evidence_length);
}

static void read_symptom(struct json_object *json, struct fleet_host *host)
{
	const struct finding *sizes = NULL;
	struct symptom *symptom = array_push(&host->symptoms);

	symptom->name = loose_copy(loose_text(json, "id"), WORD_SIZE);
	if (!finding_id_by_name(symptom->name, &symptom->id))
		symptom->id = FINDING_ID_COUNT;
	symptom->status = status_named(loose_text(json, "status"));
	symptom->blame = blame_named(loose_text(json, "blame"));
	symptom->waived = loose_bool(json, "waived");
	symptom->onset = loose_time(json, "onset");
	symptom->port_name = loose_copy(loose_text(json, "port"), sizeof(sizes->port));
	symptom->port = fleet_host_port(host, symptom->port_name);
	symptom->peer = loose_copy(loose_text(json, "peer"), sizeof(sizes->peer));
	symptom->summary = loose_copy(loose_text(json, "summary"), sizeof(sizes->summary));
	symptom->fix = loose_copy(loose_text(json, "fix"), sizeof(sizes->fix));
	read_evidence(loose_member(json, "evidence", json_type_object), symptom);
}

static bool is_symptom(struct json_object *finding)
{
	return json_object_is_type(finding, json_type_object) &&
	       status_named(loose_text(finding, "status")) != STATUS_PASS;
}

static int check_report(struct json_object *json, struct error *err)
{
	struct json_object *findings = loose_member(json, "findings", json_type_array);
	struct json_object *ports = loose_member(json, "ports", json_type_array);
	uint64_t schema = loose_count(json, "schema", UINT32_MAX);
	struct json_object *finding;
	size_t symptoms = 0;

	if (schema > KNOWN_SCHEMA)
		return error_set(err, -EINVAL, "its schema is %u: use a newer roceguard here",
				 (unsigned)schema);
	if (!schema || !loose_text(json, "host")[0] || !findings || !ports ||
	    !loose_text(json, "verdict")[0])
		return error_set(err, -EINVAL, "it is not a report of roceguard's");
	if (json_object_object_get(json, "leaves"))
		return error_set(err, -EINVAL, "it is the output of roceguard fabric");
	loose_each(finding, findings)
		symptoms += is_symptom(finding);
	if (loose_length(ports) > MAX_REPORT_PORTS || symptoms > MAX_REPORT_SYMPTOMS ||
	    loose_length(json_object_object_get(json, "paths")) > MAX_REPORT_PATHS)
		return error_set(err, -EINVAL, "it has over %d ports, %d paths or %d findings",
				 MAX_REPORT_PORTS, MAX_REPORT_PATHS, MAX_REPORT_SYMPTOMS);
	return 0;
}

static void read_report(struct json_object *json, struct fleet_host *host)
{
	struct json_object *findings = loose_member(json, "findings", json_type_array);
	struct json_object *notes = loose_member(json, "unchecked", json_type_array);
	struct json_object *item;

	host->verdict = verdict_named(loose_text(json, "verdict"));
	host->incomplete = loose_bool(json, "incomplete");
	host->time = loose_time(json, "time");
	fleet_ports_read(json, host);
	loose_each(item, findings)
		if (is_symptom(item))
			read_symptom(item, host);
	if (host->verdict == VERDICT_NOT_READY && !host->symptoms.count)
		host->verdict = VERDICT_UNKNOWN;
	loose_each(item, notes)
		if (json_object_is_type(item, json_type_string) &&
		    host->unchecked.count < MOST_NOTES)
			*array_push(&host->unchecked) =
				loose_copy(json_object_get_string(item), sizeof(struct note));
}

static int read_host(struct json_object *json, struct fleet_host *host, struct error *err)
{
	struct json_object *saved = loose_member(json, "collected", json_type_object);
	const char *hostname = loose_text(json, "host");
	const char *listed = loose_text(saved, "as");
	const char *problem = loose_text(saved, "problem");

	if (listed[0] && problem[0]) {
		host->state = HOST_SILENT;
		host->verdict = VERDICT_UNKNOWN;
		TEXT_COPY(host->problem, problem);
	} else if (check_report(json, err) == 0) {
		read_report(json, host);
	} else {
		return -EINVAL;
	}
	host->name = loose_copy(listed[0] ? listed : hostname, PEER_NAME_SIZE);
	host->hostname = loose_copy(hostname, PEER_NAME_SIZE);
	host->collected = loose_time(saved, "time");
	return 0;
}

int fleet_host_parse(const char *text, size_t length, struct fleet_host *host, struct error *err)
{
	struct json_object *json = NULL;
	int rc = parse(text, length, &json, err);

	if (rc == 0)
		rc = read_host(json, host, err);
	json_object_put(json);
	return rc;
}

static void read_sample(struct json_object *json, struct pause_incident *incident)
{
	struct pause_sample sample = { loose_time(json, "time"),
				       loose_time(json, "seconds"),
				       { 0 } };

	if (sample.time <= 0 || sample.seconds <= 0 || incident->samples.count == MOST_SAMPLES)
		return;
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++) {
		struct json_object *flow = loose_member(
			json, pause == DIRECTION_RX ? "rx_pause" : "tx_pause", json_type_object);
		double share = loose_real(flow, "seconds", 2 * sample.seconds) / sample.seconds;

		sample.share[pause] = share > 1 ? 1 : share;
	}
	*array_push(&incident->samples) = sample;
}

static void read_incident(struct json_object *json, struct fleet_host *host)
{
	struct json_object *finding = loose_member(json, "finding", json_type_object);
	struct json_object *samples = loose_member(json, "samples", json_type_array);
	const char *name = loose_text(finding, "id");
	struct pause_incident *incident;
	struct json_object *sample;
	enum finding_id id;

	if (!text_starts_with(name, "pfc.") || !finding_id_by_name(name, &id))
		return;
	/* They come oldest first. */
	if (host->incidents.count == MOST_INCIDENTS) {
		array_free(&host->incidents.items->samples);
		memmove(host->incidents.items, host->incidents.items + 1,
			--host->incidents.count * sizeof(*incident));
	}
	incident = array_push(&host->incidents);
	incident->id = id;
	TEXT_COPY(incident->port, loose_text(finding, "port"));
	incident->onset = loose_time(finding, "onset");
	incident->cleared = loose_time(json, "cleared");
	loose_each(sample, samples)
		read_sample(sample, incident);
}

int fleet_incidents_parse(const char *text, size_t length, struct fleet_host *host,
			  struct error *err)
{
	struct json_object *json = NULL;
	int rc = parse(text, length, &json, err);
	struct json_object *incidents = loose_member(json, "incidents", json_type_array);
	struct json_object *incident;

	if (rc == 0 && !incidents)
		rc = error_set(err, -EINVAL, "it is not a list of incidents");
	loose_each(incident, incidents)
		read_incident(incident, host);
	json_object_put(json);
	return rc;
}
