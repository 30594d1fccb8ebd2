/* LLDP and DCBX towards the guests, made afresh from the port's settings for each frame. */
#include <net/ethernet.h>
#include <string.h>

#include "switch.h"

#define TYPE_LLDP 0x88cc
#define ROCE_DSCP 26
#define TLV_CHASSIS 1
#define TLV_PORT 2
#define TLV_TTL 3
#define TLV_NAME 5
#define TLV_CAPABILITIES 7
#define TLV_ORGANISATION 127
#define OUI_8021 0x00, 0x80, 0xc2
#define OUI_8023 0x00, 0x12, 0x0f
#define OUI_CEE 0x00, 0x1b, 0x21
#define ROCE_PORT_BYTES 0x12, 0xb7
#define CEE_ENABLED 0, 0, 0x80, 0 /* versions, flags, subtype */
/* The scheduler is round robin: a class for each priority, and even shares. */
#define CLASSES 0x01, 0x23, 0x45, 0x67
#define SHARES 13, 13, 13, 13, 12, 12, 12, 12

struct draft {
	uint8_t bytes[ETH_FRAME_LEN];
	size_t length;
};

static void put(struct draft *draft, const void *bytes, size_t length)
{
	memcpy(draft->bytes + draft->length, bytes, length);
	draft->length += length;
}

#define PUT(draft, ...) put(draft, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

/* Returns what end_tlv() needs. */
static size_t begin_tlv(struct draft *draft, int type)
{
	PUT(draft, type << 1, 0);
	return draft->length;
}

static void end_tlv(struct draft *draft, size_t start)
{
	draft->bytes[start - 2] |= (draft->length - start) >> 8;
	draft->bytes[start - 1] = (uint8_t)(draft->length - start);
}

#define PUT_TLV(draft, type, ...) \
	PUT(draft, (type) << 1, sizeof((uint8_t[]){ __VA_ARGS__ }), __VA_ARGS__)

static void put_identity(struct draft *draft, const struct port *port)
{
	const struct label *label = &port->label;
	int64_t ttl = port->settings.lldp_ttl;
	size_t start;

	PUT_TLV(draft, TLV_CHASSIS, 4, 0x02, 0x73, 0x77, 0, label->chassis, 0);
	start = begin_tlv(draft, TLV_PORT);
	PUT(draft, 5);
	put(draft, label->port, strlen(label->port));
	end_tlv(draft, start);
	PUT_TLV(draft, TLV_TTL, ttl >> 8, ttl);
	start = begin_tlv(draft, TLV_NAME);
	put(draft, label->name, strlen(label->name));
	end_tlv(draft, start);
	PUT_TLV(draft, TLV_CAPABILITIES, 0, 0x14, 0, 0x14); /* bridge and router */
}

static void put_ieee(struct draft *draft, const struct port *port)
{
	size_t start;

	PUT_TLV(draft, TLV_ORGANISATION, OUI_8021, 9, 0, CLASSES, SHARES, 2, 2, 2, 2, 2, 2, 2, 2);
	PUT_TLV(draft, TLV_ORGANISATION, OUI_8021, 11, PRIORITIES, port->settings.pfc);
	if (port->settings.trust_pcp)
		return;
	start = begin_tlv(draft, TLV_ORGANISATION);
	PUT(draft, OUI_8021, 12, 0, port->dscp_priority[ROCE_DSCP] << 5 | 3, ROCE_PORT_BYTES);
	for (int dscp = 0; dscp < DSCPS; dscp++)
		PUT(draft, port->dscp_priority[dscp] << 5 | 5, 0, dscp);
	end_tlv(draft, start);
}

static void put_cee(struct draft *draft, const struct port *port)
{
	size_t start = begin_tlv(draft, TLV_ORGANISATION);

	PUT(draft, OUI_CEE, 2);
	PUT_TLV(draft, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0);
	PUT_TLV(draft, 2, CEE_ENABLED, CLASSES, SHARES, PRIORITIES);
	PUT_TLV(draft, 3, CEE_ENABLED, port->settings.pfc, PRIORITIES);
	if (!port->settings.trust_pcp)
		PUT_TLV(draft, 4, CEE_ENABLED, ROCE_PORT_BYTES, 0x01, 0x1b, 0x21,
			1 << port->dscp_priority[ROCE_DSCP]);
	end_tlv(draft, start);
}

static void announce(struct port *port)
{
	int64_t frame_size = port->settings.mtu + ETH_HLEN + ETH_FCS_LEN;
	struct draft draft = { 0 };

	PUT(&draft, 0x01, 0x80, 0xc2, 0, 0, 0x0e);
	PUT(&draft, 0x02, 0x73, 0x77, 0, port->label.chassis, port - ports + 1);
	PUT(&draft, TYPE_LLDP >> 8, TYPE_LLDP & 0xff);
	put_identity(&draft, port);
	PUT_TLV(&draft, TLV_ORGANISATION, OUI_8023, 4, frame_size >> 8, frame_size);
	if (port->settings.dcbx == DCBX_IEEE)
		put_ieee(&draft, port);
	if (port->settings.dcbx == DCBX_CEE)
		put_cee(&draft, port);
	PUT(&draft, 0, 0);
	wire_send_control(port, frame_new(draft.bytes, draft.length));
}

void lldp_service(struct port *port)
{
	if (port->peer || !port->settings.lldp_ms)
		return;
	if (now >= port->announce_at) {
		port->announce_at = now + port->settings.lldp_ms * NS_PER_MS;
		/* A guest that is not running would get a backlog of old news. */
		if (!port->socket_full && !port->settings.out.blackhole)
			announce(port);
	}
	wake_at(port->announce_at);
}

bool frame_is_lldp(const struct frame *frame)
{
	const uint8_t *type = frame->data + frame->payload - 2;

	return (type[0] << 8 | type[1]) == TYPE_LLDP;
}
