#include "agent/apply/apply.h"

#include "agent/apply/applied.h"
#include "agent/apply/journal_store.h"
#include "agent/host/runtime.h"
#include "agent/vendors/family.h"
#include "common/log.h"
#include "common/text.h"

static bool is_present(const struct host *host, const struct journal *journal,
		       const struct journal_entry *entry)
{
	array_each(device, &host->devices)
		if (journal_find(journal, &device->port) == entry)
			return true;
	return false;
}

static enum exit_code check_port(const struct transaction *transaction, const struct device *device,
				 const struct plan *plan, char *why, size_t size)
{
	if (plan->differing && device->port.protected) {
		text_format(why, size,
			    "%s carries the default route, and the policy does not name it exactly",
			    device->port.name);
		return EXIT_HOST_FAULT;
	}
	return transaction_deferred(transaction->force, device, plan, why, size) ? EXIT_DEFERRED
										 : EXIT_READY;
}

/* All or nothing: half a host on each policy would be the worst of both. */
static enum exit_code check_ports(struct transaction *transaction, const struct host *host)
{
	enum exit_code code = EXIT_READY;
	char why[200] = "";

	array_each(device, &host->devices) {
		const struct journal_entry *entry =
			journal_find(&transaction->journal, &device->port);
		struct plan plan;

		if (!entry)
			continue;
		transaction_plan_back(entry, device, &plan);
		plan_list(device, &plan, plan.differing, CHANGE_PLANNED, NULL,
			  &transaction->changes);
		if (code == EXIT_READY)
			code = check_port(transaction, device, &plan, why, sizeof(why));
		plan_free(&plan);
	}
	array_each(change, &transaction->changes) {
		change->state = code == EXIT_DEFERRED ? CHANGE_PENDING : CHANGE_BLOCKED;
		TEXT_COPY(change->reason, why);
	}
	if (code == EXIT_READY)
		transaction->changes.count = 0;
	return code;
}

static int undo_port(struct transaction *transaction, struct journal_entry *entry,
		     struct device *device)
{
	size_t first = transaction->changes.count;
	struct error why;
	struct plan plan;
	int rc;

	device_read(device, entry->before.known);
	transaction_plan_back(entry, device, &plan);
	plan_list(device, &plan, plan.differing, CHANGE_MADE, NULL, &transaction->changes);
	entry->ifindex = entry->state == ENTRY_DONE ? device->port.ifindex : entry->ifindex;
	rc = transaction_open_port(transaction, entry, device, plan.disruptive);
	plan_free(&plan);
	if (rc < 0)
		why = transaction->error;
	else
		rc = transaction_put_back(transaction, entry, device, &why);
	if (rc == 0) {
		entry->state = ENTRY_WAITING;
		device->port.pending = 0;
		runtime_save_port(&device->port);
		return 0;
	}
	log_error("%s: cannot put it back: %s; the next rollback tries again", device->port.name,
		  why.text);
	transaction_mark_failed(transaction, first, &why);
	return rc;
}

/* The last apply becomes the open journal, so that a rollback that is killed can be taken up again.
 */
static int reopen_last(struct transaction *transaction)
{
	static const struct journal nothing;
	int rc = journal_save(JOURNAL_OPEN, &transaction->journal, &transaction->error);

	return rc < 0 ? rc : journal_save(JOURNAL_LAST, &nothing, &transaction->error);
}

static enum exit_code undo_ports(struct transaction *transaction, struct host *host)
{
	struct journal *journal = &transaction->journal;
	bool failed = false;

	/* In the host's order, which has a parent before what depends on its MTU. */
	array_each(device, &host->devices) {
		struct journal_entry *entry = journal_find(journal, &device->port);

		if (entry && undo_port(transaction, entry, device) < 0)
			failed = true;
	}
	array_each(entry, &journal->entries) {
		if (is_present(host, journal, entry))
			continue;
		/* Were it kept, it would stand in the way of every later rollback. */
		log_error("%s is gone, so it was not put back", entry->port);
		entry->state = ENTRY_WAITING;
		failed = true;
	}
	journal_drop(journal, ENTRY_WAITING);
	if (!journal->entries.count)
		applied_step_back();
	if (journal_save(JOURNAL_OPEN, journal, &transaction->error) < 0) {
		log_error("%s", transaction->error.text);
		return EXIT_HOST_FAULT;
	}
	return failed ? EXIT_HOST_FAULT : EXIT_READY;
}

static enum exit_code forget_applied(void)
{
	struct json_object *record = applied_load();

	log_info("nothing to roll back: no apply since the last rollback or boot%s",
		 record ? "; what was applied before is forgotten" : "");
	json_object_put(record);
	return applied_save(NULL) < 0 ? EXIT_HOST_FAULT : EXIT_READY;
}

enum exit_code apply_rollback(struct transaction *transaction)
{
	struct journal *journal = &transaction->journal;
	struct host host = { 0 };
	enum exit_code code;
	bool undoes_last;

	journal_drop(journal, ENTRY_WAITING);
	undoes_last = !journal->entries.count;
	if (undoes_last) {
		journal_free(journal);
		if (journal_load(JOURNAL_LAST, journal, &transaction->error) < 0) {
			log_error("%s", transaction->error.text);
			return EXIT_HOST_FAULT;
		}
	}
	if (!journal->entries.count)
		return forget_applied();
	transaction_find_ports(transaction, journal, &host);
	code = check_ports(transaction, &host);
	if (code == EXIT_READY && undoes_last && reopen_last(transaction) < 0) {
		log_error("%s", transaction->error.text);
		code = EXIT_HOST_FAULT;
	}
	if (code == EXIT_READY)
		code = undo_ports(transaction, &host);
	host_free(&host);
	return code;
}
