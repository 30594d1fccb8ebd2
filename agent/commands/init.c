#include <string.h>

#include "agent/commands/commands.h"
#include "agent/observe.h"
#include "common/log.h"
#include "exporters/json.h"
#include "policies/draft.h"

/* The keys cannot say everything that a host can hold, so try the draft on the host itself. */
static void warn_of_misfit(struct json_object *draft)
{
	const char *text = json_object_to_json_string(draft);
	struct policy *policy = must_alloc(1, sizeof(*policy));
	struct report report = { 0 };
	struct error err;

	if (policy_parse("the draft", text, strlen(text), policy, &err) < 0)
		log_warning("this host's settings contradict each other, so edit the draft: %s",
			    err.text);
	else
		observe_host(policy, &report);
	array_each(finding, &report.findings)
		if (finding->status == STATUS_FAIL)
			log_warning("%s does not meet the draft: %s", finding->port,
				    finding->summary);
	report_free(&report);
	free(policy);
}

enum exit_code command_init(const struct options *options, const struct policy *policy)
{
	enum exit_code code = EXIT_READY;
	struct survey survey;

	(void)options;
	survey_take(policy, SETTINGS_DCQCN, &survey);
	if (survey.host.devices.count) {
		struct json_object *draft = draft_policy(&survey.host);

		array_each(device, &survey.host.devices)
			if (device->port.settings.unreadable)
				log_warning("%s: some settings cannot be read, so the draft has "
					    "the defaults for them",
					    device->port.name);
		warn_of_misfit(draft);
		json_print(stdout, draft);
	} else {
		log_error("%s; %s", survey.host.no_ports.reason, survey.host.no_ports.fix);
		code = EXIT_UNKNOWN;
	}
	survey_free(&survey);
	return code;
}
