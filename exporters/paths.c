#include "exporters/paths.h"

#include <inttypes.h>

#include "exporters/json.h"

struct json_object *path_to_json(const struct path *path)
{
	struct json_object *object = must(json_object_new_object());

	json_put_text(object, "port", path->port);
	json_put_text(object, "peer", path->peer);
	json_put_integer(object, "sent", (int64_t)path->sent);
	json_put_integer(object, "lost", (int64_t)path->lost);
	return object;
}

void paths_print(FILE *out, const struct report *report)
{
	array_each(path, &report->paths)
		fprintf(out, "%s to %s: %" PRIu64 " of %" PRIu64 " lost\n", path->port, path->peer,
			path->lost, path->sent);
}
