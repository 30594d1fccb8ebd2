#include "agent/daemon/watcher.h"

#include <errno.h>
#include <signal.h>

#include "agent/daemon/policy_message.h"
#include "agent/daemon/systemd.h"
#include "agent/monitor/monitor.h"
#include "agent/monitor/report_pipe.h"
#include "agent/state/daemon_findings.h"
#include "agent/state/lldp_cache.h"
#include "agent/state/tls_files.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "host/system/runtime.h"

struct watcher {
	struct monitor *monitor;
	pipe_bytes received;
	struct supervisor supervisor;
	struct lldp_cache lldp;
	int findings_fd;
	enum exit_code code;
};

static void open_bulletins(void *context)
{
	struct watcher *watcher = context;

	watcher->lldp = lldp_cache_create();
	watcher->findings_fd = daemon_findings_create();
	if (watcher->findings_fd < 0)
		log_warning("`check` and `show` will not see the switch, nor what this daemon "
			    "finds: cannot write in " RUNTIME_DIRECTORY ": %s",
			    strerror(-watcher->findings_fd));
}

static void publish_lldp(void *context)
{
	const struct watcher *watcher = context;

	lldp_cache_publish(&watcher->lldp, &watcher->monitor->observed.ports);
}

static void publish_findings(void *context, const finding_list *findings, size_t first_measured)
{
	daemon_findings_publish(((const struct watcher *)context)->findings_fd, findings,
				first_measured);
}

/* It is never done. */
static bool take_stock(void *context)
{
	struct watcher *watcher = context;

	supervisor_update(&watcher->supervisor, monitor_judge(watcher->monitor), clock_now_ns());
	return false;
}

static void stop(void *watcher)
{
	monitor_stop(((struct watcher *)watcher)->monitor);
}

static void on_report(evutil_socket_t fd, short what, void *context)
{
	struct watcher *watcher = context;
	struct monitor *monitor = watcher->monitor;
	int rc = report_pipe_receive(fd, &watcher->received);

	(void)what;
	for (struct json_object *message;
	     (message = report_pipe_take(&watcher->received, &monitor->observed));) {
		if (json_object_object_get(message, "policy"))
			policy_message_read(json_object_object_get(message, "policy"),
					    &monitor->policy);
		if (json_object_object_get(message, "tls"))
			tls_files_take_json(&monitor->policy.tls,
					    json_object_object_get(message, "tls"));
		json_object_put(message);
		monitor_follow(monitor);
		take_stock(watcher);
	}
	if (rc < 0 && rc != -EPIPE) {
		log_error("cannot read from the keeper: %s", strerror(-rc));
		watcher->code = EXIT_UNKNOWN;
	}
	if (rc < 0)
		stop(watcher);
}

enum exit_code watcher_run(const struct options *options, const struct policy *policy, int pipe_fd,
			   _Atomic int64_t *alarm_until_ns)
{
	struct watcher watcher = { .code = EXIT_READY };
	struct monitor_config config = {
		.run = MESH_ENDLESS,
		.peers = options->peers,
		.listen = options->listen ? options->listen : DEFAULT_LISTEN,
		.tick_ns = NS_PER_S,
		.is_done = take_stock,
		.stop_signal = SIGTERM,
		.on_signal = stop,
		.before_leaving_root = open_bulletins,
		.on_lldp = publish_lldp,
		.on_findings = publish_findings,
		.context = &watcher,
		.alarm_until_ns = alarm_until_ns,
	};
	struct event *reports;

	watcher.monitor = monitor_new(&config, policy, &watcher.code);
	if (!watcher.monitor)
		return watcher.code;
	supervisor_open(&watcher.supervisor);
	signal(SIGHUP, SIG_IGN); /* the keeper reloads */
	reports = must(event_new(watcher.monitor->loop, pipe_fd, EV_READ | EV_PERSIST, on_report,
				 &watcher));
	event_add(reports, NULL);
	monitor_run(watcher.monitor);
	event_free(reports);
	supervisor_close(&watcher.supervisor);
	array_free(&watcher.received);
	monitor_free(watcher.monitor);
	return watcher.code;
}
