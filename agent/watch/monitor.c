#include "agent/watch/monitor.h"

#include <sys/param.h>

#include "agent/load/marker.h"
#include "agent/watch/sampler.h"
#include "common/clock.h"
#include "common/text.h"

/* Some adapters publish their counters a second late. */
#define LOAD_AFTERMATH_NS (2 * NS_PER_S)
#define UPKEEP_NS NS_PER_S

struct monitor {
	struct monitor_config config;
	struct sampler *sampler;
	struct event *timer;
	int64_t next_look_ns;
	int64_t next_upkeep_ns;
	struct read_budget budget;
	ARRAY(struct port_watch) watches;
};

/* A bond's member is probed through the bond. */
static const char *probed_name(const struct port *port)
{
	return port->kind == PORT_MEMBER ? port->parent : port->name;
}

static struct port_watch *find(const struct monitor *monitor, uint32_t ifindex)
{
	array_each(watch, &monitor->watches)
		if (watch->port.ifindex == ifindex)
			return watch;
	return NULL;
}

/* The port whose read is due first, of those that can be read; or NULL. */
static const struct port_watch *next_watch(const struct monitor *monitor, int64_t *next_ns)
{
	const struct port_watch *next = NULL;

	*next_ns = INT64_MAX;
	array_each(watch, &monitor->watches) {
		int64_t due_ns = pace_due_ns(&watch->pace, &monitor->budget);

		if (sampler_is_stuck_on(monitor->sampler, watch->port.ifindex))
			continue;
		if (due_ns < *next_ns ||
		    (next && due_ns == *next_ns && watch->pace.read_ns < next->pace.read_ns)) {
			next = watch;
			*next_ns = due_ns;
		}
	}
	return next;
}

static void schedule(struct monitor *monitor)
{
	int64_t now_ns = clock_now_ns();
	int64_t next_ns;
	const struct port_watch *next = next_watch(monitor, &next_ns);
	int wait_ms;

	if (MAX(next_ns, sampler_ready_ns(monitor->sampler)) <= now_ns)
		sampler_request(monitor->sampler, &next->port);
	next_ns = MAX(next_ns, sampler_ready_ns(monitor->sampler));
	wait_ms = clock_ms_until(MIN(next_ns, monitor->next_look_ns));
	event_add(monitor->timer, &(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 });
}

/* Samples can be many seconds apart: a pause is taken to last until one shows otherwise. */
static void note_pause(const struct monitor *monitor, const struct port_watch *watch)
{
	if (watch->paused && monitor->config.mesh)
		mesh_note_pause(monitor->config.mesh, probed_name(&watch->port), clock_now_ns());
}

/* Another process's load test provokes drops, and judges them itself. */
static void excuse_load(struct port_watch *watch)
{
	if (load_marker_is_set(probed_name(&watch->port)))
		watch->detectors.loaded_until_ns = clock_now_ns() + LOAD_AFTERMATH_NS;
}

static void listen_to_probes(struct monitor *monitor, struct port_watch *watch, int64_t now_ns)
{
	const struct mesh *mesh = monitor->config.mesh;
	struct probe_stats probes;

	if (!mesh || !mesh_port_stats(mesh, probed_name(&watch->port), &probes) ||
	    !probes.classes[PROBE_CLASS_ROCE].sent)
		return;
	port_watch_listen(watch, &probes, now_ns);
	monitor->next_look_ns = MIN(monitor->next_look_ns,
				    now_ns + silence_poll_ns(&watch->history.silence, now_ns));
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
	struct monitor *monitor = context;
	int64_t now_ns = clock_now_ns();

	(void)fd;
	(void)what;
	if (now_ns >= monitor->next_upkeep_ns) {
		monitor->next_upkeep_ns = now_ns + UPKEEP_NS;
		array_each(watch, &monitor->watches) {
			note_pause(monitor, watch);
			excuse_load(watch);
		}
	}
	monitor->next_look_ns = monitor->next_upkeep_ns;
	array_each(watch, &monitor->watches)
		listen_to_probes(monitor, watch, now_ns);
	schedule(monitor);
}

