#include <errno.h>
#include <signal.h>
#include <string.h>

#include "agent/feed.h"
#include "agent/watch/supervisor.h"
#include "agent/watch/watch.h"
#include "agent/watch/watcher.h"
#include "common/clock.h"
#include "common/log.h"

struct follower {
	struct watcher *watcher;
	struct feed_reader reader;
	struct supervisor supervisor;
	enum exit_code code;
};

static void take_stock(struct follower *follower)
{
	supervisor_update(&follower->supervisor, watcher_snapshot(follower->watcher),
			  clock_now_ns());
}

static void on_feed(evutil_socket_t fd, short what, void *context)
{
	struct follower *follower = context;
	struct watcher *watcher = follower->watcher;
	int rc = feed_receive(fd, &follower->reader, &watcher->policy, &watcher->observed);

	(void)what;
	if (rc > 0) {
		watcher_follow(watcher);
		take_stock(follower);
	}
	if (rc >= 0)
		return;
	if (rc != -EPIPE) {
		log_error("cannot read from the keeper: %s", strerror(-rc));
		follower->code = EXIT_UNKNOWN;
	}
	event_base_loopbreak(watcher->loop);
}

static void on_stop(evutil_socket_t signal_number, short what, void *loop)
{
	(void)signal_number;
	(void)what;
	event_base_loopbreak(loop);
}

/* Findings are counted and logged even if nobody asks for them. */
static void on_tick(evutil_socket_t fd, short what, void *follower)
{
	(void)fd;
	(void)what;
	take_stock(follower);
}

enum exit_code watch_forever(const struct options *options, const struct policy *policy,
			     int feed_fd)
{
	struct follower follower = { .code = EXIT_READY };
	struct watcher *watcher = watcher_new(options, 0, &follower.code);
	struct event *feed;
	struct event *stop;
	struct event *tick;

	if (!watcher)
		return follower.code;
	follower.watcher = watcher;
	supervisor_open(&follower.supervisor);
	/* Requests may come before the keeper's first report. */
	watcher->policy.tokens = policy->tokens;
	watcher->policy.access = policy->access;
	signal(SIGHUP, SIG_IGN); /* the keeper reloads */
	feed = must(event_new(watcher->loop, feed_fd, EV_READ | EV_PERSIST, on_feed, &follower));
	stop = must(evsignal_new(watcher->loop, SIGTERM, on_stop, watcher->loop));
	tick = watcher_every(watcher, NS_PER_S, on_tick, &follower);
	event_add(feed, NULL);
	event_add(stop, NULL);
	event_base_dispatch(watcher->loop);
	event_free(tick);
	event_free(stop);
	event_free(feed);
	supervisor_close(&follower.supervisor);
	feed_reader_free(&follower.reader);
	watcher_free(watcher);
	return follower.code;
}
