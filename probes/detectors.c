#include "probes/detectors.h"

#include <sys/param.h>

#include "common/clock.h"
#include "probes/detector.h"

enum need {
	NEED_HARDWARE = 1,
	NEED_RDMA = 2,
	NEED_PFC = 4,
};

static const struct detector_kind {
	enum finding_id id;
	detector_fn *detect;
	unsigned needs;
	const char *pass;
	const char *unchecked; /* NULL if being blind is not worth a note */
} kinds[DETECTOR_COUNT] = {
	[DETECTOR_STORM_SOURCE] = { FINDING_PFC_STORM_SOURCE, detect_storm_source, NEED_HARDWARE,
				    "sends no pause storm", NULL },
	[DETECTOR_STORM_VICTIM] = { FINDING_PFC_STORM_VICTIM, detect_storm_victim, NEED_HARDWARE,
				    "receives no pause storm", "pause storms" },
	[DETECTOR_STALL] = { FINDING_PFC_STALL, detect_stall, 0, "the RoCE class is not stalled",
			     NULL },
	[DETECTOR_PRESSURE] = { FINDING_PFC_PRESSURE, detect_pressure, NEED_HARDWARE,
				"no lasting pause", NULL },
	[DETECTOR_HEAD_OF_LINE] = { FINDING_PFC_HOL, detect_head_of_line, NEED_PFC,
				    "no head-of-line blocking", NULL },
	[DETECTOR_WATCHDOG] = { FINDING_PFC_WATCHDOG, detect_watchdog, NEED_HARDWARE,
				"no sign of a switch's watchdog", NULL },
	[DETECTOR_DISCARDS] = { FINDING_DROP_LOSSLESS, detect_discards, NEED_HARDWARE | NEED_PFC,
				"no lossless frames discarded", "discards" },
	[DETECTOR_RETRANSMITS] = { FINDING_DROP_RETRANSMIT, detect_retransmits, NEED_RDMA,
				   "few or no retransmissions", "retransmissions" },
	[DETECTOR_LINK_ERRORS] = { FINDING_LINK_ERRORS, detect_link_errors, NEED_HARDWARE,
				   "few or no damaged frames", "damaged frames" },
	[DETECTOR_LINK_FLAP] = { FINDING_LINK_FLAP, detect_link_flap, NEED_HARDWARE,
				 "the carrier is steady", NULL },
	/* A bond's probes may all cross another member. */
	[DETECTOR_WRONG_PRIORITY] = { FINDING_PATH_PRIORITY, detect_wrong_priority,
				      NEED_HARDWARE | NEED_RDMA,
				      "probes are counted on the RoCE priority", NULL },
};

static bool applies(const struct detector_kind *kind, const struct port *port)
{
	unsigned has = (port_has_hardware(port) ? NEED_HARDWARE : 0) |
		       (port_has_rdma(port) ? NEED_RDMA : 0) | (port->classes.pfc ? NEED_PFC : 0);

	return (kind->needs & has) == kind->needs;
}

/* A fault that comes and goes stays raised across its usual gaps. */
static int64_t clear_after_ns(const struct latch *latch, const struct thresholds *limits)
{
	if (!latch->events.length)
		return (int64_t)(limits->pause_clear_seconds * NS_PER_S);
	return MAX((int64_t)(limits->event_clear_seconds * NS_PER_S),
		   2 * event_log_longest_gap_ns(&latch->events));
}

static void fire(struct latch *latch, const struct finding *finding, int64_t now_ns)
{
	int64_t onset_ns = latch->raised ? latch->finding.onset_ns : finding->onset_ns;

	latch->finding = *finding;
	latch->finding.onset_ns = onset_ns;
	latch->raised = true;
	latch->fired_ns = now_ns;
}

static void advance(struct latch *latch, enum sign sign, const struct view *view)
{
	int64_t now_ns = view->newest->to_ns;

	latch->firing = sign == SIGN_FIRING;
	latch->blind = sign == SIGN_BLIND;
	if (sign != SIGN_UNDECIDED)
		latch->judged = !latch->blind;
	if (sign == SIGN_FIRING)
		fire(latch, view->out->items, now_ns);
	if (sign == SIGN_FIRING || sign == SIGN_UNDECIDED) {
		latch->quiet_since_ns = now_ns;
	} else if (latch->raised &&
		   now_ns - latch->quiet_since_ns >= clear_after_ns(latch, view->limits)) {
		latch->raised = false;
		latch->events.length = 0;
	}
}

bool detectors_step(struct detectors *detectors, const struct port *port,
		    const struct thresholds *limits, const struct history *history)
{
	finding_list fired = { 0 };
	struct view view = {
		.port = port,
		.limits = limits,
		.history = history,
		.newest = history_at(history, 0),
		.all = detectors,
		.refresh_seconds = (double)history->counters.last.refresh_ns / NS_PER_S,
		.out = &fired,
	};
	bool changed = false;

	for (enum detector each = 0; each < DETECTOR_COUNT; each++) {
		struct latch *latch = &detectors->latches[each];
		bool was_raised = latch->raised;
		enum sign sign;

		fired.count = 0;
		view.events = &latch->events;
		sign = applies(&kinds[each], port) ? kinds[each].detect(&view) : SIGN_BLIND;
		advance(latch, sign, &view);
		changed = changed || latch->raised != was_raised;
	}
	array_free(&fired);
	return changed;
}

void detectors_excuse(struct detectors *detectors, int64_t from_ns, int64_t until_ns)
{
	detectors->excused_until_ns = MAX(detectors->excused_until_ns, until_ns);
	for (enum detector each = 0; each < DETECTOR_COUNT; each++)
		event_log_forget_since(&detectors->latches[each].events, from_ns);
}

void detectors_report(const struct detectors *detectors, const struct port *port,
		      struct report *report)
{
	for (enum detector each = 0; each < DETECTOR_COUNT; each++) {
		const struct detector_kind *kind = &kinds[each];
		const struct latch *latch = &detectors->latches[each];

		if (latch->raised)
			*array_push(&report->findings) = latch->finding;
		else if (latch->judged)
			finding_pass(&report->findings, kind->id, port->name, "%s", kind->pass);
		else if (latch->blind && kind->unchecked && applies(kind, port))
			report_note_unchecked(report, "%s: no counter shows them on some ports",
					      kind->unchecked);
	}
}

bool detectors_in_storm(const struct detectors *detectors)
{
	return detectors->latches[DETECTOR_STORM_SOURCE].firing ||
	       detectors->latches[DETECTOR_STORM_VICTIM].firing;
}
