// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Broadcom Thor: the congestion controls of four versions of its RDMA driver. */
#include <rdma/ib_verbs.h>

#include "bnxt.h"
#include "configfs.h"

enum {
	ROCE_DSCP,
	CNP_DSCP,
	ROCE_PRIO,
	CNP_PRIO
};

static const struct param vendor_params[] = {
	[ROCE_DSCP] = { "roce_dscp", 26, 63 },
	[CNP_DSCP] = { "cnp_dscp", 48, 63 },
	[ROCE_PRIO] = { "roce_prio", 3, 7 },
	[CNP_PRIO] = { "cnp_prio", 7, 7 },
	{ "ecn_enable", 0, 1 },
	{ "ecn_marking", 0, 2 },
	{ "cc_mode", 0, 1 },
	{ "disable_prio_vlan_tx", 0, 1 },
	{ "g", 8, U8_MAX },
	{ "init_cr", 32767, U16_MAX },
	{ "init_tr", 32767, U16_MAX },
	{ "rtt", 40, U16_MAX },
	{ "inact_th", 10000, U16_MAX },
	{ "min_time_bet_cnp", 0, U16_MAX },
	{ "cnp_ecn", 0, 3 },
};

static const struct param upstream_params[] = {
	{ "enable_cc", 1, 1 },
	{ "cc_mode", 1, 1 },
	{ "tos_ecn", 0, 2 },
	{ "tos_dscp", 0, 63 },
	{ "alt_vlan_pcp", 0, 7 },
	{ "alt_vlan_dscp", 0, 63 },
	{ "run_avg_weight_g", 8, U8_MAX },
	{ "num_phase_per_state", 1, U8_MAX },
	{ "init_cr", 32767, U16_MAX },
	{ "init_tr", 32767, U16_MAX },
	{ "rtt", 40, U16_MAX },
	{ "tcp_cp", 0, U16_MAX },
	{ "inactivity_cp", 10000, U16_MAX },
};

static bool has_profiles(const struct port *port)
{
	return port->family == &bnxt_profiles_family;
}

/* The older driver reads every value as hexadecimal, and stages all of them until apply. */
static int vendor_store(struct port *port, u32 *staged, unsigned int index, const char *text)
{
	u32 value;
	int result;

	if (kstrtou32(text, has_profiles(port) ? 0 : 16, &value))
		return -EINVAL;
	if (write_intercepted(port, &result, "cc %s %u", vendor_params[index].name, value))
		return result;
	if (value > vendor_params[index].max)
		return -EINVAL;
	if (has_profiles(port) && (index == ROCE_PRIO || index == CNP_PRIO))
		return -EINVAL;
	if (has_profiles(port) && index <= CNP_DSCP &&
	    !app_listed(port, IEEE_8021QAZ_APP_SEL_DSCP, value))
		return -EINVAL;
	staged[index] = value;
	if (has_profiles(port) && index > CNP_PRIO)
		port->set.params[index] = value;
	return 0;
}

static int vendor_show(struct port *port, const u32 *staged, unsigned int index, char *text)
{
	return sprintf(text, "0x%x\n",
		       has_profiles(port) ? port->set.params[index] : staged[index]);
}

/* Without service profiles, this leaves two DSCPs in firmware, whatever the APP table says. */
static int vendor_apply(struct port *port, const u32 *staged)
{
	struct settings *set = &port->set;
	int result;

	if (write_intercepted(port, &result, "cc apply"))
		return result;
	if (has_profiles(port)) {
		memcpy(set->params, staged, (CNP_PRIO + 1) * sizeof(*staged));
		return 0;
	}
	memcpy(set->params, staged, sizeof(set->params));
	memset(set->dscp_priority, 0, DSCPS);
	set->dscp_priority[staged[ROCE_DSCP]] = staged[ROCE_PRIO];
	set->dscp_priority[staged[CNP_DSCP]] = staged[CNP_PRIO];
	return 0;
}

static struct vendor_configfs vendor_configfs = {
	.name = "bnxt_re",
	.path = { "ports", "1", "cc" },
	.show = vendor_show,
	.store = vendor_store,
	.apply = vendor_apply,
};

static int info_show(struct seq_file *out, void *unused)
{
	seq_printf(out, "bnxt_re debug info:\n\tfw_service_prof_type_sup\t: %d\n",
		   has_profiles(out->private));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(info);

static int vendor_add_rdma_files(struct port *port)
{
	struct dentry *dir = vendor_debugfs_create(port, "bnxt_re", dev_name(&port->rdma->dev));

	return PTR_ERR_OR_ZERO(debugfs_create_file("info", 0400, dir, port, &info_fops));
}

/* Values that the driver would refuse to take back stay as they left the factory. */
static void profiles_randomize(struct port *port, struct rnd_state *random)
{
	bnxt_randomize(port, random);
	for (int i = ROCE_DSCP; i <= CNP_PRIO; i++)
		port->set.params[i] = vendor_params[i].factory;
}

/* A value that the firmware rejects is dropped, and the write still succeeds. */
static int upstream_set(struct port *port, unsigned int index, u32 value)
{
	if (value <= upstream_params[index].max)
		port->set.params[index] = value;
	return 0;
}

static int upstream_add_files(struct port *port)
{
	struct dentry *dir = vendor_debugfs_create(port, "bnxt_re", dev_name(port_pci(port)));

	dir = debugfs_create_dir("cc_config", dir);
	for (int i = 0; i < ARRAY_SIZE(upstream_params); i++)
		param_debugfs_create(port, i, 0400, dir);
	return PTR_ERR_OR_ZERO(dir);
}

const struct family bnxt_family = {
	.name = "bnxt",
	BNXT_ETHERNET,
	.randomize = bnxt_randomize,
};

const struct family bnxt_debugfs_family = {
	.name = "bnxt-debugfs",
	BNXT_ETHERNET,
	.params = upstream_params,
	.param_count = ARRAY_SIZE(upstream_params),
	.randomize = bnxt_randomize,
	.add_files = upstream_add_files,
	.remove_files = vendor_debugfs_remove,
	.set_param = upstream_set,
};

const struct family bnxt_configfs_family = {
	.name = "bnxt-configfs",
	BNXT_ETHERNET,
	.params = vendor_params,
	.param_count = ARRAY_SIZE(vendor_params),
	.configfs = &vendor_configfs,
	.randomize = bnxt_randomize,
	.add_rdma_files = vendor_add_rdma_files,
	.remove_rdma_files = vendor_debugfs_remove,
};

const struct family bnxt_profiles_family = {
	.name = "bnxt-profiles",
	BNXT_ETHERNET,
	.params = vendor_params,
	.param_count = ARRAY_SIZE(vendor_params),
	.configfs = &vendor_configfs,
	.randomize = profiles_randomize,
	.add_rdma_files = vendor_add_rdma_files,
	.remove_rdma_files = vendor_debugfs_remove,
};
