#include "agent/load/loaded_port.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/load/marker.h"
#include "common/base/text.h"
#include "diagnosis/load/congestion.h"
#include "diagnosis/load/fitness.h"
#include "host/counters/counter_reader.h"
#include "host/jobs/busy.h"

static void refuse(struct loaded_port *loaded, const char *why)
{
	TEXT_COPY(loaded->result.refusal, why);
	load_endpoint_close(loaded->endpoint);
	loaded->endpoint = NULL;
}

static void refuse_if_busy(struct loaded_port *loaded)
{
	char why[LOAD_PROBLEM_SIZE];

	if (!loaded->force && !loaded->result.refusal[0] &&
	    rdma_port_is_busy(&loaded->port, why, sizeof(why)))
		refuse(loaded, why);
}

static void describe(const struct loaded_port *loaded, struct port_offer *offer)
{
	const struct port *port = &loaded->port;

	*offer = (struct port_offer){ .rail = port->rail,
				      .state = loaded->endpoint ? OFFER_UP : OFFER_DOWN,
				      .address_count = port->observed.gid_count,
				      .paused_ms_ago = OFFER_UNKNOWN,
				      .speed_mbps = port->observed.speed_mbps };
	TEXT_COPY(offer->name, port->name);
	offer_describe_classes(port, offer);
	for (uint32_t i = 0; i < port->observed.gid_count; i++)
		offer->addresses[i].address = port->observed.gids[i].address;
	if (loaded->endpoint)
		load_endpoint_describe(loaded->endpoint, offer);
}

static void choose(struct loaded_port *loaded, const struct port *port, const struct report *report)
{
	const struct traffic_classes *classes = &port->wanted.classes;

	*loaded = (struct loaded_port){ .port = *port, .marker_fd = -1 };
	loaded->result = (struct port_load){ .link_mbps = port->observed.speed_mbps,
					     .priority = classes->roce_priority,
					     .lossless = classes->pfc >> classes->roce_priority & 1,
					     .ecn = classes->ecn,
					     .congestion = congestion_unknown() };
	TEXT_COPY(loaded->result.port, port->name);
	array_each(each, &report->ports)
		if (each->kind != PORT_VLAN && port_is_part_of(each, port))
			array_push(&loaded->counted)->port = *each;
	port_is_fit_for_load(port, report, loaded->result.refusal);
}

void loaded_ports_choose(const struct report *report, bool force, loaded_port_list *ports)
{
	array_each(port, &report->ports) {
		if (!port_has_rdma(port) || !port->rdma[0] || ports->count == MAX_OFFERED_PORTS)
			continue;
		choose(array_push(ports), port, report);
		ports->items[ports->count - 1].force = force;
	}
}

void loaded_port_open(struct loaded_port *loaded, uint16_t service, struct host_offer *offer)
{
	struct error err;

	load_endpoint_close(loaded->endpoint);
	loaded->endpoint = NULL;
	refuse_if_busy(loaded);
	if (!loaded->result.refusal[0] &&
	    load_endpoint_open(&loaded->port, service, offer->incarnation, &loaded->endpoint,
			       &err) < 0)
		refuse(loaded, err.text);
	describe(loaded, array_push(&offer->ports));
}

void loaded_port_add_flow(struct loaded_port *loaded, const struct load_flow *flow, size_t host)
{
	if (loaded->result.flow_count == MAX_LOAD_FLOWS)
		return;
	loaded->flow_hosts[loaded->result.flow_count] = host;
	loaded->result.flows[loaded->result.flow_count++] = *flow;
}

/* The first reading gives no change, and so adds nothing. */
static void read_counters(struct loaded_port *loaded)
{
	struct counter_reader *reader = counter_reader_new();
	struct counter_reading reading;
	struct counter_set change;

	array_each(counted, &loaded->counted) {
		counter_reader_read(reader, &counted->port, &reading);
		counter_track_add(&counted->track, &reading, &change);
		congestion_add(&loaded->result.congestion, &change, loaded->result.priority);
	}
	counter_reader_free(reader);
}

void loaded_port_inspect(struct loaded_port *loaded)
{
	const char *reason = loaded->endpoint ? load_endpoint_outdated(loaded->endpoint) : NULL;

	if (!reason)
		return;
	refuse(loaded, reason);
	loaded->result.changed = true;
	loaded->result.flow_count = 0;
}

bool loaded_port_begin(struct loaded_port *loaded)
{
	/* A job may have started while we waited. */
	refuse_if_busy(loaded);
	loaded_port_inspect(loaded);
	if (!loaded->endpoint)
		return false;
	/* A test that root did not start goes unmarked: a daemon takes it for any other job. */
	loaded->marker_fd = load_marker_set(loaded->port.name);
	if (loaded->marker_fd == -EADDRINUSE)
		refuse(loaded, "another load test uses the port");
	else
		read_counters(loaded);
	return loaded->endpoint;
}

int64_t loaded_port_lag_ns(const struct loaded_port *loaded)
{
	int64_t lag_ns = 0;

	array_each(counted, &loaded->counted)
		lag_ns = MAX(lag_ns, counted->track.last.refresh_ns);
	return lag_ns;
}

void loaded_port_count(struct loaded_port *loaded)
{
	read_counters(loaded);
	load_endpoint_count_probes(loaded->endpoint, &loaded->result.congestion);
}

void loaded_ports_free(loaded_port_list *ports)
{
	array_each(loaded, ports) {
		load_endpoint_close(loaded->endpoint);
		if (loaded->marker_fd >= 0)
			close(loaded->marker_fd);
		array_free(&loaded->counted);
	}
	array_free(ports);
}
