#include "common/json/offer.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "common/json/codec.h"
#include "common/json/get.h"
#include "common/json/parse.h"
#include "common/json/put.h"
#include "common/model/probe.h"

/* About 140 years: safe to turn into nanoseconds and subtract. */
#define MAX_MS (INT64_C(1) << 42)

enum {
	MAX_DEPTH = 16,
	MAX_VALUES = 20000,
	MIN_ROCE_MTU = 256,
};

static const char *state_name(enum offer_state state)
{
	static const char *const names[] = { "down", "starting", "up" };

	return names[state];
}

#define CODE_IF_KNOWN(at, key, field, most)                                                  \
	(code_optional(at, key, (field) != OFFER_UNKNOWN) ? CODE_UP_TO(at, key, field, most) \
							  : (void)0)

void code_port_offer(struct codec at, struct port_offer *port)
{
	struct codec settings;

	if (at.reading)
		*port = (struct port_offer){ .rail = UINT32_MAX,
					     .qkey = UINT32_MAX,
					     .stalls = OFFER_UNKNOWN,
					     .paused_ms_ago = OFFER_UNKNOWN,
					     .dscp = OFFER_UNKNOWN,
					     .priority = OFFER_UNKNOWN,
					     .pfc = OFFER_UNKNOWN };
	CODE_TEXT(at, "name", port->name);
	CODE_UP_TO(at, "rail", port->rail, INT32_MAX);
	code_name(at, "state", &port->state, state_name, OFFER_UP + 1, OFFER_DOWN);
	code_each(item, at, "gids", port->address_count) {
		struct offered_address *offered;

		if (at.reading && port->address_count == MAX_PORT_GIDS)
			break;
		offered = &port->addresses[at.reading ? port->address_count++ : item.index];
		code_address(item, "address", &offered->address, true);
		CODE_UP_TO(item, "roce_mtu", offered->mtu, INT32_MAX);
	}
	for (enum probe_class each = 0; each < PROBE_CLASS_COUNT; each++)
		CODE_UP_TO(code_object(at, "qp"), probe_class_name(each), port->qp[each],
			   MAX_QP_NUMBER);
	CODE_UP_TO(at, "qkey", port->qkey, MAX_QKEY);
	CODE_NUMBER(at, "stalls", port->stalls);
	CODE_IF_KNOWN(at, "paused_ms_ago", port->paused_ms_ago, MAX_MS);
	if (code_optional(at, "slow", port->slow))
		code_bool(at, "slow", &port->slow);
	if (code_optional(at, "speed_mbps", port->speed_mbps))
		CODE_NUMBER(at, "speed_mbps", port->speed_mbps);
	settings = code_object(at, "settings");
	CODE_IF_KNOWN(settings, "dscp", port->dscp, DSCP_COUNT - 1);
	CODE_IF_KNOWN(settings, "priority", port->priority, PRIORITY_COUNT - 1);
	CODE_IF_KNOWN(settings, "pfc_mask", port->pfc, UINT8_MAX);
	code_bool(settings, "unsure", &port->unsure);
	code_bool(settings, "no_control", &port->no_control);
}

/* What is malformed offers no load test. */
static void code_load_offer(struct codec at, struct load_offer *load)
{
	bool started = code_optional(at, "started_ms_ago", load->news.start_in_ms < 0);
	int64_t level = at.reading ? OFFER_UNKNOWN : (int64_t)load->news.level;
	int64_t ms = at.reading ? OFFER_UNKNOWN : imaxabs(load->news.start_in_ms);

	CODE_UP_TO(at, "level", level, MAX_BARRIER_LEVELS);
	CODE_UP_TO(at, started ? "started_ms_ago" : "start_in_ms", ms, MAX_MS);
	if (level < 0 || ms < 0)
		return;
	CODE_TEXT(at, "terms", load->terms);
	if (at.reading)
		load->news = (struct barrier_news){ (unsigned)level, started ? -ms : ms };
}

void code_offer(struct codec at, struct host_offer *offer)
{
	CODE_TEXT(at, "host", offer->host);
	CODE_TEXT(at, "boot_id", offer->boot_id);
	CODE_TEXT(at, "incarnation", offer->incarnation);
	CODE_UP_TO(at, "clock_ms", offer->clock_ms, MAX_MS);
	code_bool(at, "starting", &offer->starting);
	code_bool(at, "checking", &offer->checking);
	if (code_optional(at, "job_peers", offer->job_peers))
		CODE_NUMBER(at, "job_peers", offer->job_peers);
	if (code_optional(at, "load", offer->load.terms[0]))
		code_load_offer(code_object(at, "load"), &offer->load);
	code_each(item, at, "ports", offer->ports.count)
		if (!at.reading || offer->ports.count < MAX_OFFERED_PORTS)
			code_port_offer(item, CODE_ITEM(item, &offer->ports));
}

struct json_object *offer_to_json(const struct host_offer *offer)
{
	struct codec writer = codec_writer(JSON_PUBLIC);

	json_put_integer(writer.object, "version", WIRE_VERSION);
	json_put_integer(writer.object, "oldest_reader", WIRE_OLDEST_READER);
	code_offer(writer, (struct host_offer *)offer);
	return writer.object;
}

static bool is_sound(const struct port_offer *port)
{
	bool reachable = port->qkey <= MAX_QKEY && port->qp[PROBE_CLASS_ROCE] >= MIN_QP_NUMBER &&
			 port->qp[PROBE_CLASS_CONTROL] >= MIN_QP_NUMBER;

	for (uint32_t i = 0; i < port->address_count; i++) {
		if (address_equal(&port->addresses[i].address, &(struct address){ 0 }))
			return false;
		reachable = reachable && port->addresses[i].mtu >= MIN_ROCE_MTU;
	}
	return port->rail != UINT32_MAX && port->stalls >= 0 &&
	       (reachable || port->state != OFFER_UP);
}

static int parse_host(struct json_object *object, struct host_offer *offer, struct error *err)
{
	struct json_object *ports = json_get_member(object, "ports", json_type_array);

	if (json_get_real(object, "oldest_reader", INFINITY) > WIRE_VERSION)
		return error_set(err, -EINVAL, "its probes need a newer roceguard on this host");
	offer->clock_ms = OFFER_UNKNOWN;
	code_offer(codec_reader(object, JSON_PUBLIC), offer);
	if (!ports || !offer->incarnation[0] || offer->clock_ms < 0)
		return error_set(err, -EINVAL, "the reply is not roceguard's");
	if (offer->ports.count != MIN(json_get_length(ports), MAX_OFFERED_PORTS))
		return error_set(err, -EINVAL, "its reply's list of ports is malformed");
	array_each(port, &offer->ports)
		if (!is_sound(port))
			return error_set(err, -EINVAL, "port %td of its reply is malformed",
					 port - offer->ports.items + 1);
	return 0;
}

int offer_parse(const char *text, struct host_offer *offer, struct error *err)
{
	struct json_object *object = NULL;
	struct error cause;
	int rc = json_text_whole(&text, (struct json_limits){ MAX_DEPTH, MAX_VALUES }, &object,
				 &cause);

	if (rc < 0)
		return error_set(err, rc, "the reply is not roceguard's: %s", cause.text);
	rc = parse_host(object, offer, err);
	json_object_put(object);
	if (rc < 0)
		array_free(&offer->ports);
	return rc;
}
