/* Locates load.bandwidth: which port, leaf or uplink the slow flows have in common. */
#include <assert.h>
#include <math.h>

#include "diagnosis/fabric/load/load_causes.h"
#include "diagnosis/fabric/locate/places.h"

#define BASIS_SUFFIX "_bits_per_second"
/* TCP this many times as fast has shown that the link can carry more. */
#define CLEARLY_FASTER 2

struct search {
	struct inquiry *inquiry;
	struct trials trials; /* a station for each node */
	struct culprit *culprits;
	load_cause_list causes;
	uint32_t *cause_of; /* by transfer */
};

static bool speaks_of(const struct search *search, uint32_t host, const struct symptom *symptom,
		      const struct transfer *transfer)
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
static void mark_by_symptom(struct search *search, const struct symptom *symptom,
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

typedef void symptom_fn(struct search *search, uint32_t host, struct symptom *symptom,
			struct transfer *transfer);

static void each_symptom_of(struct search *search, struct transfer *transfer, symptom_fn *visit)
{
	for (enum direction end = 0; end < DIRECTION_COUNT; end++) {
		uint32_t host = transfer_end(&search->trials, transfer, end)->ref.host;

		array_each(symptom, &search->inquiry->fleet->hosts.items[host].symptoms)
			if (is_of_a_slow_flow(symptom) &&
			    speaks_of(search, host, symptom, transfer))
				visit(search, host, symptom, transfer);
	}
}

static void mark(struct search *search, uint32_t host, struct symptom *symptom,
		 struct transfer *transfer)
{
	(void)host;
	if (isnan(transfer->weakest) && !load_pattern_is_site(transfer->pattern))
		mark_by_symptom(search, symptom, transfer);
}

static void explain(struct search *search, uint32_t host, struct symptom *symptom,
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
static void gather(struct search *search, enum load_pattern site)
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
static uint32_t cause_for(struct search *search, const struct transfer *transfer)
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

/* What the flows of one cause have to tell. */
struct dossier {
	size_t flows;
	const struct transfer
		*example; /* the slowest, of those that share no link if there are any */
	bool directions[DIRECTION_COUNT]; /* in which a port is slow */
	struct name_list candidates;
};

static void add_candidate(const struct search *search, const struct transfer *transfer,
			  enum direction end, bool *listed, struct dossier *dossier)
{
	const struct node *node = &search->inquiry->nodes.items[transfer->ends[end]];
	char leaf[96] = "";

	if (listed[transfer->ends[end]])
		return;
	listed[transfer->ends[end]] = true;
	name_list_add(&dossier->candidates, "%s %s", node->host_name, node->port_name);
	if (!transfer_crosses(&search->trials, transfer))
		return;
	place_append_leaf(&search->inquiry->fleet->leaves.items[node->leaf], leaf, sizeof(leaf));
	name_list_add(&dossier->candidates, "an uplink of %s", leaf);
}

static bool is_better_example(const struct trials *trials, const struct transfer *transfer,
			      const struct transfer *example)
{
	if (!example || load_pattern_is_uncontended(transfer->pattern) !=
				load_pattern_is_uncontended(example->pattern))
		return !example || load_pattern_is_uncontended(transfer->pattern);
	return transfer_speed(trials, transfer) < transfer_speed(trials, example);
}

static struct dossier dossier_of(const struct search *search, uint32_t cause)
{
	const struct trials *trials = &search->trials;
	bool *listed = must_alloc(trials->stations.count, sizeof(*listed));
	struct dossier dossier = { 0 };

	array_each(transfer, &trials->transfers) {
		if (search->cause_of[transfer - trials->transfers.items] != cause)
			continue;
		dossier.flows++;
		if (is_better_example(trials, transfer, dossier.example))
			dossier.example = transfer;
		for (enum direction end = 0; end < DIRECTION_COUNT; end++) {
			if (transfer_clears(trials, transfer, end))
				continue;
			dossier.directions[end] |=
				fleet_port_at(search->inquiry->fleet,
					      transfer_end(trials, transfer, end)->ref)
					->culprit;
			add_candidate(search, transfer, end, listed, &dossier);
		}
	}
	free(listed);
	assert(dossier.example); /* a flow made the cause */
	return dossier;
}

static const char *fix_for_port(const struct search *search, const struct load_cause *cause,
				struct finding *finding)
{
	const comparison_list *comparisons = &search->inquiry->analysis->load.tcp;
	uint32_t host = cause_at(search->inquiry, cause->cause)->origin.host;
	const struct comparison *own = NULL;
	double fastest = 0;

	array_each(each, comparisons) {
		fastest = fmax(fastest, each->other.bits_per_second);
		for (enum direction end = 0; end < DIRECTION_COUNT; end++)
			if (each->ends[end].host == host &&
			    fleet_port_at(search->inquiry->fleet, each->ends[end])->cause ==
				    cause->cause)
				own = each;
	}
	if (own)
		finding_add_number(finding, "tcp_bits_per_second",
				   round(own->other.bits_per_second));
	if (own && own->other.bits_per_second >= CLEARLY_FASTER * own->ours.bits_per_second) {
		TEXT_APPEND(finding->summary, "; TCP reaches %s, so it is the RDMA path",
			    rate_text(own->other.bits_per_second).text);
		return "look for a rate limit on the RoCE class, in the adapter's ETS or the "
		       "switch port's "
		       "queue, and at its congestion control";
	}
	if (own && fastest >= CLEARLY_FASTER * own->other.bits_per_second)
		TEXT_APPEND(finding->summary, "; TCP is slow too, so it is the link");
	return "check that adapter's PCIe link and the IOMMU, and the speed and rate limits of the "
	       "adapter and its switch port";
}

static void word_port(const struct search *search, const struct load_cause *cause,
		      const struct dossier *dossier, const char *place, const char *rates)
{
	struct finding *finding = &cause_at(search->inquiry, cause->cause)->finding;
	enum load_pattern pattern = dossier->example->pattern;
	const bool *slow = dossier->directions;

	if (!load_pattern_is_site(pattern)) {
		TEXT_FORMAT(finding->summary, "%s %s slowly: %s", place,
			    slow[DIRECTION_TX] && slow[DIRECTION_RX] ? "sends and receives"
			    : slow[DIRECTION_TX]                     ? "sends"
								     : "receives",
			    rates);
		TEXT_COPY(finding->fix, fix_for_port(search, cause, finding));
		return;
	}
	TEXT_FORMAT(finding->summary, "%s is slow in the site's %s, and not in our load: %s",
		    pattern == LOAD_PERFTEST
			    ? place
			    : search->inquiry->nodes.items[cause->culprit.places[0]].host_name,
		    load_pattern_name(pattern), rates);
	TEXT_COPY(finding->fix,
		  "see that GPUDirect works there: the peer-memory or DMA-BUF driver, ACS, "
		  "and the GPUs' own PCIe links and clocks");
}

static void name_lone_port(const struct search *search, const struct load_cause *cause,
			   const char *leaf, const char *rates)
{
	const struct fleet *fleet = search->inquiry->fleet;
	struct port_ref port = fleet->leaves.items[cause->culprit.places[0]].ports.items[0];
	struct finding *finding = &cause_at(search->inquiry, cause->cause)->finding;

	TEXT_FORMAT(finding->summary, "%s %s, or an uplink of %s, is slow: %s",
		    fleet->hosts.items[port.host].name, fleet_port_at(fleet, port)->name, leaf,
		    rates);
	TEXT_COPY(finding->fix,
		  "test that host again, with --against a good one on the same switch");
}

static void word(const struct search *search, const struct load_cause *cause)
{
	static const struct {
		const char *before;
		const char *after;
		const char *fix;
	} words[] = {
		[CULPRIT_LEAF] = { "every port on ", " is slow",
				   "check that switch's port speeds and rate limits, and what its "
				   "hosts have in common" },
		[CULPRIT_UPLINK] = { "an uplink of ", " is slow",
				     "compare the speed, errors and traffic of that switch's "
				     "uplinks, at both their ends" },
		[CULPRIT_LEAF_PAIR] = { "the way between ", " is slow",
					"compare the speed, errors and traffic of those switches' "
					"uplinks, at both their ends" },
		[CULPRIT_SPINES] = { "flows across the spines of ", " are slow",
				     "look for a spine that is slow or missing, and for uplinks "
				     "that are unevenly used" },
		[CULPRIT_OPEN] = { "flows on ", " are slow, and the others do not show where",
				   "run roceguard accept on these hosts, with a few that are known "
				   "to be good" },
	};
	struct finding *finding = &cause_at(search->inquiry, cause->cause)->finding;
	struct dossier dossier = dossier_of(search, cause->cause);
	double speed = transfer_speed(&search->trials, dossier.example);
	enum culprit_kind kind = cause->culprit.kind;
	char place[200];
	char rates[96];

	load_cause_name(search->inquiry, cause, place, sizeof(place));
	TEXT_FORMAT(rates, "%s, against %s", rate_text(speed).text,
		    rate_text(dossier.example->reference).text);
	finding_add_number(finding, "flows", (double)dossier.flows);
	finding_add_number(finding, "bits_per_second", round(speed));
	finding_add_number(finding, "expected_bits_per_second", round(dossier.example->reference));
	if (kind == CULPRIT_PORT) {
		word_port(search, cause, &dossier, place, rates);
		return;
	}
	TEXT_FORMAT(finding->summary, "%s%s%s: %s", words[kind].before, place, words[kind].after,
		    rates);
	TEXT_COPY(finding->fix, words[kind].fix);
	if (kind == CULPRIT_UPLINK &&
	    search->inquiry->fleet->leaves.items[cause->culprit.places[0]].ports.count == 1)
		name_lone_port(search, cause, place, rates);
	else if (kind == CULPRIT_LEAF_PAIR)
		finding_add_text(finding, "candidates", "a spine, or an uplink of either");
	else if (kind == CULPRIT_OPEN)
		finding_add_text(finding, "candidates", "%s",
				 dossier.candidates.count ? name_list_end(&dossier.candidates)
							  : "the links between the switches");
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
	struct search search = { .inquiry = inquiry };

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
		word(&search, cause);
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
