/* Locates load.bandwidth: which port, leaf or uplink the slow flows have in common. */
#include <math.h>

#include "diagnosis/fabric/load/slow_words.h"

#define BASIS_SUFFIX "_bits_per_second"

static bool speaks_of(const struct slow_search *search, uint32_t host,
		      const struct symptom *symptom, const struct transfer *transfer)
{
	enum direction end = text_equal(evidence_value(&symptom->evidence, "direction"), "tx")
				     ? DIRECTION_TX
				     : DIRECTION_RX;
	struct port_ref near = transfer_end(&search->trials, transfer, end)->ref;

	return near.host == host && near.port == symptom->port &&
	       transfer_end(&search->trials, transfer, !end)->ref.host == symptom->far.host &&
	       text_equal(evidence_value(&symptom->evidence, "pattern"),
			  load_pattern_name(transfer->pattern));
}

static bool is_of_a_slow_flow(const struct symptom *symptom)
{
	return symptom->id == FINDING_LOAD_BANDWIDTH && symptom->status >= STATUS_WARN &&
	       !symptom->waived && symptom->port != FLEET_NONE && symptom->far.host != FLEET_NONE;
}

/* A `check --load` tells only by its findings which flows were slow. */
static void mark_by_symptom(struct slow_search *search, const struct symptom *symptom,
			    struct transfer *transfer)
{
	struct evidence item;

	for (size_t cursor = 0;
	     !transfer_is_slow(transfer) && evidence_next(&symptom->evidence, &cursor, &item);) {
		double reference = strtod(item.value, NULL);

		if (strstr(item.key, BASIS_SUFFIX) && reference > transfer->bits_per_second)
			transfer_mark_slow(&search->trials, transfer, symptom->status, reference,
					   text_starts_with(item.key, "floor") ? reference : 0);
	}
}

typedef void symptom_fn(struct slow_search *search, uint32_t host, struct symptom *symptom,
			struct transfer *transfer);

static void each_symptom_of(struct slow_search *search, struct transfer *transfer,
			    symptom_fn *visit)
{
	for (enum direction end = 0; end < DIRECTION_COUNT; end++) {
		uint32_t host = transfer_end(&search->trials, transfer, end)->ref.host;

		array_each(symptom, &search->inquiry->fleet->hosts.items[host].symptoms)
			if (is_of_a_slow_flow(symptom) &&
			    speaks_of(search, host, symptom, transfer))
				visit(search, host, symptom, transfer);
	}
}

static void mark(struct slow_search *search, uint32_t host, struct symptom *symptom,
		 struct transfer *transfer)
{
	(void)host;
	if (isnan(transfer->weakest) && !load_pattern_is_site(transfer->pattern))
		mark_by_symptom(search, symptom, transfer);
}

static void explain(struct slow_search *search, uint32_t host, struct symptom *symptom,
		    struct transfer *transfer)
{
	size_t index = (size_t)(transfer - search->trials.transfers.items);

	cause_explain(search->inquiry, search->cause_of[index], host, symptom);
	/* Only one end has the finding, and it may be the other's fault. */
	for (enum direction end = 0; end < DIRECTION_COUNT; end++)
		if (search->culprits[index].kind == CULPRIT_OPEN)
			cause_add_victim(search->inquiry, search->cause_of[index],
					 transfer_end(&search->trials, transfer, end)->ref);
}

/* `site` is one of the site's patterns, or LOAD_PATTERN_COUNT for all of ours. */
static void gather(struct slow_search *search, enum load_pattern site)
{
	const struct inquiry *inquiry = search->inquiry;

	for (uint32_t host = 0; host < inquiry->fleet->hosts.count; host++) {
		array_each(sent, &inquiry->fleet->hosts.items[host].transfers) {
			struct transfer transfer = sent->transfer;

			if (sent->far.port == FLEET_NONE ||
			    site != (load_pattern_is_site(transfer.pattern) ? transfer.pattern
									    : LOAD_PATTERN_COUNT))
				continue;
			transfer.ends[DIRECTION_TX] = inquiry->first_node[host] + sent->port;
			transfer.ends[DIRECTION_RX] =
				inquiry->first_node[sent->far.host] + sent->far.port;
			*array_push(&search->trials.transfers) = transfer;
		}
	}
	for (size_t i = 0;
	     search->trials.transfers.count && i < inquiry->first_node[inquiry->fleet->hosts.count];
	     i++) {
		const struct node *node = &inquiry->nodes.items[i];

		*array_push(&search->trials.stations) =
			(struct station){ node->ref, node->rail,
					  .leaf = fleet_port_at(inquiry->fleet, node->ref)->leaf };
	}
	search->trials.leaves = inquiry->fleet->leaves.count;
}

