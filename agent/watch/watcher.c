#include "agent/watch/watcher.h"

#include <errno.h>
#include <event2/thread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agent/heard.h"
#include "agent/held.h"
#include "agent/host/runtime.h"
#include "agent/mesh/roster.h"
#include "agent/watch/privilege.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/stale.h"
#include "policies/switch_rules.h"

static void on_overdue(void *context, const char *port)
{
	const struct watcher *watcher = context;

	monitor_hurry(watcher->monitor, port);
}

static void on_sample(void *context, const char *port, const struct port_news *news)
{
	struct watcher *watcher = context;

	recorder_add_sample(&watcher->recorder, port, news->sample);
	if (news->findings_changed)
		watcher_snapshot(watcher);
}

static int guard_server(struct watcher *watcher, struct error *err)
{
	const struct roster *roster = mesh_roster(watcher->mesh);
	struct gate_config config = { watcher->http, &watcher->policy, &roster->hosts,
				      &roster->digest };

	watcher->gate = gate_new(watcher->loop, &config, err);
	return watcher->gate ? 0 : -EMFILE;
}

static int start_mesh(struct watcher *watcher, int64_t deadline_ns, struct error *err)
{
	const struct options *options = watcher->options;
	struct mesh_config config = {
		.peers = options->peers,
		.once = watcher->once,
		.deadline_ns = deadline_ns,
		.on_overdue = on_overdue,
		.context = watcher,
	};
	int fd = http_listen(options->listen ? options->listen : DEFAULT_LISTEN,
			     &config.listen_port, err);

	config.answer = fd >= 0;
	if (config.answer)
		watcher->http = http_server_new(watcher->loop, fd, watcher_routes, watcher);
	else if (fd == -EADDRINUSE && config.once)
		log_debug("port %u is taken: leaving the answers to the daemon",
			  config.listen_port);
	else
		return fd;
	watcher->mesh = mesh_new(watcher->loop, &config, err);
	if (!watcher->mesh)
		return -EINVAL;
	return watcher->http ? guard_server(watcher, err) : 0;
}

static void start_monitor(struct watcher *watcher)
{
	struct monitor_config config = {
		.limits = &watcher->policy.thresholds,
		.mesh = watcher->mesh,
		.brief = watcher->once,
		.on_sample = on_sample,
		.context = watcher,
	};

	watcher->monitor = monitor_new(watcher->loop, &config);
}

static int leave_root(struct watcher *watcher, struct error *err)
{
	if (watcher->mesh)
		watcher->listener = listener_new(watcher->loop, &watcher->observed, watcher->once);
	if (watcher->once)
		return privilege_drop(err);
	watcher->held_fd = held_create();
	if (watcher->held_fd < 0)
		log_warning("`check` will not know what this daemon finds: cannot write "
			    "in " RUNTIME_DIRECTORY ": %s",
			    strerror(-watcher->held_fd));
	return privilege_drop(err);
}

struct watcher *watcher_new(const struct options *options, int64_t deadline_ns,
			    enum exit_code *code)
{
	struct watcher *watcher = must_alloc(1, sizeof(*watcher));
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	evthread_use_pthreads();
	watcher->options = options;
	watcher->loop = must(event_base_new());
	watcher->held_fd = -1;
	watcher->once = deadline_ns != 0;
	policy_init(&watcher->policy);
	if ((!watcher->once || options->peers) && start_mesh(watcher, deadline_ns, &err) < 0) {
		*code = EXIT_USAGE;
	} else if (leave_root(watcher, &err) < 0 && watcher->mesh) {
		/* A container's root may be unable to leave; that matters only with a network. */
		*code = EXIT_UNKNOWN;
	} else {
		start_monitor(watcher);
		return watcher;
	}
	log_error("%s", err.text);
	watcher_free(watcher);
	return NULL;
}

void watcher_free(struct watcher *watcher)
{
	gate_free(watcher->gate);
	http_server_free(watcher->http);
	listener_free(watcher->listener);
	if (watcher->held_fd >= 0)
		close(watcher->held_fd);
	monitor_free(watcher->monitor);
	recorder_free(&watcher->recorder);
	if (watcher->mesh)
		mesh_free(watcher->mesh);
	event_base_free(watcher->loop);
	report_free(&watcher->observed);
	report_free(&watcher->snapshot);
	free(watcher);
}

void watcher_follow(struct watcher *watcher)
{
	listener_update(watcher->listener);
	monitor_update(watcher->monitor, &watcher->observed);
	if (watcher->mesh)
		mesh_update(watcher->mesh, &watcher->policy, &watcher->observed.ports,
			    watcher->options->peers ? NULL : watcher->policy.peers);
}

static void judge_switches(const struct watcher *watcher, int64_t now_ns, struct report *report)
{
	if (watcher->once)
		heard_fill(report);
	listener_report(watcher->listener, now_ns, &report->ports);
	switch_judge(&watcher->policy, report);
	if (!watcher->once || !watcher->listener)
		return;
	/* A check hears a few ports of each leaf, and `fabric` would split the leaves by that. */
	array_each(port, &report->ports)
		port->neighbour = (struct neighbour){ 0 };
	heard_fill(report);
}

struct report *watcher_snapshot(struct watcher *watcher)
{
	struct report *snapshot = &watcher->snapshot;
	const struct report_head *head = &watcher->observed.head;
	int64_t now_ns = clock_now_ns();
	size_t first_measured;

	report_copy(snapshot, &watcher->observed);
	if (is_stale(head->observed_ns, head->period_ns, now_ns))
		report_mark_stale(snapshot, 0, "settings", now_ns - head->observed_ns);
	judge_switches(watcher, now_ns, snapshot);
	first_measured = snapshot->findings.count;
	monitor_report(watcher->monitor, now_ns, snapshot);
	/* A waived failure is no answer to why the probes measured nothing. */
	waivers_apply(&watcher->policy.waivers, time(NULL), &snapshot->findings);
	if (watcher->mesh)
		mesh_report(watcher->mesh, snapshot);
	if (watcher->held_fd >= 0)
		held_publish(watcher->held_fd, &snapshot->findings, first_measured);
	policy_grade(&watcher->policy, &snapshot->findings);
	if (!watcher->once)
		recorder_update(&watcher->recorder, snapshot, now_ns, monitor_history,
				watcher->monitor);
	return snapshot;
}

struct event *watcher_every(struct watcher *watcher, int64_t interval_ns, event_callback_fn on_tick,
			    void *context)
{
	struct event *tick = must(event_new(watcher->loop, -1, EV_PERSIST, on_tick, context));
	struct timeval interval = { interval_ns / NS_PER_S, interval_ns % NS_PER_S / NS_PER_US };

	event_add(tick, &interval);
	return tick;
}
