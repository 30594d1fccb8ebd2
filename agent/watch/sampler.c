#include "agent/watch/sampler.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/watch/counter_reader.h"
#include "common/exit_code.h"
#include "common/log.h"
#include "common/thread.h"

/* The thread shares no memory with the loop, so either can end without the other. */
struct sampler {
	int fd;
	struct event *readable;
	bool busy;
	sampler_fn *on_reading;
	void *context;
};

static void *serve_requests(void *owned_fd)
{
	struct counter_reader *reader = counter_reader_new();
	struct counter_reading reading;
	int fd = *(int *)owned_fd;
	struct port port;

	free(owned_fd);
	while (TEMP_FAILURE_RETRY(recv(fd, &port, sizeof(port), 0)) == sizeof(port)) {
		counter_reader_read(reader, &port, &reading);
		send(fd, &reading, sizeof(reading), MSG_NOSIGNAL);
	}
	counter_reader_free(reader);
	close(fd);
	return NULL;
}

/* Returns 0 or an errno. */
static int start_thread(int fd)
{
	int *owned_fd = must_alloc(1, sizeof(*owned_fd));

	*owned_fd = fd;
	return thread_start(serve_requests, owned_fd);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct sampler *sampler = context;
	struct counter_reading reading;

	(void)what;
	if (recv(fd, &reading, sizeof(reading), MSG_DONTWAIT) != sizeof(reading))
		return;
	sampler->busy = false;
	sampler->on_reading(sampler->context, &reading);
}

struct sampler *sampler_new(struct event_base *loop, sampler_fn *on_reading, void *context)
{
	struct sampler *sampler = must_alloc(1, sizeof(*sampler));
	int fds[2];
	int rc = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) < 0
			 ? errno
			 : start_thread(fds[1]);

	if (rc) {
		log_error("cannot start the thread that reads counters: %s", strerror(rc));
		_exit(EXIT_UNKNOWN);
	}
	*sampler = (struct sampler){ .fd = fds[0], .on_reading = on_reading, .context = context };
	sampler->readable =
		must(event_new(loop, fds[0], EV_READ | EV_PERSIST, on_readable, sampler));
	event_add(sampler->readable, NULL);
	return sampler;
}

void sampler_free(struct sampler *sampler)
{
	event_free(sampler->readable);
	close(sampler->fd);
	free(sampler);
}

bool sampler_busy(const struct sampler *sampler)
{
	return sampler->busy;
}

void sampler_request(struct sampler *sampler, const struct port *port)
{
	sampler->busy = send(sampler->fd, port, sizeof(*port), MSG_NOSIGNAL) == sizeof(*port);
}
