#include "agent/watch/watcher.h"

#include <errno.h>
#include <event2/thread.h>
#include <signal.h>

#include "agent/watch/privilege.h"
#include "common/clock.h"
#include "common/log.h"

static int start_mesh(struct watcher *watcher, int64_t deadline_ns, struct error *err)
{
	const struct options *options = watcher->options;
	struct mesh_config config = {
		.peers = options->peers,
		.once = deadline_ns != 0,
		.deadline_ns = deadline_ns,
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
	return watcher->mesh ? 0 : -EINVAL;
}

struct watcher *watcher_new(const struct options *options, int64_t deadline_ns,
			    enum exit_code *code)
{
	struct watcher *watcher = must_alloc(1, sizeof(*watcher));
	bool networked = !deadline_ns || options->peers;
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	evthread_use_pthreads();
	watcher->options = options;
	watcher->loop = must(event_base_new());
	watcher->observed.head.incomplete = true;
	policy_init(&watcher->policy);
	if (networked && start_mesh(watcher, deadline_ns, &err) < 0)
		*code = EXIT_USAGE;
	else if (privilege_drop(&err) < 0)
		*code = EXIT_UNKNOWN;
	else
		return watcher;
	log_error("%s", err.text);
	watcher_free(watcher);
	return NULL;
}

void watcher_free(struct watcher *watcher)
{
	http_server_free(watcher->http);
	if (watcher->mesh)
		mesh_free(watcher->mesh);
	event_base_free(watcher->loop);
	report_free(&watcher->observed);
	report_free(&watcher->snapshot);
	free(watcher);
}

void watcher_follow(struct watcher *watcher)
{
	if (watcher->mesh)
		mesh_update(watcher->mesh, &watcher->policy, &watcher->observed.ports,
			    watcher->options->peers ? NULL : watcher->policy.peers);
}

struct report *watcher_snapshot(struct watcher *watcher)
{
	struct report *snapshot = &watcher->snapshot;

	report_copy(snapshot, &watcher->observed);
	if (watcher->mesh)
		mesh_report(watcher->mesh, snapshot);
	policy_grade(&watcher->policy, &snapshot->findings);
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
