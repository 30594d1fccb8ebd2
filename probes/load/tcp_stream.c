#include "probes/load/tcp_stream.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/model/probe.h"

#define CONNECTING_NS (3 * NS_PER_S)

enum {
	/* A ping starts with this, and the stream with 0. The last message gives the rate as text.
	 */
	PING = 'p',
	MESSAGE_BYTES = WIRE_HEADER_BYTES,
	CHUNK_BYTES = 256 * 1024,
};

/* Returns what is ready; 0 at the deadline. */
static int await(int fd, short events, int64_t deadline_ns)
{
	struct pollfd source = { fd, events, 0 };

	return clock_now_ns() < deadline_ns && poll(&source, 1, clock_ms_until(deadline_ns)) > 0
		       ? source.revents
		       : 0;
}

static bool read_message(int fd, char message[MESSAGE_BYTES], int64_t deadline_ns)
{
	ssize_t got = 1;
	size_t have = 0;

	while (have < MESSAGE_BYTES && got > 0 && await(fd, POLLIN, deadline_ns)) {
		got = read(fd, message + have, MESSAGE_BYTES - have);
		have += got > 0 ? (size_t)got : 0;
	}
	return have == MESSAGE_BYTES;
}

static bool write_message(int fd, const char message[MESSAGE_BYTES])
{
	return send(fd, message, MESSAGE_BYTES, MSG_NOSIGNAL) == MESSAGE_BYTES;
}

static int open_at(const struct tcp_stream *stream, uint16_t service)
{
	struct sockaddr_storage local = address_to_socket(&stream->partner->local, service);
	int fd = socket(local.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int rc;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	/* Closing discards what a slow link has yet to carry. */
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
		   sizeof(struct linger));
	/* Before Linux 5.7 this takes root, and the routes decide. */
	setsockopt(fd, SOL_SOCKET, SO_BINDTOIFINDEX, &stream->ifindex, sizeof(stream->ifindex));
	if (bind(fd, (struct sockaddr *)&local, sizeof(local)) == 0 &&
	    (!service || listen(fd, 1) == 0))
		return fd;
	rc = -errno;
	close(fd);
	return rc;
}

int tcp_stream_listen(const struct tcp_stream *stream, uint16_t service)
{
	return open_at(stream, service);
}

static int accept_partner(const struct tcp_stream *stream, int listener)
{
	for (int64_t end_ns = clock_now_ns() + 2 * CONNECTING_NS;
	     await(listener, POLLIN, end_ns);) {
		struct sockaddr_storage from;
		int fd = accept4(listener, (struct sockaddr *)&from, &(socklen_t){ sizeof(from) },
				 SOCK_NONBLOCK | SOCK_CLOEXEC);
		struct address address;

		if (fd < 0)
			continue;
		if (address_of_socket((struct sockaddr *)&from, &address) &&
		    address_equal(&address, &stream->partner->remote))
			return fd;
		close(fd);
	}
	return -1;
}

/* Until that time, or the stream's end. */
static uint64_t drain(int fd, char *chunk, int64_t end_ns)
{
	uint64_t bytes = 0;

	for (ssize_t got; await(fd, POLLIN, end_ns) && (got = read(fd, chunk, CHUNK_BYTES)) > 0;)
		bytes += (uint64_t)got;
	return bytes;
}

void tcp_stream_receive(const struct tcp_stream *stream, int listener)
{
	int fd = accept_partner(stream, listener);
	char message[MESSAGE_BYTES] = { 0 };
	int64_t begin_ns;
	double bits;
	char *chunk;

	if (fd < 0)
		return;
	while (read_message(fd, message, stream->deadline_ns) && message[0] == PING &&
	       write_message(fd, message))
		;
	chunk = must_alloc(CHUNK_BYTES, 1);
	begin_ns = clock_now_ns();
	bits = 8 * (double)drain(fd, chunk, begin_ns + stream->duration_ns);
	snprintf(message, sizeof(message), "%.0f",
		 bits * NS_PER_S / (double)(clock_now_ns() - begin_ns + 1));
	if (write_message(fd, message))
		drain(fd, chunk, stream->deadline_ns);
	free(chunk);
	close(fd);
}

static int call(const struct tcp_stream *stream, int fd)
{
	struct sockaddr_storage remote =
		address_to_socket(&stream->partner->remote, stream->partner->service);
	int error = ETIMEDOUT;

	if (connect(fd, (struct sockaddr *)&remote, sizeof(remote)) < 0 && errno != EINPROGRESS)
		return -errno;
	if (await(fd, POLLOUT, clock_now_ns() + CONNECTING_NS))
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	return -error;
}

static int ping(const struct tcp_stream *stream, int fd, struct transfer *transfer)
{
	int64_t end_ns = clock_now_ns() + PINGING_NS;
	char message[MESSAGE_BYTES] = { PING };
	ARRAY(double) trips = { 0 };
	bool answered = true;

	for (int64_t sent_ns;
	     answered && trips.count < stream->pings && (sent_ns = clock_now_ns()) < end_ns;) {
		answered = write_message(fd, message) &&
			   read_message(fd, message, stream->deadline_ns);
		*array_push(&trips) = (double)(clock_now_ns() - sent_ns) / NS_PER_S;
	}
	transfer->rtt_median_seconds = quantile(trips.items, trips.count, 0.5);
	transfer->rtt_p99_seconds = quantile(trips.items, trips.count, 0.99);
	array_free(&trips);
	return answered ? 0 : -ETIMEDOUT;
}

static int fill(const struct tcp_stream *stream, int fd, struct transfer *transfer)
{
	char *chunk = must_alloc(CHUNK_BYTES, 1);
	char message[MESSAGE_BYTES + 1] = { 0 };

	while (await(fd, POLLIN | POLLOUT, stream->deadline_ns) == POLLOUT)
		send(fd, chunk, CHUNK_BYTES, MSG_NOSIGNAL);
	free(chunk);
	if (!read_message(fd, message, stream->deadline_ns))
		return -ETIMEDOUT;
	transfer->bits_per_second = strtod(message, NULL);
	return 0;
}

int tcp_stream_send(const struct tcp_stream *stream, struct transfer *transfer)
{
	int fd = open_at(stream, 0);
	int rc = fd < 0 ? fd : call(stream, fd);

	if (rc == 0)
		rc = ping(stream, fd, transfer);
	if (rc == 0)
		rc = fill(stream, fd, transfer);
	if (fd >= 0)
		close(fd);
	return rc;
}
