/* A port's counters as JSON. */
#ifndef ROCEGUARD_EXPORTERS_COUNTERS_JSON_H
#define ROCEGUARD_EXPORTERS_COUNTERS_JSON_H

#include <json-c/json.h>

#include "common/counter.h"

struct json_object *counters_to_json(const struct port_counters *counters);

#endif
