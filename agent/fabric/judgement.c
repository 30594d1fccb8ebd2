#include "agent/fabric/judgement.h"

#include <unistd.h>

#include "diagnosis/fabric/analyse.h"
#include "exporters/page/fabric_html.h"
#include "exporters/terminal/fabric.h"

void episode_analyse(struct episode *episode, const struct policy *policy, bool strict)
{
	episode->fleet.switch_names = &policy->switch_names;
	fleet_analyse(&episode->fleet, &episode->analysis);
	array_each(cause, &episode->analysis.causes)
		policy_grade(policy, &(finding_list){ .items = &cause->finding, .count = 1 });
	fleet_conclude(&episode->fleet, &episode->analysis, strict);
}

void episode_free(struct episode *episode)
{
	analysis_free(&episode->analysis);
	fleet_free(&episode->fleet);
}

enum exit_code verdict_exit_code(enum verdict verdict)
{
	return verdict == VERDICT_NOT_READY ? EXIT_HOST_FAULT
	       : verdict == VERDICT_UNKNOWN ? EXIT_UNKNOWN
					    : EXIT_READY;
}

void episode_print_page(FILE *out, const void *context)
{
	const struct episode *episode = context;

	fabric_html_print(out, &episode->fleet, &episode->analysis, NULL);
}

void episode_print_json(FILE *out, const void *context)
{
	const struct episode *episode = context;
	char own_name[256] = "";

	gethostname(own_name, sizeof(own_name) - 1);
	fabric_print_json(out, &episode->fleet, &episode->analysis, own_name);
}
