/* A report and its parts as JSON, both ways. Each reads into what is all zero. */
#ifndef ROCEGUARD_COMMON_JSON_REPORT_H
#define ROCEGUARD_COMMON_JSON_REPORT_H

#include "common/json/codec.h"
#include "common/model/report.h"

enum {
	REPORT_SCHEMA = 1
};

void code_report(struct codec at, struct report *report);
/* Only its head and ports, in the exact form. A read fails unless it is of this version. */
bool code_settings_report(struct codec at, struct report *report);
void code_finding(struct codec at, struct finding *finding);
void code_other_device(struct codec at, struct other_device *other);
void code_job_use(struct codec at, struct job_use *use);
void code_health(struct codec at, struct port_health *health);
void code_quality(struct codec at, struct link_quality *quality);
void code_port(struct codec at, struct port *port);
void code_neighbour(struct codec at, struct neighbour *neighbour);
void code_path(struct codec at, struct path *path);
/* After the paths, which they refer to. */
void code_flows(struct codec at, struct report *report);
void code_probe_stats(struct codec at, struct probe_stats *stats);
void code_counters(struct codec at, struct port_counters *counters);
void code_load(struct codec at, struct port_load *load);

/* The caller releases these with json_object_put(). */
/* What `cables --json` prints. */
struct json_object *cables_to_json(const struct report *report);
struct json_object *report_to_json(const struct report *report, enum json_form form);
struct json_object *finding_to_json(const struct finding *finding);
void json_put_evidence(struct json_object *object, const evidence_bytes *evidence);

#endif
