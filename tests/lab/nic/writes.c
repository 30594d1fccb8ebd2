// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The log of the writes that reached the driver, and the fault that one of them can meet. */
#include <linux/sched/signal.h>

#include "labnic.h"

#define LOG_LIMIT 100000

struct logged_write {
	struct list_head node;
	char text[256];
};

static void log_write(struct writes *writes, const char *format, va_list arguments)
{
	struct logged_write *entry;

	if (++writes->count > LOG_LIMIT)
		return;
	entry = kmalloc(sizeof(*entry), GFP_KERNEL | __GFP_NOFAIL);
	vsnprintf(entry->text, sizeof(entry->text), format, arguments);
	list_add_tail(&entry->node, &writes->log);
}

/* The vendor's tool writes on behalf of whoever ran it. */
static void kill_author(void)
{
	guard(rcu)();
	send_sig(SIGKILL, current, 1);
	if (!strcmp(current->comm, "nicctl"))
		send_sig(SIGKILL, rcu_dereference(current->real_parent), 0);
}

/* A write whose author is killed still lands: a firmware command cannot be called back. */
bool write_intercepted(struct port *port, int *result, const char *format, ...)
{
	struct writes *writes = &port->writes;
	enum write_fault fault = WRITE_NORMAL;
	va_list arguments;

	if (writes->by_lab)
		return false;
	mutex_lock(&writes->lock);
	va_start(arguments, format);
	log_write(writes, format, arguments);
	va_end(arguments);
	if (writes->count == writes->fault_at)
		swap(fault, writes->fault);
	if (fault == WRITE_BLOCK)
		writes->blocked = true;
	*result = fault == WRITE_FAIL ? -writes->error : 0;
	mutex_unlock(&writes->lock);

	if (fault == WRITE_KILL)
		kill_author();
	if (fault == WRITE_BLOCK &&
	    wait_event_killable(port->released, !READ_ONCE(writes->blocked)))
		WRITE_ONCE(writes->blocked, false);
	return fault == WRITE_FAIL || fault == WRITE_IGNORE;
}

/* Replaces the armed fault, and releases a write that is blocked. */
void writes_arm(struct port *port, enum write_fault fault, unsigned int nth, int error)
{
	struct writes *writes = &port->writes;

	guard(mutex)(&writes->lock);
	writes->fault = fault;
	writes->fault_at = writes->count + nth;
	writes->error = error;
	writes->blocked = false;
	wake_up_all(&port->released);
}

void writes_clear(struct port *port)
{
	struct writes *writes = &port->writes;
	struct logged_write *entry, *next;

	guard(mutex)(&writes->lock);
	list_for_each_entry_safe(entry, next, &writes->log, node)
		kfree(entry);
	INIT_LIST_HEAD(&writes->log);
	writes->fault_at -= writes->count;
	writes->count = 0;
}

void writes_show(struct port *port, struct seq_file *out)
{
	struct logged_write *entry;

	guard(mutex)(&port->writes.lock);
	list_for_each_entry(entry, &port->writes.log, node)
		seq_printf(out, "%s\n", entry->text);
}

void writes_init(struct port *port)
{
	mutex_init(&port->writes.lock);
	INIT_LIST_HEAD(&port->writes.log);
}
