#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <math.h>

#include "agent/history/recall.h"
#include "agent/monitor/monitor.h"
#include "common/base/clock.h"
#include "common/json/put.h"
#include "common/json/report.h"
#include "common/model/cluster/gist.h"
#include "exporters/prometheus/metrics.h"

#define JSON "application/json"
#define UNLESS "&unless="

static bool print_compact(FILE *body, struct json_object *value)
{
	fprintf(body, "%s\n",
		json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(value);
	return true;
}

static bool get_metrics(void *context, const char *query, FILE *body)
{
	struct monitor *monitor = context;
	struct metric_source source = { &monitor->judged, &monitor->recorder.tallies,
					clock_now_ns() };

	(void)query;
	metrics_print(body, &source);
	return true;
}

static double time_in(const struct evkeyvalq *members, const char *key)
{
	const char *text = evhttp_find_header(members, key);
	double seconds = text ? strtod(text, NULL) : 0;

	return isfinite(seconds) && seconds > 0 ? seconds : 0;
}

static struct history_question question_of(const char *query)
{
	struct history_question question = { 0 };
	struct evkeyvalq members;
	const char *job;

	if (!query || evhttp_parse_query_str(query, &members) < 0)
		return question;
	job = evhttp_find_header(&members, "job");
	question.report_at = time_in(&members, "at");
	question.incidents =
		(struct past_query){ time_in(&members, "since"), time_in(&members, "until"),
				     .brief = evhttp_find_header(&members, "brief") };
	TEXT_COPY(question.incidents.job, job ? job : "");
	evhttp_clear_headers(&members);
	return question;
}

static bool print_past(const struct monitor *monitor, const struct history_question *question,
		       FILE *body)
{
	struct present nothing = { 0 };
	char *text;

	if (!monitor->archivist) {
		TEXT_COPY(nothing.host, monitor->observed.head.host);
		return print_compact(body, recall_incidents(NULL, &nothing, &question->incidents));
	}
	text = archivist_ask(monitor->archivist, question);
	if (!text)
		return false;
	fputs(text, body);
	free(text);
	return true;
}

static bool get_incidents(void *monitor, const char *query, FILE *body)
{
	return print_past(monitor, &(struct history_question){ question_of(query).incidents, 0 },
			  body);
}

static bool get_ports(void *context, const char *query, FILE *body)
{
	const struct monitor *monitor = context;

	return print_compact(body, mesh_ports_json(monitor->mesh, query));
}

/* `rest` is what follows the word brief. */
static bool print_brief(const struct report *report, const char *rest, FILE *body)
{
	struct json_object *json;
	char gist[GIST_SIZE];

	report_gist(report, gist);
	if (text_starts_with(rest, UNLESS) && text_equal(rest + strlen(UNLESS), gist)) {
		fputs(GIST_UNCHANGED, body);
		return true;
	}
	json = report_to_json(report, JSON_BRIEF);
	json_put_text(json, "gist", gist);
	return print_compact(body, json);
}

/* The public form describes a port's tables in words, from which no plan could be made. */
static bool print_settings(const struct report *report, FILE *body)
{
	struct codec writer = codec_writer(JSON_EXACT);

	code_settings_report(writer, (struct report *)report);
	return print_compact(body, writer.object);
}

static bool get_report(void *context, const char *query, FILE *body)
{
	const struct monitor *monitor = context;
	struct history_question question = question_of(query);

	if (question.report_at > 0)
		return print_past(monitor, &question, body);
	if (query && text_starts_with(query, "brief"))
		return print_brief(&monitor->judged, query + strlen("brief"), body);
	if (query && text_equal(query, "settings"))
		return print_settings(&monitor->judged, body);
	return print_compact(body, report_to_json(&monitor->judged, JSON_PUBLIC));
}

const struct http_route monitor_routes[] = {
	{ "/healthz", "text/plain", http_answer_ok },
	{ "/metrics", METRICS_CONTENT_TYPE, get_metrics },
	{ "/v1/incidents", JSON, get_incidents },
	{ "/v1/ports", JSON, get_ports },
	{ "/v1/report", JSON, get_report },
	{ 0 },
};
