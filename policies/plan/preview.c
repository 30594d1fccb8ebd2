#include "policies/plan/preview.h"

#include "common/base/text.h"
#include "policies/plan/plan.h"
#include "policies/ports/match.h"

/* A bond's members and a port's VLANs go with it, and it with any of them. */
static enum match match_rail(const struct patterns *patterns, const port_list *ports,
			     const struct port *port)
{
	const char *rail = port_has_rdma(port) ? port->name : port->parent;
	enum match best = patterns->count ? MATCH_NONE : MATCH_LOOSE;

	array_each(each, ports) {
		enum match match = match_port_closely(patterns, each);

		if ((text_equal(each->name, rail) || text_equal(each->parent, rail)) &&
		    match > best)
			best = match;
	}
	return best;
}

static void add_device(const struct policy *policy, const struct report *report,
		       const struct port *port, adapter_fn *adapter_of, struct host *host)
{
	enum match match = match_rail(&policy->match, &report->ports, port);
	struct device *device;

	if (match == MATCH_NONE || port->observed.lost)
		return;
	device = array_push(&host->devices);
	device->port = *port;
	device->adapter = adapter_of(port);
	device->locked = port->kind == PORT_SHARED ? SETTINGS_ALL : 0;
	device->port.wanted.protected = port->observed.default_route && match != MATCH_EXACT;
	device->port.observed.settings.known &= ~BIT_OF(IRQ);
}

unsigned plan_preview_count(const struct policy *policy, const struct report *report)
{
	unsigned count = 0;

	array_each(port, &report->ports)
		count += port_has_rdma(port) && !port->observed.lost &&
			 match_rail(&policy->match, &report->ports, port) != MATCH_NONE;
	return count;
}

setting_set plan_preview(const struct policy *policy, const struct report *report,
			 adapter_fn *adapter_of, change_list *changes)
{
	struct host host = { 0 };
	setting_set unseen = 0;

	array_each(port, &report->ports)
		add_device(policy, report, port, adapter_of, &host);
	array_each(device, &host.devices) {
		struct plan plan;

		plan_make(plan_policy_for(policy, &host, device), &host, device, &plan);
		plan_list(device, &plan, plan.differing & ~plan.blocked, CHANGE_PLANNED, NULL,
			  changes);
		plan_list(device, &plan, plan.blocked, CHANGE_BLOCKED, NULL, changes);
		unseen |= plan.missing | (plan.scope & BIT_OF(IRQ));
		plan_free(&plan);
	}
	host_free(&host);
	return unseen;
}
