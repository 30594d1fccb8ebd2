#include "agent/fabric/cluster_plan.h"

#include <errno.h>
#include <sys/param.h>

#include "agent/fabric/daemon_client.h"
#include "agent/fabric/fan_out.h"
#include "common/base/log.h"
#include "common/base/name_list.h"
#include "common/json/fleet.h"
#include "common/json/get.h"
#include "common/json/put.h"
#include "common/json/report.h"
#include "exporters/terminal/changes.h"
#include "host/adapters/family.h"
#include "policies/plan/preview.h"

#define UNCHECKED                                                                                  \
	"whether a port is busy, what its switch says, DSCP entries that an earlier policy made, " \
	"and ports that the daemons' own policy leaves out"

/* The hosts that would change alike, or that gave no report for one reason. */
struct group {
	host_indices hosts;
	change_list changes;
	char problem[200];
};

struct survey_of_hosts {
	const struct policy *policy;
	const host_list *hosts;
	ARRAY(struct group) groups;
	setting_set unseen;
};

static const struct adapter *adapter_of(const struct port *port)
{
	return &family_of(port)->adapter;
}

static bool is_alike(const struct group *first, const struct group *second)
{
	bool alike = first->changes.count == second->changes.count &&
		     text_equal(first->problem, second->problem);

	for (size_t i = 0; alike && i < first->changes.count; i++) {
		const struct change *ours = &first->changes.items[i];
		const struct change *theirs = &second->changes.items[i];

		alike = ours->setting == theirs->setting && ours->state == theirs->state &&
			text_equal(ours->port, theirs->port) &&
			text_equal(ours->from, theirs->from) && text_equal(ours->to, theirs->to);
	}
	return alike;
}

static void preview(struct survey_of_hosts *survey, const char *body, struct group *group)
{
	struct report report = { 0 };
	struct error err;
	struct json_object *json = daemon_parse_answer(body, "ports", &err);

	if (!json)
		TEXT_FORMAT(group->problem, "it %s", err.text);
	else if (json_get_length(json_object_object_get(json, "ports")) > MAX_REPORT_PORTS ||
		 !code_settings_report(codec_reader(json, JSON_EXACT), &report))
		TEXT_COPY(group->problem,
			  "its roceguard is another version; run roceguard plan there");
	else if (plan_preview_count(survey->policy, &report) <
		 MAX(1, survey->policy->expected_ports))
		TEXT_FORMAT(group->problem,
			    "the policy takes %u of the ports that its daemon lists, which is too "
			    "few: see ports.match and ports.expect",
			    plan_preview_count(survey->policy, &report));
	else
		survey->unseen |=
			plan_preview(survey->policy, &report, adapter_of, &group->changes);
	report_free(&report);
	json_object_put(json);
}

static void on_answer(void *context, uint32_t host, const struct http_result *result)
{
	struct survey_of_hosts *survey = context;
	struct group fresh = { 0 };

	if (result->problem)
		TEXT_COPY(fresh.problem, result->problem);
	else
		preview(survey, result->body, &fresh);
	array_each(group, &survey->groups) {
		if (is_alike(group, &fresh)) {
			*array_push(&group->hosts) = host;
			array_free(&fresh.changes);
			return;
		}
	}
	*array_push(&fresh.hosts) = host;
	*array_push(&survey->groups) = fresh;
}

static int compare_indices(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int largest_first(const void *a, const void *b)
{
	const host_indices *first = &((const struct group *)a)->hosts;
	const host_indices *second = &((const struct group *)b)->hosts;

	return first->count != second->count ? COMPARE(second->count, first->count)
					     : compare_indices(first->items, second->items);
}

static void print_text(const struct survey_of_hosts *survey, const char *unseen)
{
	array_each(group, &survey->groups) {
		struct name_list names = { 0 };
		char name[PEER_NAME_SIZE];

		array_each(host, &group->hosts) {
			host_format(&survey->hosts->items[*host], name);
			name_list_add(&names, "%s", name);
		}
		printf("%zu host%s: %s\n", names.count, plural(names.count), name_list_end(&names));
		if (group->problem[0])
			printf("not known: %s\n", group->problem);
		else
			changes_print(stdout, &group->changes, true);
		putchar('\n');
	}
	printf("not checked: %s%s" UNCHECKED "\n", unseen, unseen[0] ? "; " : "");
}

static void print_json(const struct survey_of_hosts *survey, const char *unseen)
{
	struct json_object *root = must(json_object_new_object());
	struct json_object *list;

	json_put_integer(root, "schema", 1);
	list = json_put_array(root, "groups");
	array_each(group, &survey->groups) {
		struct json_object *object = changes_to_json(&group->changes);
		struct json_object *names = json_put_array(object, "hosts");
		char name[PEER_NAME_SIZE];

		json_object_object_del(object, "schema");
		array_each(host, &group->hosts) {
			host_format(&survey->hosts->items[*host], name);
			json_object_array_add(names, must(json_object_new_string(name)));
		}
		if (group->problem[0])
			json_put_text(object, "problem", group->problem);
		json_object_array_add(list, object);
	}
	list = json_put_array(root, "unchecked");
	if (unseen[0])
		json_object_array_add(list, must(json_object_new_string(unseen)));
	json_object_array_add(list, must(json_object_new_string(UNCHECKED)));
	json_print(stdout, root);
}

static enum exit_code conclude(struct survey_of_hosts *survey, bool json)
{
	enum exit_code code = EXIT_READY;
	char unseen[400] = "";

	array_each(group, &survey->groups) {
		array_sort(&group->hosts, compare_indices);
		code = group->problem[0] ? EXIT_UNKNOWN : code;
	}
	array_sort(&survey->groups, largest_first);
	if (survey->unseen)
		settings_name_all(survey->unseen, unseen, sizeof(unseen));
	(json ? print_json : print_text)(survey, unseen);
	array_each(group, &survey->groups) {
		array_free(&group->hosts);
		array_free(&group->changes);
	}
	array_free(&survey->groups);
	return code;
}

enum exit_code cluster_plan(const struct options *options, const struct policy *policy)
{
	int64_t deadline_ns = fan_out_deadline_ns(options->timeout_seconds);
	struct survey_of_hosts survey = { .policy = policy };
	enum exit_code code;
	struct fan_out *fan;
	struct error err;
	int rc;

	/* Without one, each host would go by its own set-up or by what it last applied. */
	if (policy->intent != INTENT_POLICY)
		return log_failure(EXIT_USAGE,
				   "plan --hosts previews a policy file: name one with --policy");
	rc = fan_out_open("--hosts", options->hosts, policy, deadline_ns, &fan, &err);
	if (rc < 0) {
		code = log_failure(rc == -EAGAIN ? EXIT_UNKNOWN : EXIT_USAGE, "%s", err.text);
	} else {
		survey.hosts = fan_out_hosts(fan);
		fan_out_ask(fan, &(struct fan_out_round){ "report?settings", NULL, deadline_ns,
							  on_answer, .context = &survey });
		code = conclude(&survey, options->json);
	}
	fan_out_close(fan);
	return code;
}
