/* Samples every port's counters on the caller's loop, and runs the detectors on them. */
#ifndef ROCEGUARD_AGENT_WATCH_MONITOR_H
#define ROCEGUARD_AGENT_WATCH_MONITOR_H

#include <event2/event.h>

#include "agent/mesh/mesh.h"
#include "probes/port_watch.h"

struct monitor;

struct monitor_config {
	const struct thresholds *limits; /* read afresh for each sample */
	struct mesh *mesh;               /* or NULL */
	bool brief;
	void (*on_sample)(void *context, const char *port, const struct port_news *news);
	void *context;
};

struct monitor *monitor_new(struct event_base *loop, const struct monitor_config *config);
void monitor_free(struct monitor *monitor);
/* Call with every new observation. */
void monitor_update(struct monitor *monitor, const struct report *observed);
/* Samples the port, or a bond's members, fast for a short while. */
void monitor_hurry(struct monitor *monitor, const char *port);
/* Whether every port has been sampled for long enough to be judged. */
bool monitor_settled(const struct monitor *monitor);
void monitor_report(const struct monitor *monitor, int64_t now_ns, struct report *report);
/* A history_of_fn. */
const struct history *monitor_history(void *monitor, const char *port);

#endif
