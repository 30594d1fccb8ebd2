// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* ConnectX: receive buffers and their headroom. */
#include "mlx5.h"

#define CELL 128
#define ROOM 262016
#define MIN_SPEED 40000

static u32 min_lossless_size(const struct port *port)
{
	u32 speed = max(port->link.up ? port->link.speed : 0, MIN_SPEED);
	u32 per_gbit = 301 + 216 * port->set.pfc_delay / 100;
	u32 headroom = (u64)per_gbit * speed / 1000 + 272 * port->netdev->mtu / 100;

	return headroom + MLX5_MAX_MTU + CELL;
}

static u8 buffers_of(const struct dcbnl_buffer *buffer, u8 priorities)
{
	u8 buffers = 0;

	for (int priority = 0; priority < PRIORITIES; priority++)
		if (priorities & BIT(priority))
			buffers |= BIT(buffer->prio2buffer[priority]);
	return buffers;
}

static int check_headroom(const struct port *port, const u32 *sizes, u8 lossless)
{
	for (int i = 0; i < DCBX_MAX_BUFFERS; i++)
		if ((lossless & BIT(i)) && sizes[i] < min_lossless_size(port))
			return -ENOMEM;
	return 0;
}

/* Until software writes the buffers, firmware gives the PFC priorities half of the room. */
void mlx5_buffer_by_firmware(struct port *port)
{
	struct settings *set = &port->set;
	u32 half = round_down(ROOM / 2, CELL);

	set->buffer = (struct dcbnl_buffer){ .total_size = ROOM };
	set->buffer.buffer_size[0] = set->pfc ? half : ROOM;
	set->buffer.buffer_size[1] = set->pfc ? half : 0;
	for (int priority = 0; priority < PRIORITIES; priority++)
		set->buffer.prio2buffer[priority] = !!(set->pfc & BIT(priority));
	set->lossless_buffers = buffers_of(&set->buffer, set->pfc);
}

/* On failure PFC is already on, and its buffer stays lossy. */
int mlx5_buffer_after_pfc(struct port *port, bool mask_changed)
{
	struct settings *set = &port->set;
	u8 lossless = mask_changed ? buffers_of(&set->buffer, set->pfc) : set->lossless_buffers;
	int error;

	if (!set->software_owns_buffers) {
		if (mask_changed)
			mlx5_buffer_by_firmware(port);
		return 0;
	}
	error = check_headroom(port, set->buffer.buffer_size, lossless);
	if (!error)
		set->lossless_buffers = lossless;
	return error;
}

int mlx5_buffer_get(struct net_device *netdev, struct dcbnl_buffer *buffer)
{
	*buffer = port_of(netdev)->set.buffer;
	return 0;
}

static int check_sizes(const struct port *port, const u32 *sizes, u8 lossless)
{
	u64 total = 0;

	for (int i = 0; i < DCBX_MAX_BUFFERS; i++) {
		if ((lossless & BIT(i)) && !sizes[i])
			return -EINVAL;
		total += sizes[i];
	}
	return total > ROOM ? -EINVAL : check_headroom(port, sizes, lossless);
}

int mlx5_buffer_set(struct net_device *netdev, struct dcbnl_buffer *buffer)
{
	struct port *port = port_of(netdev);
	struct settings *set = &port->set;
	const u32 *sizes = buffer->buffer_size;
	bool remapped = memcmp(buffer->prio2buffer, set->buffer.prio2buffer, PRIORITIES);
	bool resized = memcmp(sizes, set->buffer.buffer_size, sizeof(buffer->buffer_size));
	u8 lossless = set->lossless_buffers;
	int result;

	if (write_intercepted(port, &result, "buffer map %8phC sizes %u,%u,%u,%u,%u,%u,%u,%u",
			      buffer->prio2buffer, sizes[0], sizes[1], sizes[2], sizes[3], sizes[4],
			      sizes[5], sizes[6], sizes[7]))
		return result;
	if (!remapped && !resized)
		return 0;
	if (remapped) {
		/* The new map is judged by the old sizes. */
		lossless = buffers_of(buffer, set->pause_rx || set->pause_tx ? 0xff : set->pfc);
		result = check_headroom(port, set->buffer.buffer_size, lossless);
	}
	result = result ?: check_sizes(port, sizes, lossless);
	if (result)
		return result;
	memcpy(set->buffer.prio2buffer, buffer->prio2buffer, PRIORITIES);
	for (int i = 0; i < DCBX_MAX_BUFFERS; i++)
		set->buffer.buffer_size[i] = round_down(sizes[i], CELL);
	set->lossless_buffers = lossless;
	set->software_owns_buffers = true;
	return 0;
}

void mlx5_buffer_randomize(struct port *port, struct rnd_state *random)
{
	struct settings *set = &port->set;
	u32 least = round_up(min_lossless_size(port), CELL);
	unsigned int count = min(1 + random_below(random, 3), ROOM / least);

	mlx5_buffer_by_firmware(port);
	if (!count || !random_below(random, 3))
		return;
	memset(set->buffer.buffer_size, 0, sizeof(set->buffer.buffer_size));
	for (int i = 0; i < count; i++)
		set->buffer.buffer_size[i] =
			least + round_down(random_below(random, ROOM / count - least + 1), CELL);
	for (int priority = 0; priority < PRIORITIES; priority++)
		set->buffer.prio2buffer[priority] = random_below(random, count);
	set->lossless_buffers = buffers_of(&set->buffer, set->pfc);
	set->software_owns_buffers = true;
}
