// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* DCB pieces that the families share. */
#include "labnic.h"

#define ETHERTYPE_ROCE_V1 0x8915

/* The kernel cannot list a device's entries, so these are the ones looked for besides DSCPs. */
static const struct dcb_app other_apps[] = {
	{ .selector = IEEE_8021QAZ_APP_SEL_ETHERTYPE, .protocol = 0 },
	{ .selector = IEEE_8021QAZ_APP_SEL_ETHERTYPE, .protocol = ETHERTYPE_ROCE_V1 },
	{ .selector = IEEE_8021QAZ_APP_SEL_DGRAM, .protocol = ROCE_UDP_PORT },
};

bool app_listed(struct port *port, u8 selector, u16 protocol)
{
	struct dcb_app app = { .selector = selector, .protocol = protocol };

	return dcb_ieee_getapp_mask(port->netdev, &app);
}

static void app_each(struct port *port, void (*visit)(struct dcb_app *app, void *context),
		     void *context)
{
	struct dcb_ieee_app_dscp_map listed;

	dcb_ieee_getapp_dscp_prio_mask_map(port->netdev, &listed);
	for (int i = 0; i < DSCPS + ARRAY_SIZE(other_apps); i++) {
		struct dcb_app app = { .selector = IEEE_8021QAZ_APP_SEL_DSCP, .protocol = i };
		u8 priorities;

		if (i >= DSCPS)
			app = other_apps[i - DSCPS];
		priorities = i < DSCPS ? listed.map[i] : dcb_ieee_getapp_mask(port->netdev, &app);
		for (app.priority = 0; app.priority < PRIORITIES; app.priority++)
			if (priorities & BIT(app.priority))
				visit(&app, context);
	}
}

static void delete_one(struct dcb_app *app, void *netdev)
{
	dcb_ieee_delapp(netdev, app);
}

void app_flush(struct port *port)
{
	app_each(port, delete_one, port->netdev);
}

static void show_one(struct dcb_app *app, void *out)
{
	seq_printf(out, " %u/%u:%u", app->selector, app->protocol, app->priority);
}

void app_show(struct port *port, struct seq_file *out)
{
	app_each(port, show_one, out);
}

void app_add_dscp(struct port *port, u8 dscp, u8 priority)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DSCP, priority, dscp };

	dcb_ieee_setapp(port->netdev, &app);
	port->set.dscp_priority[dscp] = priority;
	port->set.trust_dscp = true;
}

unsigned int app_count_dscp(struct port *port)
{
	struct dcb_ieee_app_dscp_map listed;
	unsigned int count = 0;

	dcb_ieee_getapp_dscp_prio_mask_map(port->netdev, &listed);
	for (int dscp = 0; dscp < DSCPS; dscp++)
		count += hweight8(listed.map[dscp]);
	return count;
}

bool app_intercepted(struct port *port, int *result, const char *verb, const struct dcb_app *app)
{
	return write_intercepted(port, result, "app %s %u/%u:%u", verb, app->selector,
				 app->protocol, app->priority);
}

bool ets_intercepted(struct port *port, int *result, const struct ieee_ets *ets)
{
	return write_intercepted(port, result, "ets prio_tc %8phC tsa %8phC bw %8phC", ets->prio_tc,
				 ets->tc_tsa, ets->tc_tx_bw);
}

bool pfc_intercepted(struct port *port, int *result, const struct ieee_pfc *pfc)
{
	return write_intercepted(port, result, "pfc 0x%02x delay %u", pfc->pfc_en, pfc->delay);
}

unsigned int ets_share_sum(const struct ieee_ets *ets)
{
	unsigned int sum = 0;

	for (int tc = 0; tc < PRIORITIES; tc++)
		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS)
			sum += ets->tc_tx_bw[tc];
	return sum;
}

/* Uses each of the first classes; class 0 is ETS, and the ETS shares are positive and total 100. */
void ets_random_shares(struct ieee_ets *ets, unsigned int classes, struct rnd_state *random)
{
	unsigned int first = random_below(random, PRIORITIES);

	*ets = (struct ieee_ets){ .tc_tsa = { IEEE_8021QAZ_TSA_ETS }, .tc_tx_bw = { 100 } };
	for (int i = 0; i < PRIORITIES; i++)
		ets->prio_tc[(first + i) % PRIORITIES] =
			i < classes ? i : random_below(random, classes);
	for (int tc = 1; tc < classes; tc++) {
		if (!random_below(random, 3))
			continue;
		ets->tc_tsa[tc] = IEEE_8021QAZ_TSA_ETS;
		ets->tc_tx_bw[tc] = 1 + random_below(random, 14);
		ets->tc_tx_bw[0] -= ets->tc_tx_bw[tc];
	}
}

/* The frame counts are those of the last counter read. */
void pfc_fill(struct port *port, struct ieee_pfc *pfc, u8 capability)
{
	pfc->pfc_cap = capability;
	pfc->pfc_en = port->set.pfc;
	pfc->delay = port->set.pfc_delay;
	for (int priority = 0; priority < PRIORITIES; priority++) {
		pfc->requests[priority] = port->stats.shown[TX_PAUSE_FRAMES][priority];
		pfc->indications[priority] = port->stats.shown[RX_PAUSE_FRAMES][priority];
	}
}

u8 dcbx_get(struct net_device *netdev)
{
	return port_of(netdev)->set.dcbx;
}
