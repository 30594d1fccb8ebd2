#include "agent/accept/orders.h"

#include "common/json/fleet.h"
#include "common/json/offer.h"
#include "common/json/parse.h"

enum {
	MOST_DEPTH = 32
};

static const char *order_name(enum order order)
{
	static const char *const names[] = {
		"listen", "probe", "open", "connect", "run", "conclude"
	};

	return names[order];
}

struct codec order_writer(enum order order)
{
	struct codec writer = codec_writer(JSON_EXACT);

	code_name(writer, "order", &order, order_name, ORDER_COUNT, ORDER_COUNT);
	return writer;
}

enum order order_of(struct codec reader)
{
	enum order order;

	code_name(reader, "order", &order, order_name, ORDER_COUNT, ORDER_COUNT);
	return order;
}

struct json_object *message_parse(const char *line)
{
	struct json_object *message = NULL;

	json_text_whole(&line, (struct json_limits){ MOST_DEPTH, MAX_REPORT_VALUES }, &message,
			&(struct error){ 0 });
	return message;
}

static void code_link_order(struct codec at, struct link_order *link)
{
	struct load_partner *partner = &link->partner;

	CODE_NUMBER(at, "port", link->port);
	code_bool(at, "sends", &link->sends);
	code_bool(at, "receives", &link->receives);
	CODE_NUMBER(at, "host", partner->host);
	CODE_TEXT(at, "incarnation", partner->incarnation);
	code_port_offer(code_object(at, "offer"), &partner->port);
	CODE_NUMBER(at, "service", partner->service);
	CODE_NUMBER(at, "link_mbps", partner->link_mbps);
	code_bool(at, "calls_us", &partner->calls_us);
	code_address(at, "local", &partner->local, true);
	code_address(at, "remote", &partner->remote, true);
}

void code_round_order(struct codec at, struct round_order *round)
{
	code_name(at, "pattern", &round->pattern, load_pattern_name, LOAD_PATTERN_COUNT,
		  LOAD_PAIRS);
	code_real(at, "seconds", &round->seconds, 3);
	CODE_LIST(at, "links", &round->links, code_link_order);
}

static void code_sent_flow(struct codec at, struct sent_flow *flow)
{
	CODE_NUMBER(at, "port", flow->port);
	CODE_NUMBER(at, "host", flow->host);
	code_real(at, "bits_per_second", &flow->transfer.bits_per_second, 0);
	code_real(at, "weakest", &flow->transfer.weakest, 0);
	code_real(at, "rtt_median_seconds", &flow->transfer.rtt_median_seconds, 9);
	code_real(at, "rtt_p99_seconds", &flow->transfer.rtt_p99_seconds, 9);
	code_bool(at, "lossy", &flow->transfer.lossy);
	CODE_ANY_TEXT(at, "problem", flow->problem);
}

void code_round_result(struct codec at, struct round_result *result)
{
	code_real(at, "busy_seconds", &result->busy_seconds, 2);
	CODE_LIST(at, "flows", &result->flows, code_sent_flow);
}
