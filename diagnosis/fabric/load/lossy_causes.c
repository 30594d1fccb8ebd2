/*
 * Locates load.lossless. A switch drops at the port by which packets come in, so a sender that
 * lost some and was never paused points at its own switch port; and an adapter that discards, at
 * one that does not obey pause. The loss that others saw on that rail follows from those.
 */
#include "diagnosis/fabric/load/load_causes.h"

struct leaf_tally {
	size_t loaded;
	size_t paused;
	size_t suspects;
	bool lost_within; /* between two of its own ports */
	bool discards;
};

struct search {
	struct inquiry *inquiry;
	uint32_t rail;
	struct leaf_tally *leaves;
	load_cause_list causes;
};

static const struct symptom *loss_of(const struct inquiry *inquiry, const struct node *node)
{
	array_each(symptom, &inquiry->fleet->hosts.items[node->ref.host].symptoms)
		if (symptom->id == FINDING_LOAD_LOSSLESS && symptom->port == node->ref.port &&
		    symptom->status == STATUS_FAIL && !symptom->waived &&
		    symptom->cause == FLEET_NONE)
			return symptom;
	return NULL;
}

static bool counted(const struct symptom *symptom, const char *key)
{
	return strtod(evidence_value(&symptom->evidence, key), NULL) > 0;
}

static bool lost_within_leaf(const struct fleet *fleet, struct port_ref ref)
{
	array_each(sent, &fleet->hosts.items[ref.host].transfers)
		if (sent->port == ref.port && sent->transfer.lossy &&
		    sent->transfer.pattern == LOAD_PAIRS && sent->far.port != FLEET_NONE &&
		    fleet_port_at(fleet, sent->far)->leaf == fleet_port_at(fleet, ref)->leaf)
			return true;
	return false;
}

static bool is_suspect(const struct inquiry *inquiry, const struct node *node)
{
	const struct symptom *loss = loss_of(inquiry, node);

	return loss && !counted(loss, "damaged_frames") &&
	       (counted(loss, "discards") ||
		(!fleet_port_at(inquiry->fleet, node->ref)->throughput.paused &&
		 (counted(loss, "gaps_sent") || lost_within_leaf(inquiry->fleet, node->ref))));
}

/* Declares `node`, which visits those of the search's rail that carried load. */
#define each_loaded_node(node, search)                                                  \
	array_each(node, &(search)->inquiry->nodes)                                     \
		if ((node)->ref.port != FLEET_NONE && (node)->rail == (search)->rail && \
		    fleet_port_at((search)->inquiry->fleet, (node)->ref)->throughput.loaded)

/* The last tally is of the ports whose leaf is not known. */
static struct leaf_tally *tally_of(const struct search *search, const struct node *node)
{
	uint32_t leaf = fleet_port_at(search->inquiry->fleet, node->ref)->leaf;

	return &search->leaves[leaf == FLEET_NONE ? search->inquiry->fleet->leaves.count : leaf];
}

/* Returns whether most leaves have no suspect. If they have, it may as well be a spine that drops.
 */
static bool tally_leaves(const struct search *search)
{
	const struct fleet *fleet = search->inquiry->fleet;
	size_t suspected = 0;
	size_t leaves = 0;

	memset(search->leaves, 0, (fleet->leaves.count + 1) * sizeof(*search->leaves));
	each_loaded_node(node, search)
	{
		struct leaf_tally *leaf = tally_of(search, node);

		leaves += !leaf->loaded++;
		leaf->paused += fleet_port_at(fleet, node->ref)->throughput.paused;
		if (!is_suspect(search->inquiry, node))
			continue;
		suspected += !leaf->suspects++;
		leaf->lost_within |= lost_within_leaf(fleet, node->ref);
		leaf->discards |= counted(loss_of(search->inquiry, node), "discards");
	}
	return leaves == 1 || 2 * suspected < leaves;
}

static struct culprit culprit_at(const struct search *search, const struct node *node, bool few)
{
	const struct leaf_tally *leaf = tally_of(search, node);
	uint32_t index = fleet_port_at(search->inquiry->fleet, node->ref)->leaf;
	bool whole = leaf->suspects > 1 && (!leaf->paused || leaf->suspects == leaf->loaded) &&
		     index != FLEET_NONE;

