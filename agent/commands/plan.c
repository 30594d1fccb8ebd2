#include <string.h>

#include "agent/apply/apply.h"
#include "agent/apply/journal_store.h"
#include "agent/commands/commands.h"
#include "common/log.h"
#include "exporters/changes.h"
#include "exporters/json.h"
#include "probes/host_list.h"

/* `plan` is how a policy is tried, and only the commands that probe read its peers. */
static void warn_of_bad_peers(const struct policy *policy)
{
	host_list hosts = { 0 };
	struct error err;

	if (policy->peers[0] != '@' && !host_list_is_url(policy->peers) &&
	    host_list_parse(policy->peers, strlen(policy->peers), &hosts, &err) < 0)
		log_warning("%s: peers: %s", policy->source, err.text);
	host_list_free(&hosts);
}

enum exit_code command_plan(const struct options *options, const struct policy *policy)
{
	change_list changes = { 0 };
	struct survey survey;

	warn_of_bad_peers(policy);
	survey_take(policy, 0, &survey);
	if (survey.intent == INTENT_HOST)
		log_warning(APPLY_LEAVES_HOST_ALONE);
	else
		apply_explain_limits(&survey);
	if (journal_exists(JOURNAL_OPEN))
		log_warning("an apply or rollback is under way or was cut short; the next one "
			    "recovers it first");
	if (survey.intent != INTENT_HOST)
		apply_preview(&survey, &changes);
	if (options->json)
		json_print(stdout, changes_to_json(&changes));
	else
		changes_print(stdout, &changes, true);
	array_free(&changes);
	survey_free(&survey);
	return EXIT_READY;
}
