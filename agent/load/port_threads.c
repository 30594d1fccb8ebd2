#include "agent/load/port_threads.h"

struct task {
	port_work_fn *work;
	void *context;
	struct loaded_port *port;
	size_t *running;
};

static void run(void *context)
{
	const struct task *task = context;

	task->work(task->port, task->context);
}

static void on_done(void *context)
{
	--*((struct task *)context)->running;
}

void port_threads_run(const struct port_threads *threads, port_work_fn *work, void *context)
{
	struct task tasks[MAX_OFFERED_PORTS];
	size_t running = 0;

	array_each(port, threads->ports) {
		if (!port->endpoint)
			continue;
		tasks[running] = (struct task){ work, context, port, &running };
		background_start(threads->background, run, on_done, &tasks[running++]);
	}
	while (running)
		event_base_loop(threads->loop, EVLOOP_ONCE);
	array_each(port, threads->ports)
		loaded_port_inspect(port);
}
