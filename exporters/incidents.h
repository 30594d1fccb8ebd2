/* The flight recorder's contents as JSON, and that JSON for the terminal. */
#ifndef ROCEGUARD_EXPORTERS_INCIDENTS_H
#define ROCEGUARD_EXPORTERS_INCIDENTS_H

#include <json-c/json.h>
#include <stdio.h>

#include "common/incident.h"

/* The caller releases it with json_object_put(). */
struct json_object *incidents_to_json(const char *host, const incident_list *incidents);
/* Whether a server's answer is what incidents_to_json() makes. */
bool incidents_valid(struct json_object *answer);
/* Takes a valid answer. Without `all_samples`, prints only those around each onset. */
void incidents_print(FILE *out, struct json_object *answer, bool all_samples);

#endif
