#include "diagnosis/fabric/load/slow_words.h"

#include <assert.h>
#include <math.h>

#include "diagnosis/fabric/locate/places.h"

/* TCP this many times as fast has shown that the link can carry more. */
#define CLEARLY_FASTER 2

/* What the flows of one cause have to tell. */
struct dossier {
	size_t flows;
	const struct transfer
		*example; /* the slowest, of those that share no link if there are any */
	bool directions[DIRECTION_COUNT]; /* in which a port is slow */
	struct name_list candidates;
};

static void add_candidate(const struct slow_search *search, const struct transfer *transfer,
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

static struct dossier dossier_of(const struct slow_search *search, uint32_t cause)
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

static const char *fix_for_port(const struct slow_search *search, const struct load_cause *cause,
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

static void word_port(const struct slow_search *search, const struct load_cause *cause,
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

static void name_lone_port(const struct slow_search *search, const struct load_cause *cause,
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

void slow_cause_word(const struct slow_search *search, const struct load_cause *cause)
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
