#include "policies/rules/gids.h"

#include <string.h>

#include "common/base/text.h"

void gid_rules_judge_port(const struct device *device, finding_list *findings)
{
	const enum finding_id id = FINDING_GID_MISSING;
	const struct port *port = &device->port;
	struct finding *finding;

	if (port->observed.gid_count) {
		finding = finding_pass(findings, id, port->name, "RoCE v2 GID %u is %s",
				       port->observed.gids[0].index,
				       address_text(&port->observed.gids[0].address, false).text);
	} else if (device->facts.roce_v1_only) {
		finding = finding_raise(findings, id, port->name, "%s %s", port->rdma,
					other_kinds[OTHER_ROCE_V1].what);
		TEXT_COPY(finding->fix, other_kinds[OTHER_ROCE_V1].fix);
	} else if (!device->addressed) {
		finding = finding_raise(findings, id, port->name,
					"no routable GID, since the port has no IP address");
		TEXT_FORMAT(finding->fix, "ip address add ADDRESS/PREFIX dev %s", port->name);
	} else if (port->observed.lacks_provider) {
		finding = finding_unknown(findings, id, port->name,
					  "libibverbs has no provider that fits the driver of %s, "
					  "so there are no GIDs to read and no probes",
					  port->rdma);
		TEXT_COPY(finding->fix, port_provider_advice(port));
	} else if (port->observed.gid_error) {
		finding =
			finding_unknown(findings, id, port->name, "cannot read the GIDs of %s: %s",
					port->rdma, strerror(port->observed.gid_error));
		TEXT_COPY(finding->fix,
			  "load ib_uverbs, install the adapter's libibverbs provider, and allow "
			  "access to /dev/infiniband: in a pod, through a device plugin");
	} else {
		finding = finding_raise(findings, id, port->name,
					"no RoCE v2 GID holds the port's addresses");
		TEXT_COPY(finding->fix, "remove the address and add it again; if that fails, "
					"enable RoCE v2 on the adapter");
	}
	finding_add_number(finding, "routable_gids", port->observed.gid_count);
}

/*
 * A container also sees the devices of others, and a host those that it has handed to containers.
 * So a device fails only where it was granted to a container that has no RoCE netdev at all.
 */
static enum status status_of(const struct host *host, const struct other_device *other)
{
	if (other->kind != OTHER_NO_NETDEV)
		return STATUS_PASS;
	if (!host->devices.count)
		return host->detached && other->granted ? STATUS_FAIL : STATUS_UNKNOWN;
	return other->named ? STATUS_WARN : STATUS_PASS;
}

void gid_rules_judge_host(const struct host *host, finding_list *findings)
{
	enum status worst = STATUS_PASS;
	struct finding *finding;
	char names[128] = "";
	unsigned count = 0;

	array_each(other, &host->others)
		if (status_of(host, other) > worst)
			worst = status_of(host, other);
	if (worst == STATUS_PASS)
		return;
	array_each(other, &host->others)
		if (status_of(host, other) == worst)
			TEXT_APPEND(names, "%s%s", count++ ? ", " : "", other->rdma);
	finding = finding_raise(
		findings, FINDING_GID_MISSING, NULL,
		"no usable GID on %s: none of %s netdevs is in this network namespace", names,
		count > 1 ? "their" : "its");
	finding->status = worst;
	TEXT_COPY(finding->fix, other_kinds[OTHER_NO_NETDEV].fix);
	finding_add_text(finding, "devices", "%s", names);
}
