/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Shared by the files that play Broadcom's Thor. */
#ifndef LABNIC_BNXT_H
#define LABNIC_BNXT_H

#include "labnic.h"

/* What the driver was last told. It answers reads from this, and never asks the firmware. */
struct bnxt {
	bool ets_written, pfc_written;
	struct ieee_pfc pfc;
	unsigned int classes;
};

/* The Ethernet driver is the same whichever RDMA driver runs above it. */
#define BNXT_ETHERNET                                                                      \
	.driver = "bnxt_en", .firmware = "231.2.63.0/pkg 231.1.162.1", .max_mtu = 9500,    \
	.dcb = &bnxt_dcb, .stats = bnxt_stats, .data_size = sizeof(struct bnxt),           \
	.factory = bnxt_factory, .probe = bnxt_probe, .firmware_dcbx = bnxt_firmware_dcbx, \
	.after_mtu = bnxt_reopen

extern const struct dcbnl_rtnl_ops bnxt_dcb;
extern const struct stat_row bnxt_stats[];

void bnxt_factory(struct port *port);
void bnxt_probe(struct port *port);
void bnxt_randomize(struct port *port, struct rnd_state *random);
int bnxt_firmware_dcbx(struct port *port, bool on);
void bnxt_reopen(struct port *port);

#endif
