/* Reads the reports of other hosts, of any version, and trusts nothing in them. Thread-safe. */
#ifndef ROCEGUARD_COMMON_JSON_FLEET_H
#define ROCEGUARD_COMMON_JSON_FLEET_H

#include <json-c/json.h>

#include "common/base/error.h"
#include "common/model/fleet.h"

enum {
	MAX_REPORT_BYTES = 4 * 1024 * 1024,
	MAX_REPORT_VALUES = 200000,
	MAX_REPORT_PORTS = 256,
	MAX_REPORT_PATHS = 4096,
	MAX_REPORT_SYMPTOMS = 4096,
};

/*
 * Reads a report, or what --save made of one, into a host that is all zero. `text` has a
 * terminator after `length` bytes. Returns 0, or -EINVAL with err set and the host untouched.
 */
int fleet_host_parse(const char *text, size_t length, struct fleet_host *host, struct error *err);
/* The same from JSON that is parsed. */
int fleet_host_read(struct json_object *json, struct fleet_host *host, struct error *err);
/* Adds the pause incidents of a daemon's /v1/incidents to a host. */
int fleet_incidents_parse(const char *text, size_t length, struct fleet_host *host,
			  struct error *err);

#endif
