#include "diagnosis/fabric/analyse.h"

#include <string.h>

#include "common/base/text.h"
#include "diagnosis/fabric/causes.h"
#include "diagnosis/fabric/routers/atlas.h"

struct unexplained {
	const struct symptom *symptom;
	struct symptom_ref ref;
};

static int compare_kinds(const struct symptom *first, const struct symptom *second)
{
	int order = COMPARE(first->waived, second->waived);

	if (!order)
		order = COMPARE(second->status, first->status);
	if (!order)
		order = COMPARE(first->of_job, second->of_job);
	if (!order)
		order = COMPARE(first->blame, second->blame);
	return order ? order : strcmp(first->name, second->name);
}

static int compare_unexplained(const void *a, const void *b)
{
	const struct unexplained *first = a;
	const struct unexplained *second = b;
	int order = compare_kinds(first->symptom, second->symptom);

	if (!order)
		order = COMPARE(first->ref.host, second->ref.host);
	return order ? order : COMPARE(first->ref.symptom, second->ref.symptom);
}

/* That a host is silent is said once, not by each of its peers as well. */
static bool echoes_silence(const struct fleet *fleet, const struct symptom *symptom)
{
	return symptom->id == FINDING_PEER_SILENT && symptom->status == STATUS_UNKNOWN &&
	       symptom->far.host != FLEET_NONE &&
	       fleet->hosts.items[symptom->far.host].state != HOST_REPORTED;
}

static void gather_leftovers(const struct fleet *fleet, struct analysis *analysis)
{
	ARRAY(struct unexplained) all = { 0 };
	struct leftover *group = NULL;

	for (struct symptom_ref ref = { 0 }; ref.host < fleet->hosts.count; ref.host++) {
		for (ref.symptom = 0; ref.symptom < fleet->hosts.items[ref.host].symptoms.count;
		     ref.symptom++) {
			const struct symptom *symptom = fleet_symptom_at(fleet, ref);

			if (symptom->cause == FLEET_NONE && !echoes_silence(fleet, symptom))
				*array_push(&all) = (struct unexplained){ symptom, ref };
		}
	}
	array_sort(&all, compare_unexplained);
	array_each(each, &all) {
		if (!group || compare_kinds(each[-1].symptom, each->symptom) != 0)
			group = array_push(&analysis->leftovers);
		group->hosts += !group->symptoms.count || each[-1].ref.host != each->ref.host;
		*array_push(&group->symptoms) = each->ref;
	}
	array_free(&all);
}

struct counts {
	size_t causes;    /* that fail */
	size_t leftovers; /* symptoms that fail */
	size_t warnings;
	size_t doubtful; /* hosts that reported, but cannot vouch for themselves */
	const struct cause *first;
	const struct cause *slowing; /* only a warning, but jobs feel it */
};

static bool fails(enum status status, bool strict)
{
	return status == STATUS_FAIL || (strict && status != STATUS_PASS);
}

static struct counts count(const struct fleet *fleet, const struct analysis *analysis, bool strict)
{
	struct counts counts = { 0 };

	array_each(cause, &analysis->causes) {
		if (cause->finding.waived)
			continue;
		counts.causes += fails(cause->finding.status, strict);
		counts.warnings += cause->finding.status == STATUS_WARN;
		if (!counts.first && (strict || cause->finding.status != STATUS_WARN))
			counts.first = cause;
		if (!counts.slowing && cause->finding.id == FINDING_FABRIC_PRESSURE)
			counts.slowing = cause;
	}
	array_each(group, &analysis->leftovers) {
		const struct symptom *symptom = fleet_symptom_at(fleet, group->symptoms.items[0]);

		if (symptom->waived || symptom->of_job)
			continue;
		counts.leftovers += fails(symptom->status, strict) ? group->symptoms.count : 0;
		counts.warnings += symptom->status == STATUS_WARN ? group->symptoms.count : 0;
	}
	array_each(host, &fleet->hosts)
		counts.doubtful += host->state == HOST_REPORTED &&
				   (host->incomplete || host->verdict == VERDICT_UNKNOWN);
	return counts;
}