	if (whole && (few || leaf->lost_within || leaf->discards))
		return (struct culprit){ CULPRIT_LEAF, { index } };
	if (!whole && is_suspect(search->inquiry, node) &&
	    (counted(loss_of(search->inquiry, node), "discards") ||
	     lost_within_leaf(search->inquiry->fleet, node->ref) || (few && leaf->paused)))
		return (struct culprit){ CULPRIT_PORT,
					 { (uint32_t)(node - search->inquiry->nodes.items) } };
	return (struct culprit){ CULPRIT_NONE, { 0 } };
}

/* `own` is whether the fault is at this port's switch port, of which LLDP may have warned. */
static void explain(struct inquiry *inquiry, uint32_t cause, const struct node *node, bool own)
{
	array_each(symptom, &inquiry->fleet->hosts.items[node->ref.host].symptoms)
		if (symptom->port == node->ref.port &&
		    (symptom->id == FINDING_LOAD_LOSSLESS ||
		     (own && symptom->id == FINDING_SWITCH_PFC) ||
		     (symptom->id == FINDING_LOAD_BANDWIDTH && symptom->status == STATUS_UNKNOWN)))
			cause_explain(inquiry, cause, node->ref.host, symptom);
}

static void locate_on_rail(struct search *search)
{
	struct inquiry *inquiry = search->inquiry;
	uint32_t shared = FLEET_NONE;
	size_t losing = 0;
	bool few;

	each_loaded_node(node, search) if (loss_of(inquiry, node))
		explain(inquiry, load_cause_known(inquiry, node->ref), node, false);
	few = tally_leaves(search);
	each_loaded_node(node, search)
	{
		struct culprit culprit = culprit_at(search, node, few);

		losing += loss_of(inquiry, node) != NULL;
		if (!culprit.kind)
			continue;
		shared = load_cause_for(inquiry, &search->causes, culprit, FINDING_LOAD_LOSSLESS);
		if (loss_of(inquiry, node))
			TEXT_COPY(cause_at(inquiry, shared)->finding.fix,
				  loss_of(inquiry, node)->fix);
		explain(inquiry, shared, node, true);
	}
	if (shared == FLEET_NONE && losing > 1)
		shared = load_cause_for(inquiry, &search->causes,
					(struct culprit){ CULPRIT_OPEN, { search->rail } },
					FINDING_LOAD_LOSSLESS);
	/* Damaged frames are no other port's doing. */
	each_loaded_node(node, search) if (loss_of(inquiry, node) &&
					   !counted(loss_of(inquiry, node), "damaged_frames"))
		explain(inquiry, shared, node, false);
}

static void word(const struct inquiry *inquiry, const struct load_cause *cause)
{
	struct finding *finding = &cause_at(inquiry, cause->cause)->finding;
	char place[200];

	load_cause_name(inquiry, cause, place, sizeof(place));
	if (cause->culprit.kind == CULPRIT_PORT) {
		TEXT_FORMAT(
			finding->summary,
			"PFC does not work at the switch port of %s: packets are lost under load",
			place);
	} else if (cause->culprit.kind == CULPRIT_LEAF) {
		TEXT_FORMAT(finding->summary,
			    "PFC does not work on %s: packets are lost under load", place);
		TEXT_COPY(finding->fix, "configure all its ports, the uplinks too, as roceguard "
					"switch-config prints");
	} else {
		TEXT_FORMAT(finding->summary,
			    "packets are lost under load on %s, and the ports do not show where",
			    place);
		TEXT_COPY(finding->fix, "read the switches' discard counters, and compare their "
					"settings with roceguard switch-config");
		finding_add_text(finding, "candidates",
				 "PFC on the links between switches, or any switch's headroom");
	}
}

void lossy_causes_find(struct inquiry *inquiry)
{
	struct search search = { inquiry, .leaves = must_alloc(inquiry->fleet->leaves.count + 1,
							       sizeof(*search.leaves)) };

	for (; inquiry->analysis->load.ports && search.rail < inquiry->fleet->rails; search.rail++)
		locate_on_rail(&search);
	array_each(cause, &search.causes)
		word(inquiry, cause);
	array_free(&search.causes);
	free(search.leaves);
}
