#include "exporters/counters_json.h"

#include "common/clock.h"
#include "exporters/json.h"

static struct json_object *member(struct json_object *object, const char *key)
{
	struct json_object *found = json_object_object_get(object, key);

	return found ? found : json_put_object(object, key);
}

/* As name, then direction, then priority, for those that the counter has. */
static void put_total(struct json_object *object, const struct counter_set *totals,
		      struct counter_key key)
{
	const struct counter_kind *kind = &counter_kinds[key.counter];
	const char *name = kind->name;

	if (kind->flags & COUNTER_BY_DIRECTION) {
		object = member(object, name);
		name = direction_name(key.direction);
	}
	if (kind->flags & COUNTER_BY_PRIORITY) {
		object = member(object, name);
		name = priority_name(key.priority);
	}
	json_put_real(object, name, counter_get(totals, key),
		      kind->flags & COUNTER_MICROSECONDS ? 6 : 0);
}

struct json_object *counters_to_json(const struct port_counters *counters)
{
	struct json_object *object = must(json_object_new_object());
	struct json_object *totals;
	struct json_object *peaks;
	struct json_object *recent;

	json_put_text(object, "port", counters->port);
	if (counters->sampled_ns)
		json_put_real(object, "time", clock_unix_seconds(counters->sampled_ns), 3);
	json_put_bool(object, "stale", counters->stale);
	peaks = json_put_object(object, "pause_peak_ratio");
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++)
		json_put_real(peaks, direction_name(pause), counters->pause_peak[pause], 3);
	recent = json_put_object(object, "pause_percent");
	json_put_real(recent, "seconds", counters->pause_share_seconds, 1);
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++)
		json_put_real(recent, direction_name(pause), 100 * counters->pause_share[pause], 1);
	totals = json_put_object(object, "totals");
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
		if (counters->totals.sources[slot])
			put_total(totals, &counters->totals, counter_key(slot));
	return object;
}
