/* Joins what the load showed with the hosts' own reports, and analyses the whole. */
#include <math.h>

#include "agent/accept/stages.h"
#include "common/base/name_list.h"
#include "diagnosis/fabric/load/grades.h"
#include "diagnosis/load/judge.h"

static const char *port_name(const struct acceptance *test, const struct station *station)
{
	return station_host(test, station)->view.ports.items[station->ref.port].name;
}

static void raise_slow(const struct acceptance *test, const struct trials *trials,
		       const struct transfer *transfer)
{
	const struct station *sender = transfer_end(trials, transfer, DIRECTION_TX);
	const struct candidate *peer =
		station_host(test, transfer_end(trials, transfer, DIRECTION_RX));
	double speed = transfer_speed(trials, transfer);
	struct finding *finding = finding_raise(
		&station_host(test, sender)->findings, FINDING_LOAD_BANDWIDTH,
		port_name(test, sender), "sends %s to %s, against %s", rate_text(speed).text,
		peer->view.name, rate_text(transfer->reference).text);

	finding->status = transfer->status;
	TEXT_COPY(finding->peer, peer->view.name);
	TEXT_COPY(finding->fix, "test these two hosts again with --against; then check the slow "
				"one's PCIe link and rate limits");
	finding_add_number(finding, "bits_per_second", round(speed));
	finding_add_number(finding, "expected_bits_per_second", round(transfer->reference));
	finding_add_text(finding, "pattern", "%s", load_pattern_name(transfer->pattern));
	finding_add_text(finding, "direction", "%s", direction_name(DIRECTION_TX));
}

static void add_transfers(const struct acceptance *test, const struct trials *trials)
{
	array_each(transfer, &trials->transfers) {
		const struct station *sender = transfer_end(trials, transfer, DIRECTION_TX);
		const struct station *receiver = transfer_end(trials, transfer, DIRECTION_RX);

		if (isnan(transfer->bits_per_second) || station_host(test, sender)->gone ||
		    station_host(test, receiver)->gone)
			continue;
		fleet_host_add_transfer(&station_host(test, sender)->view, sender->ref.port,
					station_host(test, receiver)->view.name,
					port_name(test, receiver), transfer);
		if (transfer_is_slow(transfer))
			raise_slow(test, trials, transfer);
	}
}

/* A port passes only by a flow each way that was not slow. */
static void note_unproven(const struct acceptance *test, const struct station *station,
			  const bool *slow)
{
	struct candidate *host = station_host(test, station);
	const struct port_throughput *seen = &host->view.ports.items[station->ref.port].throughput;
	double rate = fmin(station->best[DIRECTION_RX], station->best[DIRECTION_TX]);

	if (slow[station - test->load.trials.stations.items])
		return;
	if (!station->flows[DIRECTION_RX] || !station->flows[DIRECTION_TX])
		candidate_note_untested(host, port_name(test, station),
					"it had no partner, or no flow with one was finished");
	else if (!station->proven[DIRECTION_RX] || !station->proven[DIRECTION_TX])
		candidate_note_untested(host, port_name(test, station),
					"its flows lost packets, which slows them");
	else if (!test->load.tuning->floor_percent &&
		 load_never_filled(rate, station->link_mbps, seen->congested))
		TEXT_APPEND(load_note_unfilled(&host->findings, port_name(test, station))->summary,
			    "%s", rate_text(rate).text);
}

static void add_findings(struct acceptance *test)
{
	const struct trials *trials = &test->load.trials;
	bool *slow = must_alloc(trials->stations.count + 1, sizeof(*slow));

	array_each(transfer, &trials->transfers)
		for (enum direction end = 0; end < DIRECTION_COUNT; end++)
			slow[transfer->ends[end]] |= transfer_is_slow(transfer);
	array_each(station, &trials->stations)
		if (!station_host(test, station)->gone)
			note_unproven(test, station, slow);
	free(slow);
	add_transfers(test, trials);
	add_transfers(test, &test->perftest.trials);
	add_transfers(test, &test->nccl_tests.trials);
	array_each(host, &test->roster.hosts) {
		policy_grade(test->roster.policy, &host->findings);
		array_each(finding, &host->findings) {
			if (host->gone)
				break;
			if (host->view.verdict == VERDICT_READY &&
			    finding->status == STATUS_UNKNOWN && !finding->waived)
				host->view.verdict = VERDICT_UNKNOWN;
			fleet_host_take_finding(&host->view, finding);
		}
	}
}

static bool has_a_figure(const struct campaign *site)
{
	array_each(transfer, &site->trials.transfers)
		if (transfer->bits_per_second > 0)
			return true;
	return false;
}

static void note_limits(const struct acceptance *test, struct analysis *analysis)
{
	const struct options *options = test->roster.options;

	if (test->passing_flows)
		NOTE(&analysis->measured, "%zu flow%s slow once, and not when tried again",
		     test->passing_flows, test->passing_flows == 1 ? " was" : "s were");
	if (!analysis->load.ports)
		NOTE(&analysis->unchecked,
		     "bandwidth, and loss under load: no two ports carried any");
	else if (!test->load.tuning->floor_percent)
		NOTE(&analysis->unchecked, "bandwidth against the link speed: the policy here sets "
					   "no load.floor_percent");
	if (analysis->load.unproven)
		NOTE(&analysis->unchecked, "losslessness on %zu port%s: the load did not show it",
		     analysis->load.unproven, plural(analysis->load.unproven));
	for (enum load_pattern pattern = 0; pattern < LOAD_PATTERN_COUNT; pattern++)
		if (test->failed_flows[pattern])
			NOTE(&analysis->unchecked, "%zu flow%s of %s, such as from %s",
			     test->failed_flows[pattern], plural(test->failed_flows[pattern]),
			     load_pattern_name(pattern), test->first_failure[pattern].text);
	if (!has_a_figure(&test->nccl_tests) &&
	    !(has_a_figure(&test->perftest) && strstr(options->perftest, "--use_")))
		NOTE(&analysis->unchecked, "GPU memory was not tested, nor GPUDirect: that takes "
					   "--nccl-tests, or --perftest with a GPU's memory");
}

void acceptance_conclude(struct acceptance *test, struct episode *result)
{
	const struct roster *roster = &test->roster;

	add_findings(test);
	roster_copy(roster, result);
	episode_analyse(result, roster->policy, roster->options->strict);
	note_limits(test, &result->analysis);
	fleet_grade_hosts(&result->fleet, &result->analysis, roster->options->strict);
}
