/* The keeper's end of the pipe. It never blocks: a reader that lags gets only the newest report. */
#ifndef ROCEGUARD_AGENT_DAEMON_PIPE_WRITER_H
#define ROCEGUARD_AGENT_DAEMON_PIPE_WRITER_H

#include <event2/event.h>

#include "agent/monitor/report_pipe.h"

struct pipe_writer *pipe_writer_new(struct event_base *loop, int fd);
void pipe_writer_free(struct pipe_writer *writer);
/* Takes it over. It goes with the next report that the reader gets, as its member `key`. */
void pipe_writer_enclose(struct pipe_writer *writer, const char *key, struct json_object *value);
/* Waits a moment for a reader that has kept up so far. The loop sends what is left. */
void pipe_writer_send(struct pipe_writer *writer, const struct report *report);

#endif
