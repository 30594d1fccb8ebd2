/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Shared by the files that play ConnectX. */
#ifndef LABNIC_MLX5_H
#define LABNIC_MLX5_H

#include "labnic.h"

#define MLX5_FIRMWARE "28.39.1002 (MT_0000000838)"
#define MLX5_MAX_MTU 9978
#define MLX5_DCBX_FIRMWARE (DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE)
#define MLX5_DCBX_HOST (MLX5_DCBX_FIRMWARE | DCB_CAP_DCBX_HOST)

/* Indexes in the parameter table. Only the vendor driver has the switches for each priority. */
enum {
	MLX5_CNP_INTERVAL = 16,
	MLX5_CNP_DSCP,
	MLX5_CNP_PRIO,
	MLX5_CNP_PRIO_MODE,
	MLX5_RTT_DSCP,
	MLX5_RTT_DSCP_VALID,
	MLX5_UPSTREAM_PARAMS,
	MLX5_RP_ENABLE = MLX5_UPSTREAM_PARAMS,
	MLX5_NP_ENABLE = MLX5_RP_ENABLE + PRIORITIES,
	MLX5_VENDOR_PARAMS = MLX5_NP_ENABLE + PRIORITIES,
};

extern const struct param mlx5_params[MLX5_VENDOR_PARAMS];
extern const struct dcbnl_rtnl_ops mlx5_dcb;
extern const struct stat_row mlx5_stats[];

/* mlx5.c */
void mlx5_factory(struct port *port);
void mlx5_probe(struct port *port);
void mlx5_randomize(struct port *port, struct rnd_state *random);
int mlx5_firmware_dcbx(struct port *port, bool on);

/* mlx5_buffer.c */
void mlx5_buffer_by_firmware(struct port *port);
int mlx5_buffer_after_pfc(struct port *port, bool mask_changed);
void mlx5_buffer_randomize(struct port *port, struct rnd_state *random);
int mlx5_buffer_get(struct net_device *netdev, struct dcbnl_buffer *buffer);
int mlx5_buffer_set(struct net_device *netdev, struct dcbnl_buffer *buffer);

/* mlx5_cc.c */
int mlx5_cc_set(struct port *port, unsigned int index, u32 value);
int mlx5_cc_add_files(struct port *port);

#endif
