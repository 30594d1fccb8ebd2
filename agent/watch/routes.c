#include "agent/watch/watcher.h"
#include "common/clock.h"
#include "exporters/incidents.h"
#include "exporters/json.h"
#include "exporters/metrics.h"

#define JSON "application/json"

static void print_compact(FILE *body, struct json_object *value)
{
	fprintf(body, "%s\n",
		json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(value);
}

static void get_health(void *watcher, const char *query, FILE *body)
{
	(void)watcher;
	(void)query;
	fputs("ok\n", body);
}

static void get_metrics(void *context, const char *query, FILE *body)
{
	struct watcher *watcher = context;
	struct metric_source source = { watcher_snapshot(watcher), &watcher->recorder.tallies,
					clock_now_ns() };

	(void)query;
	metrics_print(body, &source);
}

static void get_incidents(void *context, const char *query, FILE *body)
{
	const struct watcher *watcher = context;

	(void)query;
	print_compact(body,
		      incidents_to_json(watcher->observed.head.host, &watcher->recorder.incidents));
}

static void get_ports(void *context, const char *query, FILE *body)
{
	const struct watcher *watcher = context;

	print_compact(body, mesh_ports_json(watcher->mesh, query));
}

static void get_report(void *watcher, const char *query, FILE *body)
{
	(void)query;
	print_compact(body, report_to_json(watcher_snapshot(watcher)));
}

const struct http_route watcher_routes[] = {
	{ "/healthz", "text/plain", get_health },
	{ "/metrics", "text/plain; version=0.0.4; charset=utf-8", get_metrics },
	{ "/v1/incidents", JSON, get_incidents },
	{ "/v1/ports", JSON, get_ports },
	{ "/v1/report", JSON, get_report },
	{ 0 },
};
