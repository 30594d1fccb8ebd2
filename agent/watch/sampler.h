/* Reads counters on a thread of its own, so that a hung read holds up nothing else. */
#ifndef ROCEGUARD_AGENT_WATCH_SAMPLER_H
#define ROCEGUARD_AGENT_WATCH_SAMPLER_H

#include <event2/event.h>

#include "common/counter.h"
#include "common/port.h"

struct sampler;

/* Called on the loop. */
typedef void sampler_fn(void *context, const struct counter_reading *reading);

struct sampler *sampler_new(struct event_base *loop, sampler_fn *on_reading, void *context);
/* Does not wait for a read that is under way. */
void sampler_free(struct sampler *sampler);
/* One at a time: the kernel would make a second read wait anyway. */
bool sampler_busy(const struct sampler *sampler);
void sampler_request(struct sampler *sampler, const struct port *port);

#endif
