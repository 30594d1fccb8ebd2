#include "agent/observe.h"

#include <sys/utsname.h>

#include "agent/host/irq.h"
#include "agent/host/job_files.h"
#include "agent/host/rivals.h"
#include "agent/host/runtime.h"
#include "agent/inventory.h"
#include "agent/known_rails.h"
#include "agent/surroundings.h"
#include "agent/vendors/family.h"
#include "common/clock.h"
#include "common/text.h"
#include "policies/readiness.h"
#include "policies/setup_rules.h"

void survey_take(const struct policy *policy, setting_set extra, struct survey *survey)
{
	struct host *host = &survey->host;

	*survey = (struct survey){ .taken_ns = clock_now_ns(), .intent = policy->intent };
	inventory_take(policy, false, host);
	array_each(device, &host->devices) {
		const struct port_policy *wishes = plan_policy_for(policy, host, device);

		/* Each optional setting costs a firmware command, or a vendor's tool. */
		device_read(device, (SETTINGS_ALL & ~SETTINGS_OPTIONAL) |
					    (wishes->named & ~wishes->ignored) | extra);
	}
	known_rails_compare(policy, host);
	survey->plans = must_alloc(host->devices.count, sizeof(*survey->plans));
	if (!host->devices.count)
		return;
	host->usable_cpus = irq_usable_cpus();
	rivals_find(host);
	array_each(device, &host->devices) {
		struct plan *plan = survey_plan(survey, device);

		plan_make(plan_policy_for(policy, host, device), host, device, plan);
		runtime_load_port(&device->port);
		device->port.pending &= plan->differing;
	}
	if (!intent_is_stated(policy->intent)) {
		survey_read_setups(survey);
		survey->intent = setup_intent(host, survey->setups);
	}
}

void survey_read_setups(struct survey *survey)
{
	const struct host *host = &survey->host;
	struct job_config *configs;

	if (survey->setups)
		return;
	configs = job_read_configs();
	survey->setups = must_alloc(host->devices.count, sizeof(*survey->setups));
	for (size_t i = 0; i < host->devices.count; i++)
		survey->setups[i] =
			setup_read(host, &host->devices.items[i], setup_job_class(configs));
	free(configs);
}

void survey_free(struct survey *survey)
{
	for (size_t i = 0; survey->plans && i < survey->host.devices.count; i++)
		plan_free(&survey->plans[i]);
	free(survey->plans);
	free(survey->setups);
	host_free(&survey->host);
}

struct plan *survey_plan(const struct survey *survey, const struct device *device)
{
	return &survey->plans[device - survey->host.devices.items];
}

static void note_ignored(const struct port_policy *wishes, struct report *report)
{
	char ids[160] = "";

	for (enum finding_id id = 0; id < FINDING_ID_COUNT; id++) {
		setting_set group = settings_of_finding(id) & ~SETTINGS_OPTIONAL;

		if (group & wishes->ignored)
			TEXT_APPEND(ids, "%s%s%s", ids[0] ? ", " : "",
				    group & ~wishes->ignored ? "part of " : "",
				    finding_kinds[id].name);
	}
	if (ids[0])
		report_note_unchecked(report, "what the policy ignores: %s", ids);
}

void observe_host_name(struct report *report)
{
	struct utsname system;

	if (uname(&system) == 0)
		TEXT_COPY(report->head.host, system.nodename);
}

static void report_device(const struct policy *policy, const struct survey *survey,
			  const struct device *device, struct report *report)
{
	const struct host *host = &survey->host;
	struct port *port = array_push(&report->ports);
	bool stated = intent_is_stated(survey->intent);

	*port = device->port;
	if (stated)
		note_ignored(plan_policy_for(policy, host, device), report);
	else
		port->classes = survey->setups[device - host->devices.items].classes;
	readiness_of_port(host, device, stated ? survey_plan(survey, device) : NULL,
			  &report->findings);
	/* The kernel stores and echoes entries even for a driver that takes no notice of them. */
	if (device->adapter == &generic_family.adapter &&
	    settings_known(&port->settings, SETTING_DSCP))
		report_note_unchecked(
			report, "whether the %s driver acts on the DSCP map that the kernel lists",
			port->driver);
}

void survey_report(const struct policy *policy, const struct survey *survey, struct report *report)
{
	const struct host *host = &survey->host;

	observe_host_name(report);
	report->head.observed_ns = survey->taken_ns;
	report->head.intent = survey->intent;
	readiness_of_host(policy, host, &report->findings);
	array_each(device, &host->devices)
		report_device(policy, survey, device, report);
	if (!intent_is_stated(survey->intent))
		setup_judge(host, survey->setups, report);
	readiness_note_limits(host, report);
	surroundings_report(policy, report);
	array_each(lost, &host->lost) {
		struct port *port = array_push(&report->ports);

		*port = lost->port;
		port->gid_count = 0;
	}
	array_each(note, &host->skipped)
		report_note_unchecked(report, "%s", note->text);
	policy_grade(policy, &report->findings);
}

void report_add_firmware(const struct policy *policy, struct report *report)
{
	array_each(port, &report->ports) {
		const struct family *family = family_of(port);

		/* Stored settings can work only against a policy. */
		if (family->judge_firmware && !policy->ignore_firmware && !port->virtual_function &&
		    !port->classes.adopted)
			family->judge_firmware(port, &report->findings);
	}
	policy_grade(policy, &report->findings);
}

void observe_host(const struct policy *policy, struct report *report)
{
	struct survey survey;

	survey_take(policy, 0, &survey);
	survey_report(policy, &survey, report);
	survey_free(&survey);
}
