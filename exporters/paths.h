/* Probe results as JSON and for the terminal. */
#ifndef ROCEGUARD_EXPORTERS_PATHS_H
#define ROCEGUARD_EXPORTERS_PATHS_H

#include <json-c/json.h>
#include <stdio.h>

#include "common/report.h"

struct json_object *path_to_json(const struct path *path);
/* Prints nothing if there are no paths. */
void paths_print(FILE *out, const struct report *report);

#endif
