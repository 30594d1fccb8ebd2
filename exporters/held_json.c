#include "exporters/held_json.h"

#include "common/clock.h"
#include "common/json_text.h"
#include "common/text.h"
#include "exporters/json.h"
#include "exporters/loose_json.h"

enum {
	MAX_DEPTH = 8,
	MAX_VALUES = 100 * MAX_HELD,
};

struct json_object *held_to_json(const struct held *held)
{
	struct json_object *object = must(json_object_new_object());
	struct json_object *findings;

	json_put_integer(object, "written_ms", held->written_ns / NS_PER_MS);
	findings = json_put_array(object, "findings");
	array_each(finding, &held->findings)
		json_object_array_add(findings, finding_to_json(finding));
	return object;
}

static void read_evidence(struct json_object *evidence, struct finding *finding)
{
	json_object_object_foreach(evidence, given, value) {
		char key[64];

		TEXT_COPY(key, given);
		if (json_object_is_type(value, json_type_string))
			finding_add_text(finding, key, "%s", json_object_get_string(value));
		else
			finding_add_number(finding, key, json_object_get_double(value));
	}
}

static bool read_kind(struct json_object *object, struct finding *finding)
{
	finding->status = STATUS_FAIL;
	while (finding->status > STATUS_PASS &&
	       !text_equal(status_name(finding->status), loose_text(object, "status")))
		finding->status--;
	/* A blame that is new to us must not drain. */
	finding->blame = BLAME_HOST;
	while (finding->blame < BLAME_FABRIC &&
	       !text_equal(blame_name(finding->blame), loose_text(object, "blame")))
		finding->blame++;
	return finding->status != STATUS_PASS &&
	       finding_id_by_name(loose_text(object, "id"), &finding->id);
}

static void read_finding(struct json_object *object, finding_list *findings)
{
	struct json_object *evidence = loose_member(object, "evidence", json_type_object);
	double onset = loose_time(object, "onset");
	int64_t now_ns = clock_now_ns();
	double age_ns = (clock_unix_seconds(now_ns) - onset) * NS_PER_S;
	struct finding finding = { 0 };

	if (findings->count == MAX_HELD || !read_kind(object, &finding))
		return;
	if (onset > 0 && age_ns > -NS_PER_S && age_ns < (double)now_ns)
		finding.onset_ns = now_ns - (int64_t)age_ns;
	TEXT_COPY(finding.port, loose_text(object, "port"));
	TEXT_COPY(finding.peer, loose_text(object, "peer"));
	TEXT_COPY(finding.summary, loose_text(object, "summary"));
	TEXT_COPY(finding.fix, loose_text(object, "fix"));
	if (evidence)
		read_evidence(evidence, &finding);
	*array_push(findings) = finding;
}

bool held_parse(const char *text, struct held *held)
{
	struct json_object *root = NULL;
	struct json_object *findings;
	struct json_object *item;
	struct error err;

	/* The end of a longer, older text may follow it for a moment. */
	json_text_next(&text, (struct json_limits){ MAX_DEPTH, MAX_VALUES }, &root, &err);
	findings = loose_member(root, "findings", json_type_array);
	held->written_ns =
		(int64_t)loose_count(root, "written_ms", INT64_MAX / NS_PER_MS / 2) * NS_PER_MS;
	loose_each(item, findings)
		read_finding(item, &held->findings);
	json_object_put(root);
	return findings != NULL;
}
