/* Every metric, and its series in a report. Names and labels are public: never change one. */
#ifndef ROCEGUARD_EXPORTERS_METRIC_TABLE_H
#define ROCEGUARD_EXPORTERS_METRIC_TABLE_H

#include "common/incident.h"
#include "common/report.h"

struct metric_source {
	const struct report *report;
	const tally_list *tallies; /* NULL outside the daemon */
	int64_t now_ns;
};

struct metric {
	const char *name;
	const char *type;
	const char *help;
};

struct label {
	const char *name;
	const char *value;
};

struct series {
	const char *suffix;         /* of a histogram's parts; otherwise "" */
	const struct label *labels; /* the last has no name */
	double value;
};

struct metric_visitor {
	/* For every metric, even one that has no series; `metric` lasts until the next call. */
	void (*on_metric)(void *context, const struct metric *metric);
	void (*on_series)(void *context, const struct series *series);
	void *context;
};

/* What is unknown or stale has no series. */
void metrics_visit(const struct metric_source *source, const struct metric_visitor *visitor);

#endif
