/* What a daemon tells a `check`. It is JSON since, after an upgrade, the daemon is the older. */
#ifndef ROCEGUARD_EXPORTERS_HELD_JSON_H
#define ROCEGUARD_EXPORTERS_HELD_JSON_H

#include <json-c/json.h>

#include "common/finding.h"

enum {
	MAX_HELD = 256,
	MAX_HELD_BYTES = 1024 * 1024,
};

struct held {
	int64_t written_ns;
	finding_list findings;
};

struct json_object *held_to_json(const struct held *held);
/*
 * Appends the findings that this version knows, without their waivers. Returns false, having added
 * none, unless the text starts with such JSON.
 */
bool held_parse(const char *text, struct held *held);

#endif
