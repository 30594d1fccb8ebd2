#include "agent/apply/transaction.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "agent/apply/journal_store.h"
#include "agent/flaps.h"
#include "agent/host/links.h"
#include "agent/host/rdma.h"
#include "agent/host/runtime.h"
#include "agent/host/tool.h"
#include "agent/inventory.h"
#include "agent/vendors/family.h"
#include "agent/vendors/writer.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "policies/desired.h"

int transaction_begin(struct transaction *transaction)
{
	struct error *err = &transaction->error;
	int rc;

	if (geteuid() != 0)
		return error_set(err, -EPERM,
				 "only root can change a port's settings; `roceguard plan` shows "
				 "them without root");
	transaction->lock = runtime_lock("apply", 0);
	if (transaction->lock == -EWOULDBLOCK && transaction->lock_wait_ns) {
		log_info("waiting for another roceguard to finish writing");
		transaction->lock =
			runtime_lock("apply", clock_now_ns() + transaction->lock_wait_ns);
	}
	if (transaction->lock == -EWOULDBLOCK)
		return error_set(err, -EWOULDBLOCK,
				 "another roceguard is still writing; nothing was changed");
	if (transaction->lock < 0)
		return error_system(err, transaction->lock,
				    "cannot take the lock in /run/roceguard");
	tool_forget_readings();
	rc = journal_load(JOURNAL_OPEN, &transaction->journal, err);
	if (rc < 0)
		transaction_end(transaction);
	return rc;
}

bool transaction_is_running(void)
{
	int lock = runtime_lock("apply", 0);

	if (lock >= 0)
		close(lock);
	return lock == -EWOULDBLOCK;
}

void transaction_end(struct transaction *transaction)
{
	flaps_end_writing();
	journal_free(&transaction->journal);
	close(transaction->lock);
}

setting_set transaction_deferred(bool force, const struct device *device, const struct plan *plan,
				 char *why, size_t size)
{
	setting_set waiting = plan_needs_idle(plan);

	return waiting && !force && rdma_port_is_busy(&device->port, why, size) ? waiting : 0;
}

setting_set transaction_reach(const struct plan *plan, setting_set settings)
{
	if (settings & plan->disruptive)
		settings |= BIT_OF(IRQ);
	if (settings & (SETTINGS_DCB | BIT_OF(MTU)))
		settings |= SETTINGS_DCB;
	/* Some drivers commit congestion control as a whole. */
	if (settings & SETTING_RANGE(SETTING_ECN, SETTING_CNP_PRIORITY))
		settings |= SETTING_RANGE(SETTING_ECN, SETTING_CNP_PRIORITY);
	return settings;
}

int transaction_open_port(struct transaction *transaction, struct journal_entry *entry,
			  const struct device *device, bool disruptive)
{
	int rc = 0;

	/* After a kill the journal may hold routes that the kernel no longer has. */
	if (entry->state != ENTRY_WRITING) {
		entry->routes.count = 0;
		entry->admin_up = device->port.admin_up;
	}
	if (disruptive && device->adapter->drops_routes)
		rc = routes_save(device->port.ifindex, &entry->routes);
	if (rc < 0)
		return error_system(&transaction->error, rc, "%s: cannot save its routes",
				    device->port.name);
	entry->state = ENTRY_WRITING;
	return journal_save(JOURNAL_OPEN, &transaction->journal, &transaction->error);
}

/* Undoes what a driver's own reset did to the netdev. */
static int mend_link(const struct journal_entry *entry, const struct device *device,
		     struct error *why)
{
	const struct port *port = &device->port;
	int rc = 0;

	if (entry->ifindex != port->ifindex)
		return 0;
	if (port->admin_up != entry->admin_up)
		rc = link_set_up(port->ifindex, entry->admin_up);
	if (rc < 0)
		return error_system(why, rc, "cannot set the link %s again",
				    entry->admin_up ? "up" : "down");
	rc = routes_restore(&entry->routes, port->name);
	return rc < 0 ? error_system(why, rc,
				     "cannot put back an address or route that the driver dropped")
		      : 0;
}

static int run_writer(const struct transaction *transaction, const struct journal_entry *entry,
		      struct writer *writer, struct error *why)
{
	struct error unheard;
	int mended;
	int rc;

	writer->on_disturbance = transaction->on_disturbance;
	writer->context = transaction->context;
	flaps_begin_writing(transaction->policy);
	rc = writer_run(writer);
	if (rc < 0)
		*why = writer->error;
	mended = mend_link(entry, writer->device, rc < 0 ? &unheard : why);
	return rc < 0 ? rc : mended;
}

