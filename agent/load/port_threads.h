/* Gives each loaded port a thread, while the caller's loop goes on. */
#ifndef ROCEGUARD_AGENT_LOAD_PORT_THREADS_H
#define ROCEGUARD_AGENT_LOAD_PORT_THREADS_H

#include "agent/load/loaded_port.h"
#include "common/base/background.h"

struct port_threads {
	struct event_base *loop;
	struct background *background;
	loaded_port_list *ports;
};

typedef void port_work_fn(struct loaded_port *port, void *context);

/* Runs `work` for each port that has an endpoint, and then lets go of those that have changed. */
void port_threads_run(const struct port_threads *threads, port_work_fn *work, void *context);

#endif
