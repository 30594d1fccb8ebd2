#include "agent/apply/apply.h"

#include "agent/apply/applied.h"
#include "agent/apply/journal_store.h"
#include "agent/host/runtime.h"
#include "common/log.h"
#include "common/text.h"
#include "policies/readiness.h"

/* A port's differences, by what is to become of them. */
struct verdicts {
	setting_set now;
	setting_set deferred;
	setting_set held;
	char busy[200];
};

/* Of what is applied. */
struct record {
	struct json_object *old;
	bool undoable; /* this run is one of its own for `rollback` */
	bool noted;
};

static struct verdicts decide(bool force, const struct device *device, const struct plan *plan,
			      setting_set held)
{
	struct verdicts verdicts = { .held = held };

	verdicts.deferred =
		transaction_deferred(force, device, plan, verdicts.busy, sizeof(verdicts.busy)) &
		~held;
	verdicts.now = plan->differing & ~plan->blocked & ~verdicts.deferred & ~held;
	return verdicts;
}

static void list_unwritten(const struct device *device, const struct plan *plan,
			   const struct verdicts *verdicts, change_list *changes)
{
	plan_list(device, plan, verdicts->deferred, CHANGE_PENDING, verdicts->busy, changes);
	plan_list(device, plan, plan->blocked, CHANGE_BLOCKED, NULL, changes);
}

void apply_preview(const struct survey *survey, change_list *changes)
{
	array_each(device, &survey->host.devices) {
		const struct plan *plan = survey_plan(survey, device);
		struct verdicts verdicts = decide(false, device, plan, 0);

		plan_list(device, plan, verdicts.now, CHANGE_PLANNED, NULL, changes);
		list_unwritten(device, plan, &verdicts, changes);
	}
}

enum exit_code apply_explain_limits(const struct survey *survey)
{
	const struct host *host = &survey->host;
	enum exit_code code = EXIT_READY;

	if (!host->devices.count) {
		log_error("%s; %s", host->no_ports.reason, host->no_ports.fix);
		return EXIT_UNKNOWN;
	}
	array_each(note, &host->skipped)
		log_info("%s", note->text);
	array_each(rival, &host->rivals)
		log_warning("%s may undo some of these settings; %s", rival->name, rival->fix);
	array_each(device, &host->devices) {
		setting_set missing = survey_plan(survey, device)->missing;

		if (readiness_needs(&device->port, missing))
			code = EXIT_UNKNOWN;
		for (const struct obstacle *why; (why = device_obstacle(device, missing));
		     missing &= ~why->settings)
			log_warning("%s: %s: %s; %s", device->port.name,
				    setting_kinds[__builtin_ctzll(missing & why->settings)].name,
				    why->reason, why->fix);
	}
	return code;
}

static void recover_port(struct transaction *transaction, struct journal_entry *entry,
			 struct device *device)
{
	char busy[200];
	struct error why;
	struct plan plan;

	transaction_plan_back(entry, device, &plan);
	if (transaction_deferred(transaction->force, device, &plan, busy, sizeof(busy))) {
		log_warning(
			"%s: an earlier run was cut short, and putting the port back must wait: %s",
			device->port.name, busy);
		if (entry->ifindex == device->port.ifindex)
			routes_restore(&entry->routes, device->port.name);
	} else {
		log_warning("%s: an earlier run was cut short; putting the port back first",
			    device->port.name);
		if (transaction_put_back(transaction, entry, device, &why) == 0)
			entry->state = ENTRY_WAITING;
		else
			log_error("%s: cannot put it back: %s", device->port.name, why.text);
	}
	plan_free(&plan);
}

/* A port that cannot be put back keeps its entry, so that its old values are not lost. */
static void recover(struct transaction *transaction)
{
	struct host host = { 0 };

	if (!transaction->journal.entries.count)
		return;
	transaction_find_ports(transaction, &transaction->journal, &host);
	array_each(device, &host.devices) {
		struct journal_entry *entry = journal_find(&transaction->journal, &device->port);

		if (entry && entry->state == ENTRY_WRITING)
			recover_port(transaction, entry, device);
	}
	host_free(&host);
	journal_drop(&transaction->journal, ENTRY_WAITING);
}

static void note_pending(struct device *device, const struct verdicts *verdicts)
{
	if (device->port.pending == verdicts->deferred)
		return;
	if (verdicts->deferred & ~device->port.pending)
		log_info("%s: changes that disturb traffic must wait: %s", device->port.name,
			 verdicts->busy);
	device->port.pending = verdicts->deferred;
	runtime_save_port(&device->port);
}

static int write_port(struct transaction *transaction, const struct host *host,
		      struct device *device, const struct plan *plan,
		      const struct verdicts *verdicts, struct record *record)
{
	struct journal_entry *entry = journal_find(&transaction->journal, &device->port);
	setting_set off_limits =
		plan->blocked | verdicts->deferred | verdicts->held | device->locked;
	/* IRQs are kept in place through a reset even where the policy ignores them. */
	setting_set todo = transaction_reach(plan, verdicts->now) & (plan->scope | BIT_OF(IRQ)) &
			   device->port.settings.known & ~off_limits;
	size_t first = transaction->changes.count;
	struct error why;
	int rc =
		transaction_open_port(transaction, entry, device, verdicts->now & plan->disruptive);

	if (rc < 0)
		why = transaction->error;
	/* Before any write, or what a killed run left would pass for the host's own set-up. */
	if (rc == 0 && !record->noted) {
		applied_note(transaction->policy, host, record->old, record->undoable);
		record->noted = true;
	}
	plan_list(device, plan, verdicts->now, CHANGE_MADE, NULL, &transaction->changes);
	if (rc == 0)
		rc = transaction_write_port(transaction, entry, host, device, plan, todo, &why);
	if (rc < 0)
		transaction_mark_failed(transaction, first, &why);
	return rc;
}