static void write_headline(const struct fleet *fleet, struct analysis *analysis,
			   const struct counts *counts)
{
	size_t hosts = fleet->hosts.count;

	if (counts->first)
		TEXT_COPY(analysis->headline, counts->first->finding.summary);
	else if (counts->leftovers)
		TEXT_FORMAT(analysis->headline, "%zu failure%s with no common cause",
			    counts->leftovers, plural(counts->leftovers));
	else if (!analysis->reported)
		TEXT_COPY(analysis->headline, "no host gave a report");
	else if (analysis->missing || counts->doubtful)
		TEXT_FORMAT(analysis->headline,
			    "nothing fails, but %zu of %zu hosts gave no %sreport",
			    analysis->missing + counts->doubtful, hosts,
			    counts->doubtful ? "full " : "");
	else if (counts->slowing)
		TEXT_FORMAT(analysis->headline, "nothing fails, but %s",
			    counts->slowing->finding.summary);
	else
		TEXT_FORMAT(analysis->headline, "nothing fails on %zu host%s", hosts,
			    plural(hosts));
	if (counts->causes > 1)
		TEXT_APPEND(analysis->headline, " (and %zu more cause%s)", counts->causes - 1,
			    plural(counts->causes - 1));
	else if (analysis->verdict == VERDICT_READY && counts->warnings)
		TEXT_APPEND(analysis->headline, "; %zu warning%s", counts->warnings,
			    plural(counts->warnings));
}

static void add_age(const struct fleet *fleet, struct analysis *analysis)
{
	char span[32];

	if (fleet->latest - fleet->time > STALE_SECONDS) {
		span_format(fleet->latest - fleet->time, span, sizeof(span));
		TEXT_APPEND(analysis->headline, "; most reports are %s older than the newest",
			    span);
	} else if (fleet->latest > 0 && fleet->now - fleet->latest > STALE_SECONDS) {
		span_format(fleet->now - fleet->latest, span, sizeof(span));
		TEXT_APPEND(analysis->headline, "; the reports are %s old", span);
	}
}

void fleet_conclude(const struct fleet *fleet, struct analysis *analysis, bool strict)
{
	struct counts counts = count(fleet, analysis, strict);
	bool unknown = analysis->missing || counts.doubtful || !analysis->reported ||
		       counts.first || fleet->latest - fleet->time > STALE_SECONDS;

	if (counts.causes || counts.leftovers || (strict && unknown))
		analysis->verdict = VERDICT_NOT_READY;
	else
		analysis->verdict = unknown ? VERDICT_UNKNOWN : VERDICT_READY;
	write_headline(fleet, analysis, &counts);
	add_age(fleet, analysis);
}

void fleet_analyse(struct fleet *fleet, struct analysis *analysis)
{
	struct inquiry inquiry = { .fleet = fleet, .analysis = analysis };
	struct atlas atlas;

	roll_call(&inquiry);
	graph_build(&inquiry);
	topology_build(&inquiry);
	troubles_mark(&inquiry);
	/* What a host sees at its own port comes before what is inferred from paths. */
	pauses_find(&inquiry);
	duplicate_addresses_find(&inquiry);
	dead_links_find(&inquiry);
	outliers_find(&inquiry);
	atlas_build(&atlas, &inquiry);
	routers_blame(&atlas);
	localise(&inquiry);
	routers_annotate(&atlas);
	troubles_explain(&inquiry);
	pressure_find(&inquiry);
	path_causes_describe(&inquiry);
	coverage_note(&inquiry);
	load_figures_note(&inquiry);
	lossy_causes_find(&inquiry);
	slow_causes_find(&inquiry);
	atlas_note(&atlas);
	atlas_free(&atlas);
	causes_rank(&inquiry);
	worst_links_rank(&inquiry);
	gather_leftovers(fleet, analysis);
	fleet_conclude(fleet, analysis, false);

	array_free(&inquiry.nodes);
	array_free(&inquiry.edges);
	array_free(&inquiry.scopes);
	array_free(&inquiry.candidates);
	free(inquiry.first_node);
	free(inquiry.first_path);
	free(inquiry.path_edges);
	free(inquiry.open_causes);
	free(inquiry.link_causes);
}
