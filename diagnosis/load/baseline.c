#include "diagnosis/load/baseline.h"

#include <errno.h>
#include <math.h>

#include "common/base/moment.h"
#include "common/base/name_list.h"
#include "common/json/get.h"
#include "common/json/parse.h"

/* A rate has changed if the lesser is under this share of the greater. */
#define SAME_SHARE 0.8
#define FASTEST 1e18

enum {
	MOST_DEPTH = 16,
	MOST_VALUES = 4000000,
};

static struct json_object *list_of(const struct baseline *run, const char *key)
{
	return json_get_member(run->report, key, json_type_array);
}

static uint32_t speed_of(struct json_object *port)
{
	return (uint32_t)json_get_count(port, "speed_mbps", UINT32_MAX);
}

static void add_usual_rate(struct baseline *baseline, uint32_t link_mbps)
{
	ARRAY(double) rates = { 0 };
	struct json_object *port;

	json_each(port, list_of(baseline, "ports"))
		if (speed_of(port) == link_mbps &&
		    json_get_real(port, "bits_per_second", FASTEST) > 0)
			*array_push(&rates) = json_get_real(port, "bits_per_second", FASTEST);
	*array_push(&baseline->rates) =
		(struct usual_rate){ link_mbps, quantile(rates.items, rates.count, 0.5) };
	array_free(&rates);
}

int baseline_parse(const char *text, struct baseline *baseline, struct error *err)
{
	struct json_object *port;

	if (json_text_whole(&text, (struct json_limits){ MOST_DEPTH, MOST_VALUES },
			    &baseline->report, err) < 0)
		return -EINVAL;
	if (!list_of(baseline, "hosts") || !list_of(baseline, "ports") ||
	    !list_of(baseline, "findings"))
		return error_set(err, -EINVAL, "it is not the report of roceguard accept");
	json_each(port, list_of(baseline, "ports"))
		if (json_get_real(port, "bits_per_second", FASTEST) > 0 &&
		    baseline_rate(baseline, speed_of(port)) <= 0)
			add_usual_rate(baseline, speed_of(port));
	return 0;
}

void baseline_free(struct baseline *baseline)
{
	json_object_put(baseline->report);
	array_free(&baseline->rates);
}

double baseline_rate(const struct baseline *baseline, uint32_t link_mbps)
{
	array_each(rate, &baseline->rates)
		if (rate->link_mbps == link_mbps)
			return rate->bits_per_second;
	return 0;
}

/* What tells an item of a list from the others: up to four of its texts. */
struct name {
	char text[2 * PEER_NAME_SIZE];
};

typedef const char *const key_list[5];

static key_list host_keys = { "name" };
static key_list port_keys = { "host", "name" };
static key_list finding_keys = { "id", "host", "port", "switch" };

static struct name name_of(struct json_object *item, key_list keys)
{
	struct name name = { "" };

	for (; *keys; keys++)
		if (json_get_text(item, *keys)[0])
			TEXT_APPEND(name.text, "%s%s", name.text[0] ? " " : "",
				    json_get_text(item, *keys));
	return name;
}

/* The caller releases it. */
static struct json_object *index_by(struct json_object *list, key_list keys)
{
	struct json_object *index = must(json_object_new_object());
	struct json_object *item;

	json_each(item, list)
		json_object_object_add(index, name_of(item, keys).text, json_object_get(item));
	return index;
}

static void compare_text(struct analysis *analysis, const char *what, struct json_object *before,
			 struct json_object *now, const char *key)
{
	const char *was = json_object_get_string(json_object_object_get(before, key));
	const char *is = json_object_get_string(json_object_object_get(now, key));

	if (was && is && was[0] && is[0] && !text_equal(was, is))
		NOTE(&analysis->changes, "%s: %s was %s, and is %s", what, key, was, is);
}

static void compare_rate(struct analysis *analysis, const char *what, struct json_object *before,
			 struct json_object *now, const char *key)
{
	double was = json_get_real(before, key, FASTEST);
	double is = json_get_real(now, key, FASTEST);

	if (was < SAME_SHARE * is || is < SAME_SHARE * was)
		NOTE(&analysis->changes, "%s reached %s, and now %s", what, rate_text(was).text,
		     rate_text(is).text);
}