/* The port or leaf, if it is that one, on which PFC does not work; or FLEET_NONE. */
static uint32_t lossy_cause_at(const struct inquiry *inquiry, struct port_ref ref)
{
	const struct fleet_port *port = fleet_port_at(inquiry->fleet, ref);
	uint32_t cause = port->culprit || port->leaf == FLEET_NONE
				 ? port->cause
				 : inquiry->fleet->leaves.items[port->leaf].cause;

	return cause != FLEET_NONE &&
			       text_equal(finding_evidence(&cause_at(inquiry, cause)->finding,
							   "seen_as"),
					  finding_kinds[FINDING_LOAD_LOSSLESS].name)
		       ? cause
		       : FLEET_NONE;
}

/* Lost packets slow a flow, so what loses them at an end comes first. */
static uint32_t cause_for(struct slow_search *search, const struct transfer *transfer)
{
	struct culprit culprit = search->culprits[transfer - search->trials.transfers.items];

	for (enum direction end = 0; end < DIRECTION_COUNT; end++) {
		struct port_ref port = transfer_end(&search->trials, transfer, end)->ref;

		if (fleet_port_at(search->inquiry->fleet, port)->culprit &&
		    load_cause_known(search->inquiry, port) != FLEET_NONE)
			return load_cause_known(search->inquiry, port);
		if (culprit.kind != CULPRIT_PORT &&
		    lossy_cause_at(search->inquiry, port) != FLEET_NONE)
			return lossy_cause_at(search->inquiry, port);
	}
	return culprit.kind ? load_cause_for(search->inquiry, &search->causes, culprit,
					     FINDING_LOAD_BANDWIDTH)
			    : FLEET_NONE;
}

/* A slow port takes no part in the later rounds. */
static void explain_what_was_not_shown(struct inquiry *inquiry, const struct load_cause *cause)
{
	uint32_t index = cause_at(inquiry, cause->cause)->origin.host;
	const struct fleet_host *host = &inquiry->fleet->hosts.items[index];

	array_each(symptom, &host->symptoms)
		if (symptom->status == STATUS_UNKNOWN && text_starts_with(symptom->name, "load.") &&
		    symptom->port != FLEET_NONE &&
		    host->ports.items[symptom->port].cause == cause->cause)
			cause_explain(inquiry, cause->cause, index, symptom);
}

static void locate(struct inquiry *inquiry, enum load_pattern site)
{
	struct slow_search search = { .inquiry = inquiry };

	gather(&search, site);
	array_each(transfer, &search.trials.transfers)
		each_symptom_of(&search, transfer, mark);
	trials_tally(&search.trials);
	search.culprits = culprits_find(&search.trials);
	search.cause_of = indices_new(search.trials.transfers.count);
	array_each(transfer, &search.trials.transfers)
		if (transfer_is_slow(transfer))
			search.cause_of[transfer - search.trials.transfers.items] =
				cause_for(&search, transfer);
	array_each(transfer, &search.trials.transfers)
		if (transfer_is_slow(transfer))
			each_symptom_of(&search, transfer, explain);
	array_each(cause, &search.causes) {
		slow_cause_word(&search, cause);
		if (cause->culprit.kind == CULPRIT_PORT)
			explain_what_was_not_shown(inquiry, cause);
	}
	array_free(&search.causes);
	free(search.culprits);
	free(search.cause_of);
	trials_free(&search.trials);
}

void slow_causes_find(struct inquiry *inquiry)
{
	locate(inquiry, LOAD_PATTERN_COUNT);
	locate(inquiry, LOAD_PERFTEST);
	locate(inquiry, LOAD_NCCL_TESTS);
}
