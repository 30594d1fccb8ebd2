#include <string.h>

#include "agent/commands/commands.h"
#include "agent/observe.h"
#include "common/log.h"
#include "exporters/json.h"
#include "policies/draft.h"
#include "policies/policy_write.h"

/* A set-up that contradicts itself gives a draft that does. */
static void warn_of_faults(const struct survey *survey, struct json_object *draft)
{
	const char *text = json_object_to_json_string(draft);
	struct policy *policy = must_alloc(1, sizeof(*policy));
	struct error err;

	if (policy_parse("the draft", text, strlen(text), policy, &err) < 0)
		log_warning("this host's settings contradict each other, so edit the draft: %s",
			    err.text);
	array_each(device, &survey->host.devices)
		if (device->port.settings.unreadable && !device->port.virtual_function)
			log_warning("%s: some settings cannot be read, so the draft has the "
				    "defaults for them",
				    device->port.name);
	array_each(lost, &survey->host.lost)
		log_warning("%s was a rail and is not in use now, so the draft leaves it out",
			    lost->port.name);
	free(policy);
}

static void print_draft(const struct policy *in_force, struct survey *survey)
{
	struct policy *policy = must_alloc(1, sizeof(*policy));
	struct json_object *draft;

	policy_init(policy);
	memcpy(policy->tool_directory, in_force->tool_directory, sizeof(policy->tool_directory));
	survey_read_setups(survey);
	draft_policy(&survey->host, survey->setups, policy);
	draft = policy_ports_to_json(policy);
	json_put_text(draft, "mode", "observe");
	warn_of_faults(survey, draft);
	json_print(stdout, draft);
	free(policy);
}

enum exit_code command_init(const struct options *options, const struct policy *policy)
{
	enum exit_code code = EXIT_READY;
	struct survey survey;

	(void)options;
	survey_take(policy, SETTINGS_DCQCN, &survey);
	if (survey.host.devices.count) {
		print_draft(policy, &survey);
	} else {
		log_error("%s; %s", survey.host.no_ports.reason, survey.host.no_ports.fix);
		code = EXIT_UNKNOWN;
	}
	survey_free(&survey);
	return code;
}