static void compare_ports(const struct baseline *before, const struct baseline *now,
			  struct analysis *analysis)
{
	static const char *const keys[] = { "leaf",   "switch_port", "speed_mbps",
					    "driver", "firmware",    "serial" };
	struct json_object *earlier = index_by(list_of(before, "ports"), port_keys);
	struct json_object *port;

	json_each(port, list_of(now, "ports")) {
		struct name name = name_of(port, port_keys);
		struct json_object *was = json_object_object_get(earlier, name.text);
		bool heard = json_get_text(was, "switch_port")[0] &&
			     json_get_text(port, "switch_port")[0];

		/* Without LLDP, a leaf's name depends on which hosts took part. */
		for (size_t i = heard ? 0 : 1; i < COUNT_OF(keys); i++)
			compare_text(analysis, name.text, was, port, keys[i]);
		compare_rate(analysis, name.text, was, port, "bits_per_second");
	}
	json_object_put(earlier);
}

static bool is_raised(struct json_object *finding)
{
	const char *status = json_get_text(finding, "status");

	return text_equal(status, status_name(STATUS_FAIL)) ||
	       text_equal(status, status_name(STATUS_WARN));
}

/* Those of `run` that `other` lacks, and that are about a host in `tested` or, if `whole`, none. */
static void note_findings(const struct baseline *run, const struct baseline *other,
			  struct json_object *tested, bool whole, const char *word,
			  struct analysis *analysis)
{
	struct json_object *others = index_by(list_of(other, "findings"), finding_keys);
	struct json_object *finding;

	json_each(finding, list_of(run, "findings")) {
		const char *host = json_get_text(finding, "host");
		struct name name = name_of(finding, finding_keys);

		if (!is_raised(finding) || is_raised(json_object_object_get(others, name.text)) ||
		    !(host[0] ? json_object_object_get(tested, host) != NULL : whole))
			continue;
		NOTE(&analysis->changes, "%s: %s: %s", word, name.text,
		     json_get_text(finding, "summary"));
		json_object_object_add(others, name.text, json_object_get(finding));
	}
	json_object_put(others);
}

/* The hosts that reported, and all of whose ports carried load. The caller releases it. */
static struct json_object *index_tested(const struct baseline *run)
{
	struct json_object *tested = index_by(list_of(run, "ports"), (key_list){ "host" });
	struct json_object *port;

	json_each(port, list_of(run, "ports"))
		if (!(json_get_real(port, "bits_per_second", FASTEST) > 0))
			json_object_object_del(tested, json_get_text(port, "host"));
	return tested;
}

void baseline_compare(const struct baseline *before, const struct baseline *now,
		      struct analysis *analysis)
{
	struct json_object *earlier = index_by(list_of(before, "hosts"), host_keys);
	struct json_object *listed = index_by(list_of(now, "hosts"), host_keys);
	struct json_object *tested = index_tested(now);
	struct name_list added = { 0 };
	struct json_object *host;
	size_t shared = 0;
	bool whole = true;

	json_each(host, list_of(now, "hosts")) {
		struct json_object *was =
			json_object_object_get(earlier, json_get_text(host, "name"));

		shared += was != NULL;
		if (!was)
			name_list_add(&added, "%s", json_get_text(host, "name"));
		compare_text(analysis, json_get_text(host, "name"), was, host, "grade");
	}
	/* Nothing is mended that was not tested again. */
	json_each(host, list_of(before, "hosts"))
		whole = whole && json_object_object_get(tested, json_get_text(host, "name"));
	if (added.count)
		NOTE(&analysis->changes, "new hosts: %s", name_list_end(&added));
	note_findings(now, before, listed, true, "new", analysis);
	note_findings(before, now, tested, whole, "mended", analysis);
	if (whole && !added.count)
		compare_rate(
			analysis, "the bisection", json_object_object_get(before->report, "load"),
			json_object_object_get(now->report, "load"), "bisection_bits_per_second");
	compare_ports(before, now, analysis);
	if (!analysis->changes.count)
		NOTE(&analysis->changes, "nothing on these %zu host%s since %s", shared,
		     plural(shared), moment_text(json_get_time(before->report, "time")).text);
	json_object_put(earlier);
	json_object_put(listed);
	json_object_put(tested);
}
