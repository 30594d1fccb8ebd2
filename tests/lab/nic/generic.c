// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Adapters that the product has never heard of. */
#include "labnic.h"

static const struct stat_row stats[] = {
	{ "rx_packets", RX_PACKETS }, { "tx_packets", TX_PACKETS },        { "rx_bytes", RX_BYTES },
	{ "tx_bytes", TX_BYTES },     { "rx_fifo_overruns", RX_DISCARDS }, {}
};

const struct family plain_family = {
	.name = "no-dcb",
	.driver = "plainnic",
	.firmware = "1.0",
	.max_mtu = 9000,
	.stats = stats,
};
