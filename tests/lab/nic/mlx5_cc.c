// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* ConnectX: DCQCN parameters in debugfs, under mlx5/BDF/cc_params. */
#include "mlx5.h"

#define ENABLE(point, priority)                  \
	{                                        \
		point "_enable_" #priority, 1, 1 \
	}
#define ENABLE_ALL(point)                                                                         \
	ENABLE(point, 0), ENABLE(point, 1), ENABLE(point, 2), ENABLE(point, 3), ENABLE(point, 4), \
		ENABLE(point, 5), ENABLE(point, 6), ENABLE(point, 7)

/* Each maximum is the mask of a register field. */
const struct param mlx5_params[MLX5_VENDOR_PARAMS] = {
	{ "rp_clamp_tgt_rate", 0, 1 },
	{ "rp_clamp_tgt_rate_ati", 1, 1 },
	{ "rp_time_reset", 300, U32_MAX },
	{ "rp_byte_reset", 32767, U32_MAX },
	{ "rp_threshold", 1, 31 },
	{ "rp_ai_rate", 5, U32_MAX },
	{ "rp_hai_rate", 50, U32_MAX },
	{ "rp_max_rate", 0, U32_MAX },
	{ "rp_min_rate", 1, U32_MAX },
	{ "rp_min_dec_fac", 50, 127 },
	{ "rp_gd", 11, 15 },
	{ "rp_rate_to_set_on_first_cnp", 0, U32_MAX },
	{ "rp_dce_tcp_g", 1019, 1023 },
	{ "rp_dce_tcp_rtt", 1, U32_MAX },
	{ "rp_rate_reduce_monitor_period", 4, U32_MAX },
	{ "rp_initial_alpha_value", 1023, 1023 },
	[MLX5_CNP_INTERVAL] = { "np_min_time_between_cnps", 4, U32_MAX },
	[MLX5_CNP_DSCP] = { "np_cnp_dscp", 48, 63 },
	[MLX5_CNP_PRIO] = { "np_cnp_prio", 6, 7 },
	[MLX5_CNP_PRIO_MODE] = { "np_cnp_prio_mode", 0, 1 },
	[MLX5_RTT_DSCP] = { "rtt_resp_dscp", 0, 63 },
	[MLX5_RTT_DSCP_VALID] = { "rtt_resp_dscp_valid", 0, 1 },
	ENABLE_ALL("rp"),
	ENABLE_ALL("np"),
};

/* A value is cut to its field, and the two fields of a pair are always written together. */
int mlx5_cc_set(struct port *port, unsigned int index, u32 value)
{
	u32 *params = port->set.params;

	params[index] = value & mlx5_params[index].max;
	if (index == MLX5_CNP_PRIO)
		params[MLX5_CNP_PRIO_MODE] = 0;
	else if (index == MLX5_CNP_PRIO_MODE)
		params[MLX5_CNP_PRIO] = 0;
	else if (index == MLX5_RTT_DSCP)
		params[MLX5_RTT_DSCP_VALID] = 1;
	else if (index == MLX5_RTT_DSCP_VALID)
		params[MLX5_RTT_DSCP] = 0;
	return 0;
}

int mlx5_cc_add_files(struct port *port)
{
	struct dentry *dir = vendor_debugfs_create(port, "mlx5", dev_name(port_pci(port)));

	dir = debugfs_create_dir("cc_params", dir);
	for (int i = 0; i < MLX5_UPSTREAM_PARAMS; i++)
		param_debugfs_create(port, i, 0600, dir);
	return PTR_ERR_OR_ZERO(dir);
}
