// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Adapters that the product has never heard of: one with plain dcbnl, and one without any. */
#include "labnic.h"

#define DCBX_HOST (DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE)
#define DCBX_FIRMWARE (DCB_CAP_DCBX_LLD_MANAGED | DCB_CAP_DCBX_VER_IEEE)

static const struct stat_row stats[] = {
	{ "rx_packets", RX_PACKETS }, { "tx_packets", TX_PACKETS },        { "rx_bytes", RX_BYTES },
	{ "tx_bytes", TX_BYTES },     { "rx_fifo_overruns", RX_DISCARDS }, {}
};

static int get_ets(struct net_device *netdev, struct ieee_ets *ets)
{
	*ets = port_of(netdev)->set.ets;
	ets->ets_cap = PRIORITIES;
	return 0;
}

static int set_ets(struct net_device *netdev, struct ieee_ets *ets)
{
	struct port *port = port_of(netdev);
	int result;

	if (ets_intercepted(port, &result, ets))
		return result;
	if (port->set.dcbx != DCBX_HOST || (ets_share_sum(ets) && ets_share_sum(ets) != 100))
		return -EINVAL;
	port->set.ets = *ets;
	return 0;
}

/* With no counters of its own for PFC, this driver keeps dcbnl's current. */
static int get_pfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	stats_snapshot(port_of(netdev));
	pfc_fill(port_of(netdev), pfc, PRIORITIES);
	return 0;
}

static int set_pfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	struct port *port = port_of(netdev);
	int result;

	if (pfc_intercepted(port, &result, pfc))
		return result;
	if (port->set.dcbx != DCBX_HOST)
		return -EINVAL;
	port->set.pfc = pfc->pfc_en;
	port->set.pfc_delay = pfc->delay;
	return 0;
}

/* The table keeps the kernel's own rules. Of a DSCP's several priorities, the highest counts. */
static void follow_app_table(struct port *port)
{
	struct dcb_ieee_app_dscp_map listed;

	dcb_ieee_getapp_dscp_prio_mask_map(port->netdev, &listed);
	for (int dscp = 0; dscp < DSCPS; dscp++)
		port->set.dscp_priority[dscp] = fls(listed.map[dscp] >> 1);
	port->set.trust_dscp = memchr_inv(listed.map, 0, DSCPS);
}

static int set_app(struct net_device *netdev, struct dcb_app *app)
{
	int result;

	if (!app_intercepted(port_of(netdev), &result, "add", app))
		result = dcb_ieee_setapp(netdev, app);
	follow_app_table(port_of(netdev));
	return result;
}

static int delete_app(struct net_device *netdev, struct dcb_app *app)
{
	int result;

	if (!app_intercepted(port_of(netdev), &result, "del", app))
		result = dcb_ieee_delapp(netdev, app);
	follow_app_table(port_of(netdev));
	return result;
}

static int firmware_dcbx(struct port *port, bool on)
{
	port->set.dcbx = on ? DCBX_FIRMWARE : DCBX_HOST;
	return 0;
}

static u8 set_dcbx(struct net_device *netdev, u8 mode)
{
	int result;

	if (write_intercepted(port_of(netdev), &result, "dcbx 0x%02x", mode))
		return result != 0;
	return firmware_dcbx(port_of(netdev), !(mode & DCB_CAP_DCBX_HOST));
}

static const struct dcbnl_rtnl_ops dcb = {
	.ieee_getets = get_ets,
	.ieee_setets = set_ets,
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.ieee_setapp = set_app,
	.ieee_delapp = delete_app,
	.getdcbx = dcbx_get,
	.setdcbx = set_dcbx,
};

static void factory(struct port *port)
{
	port->set.dcbx = DCBX_HOST;
	port->set.pause_rx = port->set.pause_tx = true;
}

static void randomize(struct port *port, struct rnd_state *random)
{
	struct settings *set = &port->set;

	for (int left = random_below(random, 8); left; left--)
		app_add_dscp(port, random_dscp(random), random_below(random, PRIORITIES));
	follow_app_table(port);
	ets_random_shares(&set->ets, 1 + random_below(random, PRIORITIES), random);
	set->pfc = random_below(random, 256);
	set->pause_rx = random_below(random, 2);
	set->pause_tx = random_below(random, 2);
}

const struct family generic_family = {
	.name = "generic",
	.driver = "acmenic",
	.firmware = "1.0",
	.max_mtu = 9000,
	.dcb = &dcb,
	.stats = stats,
	.factory = factory,
	.probe = follow_app_table,
	.randomize = randomize,
	.firmware_dcbx = firmware_dcbx,
};

const struct family plain_family = {
	.name = "no-dcb",
	.driver = "plainnic",
	.firmware = "1.0",
	.max_mtu = 9000,
	.stats = stats,
};
