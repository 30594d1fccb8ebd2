#include "common/model/cluster/timeline.h"

#include <math.h>
#include <sys/param.h>

/* A cause that is back so soon is the same one. */
#define GAP_SECONDS 30.0

enum {
	MOST_ENTRIES = 500
};

/* The entry of that cause whose time is near that span. */
static struct timeline_entry *find(const cause_timeline *timeline, const char *key, double from,
				   double to)
{
	array_each(entry, timeline)
		if (text_equal(entry->key, key) &&
		    (entry->lasts || from <= entry->to + GAP_SECONDS) &&
		    to >= entry->from - GAP_SECONDS)
			return entry;
	return NULL;
}

/* NULL if it is full of causes that last. */
static struct timeline_entry *make_room(cause_timeline *timeline)
{
	struct timeline_entry *oldest = NULL;

	if (timeline->count < MOST_ENTRIES)
		return array_push(timeline);
	array_each(entry, timeline)
		if (!entry->lasts && (!oldest || entry->to < oldest->to))
			oldest = entry;
	return oldest;
}

static struct timeline_entry *enter(cause_timeline *timeline, const struct fleet *fleet,
				    const struct cause *cause, double from, double to)
{
	struct timeline_entry fresh = {
		.id = cause->finding.id, .status = cause->finding.status, .from = from, .to = to
	};
	struct timeline_entry *entry;

	cause_format_key(fleet, cause, fresh.key, sizeof(fresh.key));
	entry = find(timeline, fresh.key, from, to);
	if (!entry && (entry = make_room(timeline)))
		*entry = fresh;
	if (!entry)
		return NULL;
	if (to >= entry->to)
		TEXT_COPY(entry->summary, cause->finding.summary);
	entry->status = MAX(entry->status, fresh.status);
	entry->from = fmin(entry->from, from);
	entry->to = fmax(entry->to, to);
	return entry;
}

static int latest_first(const void *a, const void *b)
{
	return COMPARE(((const struct timeline_entry *)b)->from,
		       ((const struct timeline_entry *)a)->from);
}

void timeline_add(cause_timeline *timeline, const struct fleet *fleet, const struct cause *cause,
		  double from, double to)
{
	enter(timeline, fleet, cause, from, to);
	array_sort(timeline, latest_first);
}

void timeline_follow(cause_timeline *timeline, const struct fleet *fleet,
		     const struct analysis *analysis, double now)
{
	for (size_t i = 0; i < MIN(analysis->causes.count, MOST_ENTRIES); i++) {
		const struct cause *cause = &analysis->causes.items[i];
		struct timeline_entry *entry =
			cause->finding.waived
				? NULL
				: enter(timeline, fleet, cause,
					cause->onset > 0 ? fmin(cause->onset, now) : now, now);

		if (entry)
			entry->lasts = true;
	}
	array_each(entry, timeline)
		entry->lasts = entry->lasts && entry->to >= now;
	array_sort(timeline, latest_first);
}

bool timeline_has(const cause_timeline *timeline, const struct fleet *fleet,
		  const struct cause *cause)
{
	char key[sizeof(timeline->items->key)];

	cause_format_key(fleet, cause, key, sizeof(key));
	return find(timeline, key, INFINITY, INFINITY);
}
