#include "agent/daemon/pipe_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "common/base/clock.h"

/* The loop stands still while a port is written, which is when the reader needs its news. */
#define PATIENCE_NS (500 * NS_PER_MS)

struct pipe_writer {
	int fd;
	struct event *writable;
	pipe_bytes begun; /* a message has to be finished */
	size_t sent;
	pipe_bytes next;
	struct json_object *enclosures; /* until a message with them has been begun */
};

/* Returns true once nothing is left. */
static bool write_some(struct pipe_writer *writer)
{
	while (writer->begun.count || writer->next.count) {
		ssize_t written;

		if (writer->sent == writer->begun.count) {
			array_free(&writer->begun);
			writer->begun = writer->next;
			writer->next = (pipe_bytes){ 0 };
			writer->sent = 0;
			if (writer->begun.count) {
				json_object_put(writer->enclosures);
				writer->enclosures = must(json_object_new_object());
			}
			continue;
		}
		written = write(writer->fd, writer->begun.items + writer->sent,
				writer->begun.count - writer->sent);
		if (written < 0 && errno == EAGAIN)
			return false;
		/* If the reader is gone, SIGCHLD follows. */
		writer->sent = written < 0 ? writer->begun.count : writer->sent + (size_t)written;
	}
	return true;
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
	struct pipe_writer *writer = context;

	(void)fd;
	(void)what;
	if (!write_some(writer))
		event_add(writer->writable, NULL);
}

struct pipe_writer *pipe_writer_new(struct event_base *loop, int fd)
{
	struct pipe_writer *writer = must_alloc(1, sizeof(*writer));

	fcntl(fd, F_SETFL, O_NONBLOCK);
	writer->fd = fd;
	writer->enclosures = must(json_object_new_object());
	writer->writable = must(event_new(loop, fd, EV_WRITE, on_writable, writer));
	return writer;
}

void pipe_writer_free(struct pipe_writer *writer)
{
	event_free(writer->writable);
	array_free(&writer->begun);
	array_free(&writer->next);
	json_object_put(writer->enclosures);
	free(writer);
}

void pipe_writer_enclose(struct pipe_writer *writer, const char *key, struct json_object *value)
{
	/* The report that waits lacks it. */
	writer->next.count = 0;
	json_object_object_add(writer->enclosures, key, value);
}

void pipe_writer_send(struct pipe_writer *writer, const struct report *report)
{
	size_t left = writer->begun.count - writer->sent + writer->next.count;
	bool stuck = !write_some(writer) &&
		     left == writer->begun.count - writer->sent + writer->next.count;
	int64_t deadline_ns = stuck ? 0 : clock_now_ns() + PATIENCE_NS;
	struct json_object *message = report_to_json(report, JSON_EXACT);

	json_object_object_foreach(writer->enclosures, key, value)
		json_object_object_add(message, key, json_object_get(value));
	writer->next.count = 0;
	report_pipe_pack(message, &writer->next);
	while (!write_some(writer)) {
		if (clock_now_ns() >= deadline_ns) {
			event_add(writer->writable, NULL);
			return;
		}
		poll(&(struct pollfd){ writer->fd, POLLOUT, 0 }, 1, clock_ms_until(deadline_ns));
	}
}
