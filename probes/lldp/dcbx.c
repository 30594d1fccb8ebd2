#include "probes/lldp/dcbx.h"

#include <string.h>

#include "common/model/probe.h"

enum {
	CLASS_TABLE_BYTES = PRIORITY_COUNT / 2,
};

enum {
	IEEE_ETS = 9, /* the switch's own; 10 is what it recommends to a willing host */
	IEEE_PFC = 11,
	IEEE_APPLICATIONS = 12,
	IEEE_WILLING = 0x80,
	IEEE_ENTRY_BYTES = 3,
	IEEE_SELECT_UDP = 3,
	IEEE_SELECT_ANY_PORT = 4,
	IEEE_SELECT_DSCP = 5,
};

enum {
	CEE_GROUPS = 2,
	CEE_PFC = 3,
	CEE_APPLICATIONS = 4,
	CEE_HEADER_BYTES = 4, /* two versions, flags and a subtype */
	CEE_ENABLED = 0x80,
	CEE_WILLING = 0x40,
	CEE_ENTRY_BYTES = 6,
	CEE_SELECT_PORT = 1,
	CEE_STRICT_GROUP = 15,
};

/* Priority 0 is the high half of the first byte. */
static uint8_t class_at(const uint8_t *table, unsigned priority)
{
	return table[priority / 2] >> (priority % 2 ? 0 : 4) & 0xf;
}

static void take_pfc(uint8_t priorities, bool willing, struct dcbx *dcbx)
{
	dcbx->pfc = priorities;
	dcbx->announced |= ANNOUNCED_PFC | (willing ? ANNOUNCED_PFC_WILLING : 0);
}

static bool read_ieee_ets(struct span body, struct dcbx *dcbx)
{
	const uint8_t *shares;

	if (body.length < 1 + CLASS_TABLE_BYTES + 2 * PRIORITY_COUNT)
		return false;
	shares = body.at + 1 + CLASS_TABLE_BYTES;
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
		dcbx->ets.class_of[priority] = class_at(body.at + 1, priority);
	memcpy(dcbx->ets.share, shares, PRIORITY_COUNT);
	memcpy(dcbx->ets.algorithm, shares + PRIORITY_COUNT, PRIORITY_COUNT);
	dcbx->announced |= ANNOUNCED_ETS;
	return true;
}

static bool read_ieee_pfc(struct span body, struct dcbx *dcbx)
{
	if (body.length < 2)
		return false;
	take_pfc(body.at[1], body.at[0] & IEEE_WILLING, dcbx);
	return true;
}

static bool read_ieee_applications(struct span body, struct dcbx *dcbx)
{
	if (body.length % IEEE_ENTRY_BYTES != 1)
		return false;
	for (size_t at = 1; at < body.length; at += IEEE_ENTRY_BYTES) {
		uint8_t priority = (uint8_t)(1U << (body.at[at] >> 5));
		unsigned selector = body.at[at] & 7U;
		unsigned protocol = big_endian16(body.at + at + 1);

		if (selector == IEEE_SELECT_DSCP && protocol < DSCP_COUNT)
			dcbx->dscp_priorities[protocol] |= priority;
		if ((selector == IEEE_SELECT_UDP || selector == IEEE_SELECT_ANY_PORT) &&
		    protocol == ROCE_UDP_PORT)
			dcbx->roce_priorities |= priority;
	}
	return true;
}

void dcbx_read_ieee(unsigned subtype, struct span body, struct dcbx *dcbx)
{
	if ((subtype == IEEE_ETS && read_ieee_ets(body, dcbx)) ||
	    (subtype == IEEE_PFC && read_ieee_pfc(body, dcbx)) ||
	    (subtype == IEEE_APPLICATIONS && read_ieee_applications(body, dcbx)))
		dcbx->dialect = DIALECT_IEEE;
}

/* The strict group has no class number, so it is given the highest that is free. */
static bool read_cee_groups(struct span body, struct dcbx *dcbx)
{
	struct announced_ets *ets = &dcbx->ets;
	uint8_t strict = PRIORITY_COUNT - 1;

	if (body.length < CLASS_TABLE_BYTES + PRIORITY_COUNT)
		return false;
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
		ets->class_of[priority] = class_at(body.at, priority);
	memcpy(ets->share, body.at + CLASS_TABLE_BYTES, PRIORITY_COUNT);
	memset(ets->algorithm, TSA_ETS, PRIORITY_COUNT);
	while (strict && priorities_in(ets->class_of, strict))
		strict--;
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
		if (ets->class_of[priority] == CEE_STRICT_GROUP) {
			ets->class_of[priority] = strict;
			ets->algorithm[strict] = TSA_STRICT;
		}
	}
	dcbx->announced |= ANNOUNCED_ETS;
	return true;
}

static bool read_cee_applications(struct span body, struct dcbx *dcbx)
{
	if (body.length % CEE_ENTRY_BYTES)
		return false;
	for (const uint8_t *at = body.at; at < body.at + body.length; at += CEE_ENTRY_BYTES)
		if ((at[2] & 3) == CEE_SELECT_PORT && big_endian16(at) == ROCE_UDP_PORT)
			dcbx->roce_priorities |= at[5];
	return true;
}

/* The error flag is no reason to disbelieve: a switch sets it when the two ends differ. */
static bool read_cee_feature(unsigned type, struct span feature, struct dcbx *dcbx)
{
	struct span body;

	if (feature.length < CEE_HEADER_BYTES || !(feature.at[2] & CEE_ENABLED))
		return false;
	body = span_after(feature, CEE_HEADER_BYTES);
	if (type == CEE_GROUPS)
		return read_cee_groups(body, dcbx);
	if (type == CEE_APPLICATIONS)
		return read_cee_applications(body, dcbx);
	if (type != CEE_PFC || body.length < 2)
		return false;
	take_pfc(body.at[0], feature.at[2] & CEE_WILLING, dcbx);
	return true;
}

void dcbx_read_cee(struct span body, struct dcbx *dcbx)
{
	struct span feature;
	unsigned type;

	while (tlv_next(&body, &type, &feature))
		if (read_cee_feature(type, feature, dcbx))
			dcbx->dialect = DIALECT_CEE;
}
