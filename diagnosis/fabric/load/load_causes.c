#include "diagnosis/fabric/load/load_causes.h"

#include "diagnosis/fabric/locate/places.h"

static bool is_same(const struct inquiry *inquiry, struct culprit first, struct culprit second)
{
	if (first.kind == CULPRIT_PORT && second.kind == CULPRIT_PORT)
		return inquiry->nodes.items[first.places[0]].ref.host ==
		       inquiry->nodes.items[second.places[0]].ref.host;
	return first.kind == second.kind && first.places[0] == second.places[0] &&
	       first.places[1] == second.places[1];
}

static uint32_t add_cause(struct inquiry *inquiry, struct culprit culprit, enum finding_id seen_as)
{
	uint32_t index = cause_new(inquiry, culprit.kind == CULPRIT_OPEN   ? seen_as
					    : culprit.kind == CULPRIT_PORT ? FINDING_FABRIC_LINK
									   : FINDING_FABRIC_SWITCH);
	struct cause *cause = cause_at(inquiry, index);

	if (culprit.kind == CULPRIT_OPEN)
		cause->finding.status = STATUS_UNKNOWN;
	else
		finding_add_text(&cause->finding, "seen_as", "%s", finding_kinds[seen_as].name);
	if (culprit.kind == CULPRIT_LEAF_PAIR) {
		memcpy(cause->leaves, culprit.places, sizeof(cause->leaves));
	} else if (culprit.kind == CULPRIT_LEAF || culprit.kind == CULPRIT_UPLINK) {
		cause->leaves[0] = culprit.places[0];
		if (inquiry->fleet->leaves.items[culprit.places[0]].cause == FLEET_NONE)
			inquiry->fleet->leaves.items[culprit.places[0]].cause = index;
	}
	return index;
}

uint32_t load_cause_for(struct inquiry *inquiry, load_cause_list *causes, struct culprit culprit,
			enum finding_id seen_as)
{
	uint32_t cause = FLEET_NONE;

	array_each(known, causes)
		if (is_same(inquiry, known->culprit, culprit))
			cause = known->cause;
	if (cause == FLEET_NONE) {
		cause = add_cause(inquiry, culprit, seen_as);
		*array_push(causes) = (struct load_cause){ culprit, cause };
	}
	if (culprit.kind == CULPRIT_PORT)
		cause_blame(inquiry, cause, &inquiry->nodes.items[culprit.places[0]]);
	return cause;
}

static void name_ports(const struct inquiry *inquiry, const struct load_cause *cause, char *out,
		       size_t size)
{
	const struct node *node = &inquiry->nodes.items[cause->culprit.places[0]];
	struct finding *finding = &cause_at(inquiry, cause->cause)->finding;
	struct name_list ports = { 0 };

	if (finding->port[0]) {
		cause_name_port(inquiry, node, finding, out, size);
		return;
	}
	array_each(port, &inquiry->fleet->hosts.items[node->ref.host].ports)
		if (port->culprit && port->cause == cause->cause)
			name_list_add(&ports, "%s", port->name);
	text_format(out, size, "%s %s", node->host_name, name_list_end(&ports));
	finding_add_text(finding, "ports", "%s", ports.text);
}

void load_cause_name(const struct inquiry *inquiry, const struct load_cause *cause, char *out,
		     size_t size)
{
	static const char *const scopes[] = { [CULPRIT_PORT] = "port",
					      [CULPRIT_LEAF] = "leaf",
					      [CULPRIT_UPLINK] = "uplinks",
					      [CULPRIT_LEAF_PAIR] = "leaf pair",
					      [CULPRIT_SPINES] = "spines" };
	struct finding *finding = &cause_at(inquiry, cause->cause)->finding;
	const struct culprit *culprit = &cause->culprit;
	const struct leaf *leaves = inquiry->fleet->leaves.items;

	out[0] = '\0';
	if (culprit->kind != CULPRIT_OPEN)
		finding_add_text(finding, "scope", "%s", scopes[culprit->kind]);
	if (culprit->kind == CULPRIT_PORT) {
		name_ports(inquiry, cause, out, size);
	} else if (culprit->kind >= CULPRIT_SPINES) {
		text_format(out, size, "rail %u", culprit->places[0]);
		finding_add_number(finding, "rail", culprit->places[0]);
	} else {
		place_append_leaf(&leaves[culprit->places[0]], out, size);
	}
	if (culprit->kind == CULPRIT_LEAF_PAIR) {
		text_append(out, size, " and ");
		place_append_leaf(&leaves[culprit->places[1]], out, size);
	}
}

uint32_t load_cause_known(const struct inquiry *inquiry, struct port_ref port)
{
	uint32_t index = fleet_port_at(inquiry->fleet, port)->cause;
	const struct finding *finding =
		index == FLEET_NONE ? NULL : &cause_at(inquiry, index)->finding;

	if (!finding || finding->status != STATUS_FAIL ||
	    text_starts_with(finding_evidence(finding, "seen_as"), "load."))
		return FLEET_NONE;
	return finding->id == FINDING_FABRIC_LINK || finding->id == FINDING_FABRIC_SWITCH
		       ? index
		       : FLEET_NONE;
}
