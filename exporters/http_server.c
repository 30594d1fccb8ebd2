#include "exporters/http_server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/text.h"

enum {
	MAX_REQUEST_BYTES = 8192,
	IDLE_SECONDS = 10,
	MAX_DESCRIPTORS = 512, /* half the usual limit: probes and counters need the rest */
	BACKLOG = 1024,
	REST_US = 100000,
};

struct http_server {
	struct evhttp *http;
	struct evconnlistener *listener;
	struct event *resume;
	const struct http_route *routes;
	void *context;
};

static int listen_on(const char *text)
{
	struct sockaddr_storage address;
	int length = sizeof(address);
	int on = 1;
	int off = 0;
	int fd;
	int rc;

	if (evutil_parse_sockaddr_port(text, (struct sockaddr *)&address, &length) < 0)
		return -EINVAL;
	fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (address.ss_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
	if (bind(fd, (struct sockaddr *)&address, (socklen_t)length) == 0 &&
	    listen(fd, BACKLOG) == 0)
		return fd;
	rc = -errno;
	close(fd);
	return rc;
}

static int listen_everywhere(uint16_t port)
{
	char text[32];
	int fd;

	TEXT_FORMAT(text, "[::]:%u", port);
	fd = listen_on(text);
	TEXT_FORMAT(text, "0.0.0.0:%u", port);
	return fd == -EAFNOSUPPORT ? listen_on(text) : fd;
}

int http_listen(const char *address, uint16_t *port, struct error *err)
{
	const char *colon = strrchr(address, ':');
	uint64_t number = 0;
	int fd = -EINVAL;

	if (colon && (colon == strchr(address, ':') || colon[-1] == ']') &&
	    text_to_u64(colon + 1, UINT16_MAX, &number) == 0 && number > 0) {
		*port = (uint16_t)number;
		fd = colon == address ? listen_everywhere(*port) : listen_on(address);
	}
	if (fd == -EINVAL)
		return error_set(err, fd,
				 "cannot listen on \"%s\": expected :PORT, IPV4:PORT or "
				 "[IPV6]:PORT, with a port from 1 to 65535",
				 address);
	return fd < 0 ? error_system(err, fd, "cannot listen on %s", address) : fd;
}

static void answer(const struct http_server *server, const struct http_route *route,
		   struct evhttp_request *request)
{
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	char *text = NULL;
	size_t length = 0;
	FILE *body = must(open_memstream(&text, &length));

	route->answer(server->context, query, body);
	fclose(body);
	/* libevent would send a body even in answer to HEAD. */
	if (evhttp_request_get_command(request) == EVHTTP_REQ_GET)
		evbuffer_add(evhttp_request_get_output_buffer(request), text, length);
	free(text);
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  route->content_type);
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_request(struct evhttp_request *request, void *context)
{
	const struct http_server *server = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));

	for (const struct http_route *route = server->routes; path && route->path; route++) {
		if (text_equal(path, route->path)) {
			answer(server, route, request);
			return;
		}
	}
	evhttp_send_error(request, HTTP_NOTFOUND, NULL);
}

static void on_rested(evutil_socket_t fd, short what, void *context)
{
	const struct http_server *server = context;

	(void)fd;
	(void)what;
	evconnlistener_enable(server->listener);
}

/* libevent 2.1 does not count connections, but the lowest free descriptor bounds them. */
static bool crowded(const struct http_server *server)
{
	int lowest = fcntl(evconnlistener_get_fd(server->listener), F_DUPFD_CLOEXEC, 0);

	if (lowest >= 0)
		close(lowest);
	return lowest < 0 || lowest >= MAX_DESCRIPTORS;
}

static struct bufferevent *on_connection(struct event_base *loop, void *context)
{
	const struct http_server *server = context;
	struct bufferevent *stream = must(bufferevent_socket_new(loop, -1, 0));

	/* A client that keeps sending while it is being answered is not buffered without end. */
	bufferevent_setwatermark(stream, EV_READ, 0, 2 * MAX_REQUEST_BYTES);
	if (crowded(server)) {
		evconnlistener_disable(server->listener);
		evtimer_add(server->resume, &(struct timeval){ .tv_usec = REST_US });
	}
	return stream;
}

struct http_server *http_server_new(struct event_base *loop, int socket_fd,
				    const struct http_route *routes, void *context)
{
	struct http_server *server = must_alloc(1, sizeof(*server));

	server->routes = routes;
	server->context = context;
	server->resume = must(evtimer_new(loop, on_rested, server));
	server->listener = must(evconnlistener_new(
		loop, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, socket_fd));
	server->http = must(evhttp_new(loop));
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server->http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(server->http, 0);
	evhttp_set_timeout(server->http, IDLE_SECONDS);
	evhttp_set_bevcb(server->http, on_connection, server);
	evhttp_set_gencb(server->http, on_request, server);
	must(evhttp_bind_listener(server->http, server->listener));
	return server;
}

void http_server_free(struct http_server *server)
{
	if (!server)
		return;
	evhttp_free(server->http);
	event_free(server->resume);
	free(server);
}
