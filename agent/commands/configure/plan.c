#include <string.h>

#include "agent/apply/apply.h"
#include "agent/apply/verdicts.h"
#include "agent/commands/commands.h"
#include "agent/fabric/cluster_plan.h"
#include "agent/state/hold.h"
#include "agent/state/journal_store.h"
#include "common/base/log.h"
#include "common/json/put.h"
#include "exporters/terminal/changes.h"
#include "probes/peers/host_list.h"

/* `plan` is how a policy is tried, and only the commands that probe read its peers. */
static void warn_of_bad_peers(const struct policy *policy)
{
	host_list hosts = { 0 };
	struct error err;

	if (host_list_is_literal(policy->peers) &&
	    host_list_parse(policy->peers, strlen(policy->peers), &hosts, &err) < 0)
		log_warning("%s: peers: %s", policy->source, err.text);
	host_list_free(&hosts);
}

static void preview(const struct policy *policy, const struct survey *survey, change_list *changes)
{
	struct course *courses = verdicts_take(policy, survey, &(struct apply_rules){ 0 }, false);
	char why[WHY_SIZE];

	verdicts_explain_limits(survey);
	verdicts_warn_of_new_classes(policy, survey);
	array_each(device, &survey->host.devices) {
		const struct course *course = &courses[device - survey->host.devices.items];

		plan_list(device, &course->plan, course->now, CHANGE_PLANNED, NULL, changes);
		verdicts_list_unwritten(survey, device, course, changes);
	}
	courses_free(&survey->host, courses);
	if (changes->count && hold_is_on(policy, why))
		log_info("only `roceguard apply` would write these: %s", why);
}

enum exit_code command_plan(const struct options *options, const struct policy *policy)
{
	change_list changes = { 0 };
	struct survey survey;

	warn_of_bad_peers(policy);
	if (options->hosts)
		return cluster_plan(options, policy);
	survey_take(policy, 0, &survey);
	if (survey.intent == INTENT_HOST)
		log_warning(APPLY_LEAVES_HOST_ALONE);
	else
		preview(policy, &survey, &changes);
	if (journal_exists(JOURNAL_OPEN))
		log_warning("an apply or rollback is under way or was cut short; the next one "
			    "recovers it first");
	if (options->json)
		json_print(stdout, changes_to_json(&changes));
	else
		changes_print(stdout, &changes, true);
	array_free(&changes);
	survey_free(&survey);
	return EXIT_READY;
}
