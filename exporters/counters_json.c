#include "exporters/counters_json.h"

#include "exporters/json.h"

struct json_object *counters_to_json(const struct port_counters *counters)
{
	struct json_object *object = must(json_object_new_object());

	json_put_text(object, "port", counters->port);
	return object;
}
