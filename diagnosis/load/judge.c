#include "diagnosis/load/judge.h"

#include <math.h>

#include "common/base/text.h"
#include "common/model/offer.h"
#include "diagnosis/load/congestion.h"

/* Of a port's rate in pairs. Incast on links that are shared 16 to 1 still leaves 1.5%. */
#define COLLAPSED_SHARE 0.005
/* Of the link speed. Two adapters on one PCIe uplink of the generation before still get 25%. */
#define UNFILLED_PERCENT 10

/* What a flow is held against. */
struct yardstick {
	double least; /* bits a second; NAN if there is nothing to compare with */
	double reference;
	const char *key; /* of the evidence */
	const char *what;
};

/* The median of the other ports of that speed, at the same time and with the same peer. */
static double other_rails(const struct report *report, const struct load_flow *flow)
{
	double rates[MAX_OFFERED_PORTS];
	size_t count = 0;

	array_each(load, &report->loads) {
		load_each_flow(other, load)
			if (other != flow && other->round == flow->round &&
			    other->link_mbps == flow->link_mbps && !isnan(other->bits_per_second) &&
			    count < COUNT_OF(rates))
				rates[count++] = other->bits_per_second;
	}
	return quantile(rates, count, 0.5);
}

/* It shows a host that is slow on all its rails. Its other partner may have a faster link. */
static double peer_best(const struct load_flow *flow)
{
	double link = flow->link_mbps * 1e6;

	return link > 0 && flow->peer_best > link ? link : flow->peer_best;
}

static double floor_percent(const struct load_tuning *tuning, const struct load_flow *flow)
{
	if (flow->pattern == LOAD_INCAST)
		return 0;
	return flow->pattern == LOAD_PAIRS ? tuning->floor_percent
					   : tuning->bisection_floor_percent;
}

/* Only pairs are compared closely: the others share links, and hashing shares them unevenly. */
static bool find_shortfall(const struct report *report, const struct load_tuning *tuning,
			   const struct port_load *load, const struct load_flow *flow,
			   struct yardstick *missed)
{
	double share = flow->pattern == LOAD_PAIRS ? tuning->relative_percent / 100 : 0;
	double floor = flow->link_mbps * 1e6 * floor_percent(tuning, flow) / 100;
	double rails = other_rails(report, flow);
	double own = flow->pattern == LOAD_PAIRS ? NAN
						 : fmin(load_rate(load, LOAD_PAIRS, DIRECTION_TX),
							load_rate(load, LOAD_PAIRS, DIRECTION_RX));
	const struct yardstick yardsticks[] = {
		{ share * rails, rails, "other_rails_bits_per_second", "the other rails reach" },
		{ share * peer_best(flow), peer_best(flow), "peer_best_bits_per_second",
		  "the peer's port reaches" },
		{ floor, floor, "floor_bits_per_second", "the policy's floor is" },
		{ COLLAPSED_SHARE * own, own, "pairs_bits_per_second",
		  "in pairs the port reached" },
	};

	for (size_t i = 0; i < COUNT_OF(yardsticks); i++) {
		*missed = yardsticks[i];
		if (flow->bits_per_second < missed->least)
			return true;
	}
	return false;
}

static void append_rate(struct finding *finding, double bits_per_second, uint32_t link_mbps)
{
	double percent = load_link_percent(bits_per_second, link_mbps);

	TEXT_APPEND(finding->summary, "%s", rate_text(bits_per_second).text);
	if (!isnan(percent))
		TEXT_APPEND(finding->summary, " (%.*f%% of the link)", percent < 10, percent);
	finding_add_number(finding, "bits_per_second", round(bits_per_second));
	finding_add_number(finding, "link_percent", percent);
}

/* Either host or anything between may be the cause, so the blame stays with the fabric. */
static void raise_slow(const struct port_load *load, const struct load_flow *flow,
		       const struct yardstick *missed, finding_list *findings)
{
	static const char *const openings[] = { "", "in incast, ", "half against half, " };
	bool sending = flow->direction == DIRECTION_TX;
	struct finding *finding =
		finding_raise(findings, FINDING_LOAD_BANDWIDTH, load->port, "%s%s ",
			      openings[flow->pattern], sending ? "sends" : "receives");

	append_rate(finding, flow->bits_per_second, flow->link_mbps);
	TEXT_APPEND(finding->summary, "; %s %s", missed->what, rate_text(missed->reference).text);
	TEXT_COPY(finding->peer, flow->peer);
	TEXT_COPY(
		finding->fix,
		flow->pattern != LOAD_PAIRS
			? "look for links between switches that are down, slow or unevenly used, "
			  "and for queues that stay paused"
			: "on the host that is slow with both its neighbours, check the PCIe link, "
			  "the IOMMU and the rate limits of the adapter and its switch port; if "
			  "neither is, the links between their switches");
	finding_add_number(finding, missed->key, round(missed->reference));
	finding_add_text(finding, "pattern", "%s", load_pattern_name(flow->pattern));
	finding_add_text(finding, "direction", "%s", direction_name(flow->direction));
	finding_add_number(finding, "pause_frames_sent",
			   load->congestion.pause_frames[DIRECTION_TX]);
}

