/* What a fleet's JSON tells of a load test. */
#ifndef ROCEGUARD_EXPORTERS_JSON_LOAD_H
#define ROCEGUARD_EXPORTERS_JSON_LOAD_H

#include <json-c/json.h>

#include "common/model/analysis.h"

/* Its rates, and the hardware that a later run is compared by. */
void json_put_port_load(struct json_object *object, const struct fleet_port *port);
struct json_object *load_figures_to_json(const struct fleet *fleet,
					 const struct load_figures *figures);

#endif
