#include "common/json/fleet.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/json/get.h"
#include "common/json/parse.h"
#include "common/json/report.h"
#include "common/json/skim.h"

enum {
	MOST_DEPTH = 32,
	MOST_INCIDENTS = 32,
	MOST_SAMPLES = 64,
};

static int parse(const char *text, size_t length, struct json_object **json, struct error *err)
{
	char *skimmed;
	int rc;

	if (!length)
		return error_set(err, -EINVAL, "it is empty");
	if (length > MAX_REPORT_BYTES)
		return error_set(err, -EINVAL, "it is larger than 4 MiB");
	if (strlen(text) != length)
		return error_set(err, -EINVAL, "it is not text");
	text = skimmed = report_text_skim(text);
	rc = json_text_whole(&text, (struct json_limits){ MOST_DEPTH, MAX_REPORT_VALUES }, json,
			     err);
	free(skimmed);
	return rc;
}

static size_t length_of(struct json_object *json, const char *key)
{
	return json_get_length(json_object_object_get(json, key));
}

static int check_report(struct json_object *json, struct error *err)
{
	struct json_object *findings = json_get_member(json, "findings", json_type_array);
	uint64_t schema = json_get_count(json, "schema", UINT32_MAX);
	struct json_object *finding;
	size_t symptoms = 0;

	if (schema > REPORT_SCHEMA)
		return error_set(err, -EINVAL, "its schema is %u: use a newer roceguard here",
				 (unsigned)schema);
	if (!schema || !json_get_text(json, "host")[0] || !findings ||
	    !json_get_member(json, "ports", json_type_array) || !json_get_text(json, "verdict")[0])
		return error_set(err, -EINVAL, "it is not a report of roceguard's");
	if (json_object_object_get(json, "leaves"))
		return error_set(err, -EINVAL, "it is the output of roceguard fabric");
	json_each(finding, findings)
		symptoms += !text_equal(json_get_text(finding, "status"), status_name(STATUS_PASS));
	if (MAX(length_of(json, "ports"), length_of(json, "counters")) > MAX_REPORT_PORTS ||
	    MAX(length_of(json, "health"), length_of(json, "load")) > MAX_REPORT_PORTS ||
	    MAX(symptoms, length_of(json, "unchecked")) > MAX_REPORT_SYMPTOMS ||
	    length_of(json, "paths") > MAX_REPORT_PATHS)
		return error_set(err, -EINVAL, "it has over %d ports, %d paths or %d findings",
				 MAX_REPORT_PORTS, MAX_REPORT_PATHS, MAX_REPORT_SYMPTOMS);
	return 0;
}

static void read_report(struct json_object *json, struct fleet_host *host)
{
	struct codec reader = { json, true, JSON_BRIEF, .epoch_ns = 0 };
	struct report report = { 0 };

	code_report(reader, &report);
	code_name(reader, "verdict", &host->verdict, verdict_name, VERDICT_UNKNOWN + 1,
		  VERDICT_UNKNOWN);
	fleet_host_take_report(host, &report);
	report_free(&report);
}

int fleet_host_read(struct json_object *json, struct fleet_host *host, struct error *err)
{
	struct json_object *saved = json_get_member(json, "collected", json_type_object);
	const char *hostname = json_get_text(json, "host");
	const char *listed = json_get_text(saved, "as");
	const char *problem = json_get_text(saved, "problem");

	if (listed[0] && problem[0]) {
		host->state = HOST_SILENT;
		host->verdict = VERDICT_UNKNOWN;
		TEXT_COPY(host->problem, problem);
	} else if (check_report(json, err) == 0) {
		read_report(json, host);
	} else {
		return -EINVAL;
	}
	host->name = json_get_copy(listed[0] ? listed : hostname, PEER_NAME_SIZE);
	host->hostname = json_get_copy(hostname, PEER_NAME_SIZE);
	host->collected = json_get_time(saved, "time");
	TEXT_COPY(host->gist, json_get_text(json, "gist"));
	return 0;
}

int fleet_host_parse(const char *text, size_t length, struct fleet_host *host, struct error *err)
{
	struct json_object *json = NULL;
	int rc = parse(text, length, &json, err);

	if (rc == 0)
		rc = fleet_host_read(json, host, err);
	json_object_put(json);
	return rc;
}

static void read_sample(struct json_object *json, struct pause_incident *incident)
{
	struct pause_sample sample = { json_get_time(json, "time"),
				       json_get_time(json, "seconds"),
				       { 0 } };

	if (sample.time <= 0 || sample.seconds <= 0 || incident->samples.count == MOST_SAMPLES)
		return;
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++) {
		struct json_object *flow = json_get_member(
			json, pause == DIRECTION_RX ? "rx_pause" : "tx_pause", json_type_object);
		double share = json_get_real(flow, "seconds", 2 * sample.seconds) / sample.seconds;

		sample.share[pause] = share > 1 ? 1 : share;
	}
	*array_push(&incident->samples) = sample;
}

static void read_incident(struct json_object *json, struct fleet_host *host)
{
	struct json_object *finding = json_get_member(json, "finding", json_type_object);
	struct json_object *samples = json_get_member(json, "samples", json_type_array);
	const char *name = json_get_text(finding, "id");
	struct pause_incident *incident;
	struct json_object *sample;
	enum finding_id id;

	if (!text_starts_with(name, "pfc.") || !finding_id_by_name(name, &id))
		return;
	/* They come oldest first. */
	if (host->incidents.count == MOST_INCIDENTS) {
		array_free(&host->incidents.items->samples);
		array_remove(&host->incidents, host->incidents.items);
	}
	incident = array_push(&host->incidents);
	incident->id = id;
	TEXT_COPY(incident->port, json_get_text(finding, "port"));
	incident->onset = json_get_time(finding, "onset");
	incident->cleared = json_get_time(json, "cleared");
	json_each(sample, samples)
		read_sample(sample, incident);
}

int fleet_incidents_parse(const char *text, size_t length, struct fleet_host *host,
			  struct error *err)
{
	struct json_object *json = NULL;
	int rc = parse(text, length, &json, err);
	struct json_object *incidents = json_get_member(json, "incidents", json_type_array);
	struct json_object *incident;

	if (rc == 0 && !incidents)
		rc = error_set(err, -EINVAL, "it is not a list of incidents");
	json_each(incident, incidents)
		read_incident(incident, host);
	json_object_put(json);
	return rc;
}
