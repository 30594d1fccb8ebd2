#include "agent/fabric/collector.h"

#include <math.h>

#include "agent/fabric/saved_reports.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/json/fleet.h"
#include "common/model/past/query.h"

#define STORM_PAUSE_SHARE 0.5
/* A daemon without a history gives its present report, whatever is asked. */
#define FARTHEST_REPORT_SECONDS 180.0
#define TIMELINE_SECONDS 3600.0

enum {
	MOST_RECORDERS = 16
};

struct collector {
	struct collection *collection;
	struct fleet *fleet;
};

static bool is_saving(const struct collection *collection)
{
	return collection->save && !collection->save_problem.text[0];
}

void collector_take_report(struct fleet_host *host, const struct http_result *result, double at)
{
	struct fleet_host fresh = { 0 };
	struct error err;

	if (result->problem) {
		TEXT_COPY(host->problem, result->problem);
	} else if (fleet_host_parse(result->body, result->length, &fresh, &err) < 0) {
		TEXT_FORMAT(host->problem, "its answer cannot be read: %s", err.text);
	} else if (fresh.collected > 0 || fresh.state != HOST_REPORTED) {
		TEXT_COPY(host->problem, at > 0 && fresh.problem[0]
						 ? fresh.problem
						 : "its answer is a saved report");
	} else if (at > 0 && fabs(fresh.time - at) > FARTHEST_REPORT_SECONDS) {
		TEXT_COPY(host->problem, "its roceguard keeps no history");
	} else {
		free(fresh.name);
		fresh.name = must(strdup(host->name));
		fleet_host_free(host);
		*host = fresh;
		fresh = (struct fleet_host){ 0 };
	}
	fleet_host_free(&fresh);
	host->collected = at > 0 ? 0 : clock_unix_seconds(clock_now_ns());
}

static void on_report(void *context, uint32_t index, const struct http_result *result)
{
	const struct collector *collector = context;
	struct collection *collection = collector->collection;
	struct fleet_host *host = &collector->fleet->hosts.items[index];

	collector_take_report(host, result, collection->at);
	if (is_saving(collection))
		saved_write_report(collection->save, host, result->body, &collection->save_problem);
}

static void on_incidents(void *context, uint32_t index, const struct http_result *result)
{
	const struct collector *collector = context;
	struct collection *collection = collector->collection;
	struct fleet_host *host = &collector->fleet->hosts.items[index];

	if (!result->problem &&
	    fleet_incidents_parse(result->body, result->length, host, &(struct error){ 0 }) == 0 &&
	    is_saving(collection))
		saved_write_incidents(collection->save, host, result->body,
				      &collection->save_problem);
}

static bool has_symptom(const struct fleet_host *host, enum finding_id id)
{
	array_each(symptom, &host->symptoms)
		if (symptom->id == id && symptom->status >= STATUS_WARN)
			return true;
	return false;
}

/* A storm that has ended still shows in the last minute's peak. */
static bool was_paused(const struct fleet_host *host, enum direction direction)
{
	array_each(port, &host->ports)
		if (port->pause_peak[direction] >= STORM_PAUSE_SHARE)
			return true;
	return false;
}

static void choose_recorders(const struct fleet *fleet, host_indices *chosen)
{
	/* The nearest to the cause first. A row has a finding or a direction of pause. */
	static const struct sign {
		enum finding_id id;
		enum direction pause;
	} signs[] = {
		{ .id = FINDING_PFC_STORM_SOURCE }, { FINDING_ID_COUNT, DIRECTION_TX },
		{ .id = FINDING_PFC_STALL },        { .id = FINDING_PFC_STORM_VICTIM },
		{ .id = FINDING_PFC_WATCHDOG },     { .id = FINDING_PFC_PRESSURE },
		{ FINDING_ID_COUNT, DIRECTION_RX },
	};
	bool *asked = must_alloc(fleet->hosts.count, sizeof(*asked));

	for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++) {
		for (uint32_t host = 0; host < fleet->hosts.count; host++) {
			const struct fleet_host *each = &fleet->hosts.items[host];

			if (asked[host] || chosen->count == MOST_RECORDERS ||
			    !(sign->id == FINDING_ID_COUNT ? was_paused(each, sign->pause)
							   : has_symptom(each, sign->id)))
				continue;
			asked[host] = true;
			*array_push(chosen) = host;
		}
	}
	free(asked);
}

static void collect_incidents(struct fan_out *fan, struct collector *collector)
{
	double at = collector->collection->at;
	host_indices chosen = { 0 };
	char target[160];

	past_query_format(
		&(struct past_query){ .since = (at > 0 ? at : clock_unix_seconds(clock_now_ns())) -
					       TIMELINE_SECONDS,
				      .until = at },
		target, sizeof(target));
	choose_recorders(collector->fleet, &chosen);
	/* A dead host has used up the deadline, and the timeline is worth a moment more. */
	fan_out_ask(fan, &(struct fan_out_round){ target, &chosen, clock_now_ns() + 2 * NS_PER_S,
						  on_incidents, .context = collector });
	array_free(&chosen);
}

void collector_run(struct fan_out *fan, struct collection *collection, struct fleet *fleet)
{
	struct collector collector = { collection, fleet };
	char target[64];

	fleet->listed = true;
	array_each(host, fan_out_hosts(fan)) {
		char name[PEER_NAME_SIZE];

		host_format(host, name);
		fleet_add_silent(fleet, name, "it gave no history");
	}
	if (collection->at > 0)
		TEXT_FORMAT(target, "report?at=%.3f", collection->at);
	else
		TEXT_COPY(target, collection->save ? "report" : "report?brief");
	fan_out_ask(fan, &(struct fan_out_round){ target, collection->hosts,
						  collection->deadline_ns, on_report, &collector,
						  .patience_ns = collection->patience_ns });
	if (collection->with_incidents)
		collect_incidents(fan, &collector);
}
