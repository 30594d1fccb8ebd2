#include "agent/apply/apply.h"
#include "agent/apply/journal_store.h"
#include "agent/commands/commands.h"
#include "common/log.h"
#include "exporters/changes.h"
#include "exporters/json.h"

enum exit_code command_plan(const struct options *options, const struct policy *policy)
{
	change_list changes = { 0 };
	struct survey survey;

	survey_take(policy, 0, &survey);
	apply_explain_limits(&survey);
	if (journal_exists(JOURNAL_OPEN))
		log_warning("an apply or rollback is under way or was cut short; the next one "
			    "recovers it first");
	apply_preview(&survey, &changes);
	if (options->json)
		json_print(stdout, changes_to_json(&changes));
	else
		changes_print(stdout, &changes, true);
	array_free(&changes);
	survey_free(&survey);
	return EXIT_READY;
}
