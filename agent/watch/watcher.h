/* What the daemon's watcher and the one of `check` have in common. */
#ifndef ROCEGUARD_AGENT_WATCH_WATCHER_H
#define ROCEGUARD_AGENT_WATCH_WATCHER_H

#include <event2/event.h>

#include "agent/gate.h"
#include "agent/mesh/mesh.h"
#include "agent/options.h"
#include "agent/watch/listener.h"
#include "agent/watch/monitor.h"
#include "agent/watch/recorder.h"
#include "common/report.h"
#include "exporters/http_server.h"

struct watcher {
	const struct options *options;
	struct event_base *loop;
	struct http_server *http; /* NULL if it does not listen */
	struct gate *gate;        /* the same */
	struct mesh *mesh;        /* NULL in a `check` without peers */
	struct monitor *monitor;
	struct listener *listener; /* NULL in a `check` without peers */
	struct recorder recorder;  /* empty in a `check` */
	int held_fd;               /* negative in a `check` */
	bool once;
	struct policy policy;
	struct report observed; /* ports and settings, as last given */
	struct report snapshot;
};

/*
 * Listens and gives up root. `deadline_ns` is 0 for the daemon. Logs what goes wrong, and then
 * returns NULL with *code set.
 */
struct watcher *watcher_new(const struct options *options, int64_t deadline_ns,
			    enum exit_code *code);
void watcher_free(struct watcher *watcher);
/* Call after replacing `policy` and `observed`. */
void watcher_follow(struct watcher *watcher);
/* Joins all that is known into `snapshot`, touching no device. */
struct report *watcher_snapshot(struct watcher *watcher);
/* Calls `on_tick` at that interval. The caller frees the event. */
struct event *watcher_every(struct watcher *watcher, int64_t interval_ns, event_callback_fn on_tick,
			    void *context);

/* Their context is the watcher. */
extern const struct http_route watcher_routes[];

#endif
