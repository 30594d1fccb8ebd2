/* Faults of a cable. Most touch RoCE alone, so that address resolution keeps working. */
#include "switch.h"

#define MILLION 1000000

static bool by_chance(struct faults *faults, int64_t ppm)
{
	uint64_t draw;

	if (!ppm)
		return false;
	draw = hash_mix((uint64_t)faults->seed);
	faults->seed = (int64_t)(draw >> 1);
	return (int64_t)(draw % MILLION) < ppm;
}

static bool selects(int64_t wanted, int dscp)
{
	return wanted == UNSET || wanted == dscp;
}

static bool loses_roce(struct faults *faults, const struct frame *frame)
{
	int dscp = frame_tos(frame) >> 2;

	return faults->blackhole_dscp == dscp ||
	       (int64_t)(hash_mix(frame->source_port) % MILLION) < faults->dead_flows_ppm ||
	       (selects(faults->loss_dscp, dscp) && by_chance(faults, faults->loss_ppm));
}

static void remark(const struct faults *faults, struct frame *frame)
{
	uint8_t tos = frame_tos(frame);

	if (faults->rewrite_to != UNSET && selects(faults->rewrite_from, tos >> 2))
		frame_set_tos(frame, (uint8_t)(faults->rewrite_to << 2 | (tos & ECN_MASK)));
	if (faults->clear_ect)
		frame_set_tos(frame, frame_tos(frame) & ~ECN_MASK);
	if (faults->mark_ce)
		frame_mark_ce(frame);
}

bool faults_apply(struct faults *faults, struct frame *frame)
{
	if (faults->blackhole)
		return false;
	if (faults->mtu && (int64_t)(frame->length - frame->payload) > faults->mtu)
		return false;
	frame->due = now + faults->delay_us * NS_PER_US;
	if (!frame->roce)
		return true;
	if (loses_roce(faults, frame))
		return false;
	remark(faults, frame);
	if (by_chance(faults, faults->reorder_ppm))
		frame->due += faults->reorder_us * NS_PER_US;
	if (by_chance(faults, faults->corrupt_ppm))
		frame_corrupt(frame);
	return true;
}