void transaction_plan_back(const struct journal_entry *entry, const struct device *device,
			   struct plan *plan)
{
	plan_restore(device, &entry->before, &entry->irqs, SETTINGS_ALL, plan);
}

static int put_back(const struct transaction *transaction, const struct journal_entry *entry,
		    struct writer *writer, struct error *why)
{
	struct plan plan;
	int rc;

	device_read(writer->device, entry->before.known);
	transaction_plan_back(entry, writer->device, &plan);
	writer->plan = &plan;
	writer->todo = plan.scope & ~plan.missing;
	writer->restoring = true;
	rc = run_writer(transaction, entry, writer, why);
	if (rc == 0 && plan.missing & writer_have(writer)->unreadable)
		rc = error_set(why, -EIO, "%s cannot be read",
			       setting_kinds[__builtin_ctzll(plan.missing &
							     writer_have(writer)->unreadable)]
				       .name);
	writer->plan = NULL;
	plan_free(&plan);
	return rc;
}

/* A port is never left half written for a signal that can be made to wait. */
static sigset_t hold_signals(void)
{
	sigset_t held;
	sigset_t before;

	sigemptyset(&held);
	sigaddset(&held, SIGINT);
	sigaddset(&held, SIGTERM);
	sigaddset(&held, SIGHUP);
	sigprocmask(SIG_BLOCK, &held, &before);
	return before;
}

int transaction_put_back(struct transaction *transaction, const struct journal_entry *entry,
			 struct device *device, struct error *why)
{
	struct writer writer = { .device = device };
	sigset_t signals;
	int rc;

	if (device->port.protected)
		return error_set(why, -EPERM,
				 "it now carries the default route, and the policy does not name "
				 "it exactly");
	signals = hold_signals();
	rc = put_back(transaction, entry, &writer, why);

	sigprocmask(SIG_SETMASK, &signals, NULL);
	return rc;
}

/* A link that has come up again may have more vectors, which the first plan could not know. */
static int place_new_irqs(struct transaction *transaction, struct journal_entry *entry,
			  const struct host *host, struct device *device, struct error *why)
{
	struct plan plan = { .want = device->port.settings };
	struct writer writer = { .device = device, .plan = &plan, .todo = BIT_OF(IRQ) };
	int rc = 0;

	if (desired_irqs(plan_policy_for(transaction->policy, host, device), device,
			 &host->usable_cpus, &plan.irqs) &&
	    irq_list_misplaced(&device->irqs, &plan.irqs)) {
		journal_record(&transaction->journal, device, BIT_OF(IRQ));
		rc = journal_save(JOURNAL_OPEN, &transaction->journal, why);
		if (rc == 0)
			rc = run_writer(transaction, entry, &writer, why);
	}
	plan_free(&plan);
	return rc;
}

int transaction_write_port(struct transaction *transaction, struct journal_entry *entry,
			   const struct host *host, struct device *device, const struct plan *plan,
			   setting_set todo, struct error *why)
{
	struct writer writer = { .device = device, .plan = plan, .todo = todo };
	sigset_t signals = hold_signals();
	struct error second;
	int rc = run_writer(transaction, entry, &writer, why);

	if (rc == 0 && todo & plan->scope & BIT_OF(IRQ))
		rc = place_new_irqs(transaction, entry, host, device, why);
	if (rc < 0) {
		log_error("%s: %s; putting the port back", device->port.name, why->text);
		writer = (struct writer){ .device = device,
					  .suspect = writer.suspect,
					  .had_carrier = writer.had_carrier };
		if (put_back(transaction, entry, &writer, &second) == 0)
			entry->state = ENTRY_WAITING;
		else
			error_set(why, rc,
				  "%s; and the port could NOT be put back (%s): the next apply or "
				  "rollback tries again",
				  why->text, second.text);
	} else {
		entry->state = ENTRY_DONE;
		entry->routes.count = 0;
	}
	journal_save(JOURNAL_OPEN, &transaction->journal, &second);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	return rc;
}

void transaction_mark_failed(struct transaction *transaction, size_t first, const struct error *why)
{
	for (size_t i = first; i < transaction->changes.count; i++) {
		transaction->changes.items[i].state = CHANGE_FAILED;
		TEXT_COPY(transaction->changes.items[i].reason, why->text);
	}
}

void transaction_find_ports(const struct transaction *transaction, const struct journal *journal,
			    struct host *host)
{
	inventory_take(transaction->policy, true, host);
	array_each(device, &host->devices) {
		const struct journal_entry *entry = journal_find(journal, &device->port);

		if (!entry)
			continue;
		device_read(device, entry->before.known);
		runtime_load_port(&device->port);
		device->port.classes =
			desired_classes(plan_policy_for(transaction->policy, host, device), device);
	}
}
