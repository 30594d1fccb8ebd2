#include "probes/port_watch.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "common/stale.h"
#include "common/text.h"

#define AFTERMATH_NS (5 * NS_PER_S)
#define PAUSED_SHARE 0.5
#define JUMP_SHARE 0.05
enum {
	MOST_FIRST_SAMPLES = 4
};

/* Whether somebody, such as `apply` beside the daemon, wrote what bounces a link. */
static bool reconfigured(const struct port *before, const struct port *after)
{
	const struct settings *a = &before->settings;
	const struct settings *b = &after->settings;

	for (enum setting setting = SETTING_DCBX; setting <= SETTING_PFC; setting++)
		if (settings_known(a, setting) && settings_known(b, setting) &&
		    a->value[setting] != b->value[setting])
			return true;
	return before->admin_up != after->admin_up ||
	       memcmp(&a->dscp, &b->dscp, sizeof(a->dscp)) != 0 ||
	       memcmp(&a->ets, &b->ets, sizeof(a->ets)) != 0 ||
	       memcmp(&a->buffers, &b->buffers, sizeof(a->buffers)) != 0;
}

void port_watch_observe(struct port_watch *watch, const struct port *port,
			const struct report_head *head)
{
	if (port->disturbed_ns != watch->port.disturbed_ns && port->disturbed_ns)
		detectors_excuse(&watch->detectors, port->disturbed_ns - AFTERMATH_NS,
				 port->disturbed_ns + AFTERMATH_NS);
	if (watch->observed_ns && reconfigured(&watch->port, port))
		detectors_excuse(&watch->detectors, watch->observed_ns,
				 head->observed_ns + AFTERMATH_NS);
	watch->port = *port;
	watch->observed_ns = head->observed_ns;
	watch->detectors.explained_ns = head->period_ns ? head->observed_ns : 0;
}

static double worst_share(const struct port_watch *watch, const struct sample *sample)
{
	return fmax(pause_share(&watch->port, sample, DIRECTION_RX),
		    pause_share(&watch->port, sample, DIRECTION_TX));
}

static bool pause_jumped(const struct port_watch *watch)
{
	const struct sample *before = history_at(&watch->history, 1);
	double share = worst_share(watch, history_at(&watch->history, 0));

	return share >= JUMP_SHARE && !(before && share < 2 * worst_share(watch, before));
}

struct port_news port_watch_read(struct port_watch *watch, struct read_budget *budget,
				 const struct thresholds *limits,
				 const struct counter_reading *reading,
				 const struct probe_stats *probes)
{
	const struct sample *sample =
		history_add(&watch->history, &watch->port.classes, reading, probes);
	struct port_news news = { .sample = sample };

	pace_charge(&watch->pace, budget, reading->at_ns, reading->cost_ns, reading->refresh_ns);
	watch->read_time_ns += reading->cost_ns;
	if (!sample)
		return news;
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++)
		if (!isnan(sample->flows[pause].pause_seconds))
			peak_add(&watch->peaks[pause], sample->to_ns,
				 pause_share(&watch->port, sample, pause));
	watch->paused = worst_share(watch, sample) >= PAUSED_SHARE;
	news.findings_changed =
		detectors_step(&watch->detectors, &watch->port, limits, &watch->history);
	if (pause_jumped(watch))
		port_watch_hurry(watch, budget, reading->at_ns);
	return news;
}

void port_watch_hurry(struct port_watch *watch, const struct read_budget *budget, int64_t now_ns)
{
	if (!detectors_storm_sign(&watch->detectors, SIGN_FIRING))
		pace_hurry(&watch->pace, budget, now_ns);
}

bool port_watch_settled(const struct port_watch *watch, const struct thresholds *limits)
{
	double refresh_seconds = (double)watch->pace.refresh_ns / NS_PER_S;
	struct sample window;

	/* A storm that began a moment ago needs a little longer to prove itself. */
	if (detectors_storm_sign(&watch->detectors, SIGN_UNDECIDED) &&
	    watch->history.count < MOST_FIRST_SAMPLES)
		return false;
	return watch->history.count >= 2 &&
	       history_window(&watch->history, fmax(limits->storm_seconds, 2 * refresh_seconds),
			      &window);
}

void port_watch_report(const struct port_watch *watch, const struct read_budget *budget,
		       int64_t now_ns, struct report *report)
{
	const struct counter_reading *last = &watch->history.counters.last;
	struct port_counters *counters = array_push(&report->counters);
	size_t first_finding = report->findings.count;

	TEXT_COPY(counters->port, watch->port.name);
	counters->sampled_ns = last->at_ns;
	counters->period_ns = pace_period_ns(budget);
	counters->read_time_ns = watch->read_time_ns;
	counters->stale = is_stale(last->at_ns, counters->period_ns, now_ns);
	counters->totals = watch->history.counters.totals;
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++)
		counters->pause_peak[pause] = peak_get(&watch->peaks[pause], now_ns);
	if (!watch->history.count) {
		report->head.incomplete = true;
		report_note_unchecked(report, "counters: they have not been read twice yet");
		return;
	}
	detectors_report(&watch->detectors, &watch->port, report);
	if (counters->stale)
		report_mark_stale(report, first_finding, "counters", now_ns - last->at_ns);
	if (last->error)
		finding_unknown(&report->findings, FINDING_PFC_STORM_SOURCE, watch->port.name,
				"cannot read the adapter's counters: %s", strerror(last->error));
}
