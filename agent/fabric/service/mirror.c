#include "agent/fabric/service/mirror.h"

#include "agent/fabric/collector.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#define LIST_PERIOD_NS (30 * NS_PER_S)
#define ROUND_LIMIT_NS (120 * NS_PER_S)
/* The counts of a report that has no news still grow old. */
#define RENEWAL_NS (60 * NS_PER_S)

enum {
	/* Each is of one round, and keeps that of a large cluster short. */
	MOST_RENEWALS = 1000,
	MOST_SILENT_ASKED = 200,
	/* One answer that is late is not yet silence. */
	SILENT_FAILURES = 2,
};

typedef ARRAY(struct mirrored *) mirrored_refs;

static int compare_name(const void *name, const void *mirrored)
{
	return strverscmp(name, ((const struct mirrored *)mirrored)->host.name);
}

/* Hosts that stay keep their reports. */
static void follow_list(struct mirror *mirror)
{
	__typeof__(mirror->hosts) before = mirror->hosts;

	memset(&mirror->hosts, 0, sizeof(mirror->hosts));
	array_each(listed, fan_out_hosts(mirror->fan)) {
		struct mirrored *fresh = array_push(&mirror->hosts);
		const struct mirrored *known = NULL;
		char name[PEER_NAME_SIZE];

		host_format(listed, name);
		if (before.count)
			known = bsearch(name, before.items, before.count, sizeof(*before.items),
					compare_name);
		if (known) {
			*fresh = *known;
			fleet_host_copy(&fresh->host, &known->host);
		} else {
			fresh->host = fleet_host_silent(name, "it has not been asked yet");
		}
	}
	array_each(old, &before)
		fleet_host_free(&old->host);
	array_free(&before);
}

static void target_for(void *context, uint32_t index, char target[TARGET_SIZE])
{
	const struct mirrored *mirrored = &((const struct mirror *)context)->hosts.items[index];
	const char *gist = mirrored->host.gist;

	text_format(target, TARGET_SIZE, "report?brief");
	if (!mirrored->due && mirrored->host.state == HOST_REPORTED && gist[0] &&
	    !gist[strspn(gist, "0123456789abcdef")])
		text_append(target, TARGET_SIZE, "&unless=%s", gist);
}

static void on_answer(void *context, uint32_t index, const struct http_result *result)
{
	struct mirror *mirror = context;
	struct mirrored *mirrored = &mirror->hosts.items[index];
	struct fleet_host fresh;

	if (!result->problem && mirrored->host.state == HOST_REPORTED &&
	    text_equal(result->body, GIST_UNCHANGED)) {
		mirrored->failures = 0;
		return;
	}
	fresh = fleet_host_silent(mirrored->host.name, "");
	collector_take_report(&fresh, result, 0);
	mirrored->failures = fresh.state == HOST_REPORTED ? 0 : mirrored->failures + 1;
	if (!mirrored->failures || mirrored->failures >= SILENT_FAILURES ||
	    mirrored->host.state != HOST_REPORTED) {
		fleet_host_free(&mirrored->host);
		fleet_host_copy(&mirrored->host, &fresh);
		mirrored->renewed_ns = clock_now_ns();
		mirror->reports += !mirrored->failures;
	}
	fleet_host_free(&fresh);
}

/* A fault is placed by the paths that are sound, whose hosts have no news to tell. */
static bool has_failing_paths(const struct mirror *mirror)
{
	array_each(mirrored, &mirror->hosts)
		array_each(symptom, &mirrored->host.symptoms)
			if (symptom->status >= STATUS_WARN &&
			    text_starts_with(symptom->name, "path."))
				return true;
	return false;
}

static int longest_unrenewed_first(const void *a, const void *b)
{
	return COMPARE((*(struct mirrored *const *)a)->renewed_ns,
		       (*(struct mirrored *const *)b)->renewed_ns);
}

/* The silent come last, as they hold their places longest. */
static void choose(struct mirror *mirror, host_indices *chosen)
{
	int64_t old_ns = clock_now_ns() - (has_failing_paths(mirror) ? 0 : RENEWAL_NS);
	mirrored_refs order = { 0 };
	size_t renewals = 0;
	size_t silent = 0;

	array_each(mirrored, &mirror->hosts)
		*array_push(&order) = mirrored;
	array_sort(&order, longest_unrenewed_first);
	array_each(each, &order) {
		if ((*each)->failures >= SILENT_FAILURES)
			continue;
		(*each)->due = (*each)->renewed_ns < old_ns && renewals++ < MOST_RENEWALS;
		*array_push(chosen) = (uint32_t)(*each - mirror->hosts.items);
	}
	array_each(each, &order)
		if ((*each)->failures >= SILENT_FAILURES && silent++ < MOST_SILENT_ASKED)
			*array_push(chosen) = (uint32_t)(*each - mirror->hosts.items);
	array_free(&order);
}

void mirror_update(struct mirror *mirror)
{
	host_indices chosen = { 0 };

	if (fan_out_follow_list(mirror->fan, LIST_PERIOD_NS) || !mirror->hosts.count)
		follow_list(mirror);
	choose(mirror, &chosen);
	fan_out_ask(mirror->fan,
		    &(struct fan_out_round){ NULL, &chosen, clock_now_ns() + ROUND_LIMIT_NS,
					     on_answer, mirror, target_for, mirror->patience_ns });
	array_free(&chosen);
}

void mirror_copy(const struct mirror *mirror, struct fleet *fleet)
{
	fleet->listed = true;
	array_each(mirrored, &mirror->hosts)
		fleet_host_copy(array_push(&fleet->hosts), &mirrored->host);
}