struct finding *load_note_untested(finding_list *findings, const char *port, const char *why,
				   const char *fix)
{
	struct finding *finding = finding_unknown(findings, FINDING_LOAD_BANDWIDTH, port,
						  "bandwidth not tested: %s", why);

	TEXT_COPY(finding->fix, fix);
	finding_add_text(finding, "error", "%s", why);
	return finding;
}

/* Once for each peer. */
static void note_unmeasured(const struct port_load *load, const struct load_flow *flow,
			    finding_list *findings)
{
	struct finding *finding;

	for (const struct load_flow *before = load->flows; before < flow; before++)
		if (isnan(before->bits_per_second) && text_equal(before->peer, flow->peer))
			return;
	finding = load_note_untested(
		findings, load->port, flow->problem,
		"start check --load on all hosts at once, with the same list and "
		"policy, and see what the peer reports");
	TEXT_COPY(finding->peer, flow->peer);
}

bool load_never_filled(double bits_per_second, uint32_t link_mbps, bool congested)
{
	return load_link_percent(bits_per_second, link_mbps) < UNFILLED_PERCENT && !congested;
}

struct finding *load_note_unfilled(finding_list *findings, const char *port)
{
	struct finding *finding =
		finding_unknown(findings, FINDING_LOAD_BANDWIDTH, port,
				"bandwidth was not shown, as nothing filled the link: ");

	TEXT_COPY(finding->fix,
		  "check the PCIe links, the IOMMU and the rate limits on both hosts; if "
		  "this rate is all that they should reach, set load.floor_percent below it");
	return finding;
}

static void conclude(const struct port_load *load, const struct load_tuning *tuning,
		     finding_list *findings)
{
	const struct load_flow *slowest = NULL;
	struct finding *finding;

	load_each_flow(flow, load)
		if (flow->pattern == LOAD_PAIRS && !isnan(flow->bits_per_second) &&
		    (!slowest || flow->bits_per_second < slowest->bits_per_second))
			slowest = flow;
	if (!slowest)
		return;
	if (!slowest->link_mbps && (tuning->floor_percent || tuning->bisection_floor_percent)) {
		finding = finding_unknown(findings, FINDING_LOAD_BANDWIDTH, load->port,
					  "no link speed to hold the floor against: ");
		TEXT_COPY(finding->fix, "make ethtool show the speed of both ports");
	} else if (!tuning->floor_percent &&
		   load_never_filled(slowest->bits_per_second, slowest->link_mbps,
				     congestion_arose(&load->congestion))) {
		finding = load_note_unfilled(findings, load->port);
	} else {
		finding = finding_pass(findings, FINDING_LOAD_BANDWIDTH, load->port,
				       "in pairs, at least ");
	}
	append_rate(finding, slowest->bits_per_second, slowest->link_mbps);
}

static void judge_bandwidth(const struct port_load *load, const struct load_tuning *tuning,
			    struct report *report)
{
	bool slow_in_pairs = false;
	bool slow = false;

	load_each_flow(flow, load) {
		struct yardstick missed;

		if (isnan(flow->bits_per_second)) {
			note_unmeasured(load, flow, &report->findings);
		} else if ((flow->pattern == LOAD_PAIRS || !slow_in_pairs) &&
			   find_shortfall(report, tuning, load, flow, &missed)) {
			raise_slow(load, flow, &missed, &report->findings);
			slow_in_pairs = flow->pattern == LOAD_PAIRS;
			slow = true;
		}
	}
	if (!slow)
		conclude(load, tuning, &report->findings);
}

/* What was asked for and not shown is no pass. But a failure says more than "unknown". */
static void require_an_answer(struct report *report)
{
	bool failed = false;

	array_each(finding, &report->findings)
		failed = failed || (finding->status == STATUS_FAIL && !finding->waived);
	array_each(finding, &report->findings)
		if (finding->id == FINDING_LOAD_BANDWIDTH || finding->id == FINDING_LOAD_LOSSLESS)
			finding->essential = !failed && finding->status == STATUS_UNKNOWN;
}

static void note_refusal(const struct port_load *load, finding_list *findings)
{
	load_note_untested(findings, load->port, load->refusal,
			   load->changed ? "see the kernel log and the switch port's: a link that "
					   "drops under load has a bad cable or transceiver"
					 : "run the load test when the port is idle and sound");
}

void load_judge(const struct load_tuning *tuning, struct report *report)
{
	bool any = false;

	array_each(load, &report->loads) {
		bool measured = load_was_measured(load);

		load->congestion.reordering = tuning->reordering > 0;
		if (load->refusal[0])
			note_refusal(load, &report->findings);
		judge_bandwidth(load, tuning, report);
		if (measured || load_was_cut_off(load))
			congestion_judge(load, tuning, &report->findings);
		else
			report_note_unchecked(report, "loss under load on %s", load->port);
		any = any || measured;
	}
	if (any && !tuning->floor_percent)
		report_note_unchecked(report, "bandwidth against the link speed: the policy sets "
					      "no load.floor_percent");
	require_an_answer(report);
}

void load_judge_losslessness(const struct load_tuning *tuning, struct report *report)
{
	array_each(load, &report->loads)
		if (!load->refusal[0])
			congestion_judge(load, tuning, &report->findings);
	require_an_answer(report);
}

void load_judge_absent(const char *why, const char *fix, struct report *report)
{
	load_note_untested(&report->findings, NULL, why, fix);
	report_note_unchecked(report, "loss under load");
	require_an_answer(report);
}
