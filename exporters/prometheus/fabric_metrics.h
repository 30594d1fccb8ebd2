/* The metrics of `fabric --serve`. Names and labels are public: never change one. */
#ifndef ROCEGUARD_EXPORTERS_PROMETHEUS_FABRIC_METRICS_H
#define ROCEGUARD_EXPORTERS_PROMETHEUS_FABRIC_METRICS_H

#include "common/model/analysis.h"
#include "exporters/prometheus/metrics.h"

struct fabric_source {
	const struct fleet *fleet;
	const struct analysis *analysis;
	double now; /* Unix seconds */
	uint64_t reports;
};

/* For a struct fabric_source. */
metric_walk_fn fabric_metrics_visit;
void fabric_metrics_print(FILE *out, const struct fabric_source *source);

#endif
