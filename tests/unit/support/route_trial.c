/* Scores every answer that the analysis gives of a simulated Clos network. */
#include <stdio.h>

#include "common/base/text.h"
#include "diagnosis/fabric/analyse.h"
#include "tests/unit/support/route_sim.h"

enum {
	EVERY_SECOND = 15,
	LATER_STEP = 5,
	ENOUGH_SECONDS = 30, /* for a fault that has been located */
};

enum aim {
	AIM_WRONG,
	AIM_AROUND, /* the fault lies within the place that it names */
	AIM_LOCATED,
};

/* Most of its ports are on that router. */
static bool is_leaf(const struct clos *clos, const struct fleet *fleet, uint32_t leaf,
		    uint32_t router)
{
	size_t right = 0;

	if (leaf == FLEET_NONE)
		return false;
	array_each(ref, &fleet->leaves.items[leaf].ports)
		right += ref->host / clos->leaf_hosts == router;
	return 2 * right > fleet->leaves.items[leaf].ports.count;
}

static enum aim grade_hops(const struct clos *clos, const struct clos_fault *fault,
			   const struct cause *cause)
{
	bool link = fault->kind == CLOS_UPLINK || fault->kind == CLOS_CORE_LINK;
	bool named_link = text_equal(finding_evidence(&cause->finding, "scope"), "link");
	struct evidence item;

	for (size_t cursor = 0; evidence_next(&cause->finding.evidence, &cursor, &item);) {
		uint32_t router = text_equal(item.key, "hops") ? clos_router_at(clos, item.value)
							       : fault->low;

		if (fault->kind == CLOS_HOST_LINK ||
		    (router != fault->low && !(link && router == fault->high)))
			return AIM_WRONG;
	}
	if (finding_evidence(&cause->finding, "candidates")[0])
		return AIM_AROUND;
	return link == named_link ? AIM_LOCATED : AIM_WRONG;
}

static enum aim grade(const struct clos *clos, const struct clos_fault *fault,
		      const struct fleet *fleet, const struct cause *cause)
{
	const char *scope = finding_evidence(&cause->finding, "scope");
	bool at_leaf = is_leaf(clos, fleet, cause->leaves[0], fault->low) ||
		       is_leaf(clos, fleet, cause->leaves[1], fault->low);

	if (cause->finding.id == FINDING_FABRIC_LINK)
		return fault->kind == CLOS_HOST_LINK && cause->origin.host == fault->low
			       ? AIM_LOCATED
			       : AIM_WRONG;
	if (finding_evidence(&cause->finding, "hops")[0])
		return grade_hops(clos, fault, cause);
	if (fault->kind == CLOS_LEAF && at_leaf)
		return text_equal(scope, "leaf") ? AIM_LOCATED : AIM_AROUND;
	if (fault->kind == CLOS_UPLINK)
		return at_leaf ? AIM_AROUND : AIM_WRONG;
	if (fault->kind == CLOS_HOST_LINK || fault->kind == CLOS_LEAF)
		return AIM_WRONG;
	return text_equal(scope, "spines") || text_equal(scope, "leaf pair") ? AIM_AROUND
									     : AIM_WRONG;
}

static void complain(const struct clos *clos, unsigned second, const char *what,
		     const struct cause *cause)
{
	const struct clos_fault *fault = clos->faults;

	fprintf(stderr,
		"seed %llu, %s %u-%u%s%s losing %.3f%s from %.0f s, %s%s, after %u s: %s: %s "
		"[%s]\n",
		(unsigned long long)clos->seed, clos_fault_names[fault->kind], fault->low,
		fault->high, fault->up ? " up" : "", fault->down ? " down" : "", fault->rate,
		fault->only_large ? " of large" : "",
		(double)(fault->onset_ns - ROUTE_SIM_START_NS) / NS_PER_S,
		clos->numbering == NUMBERING_LOOPBACK ? "loopbacks" : "/31s",
		clos->lldp ? ", LLDP" : "", second, what,
		cause ? cause->finding.summary : "no cause",
		cause ? finding_evidence(&cause->finding, "candidates") : "");
}

/* Returns how many faults the answer locates. */
static size_t ask(const struct clos *clos, const struct route_sim *sim, unsigned second, bool last,
		  struct route_score *score)
{
	bool located[COUNT_OF(clos->faults)] = { 0 };
	struct analysis analysis = { 0 };
	struct fleet fleet = { 0 };
	size_t count = 0;

	route_sim_collect(sim, &fleet);
	fleet_analyse(&fleet, &analysis);
	array_each(cause, &analysis.causes) {
		enum aim best = AIM_WRONG;

		if (cause->finding.status == STATUS_UNKNOWN)
			continue;
		for (size_t i = 0; i < clos->fault_count; i++) {
			enum aim own = grade(clos, &clos->faults[i], &fleet, cause);

			count += own == AIM_LOCATED && !located[i];
			located[i] |= own == AIM_LOCATED;
			best = own > best ? own : best;
		}
		score->findings++;
		score->wrong += best == AIM_WRONG;
		if (best == AIM_WRONG)
			complain(clos, second, "wrong", cause);
	}
	if (last && count < clos->fault_count)
		complain(clos, second, "missed",
			 analysis.causes.count ? analysis.causes.items : NULL);
	analysis_free(&analysis);
	fleet_free(&fleet);
	return count;
}

void route_sim_try(const struct clos *clos, unsigned seconds, struct route_score *score)
{
	struct route_sim *sim = route_sim_new(clos);
	bool retracted = false;
	unsigned first = 0;
	size_t located = 0;

	for (unsigned second = 1; second <= seconds;
	     second += second < EVERY_SECOND ? 1 : LATER_STEP) {
		size_t before = located;

		route_sim_run(sim, clos->faults->onset_ns + second * NS_PER_S);
		located = ask(clos, sim, second, second == seconds, score);
		retracted = retracted || located < before;
		first = !first && located ? second : first;
		if (located == clos->fault_count && second >= ENOUGH_SECONDS)
			break;
	}
	score->faults += clos->fault_count;
	score->located += located;
	score->retracted += retracted;
	score->seconds += located ? first : 0;
	route_sim_free(sim);
}
