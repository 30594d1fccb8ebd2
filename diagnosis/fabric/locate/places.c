#include "diagnosis/fabric/locate/places.h"

#include "common/base/text.h"
#include "diagnosis/fabric/causes.h"

static void name_ports(const struct inquiry *inquiry, uint32_t index, char *out, size_t size)
{
	struct cause *cause = cause_at(inquiry, index);
	const struct node *node = &inquiry->nodes.items[inquiry->scopes.items[index].index];
	struct name_list ports = { 0 };

	if (cause->finding.port[0] || node->ref.host == FLEET_NONE) {
		cause_name_port(inquiry, node, &cause->finding, out, size);
		if (node->ref.host == FLEET_NONE)
			TEXT_COPY(cause->finding.peer, node->host_name);
		return;
	}
	array_each(port, &inquiry->fleet->hosts.items[node->ref.host].ports)
		if (port->culprit && port->cause == index)
			name_list_add(&ports, "%s", port->name);
	for (size_t ghost = inquiry->first_node[inquiry->fleet->hosts.count];
	     ghost < inquiry->nodes.count; ghost++)
		if (inquiry->nodes.items[ghost].cause == index)
			name_list_add(&ports, "%s", inquiry->nodes.items[ghost].port_name);
	text_format(out, size, "%s %s", node->host_name, name_list_end(&ports));
	finding_add_text(&cause->finding, "ports", "%s", ports.text);
}

void place_append_leaf(const struct leaf *leaf, char *out, size_t size)
{
	static const char *const articles[] = {
		[LEAF_BY_LLDP] = "", [LEAF_BY_TTL] = "the leaf of ", [LEAF_BY_SUBNET] = "subnet "
	};

	text_append(out, size, "%s%s", articles[leaf->source], leaf->name);
}

static void name_plane(const struct inquiry *inquiry, uint32_t index, char *out, size_t size)
{
	struct name_list leaves = { 0 };
	uint32_t rail = FLEET_NONE;
	bool one_rail = true;

	array_each(leaf, &inquiry->fleet->leaves)
		if (leaf->plane == inquiry->scopes.items[index].index)
			name_list_add(&leaves, "%s", leaf->name);
	array_each(ref, &cause_at(inquiry, index)->victims) {
		uint32_t own = fleet_port_at(inquiry->fleet, *ref)->rail;

		one_rail = one_rail && (rail == FLEET_NONE || rail == own);
		rail = own;
	}
	text_format(out, size, "across the %s", leaves.count ? "spines" : "switches");
	if (one_rail && rail != FLEET_NONE) {
		text_append(out, size, " of rail %u", rail);
		finding_add_number(&cause_at(inquiry, index)->finding, "rail", rail);
	}
	if (leaves.count)
		finding_add_text(&cause_at(inquiry, index)->finding, "leaves", "%s",
				 name_list_end(&leaves));
}

static void name_switches(const struct inquiry *inquiry, uint32_t index, char *out, size_t size)
{
	const struct leaf *leaves = inquiry->fleet->leaves.items;
	enum scope_kind kind = inquiry->scopes.items[index].kind;
	const uint32_t *blamed = cause_at(inquiry, index)->leaves;

	if (kind == SCOPE_PLANE) {
		name_plane(inquiry, index, out, size);
		return;
	}
	text_format(out, size,
		    kind == SCOPE_PAIR   ? "between "
		    : kind == SCOPE_LEAF ? "through "
					 : "that leave ");
	place_append_leaf(&leaves[blamed[0]], out, size);
	if (kind == SCOPE_PAIR) {
		text_append(out, size, " and ");
		place_append_leaf(&leaves[blamed[1]], out, size);
	}
}

void place_name(const struct inquiry *inquiry, uint32_t index, char *out, size_t size)
{
	if (inquiry->scopes.items[index].kind == SCOPE_PORT)
		name_ports(inquiry, index, out, size);
	else
		name_switches(inquiry, index, out, size);
}

static void name_candidate(const struct inquiry *inquiry, struct scope scope, char *out,
			   size_t size)
{
	static const char *const openings[SCOPE_KIND_COUNT] = { "the link of ", "the way from ",
								"an uplink of ", "", "a spine" };
	const struct fleet *fleet = inquiry->fleet;

	text_format(out, size, "%s", openings[scope.kind]);
	if (scope.kind == SCOPE_PORT) {
		text_append(out, size, "%s %s", inquiry->nodes.items[scope.index].host_name,
			    inquiry->nodes.items[scope.index].port_name);
	} else if (scope.kind == SCOPE_PAIR) {
		const uint32_t *leaves = fleet->leaf_pairs.items[scope.index].leaves;

		place_append_leaf(&fleet->leaves.items[leaves[0]], out, size);
		text_append(out, size, " to ");
		place_append_leaf(&fleet->leaves.items[leaves[1]], out, size);
	} else if (scope.kind != SCOPE_PLANE) {
		place_append_leaf(&fleet->leaves.items[scope.index], out, size);
	}
}

static int widest_first(const void *a, const void *b)
{
	const struct scope *first = a;
	const struct scope *second = b;

	return first->kind != second->kind ? COMPARE(second->kind, first->kind)
					   : COMPARE(first->index, second->index);
}

void place_add_candidates(const struct inquiry *inquiry, uint32_t index)
{
	ARRAY(struct scope) scopes = { 0 };
	struct name_list names = { 0 };

	array_each(candidate, &inquiry->candidates)
		if (candidate->cause == index)
			*array_push(&scopes) = candidate->scope;
	array_sort(&scopes, widest_first);
	array_each(scope, &scopes) {
		char name[160];

		if (scope > scopes.items && widest_first(scope - 1, scope) == 0)
			continue;
		name_candidate(inquiry, *scope, name, sizeof(name));
		name_list_add(&names, "%s", name);
	}
	/* Those of the traces are narrower. */
	if (names.count && !finding_evidence(&cause_at(inquiry, index)->finding, "candidates")[0])
		finding_add_text(&cause_at(inquiry, index)->finding, "candidates", "%s",
				 name_list_end(&names));
	array_free(&scopes);
}
