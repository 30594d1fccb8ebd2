#include "agent/enforcer.h"

#include <errno.h>

#include "agent/apply/apply.h"
#include "agent/apply/journal_store.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"

#define RETRY_AFTER_ERROR_NS (60 * NS_PER_S)

static setting_set held(void *context, const struct host *host, const struct device *device,
			const struct plan *plan)
{
	struct enforcer *enforcer = context;

	return enforcement_review(&enforcer->records, host, device, plan, clock_now_ns());
}

static void on_disturbance(void *context, const struct port *port)
{
	struct enforcer *enforcer = context;

	enforcer->on_disturbance(enforcer->context, port);
}

static bool has_work(const struct device *device, const struct plan *plan, setting_set kept_back)
{
	setting_set writable = plan->differing & ~plan->blocked & ~kept_back;
	setting_set deferred;
	char why[200];

	if (!writable)
		return false;
	deferred = transaction_deferred(false, device, plan, why, sizeof(why)) & writable;
	return writable != deferred || deferred != device->port.pending;
}

bool enforcer_review(struct enforcer *enforcer, const struct survey *survey)
{
	bool cut_short = journal_exists(JOURNAL_OPEN);
	bool work = cut_short && !enforcer->recovery_tried;

	enforcer->recovery_tried = enforcer->recovery_tried && cut_short;
	/* Another roceguard's half-made changes are neither drift nor reversals. */
	if (transaction_is_running())
		return false;
	enforcement_prune(&enforcer->records, &survey->host);
	array_each(device, &survey->host.devices) {
		const struct plan *plan = survey_plan(survey, device);

		if (has_work(device, plan, held(enforcer, &survey->host, device, plan)))
			work = true;
	}
	return work && clock_now_ns() >= enforcer->blocked_until_ns;
}

static void note_results(struct enforcer *enforcer, const struct device *device,
			 const change_list *changes, struct keeper_status *status)
{
	const char *failure = NULL;
	setting_set made = 0;

	array_each(change, changes) {
		if (!text_equal(change->port, device->port.name))
			continue;
		if (change->state == CHANGE_MADE)
			made |= SETTING_BIT(change->setting);
		if (change->state == CHANGE_FAILED)
			failure = change->reason;
	}
	status->changes += (unsigned)__builtin_popcountll(made);
	enforcement_note_made(&enforcer->records, device, made);
	if (!failure)
		return;
	status->failed_applies++;
	log_error("%s: the policy was not applied: %s", device->port.name, failure);
	enforcement_note_failure(&enforcer->records, device, clock_now_ns());
}

void enforcer_apply(struct enforcer *enforcer, const struct policy *policy,
		    const struct survey *survey, struct keeper_status *status)
{
	static const struct apply_rules rules = { .join_last = true, .held = held };
	struct transaction transaction = { .policy = policy,
					   .on_disturbance = on_disturbance,
					   .context = enforcer };
	int rc = transaction_begin(&transaction);

	if (rc == -EWOULDBLOCK)
		return;
	enforcer->recovery_tried = true;
	if (rc < 0) {
		log_error("%s", transaction.error.text);
		status->failed_applies++;
		enforcer->blocked_until_ns = clock_now_ns() + RETRY_AFTER_ERROR_NS;
		return;
	}
	apply_policy(&transaction, &rules);
	transaction_end(&transaction);
	array_each(device, &survey->host.devices)
		note_results(enforcer, device, &transaction.changes, status);
	array_free(&transaction.changes);
}

void enforcer_findings(const struct enforcer *enforcer, const struct survey *survey,
		       finding_list *findings)
{
	array_each(device, &survey->host.devices)
		enforcement_findings(&enforcer->records, &survey->host, device,
				     survey_plan(survey, device), findings);
}

void enforcer_forget(struct enforcer *enforcer)
{
	array_free(&enforcer->records);
	enforcer->recovery_tried = false;
	enforcer->blocked_until_ns = 0;
}
