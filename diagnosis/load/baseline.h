/* An earlier run of `accept`, from its report.json, and what has changed since. Pure. */
#ifndef ROCEGUARD_DIAGNOSIS_LOAD_BASELINE_H
#define ROCEGUARD_DIAGNOSIS_LOAD_BASELINE_H

#include <json-c/json.h>

#include "common/base/error.h"
#include "common/model/analysis.h"

enum {
	MAX_BASELINE_BYTES = 64 * 1024 * 1024
};

struct baseline {
	struct json_object *report;
	ARRAY(struct usual_rate {
		uint32_t link_mbps;
		double bits_per_second;
	})
	rates;
};

/* Fills one that is all zero. Returns 0 or -EINVAL. */
int baseline_parse(const char *text, struct baseline *baseline, struct error *err);
void baseline_free(struct baseline *baseline);
/* What its median port of that speed reached; or 0. */
double baseline_rate(const struct baseline *baseline, uint32_t link_mbps);
/* Fills analysis.changes, for the hosts that `now` has. */
void baseline_compare(const struct baseline *before, const struct baseline *now,
		      struct analysis *analysis);

#endif
