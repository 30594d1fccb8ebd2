/* An ear for LLDP, on the caller's loop. A NULL listener hears nothing. */
#ifndef ROCEGUARD_AGENT_WATCH_LISTENER_H
#define ROCEGUARD_AGENT_WATCH_LISTENER_H

#include <event2/event.h>

#include "common/report.h"

struct listener;

/*
 * Call before giving up root; it reads nothing until the loop runs. `observed` names the ports,
 * and must outlive it. Returns NULL if it cannot listen. A `brief` one, for a check, only adds what
 * it happens to hear; the daemon's also publishes that, and logs why it cannot.
 */
struct listener *listener_new(struct event_base *loop, struct report *observed, bool brief);
void listener_free(struct listener *listener);
/* Call with every new observation. */
void listener_update(struct listener *listener);
/* Fills in each port's neighbour. */
void listener_report(const struct listener *listener, int64_t now_ns, port_list *ports);

#endif
