/* Judges one port from its history: pause, discards and link faults, with hysteresis. Pure. */
#ifndef ROCEGUARD_PROBES_DETECTORS_H
#define ROCEGUARD_PROBES_DETECTORS_H

#include "common/report.h"
#include "common/thresholds.h"
#include "probes/event_log.h"
#include "probes/history.h"

enum detector {
	DETECTOR_STORM_SOURCE,
	DETECTOR_STORM_VICTIM,
	DETECTOR_STALL,
	DETECTOR_PRESSURE,
	DETECTOR_HEAD_OF_LINE,
	DETECTOR_WATCHDOG,
	DETECTOR_DISCARDS,
	DETECTOR_RETRANSMITS,
	DETECTOR_LINK_ERRORS,
	DETECTOR_LINK_FLAP,
	DETECTOR_WRONG_PRIORITY,
	DETECTOR_TRAFFIC_CLASS,
	DETECTOR_COUNT
};

enum sign {
	SIGN_UNDECIDED, /* too few samples, or between the raising line and the clearing one */
	SIGN_BLIND,     /* the adapter does not give what it needs */
	SIGN_AMBIGUOUS, /* only probes could tell whether it is a fault */
	SIGN_IDLE,      /* there is nothing to judge */
	SIGN_QUIET,
	SIGN_FIRING,
};

struct latch {
	enum sign sign; /* of the newest sample */
	bool raised;
	bool judged; /* since it was last blind */
	int64_t fired_ns;
	int64_t quiet_since_ns;
	struct finding finding;
	struct event_log events;
};

/* All zero has seen nothing. */
struct detectors {
	/* The run is too short for "lasting" to mean more than all of it. */
	bool brief;
	int64_t excused_until_ns;
	/* Until then a load test provokes discards and retransmissions, and judges them itself. */
	int64_t loaded_until_ns;
	struct latch latches[DETECTOR_COUNT];
};

/* Call once after each new sample. Returns whether a finding was raised or cleared. */
bool detectors_step(struct detectors *detectors, const struct port *port,
		    const struct thresholds *limits, const struct history *history);
/* The port was being reconfigured between those times: what it dropped then is no fault. */
void detectors_excuse(struct detectors *detectors, int64_t from_ns, int64_t until_ns);
/*
 * Appends what is raised, what passes, and a note for what this adapter cannot show. The findings
 * that rest on the adapter's own counters come last: returns the index of the first.
 */
size_t detectors_report(const struct detectors *detectors, const struct port *port,
			struct report *report);
bool detectors_is_slow_receiver(const struct detectors *detectors);
/* Whether either storm detector gave that sign on the newest sample. */
bool detectors_storm_sign(const struct detectors *detectors, enum sign sign);

/*
 * The share of `window` spent paused, from 0 to 1, or NAN. Without durations it is an upper
 * bound: each frame is taken for the longest pause that it could ask for.
 */
double pause_share(const struct port *port, const struct sample *window, enum direction pause);

#endif