/* A bond gives its members their MTU, on the way there and on the way back. */
static setting_set to_journal(const struct survey *survey, const struct device *device)
{
	const struct plan *plan = survey_plan(survey, device);
	setting_set reach = transaction_reach(plan, plan->differing & ~plan->blocked);

	array_each(bond, &survey->host.devices)
		if (device->port.kind == PORT_MEMBER &&
		    text_equal(bond->port.name, device->port.parent))
			reach &= ~(survey_plan(survey, bond)->differing & BIT_OF(MTU));
	return reach;
}

static void write_ports(struct transaction *transaction, struct survey *survey,
			const struct apply_rules *rules, struct record *record)
{
	struct host *host = &survey->host;
	setting_set *held = must_alloc(host->devices.count, sizeof(*held));
	bool stopped = false;

	/* All at once, since writing a bond or a parent changes the ports that go with it. */
	array_each(device, &host->devices) {
		const struct plan *plan = survey_plan(survey, device);
		setting_set *own = &held[device - host->devices.items];

		*own = rules->held ? rules->held(transaction->context, host, device, plan) : 0;
		if (plan->differing & ~plan->blocked & ~*own)
			journal_record(&transaction->journal, device, to_journal(survey, device));
	}
	array_each(device, &host->devices) {
		const struct plan *plan = survey_plan(survey, device);
		/* Only now, since a job may have started while the last port's link came back. */
		struct verdicts verdicts = decide(transaction->force, device, plan,
						  held[device - host->devices.items]);
		struct journal_entry *entry = journal_find(&transaction->journal, &device->port);

		note_pending(device, &verdicts);
		if (stopped)
			plan_list(device, plan, verdicts.now, CHANGE_SKIPPED,
				  "an earlier port failed", &transaction->changes);
		else if (verdicts.now)
			stopped =
				write_port(transaction, host, device, plan, &verdicts, record) < 0;
		else if (entry && entry->state == ENTRY_WRITING && !plan->differing)
			entry->state = ENTRY_DONE;
		list_unwritten(device, plan, &verdicts, &transaction->changes);
	}
	free(held);
}

static void write_on_record(struct transaction *transaction, struct survey *survey,
			    const struct apply_rules *rules, bool joins_last)
{
	struct record record = { .old = applied_load(), .undoable = !joins_last };
	bool made = false;

	write_ports(transaction, survey, rules, &record);
	array_each(change, &transaction->changes)
		made = made || change->state == CHANGE_MADE;
	if (!transaction->changes.count)
		applied_note(transaction->policy, &survey->host, record.old, false);
	else if (!made && record.noted)
		applied_save(record.old);
	json_object_put(record.old);
}

/* What is done becomes the last apply. What could not be put back stays open for the next run. */
static int commit(struct transaction *transaction, bool join_last)
{
	struct journal *open = &transaction->journal;
	struct journal last = { 0 };
	struct error unusable;
	int rc = 0;

	if (join_last && journal_load(JOURNAL_LAST, &last, &unusable) < 0)
		log_warning("%s", unusable.text);
	TEXT_COPY(last.boot_id, open->boot_id);
	if (journal_merge_done(&last, open))
		rc = journal_save(JOURNAL_LAST, &last, &transaction->error);
	journal_free(&last);
	if (rc < 0)
		return rc;
	journal_drop(open, ENTRY_WAITING);
	journal_drop(open, ENTRY_DONE);
	return journal_save(JOURNAL_OPEN, open, &transaction->error);
}

static enum exit_code outcome(const change_list *changes, enum exit_code limits)
{
	bool deferred = false;

	array_each(change, changes) {
		if (change->state == CHANGE_FAILED ||
		    (change->state == CHANGE_BLOCKED && change->setting != SETTING_IRQ))
			return EXIT_HOST_FAULT;
		deferred = deferred || change->state == CHANGE_PENDING;
	}
	return limits == EXIT_READY && deferred ? EXIT_DEFERRED : limits;
}

enum exit_code apply_policy(struct transaction *transaction, const struct apply_rules *rules)
{
	enum exit_code limits = EXIT_READY;
	bool joins = transaction->journal.entries.count ||
		     (rules->join_last && journal_exists(JOURNAL_LAST));
	struct survey survey;

	recover(transaction);
	survey_take(transaction->policy, 0, &survey);
	if (survey.intent == INTENT_HOST && !transaction->force) {
		log_error(APPLY_LEAVES_HOST_ALONE);
		survey_free(&survey);
		return EXIT_USAGE;
	}
	if (!rules->held)
		limits = apply_explain_limits(&survey);
	if (survey.host.devices.count)
		write_on_record(transaction, &survey, rules, joins);
	survey_free(&survey);
	if (commit(transaction, rules->join_last) < 0) {
		log_error("%s", transaction->error.text);
		return EXIT_HOST_FAULT;
	}
	return outcome(&transaction->changes, limits);
}