static bool is_slow_receiver(const struct monitor *monitor, const char *probed)
{
	array_each(watch, &monitor->watches)
		if (text_equal(probed_name(&watch->port), probed) &&
		    detectors_is_slow_receiver(&watch->detectors))
			return true;
	return false;
}

static void digest(struct monitor *monitor, struct port_watch *watch,
		   const struct counter_reading *reading)
{
	const struct monitor_config *config = &monitor->config;
	const char *probed = probed_name(&watch->port);
	struct probe_stats probes;
	bool has_probes = config->mesh && mesh_port_stats(config->mesh, probed, &probes);
	struct port_news news = port_watch_read(watch, &monitor->budget, config->limits, reading,
						has_probes ? &probes : NULL);

	note_pause(monitor, watch);
	if (config->mesh)
		mesh_note_slow(config->mesh, probed, is_slow_receiver(monitor, probed));
	if (news.sample && config->on_sample)
		config->on_sample(config->context, watch->port.name, &news);
}

static void on_reading(void *monitor, const struct counter_reading *reading)
{
	struct port_watch *watch = find(monitor, reading->ifindex);

	/* A read that hung may have been overtaken at the last moment. */
	if (watch && reading->at_ns > watch->pace.read_ns) {
		excuse_load(watch);
		digest(monitor, watch, reading);
	}
	schedule(monitor);
}

struct monitor *monitor_new(struct event_base *loop, const struct monitor_config *config)
{
	struct monitor *monitor = must_alloc(1, sizeof(*monitor));

	monitor->config = *config;
	monitor->sampler = sampler_new(loop, on_reading, monitor);
	monitor->timer = must(evtimer_new(loop, on_timer, monitor));
	return monitor;
}

void monitor_free(struct monitor *monitor)
{
	if (!monitor)
		return;
	event_free(monitor->timer);
	sampler_free(monitor->sampler);
	array_free(&monitor->watches);
	free(monitor);
}

static bool listed(const port_list *ports, uint32_t ifindex)
{
	array_each(port, ports)
		if (port->ifindex == ifindex)
			return true;
	return false;
}

void monitor_update(struct monitor *monitor, const struct report *observed)
{
	for (size_t i = monitor->watches.count; i-- > 0;) {
		struct port_watch *watch = &monitor->watches.items[i];

		if (listed(&observed->ports, watch->port.ifindex))
			continue;
		pace_leave(&watch->pace, &monitor->budget);
		*watch = monitor->watches.items[--monitor->watches.count];
	}
	array_each(port, &observed->ports) {
		struct port_watch *watch = find(monitor, port->ifindex);

		if (!port->ifindex || (!port_has_hardware(port) && !port_has_rdma(port)))
			continue;
		if (!watch)
			watch = array_push(&monitor->watches);
		watch->detectors.brief = monitor->config.brief;
		port_watch_observe(watch, port, &observed->head);
	}
	schedule(monitor);
}

void monitor_hurry(struct monitor *monitor, const char *port)
{
	array_each(watch, &monitor->watches)
		if (text_equal(probed_name(&watch->port), port))
			port_watch_hurry(watch, clock_now_ns());
	schedule(monitor);
}

bool monitor_settled(const struct monitor *monitor)
{
	array_each(watch, &monitor->watches)
		if (!port_watch_settled(watch, monitor->config.limits))
			return false;
	return true;
}

void monitor_report(const struct monitor *monitor, int64_t now_ns, struct report *report)
{
	array_each(watch, &monitor->watches)
		port_watch_report(watch, &monitor->budget, now_ns, report);
}

const struct history *monitor_history(void *monitor, const char *port)
{
	array_each(watch, &((const struct monitor *)monitor)->watches)
		if (text_equal(watch->port.name, port))
			return &watch->history;
	return NULL;
}
