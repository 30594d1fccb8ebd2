/*
 * Cables: to a guest's socket or to another port. Frames wait here for as long as a guest is not
 * running, outside the switch's buffers, so a busy build machine causes neither loss nor pauses.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "switch.h"

#define MAX_FRAME 16384
#define READ_BUDGET 8
#define WIRE_BYTES (64 << 20)

static void enter(struct port *port, struct faults *faults, struct queue *wire, struct frame *frame)
{
	bool fits = (int64_t)(frame->length - frame->payload) <= port->settings.mtu;

	if (fits && faults_apply(faults, frame) && wire->bytes < WIRE_BYTES) {
		(faults->reorder_ppm ? queue_insert : queue_push)(wire, frame);
		wake_at(frame->due);
		return;
	}
	port->lanes[frame->priority].counters[FAULT_DROPS]++;
	free(frame);
}

static int classify(const struct port *port, const struct frame *frame)
{
	if (!frame->ip_version || port->settings.trust_pcp)
		return frame_pcp(frame);
	return port->dscp_priority[frame_tos(frame) >> 2];
}

/* Like a switch port set up for PFC, this ignores 802.3x pause. */
static void receive(struct port *port, struct frame *frame)
{
	uint16_t quanta;

	if (frame_is_lldp(frame)) {
		port->lanes[0].counters[LLDP_RECEIVED]++;
		free(frame);
		return;
	}
	if (!frame_is_pause(frame)) {
		frame->priority = classify(port, frame);
		enter(port, &port->settings.in, &port->inbound, frame);
		return;
	}
	for (int priority = 0; priority < PRIORITIES; priority++)
		if (frame_pfc_quanta(frame, priority, &quanta))
			pfc_received(port, priority, quanta);
	free(frame);
}

void wire_read(struct port *port)
{
	static uint8_t data[MAX_FRAME];

	for (int i = 0; i < READ_BUDGET; i++) {
		ssize_t length = recv(port->socket, data, sizeof(data), MSG_DONTWAIT);

		if (length <= 0)
			return;
		receive(port, frame_new(data, (size_t)length));
	}
}

void wire_send(struct port *port, struct frame *frame)
{
	enter(port, &port->settings.out, &port->outbound, frame);
}

void wire_send_control(struct port *port, struct frame *frame)
{
	queue_push(&port->control_frames, frame);
	wake_at(now);
}

static bool has_arrived(const struct queue *wire)
{
	if (wire->head && wire->head->due > now)
		wake_at(wire->head->due);
	return wire->head && wire->head->due <= now;
}

static void deliver(struct port *port, struct queue *wire)
{
	while (!port->socket_full && has_arrived(wire)) {
		const struct frame *frame = wire->head;

		if (port->peer)
			receive(port->peer, queue_pop(wire));
		else if (send(port->socket, frame->data, frame->length, MSG_DONTWAIT) < 0 &&
			 errno == EAGAIN)
			port->socket_full = true;
		else
			free(queue_pop(wire));
	}
}

void wire_service(struct port *port)
{
	while (has_arrived(&port->inbound)) {
		struct frame *frame = queue_pop(&port->inbound);

		/* The cable may have changed its DSCP. */
		frame->priority = classify(port, frame);
		port->lanes[frame->priority].counters[RX_FRAMES]++;
		forward(port, frame);
	}
	deliver(port, &port->control_frames);
	deliver(port, &port->outbound);
}
