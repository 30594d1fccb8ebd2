/* A report as Prometheus metrics, in the text format or as JSON. */
#ifndef ROCEGUARD_EXPORTERS_PROMETHEUS_METRICS_H
#define ROCEGUARD_EXPORTERS_PROMETHEUS_METRICS_H

#include <json-c/json.h>
#include <stdio.h>

#include "exporters/prometheus/metric_table.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

typedef void metric_walk_fn(const void *source, const struct metric_visitor *visitor);

/* The text format of any source's metrics. */
void metrics_print_with(FILE *out, metric_walk_fn *walk, const void *source);
void metrics_print(FILE *out, const struct metric_source *source);
/* The caller releases it with json_object_put(). */
struct json_object *metrics_to_json(const struct metric_source *source);

#endif
