#include "exporters/http/queue.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/listener.h>
#include <stdbool.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/resource.h>

#include "common/base/address.h"
#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/http/tls.h"

#define PATIENCE_NS NS_PER_S

enum {
	MAX_CONNECTIONS = 256,
	MAX_UNSENT_BYTES = 16 * 1024 * 1024, /* of all connections */
	MAX_UNREAD_BYTES = 4 * MAX_REQUEST_BYTES,
	SOCKET_BUFFER_BYTES = 64 * 1024,
	ACCEPTS_IN_A_TURN = 16,
	FEW_CONNECTIONS = 4,
	FULL_REST_US = 10000,
	REST_US = 100000,
};

struct connection {
	TAILQ_ENTRY(connection) link;
	struct http_queue *queue;
	struct client *client;
	struct evhttp_connection *http;
	struct evhttp_request *waiting; /* or NULL */
	int64_t active_ns;
	bool served;
	bool deferred; /* `waiting` is out of the line */
};

struct client {
	TAILQ_ENTRY(client) link;
	char address[ADDRESS_TEXT_SIZE];
	size_t count;
	TAILQ_HEAD(, connection) connections; /* the last served is last */
};

struct http_queue {
	LIST_ENTRY(http_queue) link;
	struct evconnlistener *listener;
	struct event *admission;
	struct event *rest;
	struct event *turn;
	struct bufferevent *arrivals[ACCEPTS_IN_A_TURN];
	size_t arrival_count;
	TAILQ_HEAD(, client) clients; /* the last served is last */
	size_t count;
	size_t max_count;
	bool deferring;
	http_serve_fn *serve;
	void *context;
};

/* libevent gives a listener's error callback no argument of ours. */
static LIST_HEAD(, http_queue) queues;

static struct client *client_of(struct http_queue *queue, struct evhttp_connection *http)
{
	char address[ADDRESS_TEXT_SIZE];
	struct client *client;
	char *peer;
	uint16_t port;

	evhttp_connection_get_peer(http, (void *)&peer, &port); /* 2.2 makes it const */
	TEXT_COPY(address, peer);
	TAILQ_FOREACH(client, &queue->clients, link)
		if (text_equal(client->address, address))
			return client;
	client = must_alloc(1, sizeof(*client));
	TEXT_COPY(client->address, address);
	TAILQ_INIT(&client->connections);
	TAILQ_INSERT_TAIL(&queue->clients, client, link);
	return client;
}

static void on_close(struct evhttp_connection *http, void *context)
{
	struct connection *connection = context;
	struct http_queue *queue = connection->queue;
	struct client *client = connection->client;

	(void)http;
	/* After an error libevent leaves an unanswered request to us. */
	if (connection->waiting && !evhttp_request_get_connection(connection->waiting))
		evhttp_request_free(connection->waiting);
	TAILQ_REMOVE(&client->connections, connection, link);
	free(connection);
	queue->count--;
	if (--client->count)
		return;
	TAILQ_REMOVE(&queue->clients, client, link);
	free(client);
}

#define queue_each_connection(connection, client, queue) \
	TAILQ_FOREACH(client, &(queue)->clients, link)   \
		TAILQ_FOREACH(connection, &(client)->connections, link)

static size_t unsent_by(const struct connection *connection)
{
	struct bufferevent *stream = evhttp_connection_get_bufferevent(connection->http);

	return evbuffer_get_length(bufferevent_get_output(stream));
}

/* The longest idle, or else the last to ask. */
static struct connection *least_needed_of(const struct client *client)
{
	struct connection *last = NULL;
	struct connection *connection;

	TAILQ_FOREACH(connection, &client->connections, link) {
		if (!connection->waiting)
			return connection;
		last = connection;
	}
	return last;
}

static bool is_idle(const struct connection *connection, int64_t now_ns)
{
	return !connection->waiting && (now_ns - connection->active_ns >= PATIENCE_NS ||
					(connection->served && !unsent_by(connection)));
}

/* One of an address that has many, or else one that is idle or deferred. Or NULL. */
static struct connection *most_dispensable(const struct http_queue *queue)
{
	struct client *largest = TAILQ_FIRST(&queue->clients);
	int64_t now_ns = clock_now_ns();
	struct connection *connection;
	struct client *client;

	TAILQ_FOREACH(client, &queue->clients, link)
		if (client->count > largest->count)
			largest = client;
	if (largest->count > FEW_CONNECTIONS)
		return least_needed_of(largest);
	queue_each_connection(connection, client, queue)
		if (connection->deferred || is_idle(connection, now_ns))
			return connection;
	return NULL;
}

/* While all connections are in honest use, further clients wait in the kernel's backlog. */
static void make_room(struct http_queue *queue)
{
	struct connection *connection;

	while (queue->count > queue->max_count && (connection = most_dispensable(queue)))
		evhttp_connection_free(connection->http);
	if (queue->count <= queue->max_count) {
		evconnlistener_enable(queue->listener);
		return;
	}
	evconnlistener_disable(queue->listener);
	evtimer_add(queue->rest, &(struct timeval){ .tv_usec = FULL_REST_US });
}

static void admit(struct http_queue *queue, struct evhttp_connection *http)
{
	struct connection *connection = must_alloc(1, sizeof(*connection));
	struct client *client = client_of(queue, http);

	*connection = (struct connection){
		.queue = queue, .client = client, .http = http, .active_ns = clock_now_ns()
	};
	TAILQ_INSERT_TAIL(&client->connections, connection, link);
	client->count++;
	queue->count++;
	evhttp_connection_set_closecb(http, on_close, connection);
}

/*
 * libevent 2.1 announces only a new stream. By now, and before anything is read from it, the
 * argument of its callbacks is its connection, or NULL if that could not be made.
 */
static void admit_arrivals(evutil_socket_t fd, short what, void *context)
{
	struct http_queue *queue = context;

	(void)fd;
	(void)what;
	for (size_t i = 0; i < queue->arrival_count; i++) {
		void *http = NULL;

		bufferevent_getcb(queue->arrivals[i], NULL, NULL, NULL, &http);
		bufferevent_decref(queue->arrivals[i]);
		if (http)
			admit(queue, http);
	}
	queue->arrival_count = 0;
	make_room(queue);
}

/* Not a watermark, at which libevent spins on a line that never ends. */
static void limit_unread(struct evbuffer *input, const struct evbuffer_cb_info *change,
			 void *stream)
{
	if (change->n_added && evbuffer_get_length(input) > MAX_UNREAD_BYTES)
		bufferevent_trigger_event(stream, BEV_EVENT_READING | BEV_EVENT_ERROR,
					  BEV_TRIG_DEFER_CALLBACKS);
}

static struct bufferevent *on_arrival(struct event_base *loop, void *context)
{
	struct http_queue *queue = context;
	struct ssl_st *tls = tls_accept();
	struct bufferevent *stream =
		must(tls ? bufferevent_openssl_socket_new(loop, -1, tls, BUFFEREVENT_SSL_ACCEPTING,
							  BEV_OPT_CLOSE_ON_FREE)
			 : bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE));

	must(evbuffer_add_cb(bufferevent_get_input(stream), limit_unread, stream));
	bufferevent_incref(stream);
	queue->arrivals[queue->arrival_count++] = stream;
	if (queue->arrival_count == ACCEPTS_IN_A_TURN)
		evconnlistener_disable(queue->listener);
	event_active(queue->admission, EV_TIMEOUT, 0);
	return stream;
}

/* Out of descriptors or memory: trying again at once would spin. */
static void on_accept_error(struct evconnlistener *listener, void *http)
{
	struct http_queue *queue = LIST_FIRST(&queues);

	(void)http;
	while (queue->listener != listener)
		queue = LIST_NEXT(queue, link);
	evconnlistener_disable(listener);
	evtimer_add(queue->rest, &(struct timeval){ .tv_usec = REST_US });
}

/* If too much lies unsent: the longest stuck connection of the address with most. Or NULL. */
static struct connection *worst_reader(const struct http_queue *queue)
{
	struct connection *worst = NULL;
	struct connection *connection;
	struct client *client;
	size_t largest = 0;
	size_t unsent = 0;

	queue_each_connection(connection, client, queue) {
		unsent += unsent_by(connection);
		largest = MAX(largest, unsent_by(connection));
		if (unsent_by(connection) && (!worst || client->count > worst->client->count))
			worst = connection;
	}
	/* One answer about a large cluster may be more than that by itself. */
	return unsent > MAX(MAX_UNSENT_BYTES, 2 * largest) ? worst : NULL;
}

static struct connection *next_in_line(const struct http_queue *queue)
{
	struct connection *connection;
	struct client *client;

	queue_each_connection(connection, client, queue)
		if (connection->waiting && !connection->deferred)
			return connection;
	return NULL;
}

static void serve_connection(struct http_queue *queue, struct connection *connection)
{
	struct evhttp_request *request = connection->waiting;
	struct client *client = connection->client;

	TAILQ_REMOVE(&client->connections, connection, link);
	TAILQ_INSERT_TAIL(&client->connections, connection, link);
	TAILQ_REMOVE(&queue->clients, client, link);
	TAILQ_INSERT_TAIL(&queue->clients, client, link);
	connection->waiting = NULL;
	connection->served = true;
	connection->active_ns = clock_now_ns();
	queue->deferring = false;
	queue->serve(request, queue->context);
	if (queue->deferring) {
		connection->waiting = request;
		connection->deferred = true;
	}
}

/* A timer, unlike event_active(), lets the loop poll first. */
static void await_turn(const struct http_queue *queue)
{
	if (!evtimer_pending(queue->turn, NULL))
		evtimer_add(queue->turn, &(struct timeval){ 0 });
}

static void on_turn(evutil_socket_t fd, short what, void *context)
{
	struct http_queue *queue = context;
	struct connection *connection;

	(void)fd;
	(void)what;
	while ((connection = worst_reader(queue)))
		evhttp_connection_free(connection->http);
	connection = next_in_line(queue);
	if (connection)
		serve_connection(queue, connection);
	if (next_in_line(queue))
		await_turn(queue);
}

static void on_request(struct evhttp_request *request, void *context)
{
	struct http_queue *queue = context;
	struct connection *connection;
	struct client *client;

	queue_each_connection(connection, client, queue)
		if (connection->http == evhttp_request_get_connection(request))
			connection->waiting = request;
	await_turn(queue);
}

void http_queue_defer(struct http_queue *queue)
{
	queue->deferring = true;
}

void http_queue_resume(struct http_queue *queue)
{
	struct connection *connection;
	struct client *client;

	queue_each_connection(connection, client, queue)
		connection->deferred = false;
	await_turn(queue);
}

/* Probes and counters need descriptors too. */
static size_t affordable_connections(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur / 4 >= MAX_CONNECTIONS)
		return MAX_CONNECTIONS;
	return limit.rlim_cur / 4;
}

struct http_queue *http_queue_new(struct event_base *loop, struct evhttp *http, int socket_fd,
				  http_serve_fn *serve, void *context)
{
	struct http_queue *queue = must_alloc(1, sizeof(*queue));

	LIST_INSERT_HEAD(&queues, queue, link);
	TAILQ_INIT(&queue->clients);
	queue->max_count = affordable_connections();
	queue->serve = serve;
	queue->context = context;
	queue->admission = must(evtimer_new(loop, admit_arrivals, queue));
	queue->rest = must(evtimer_new(loop, admit_arrivals, queue));
	queue->turn = must(evtimer_new(loop, on_turn, queue));
	/* Connections inherit it. The kernel would keep megabytes for each that does not read. */
	setsockopt(socket_fd, SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BUFFER_BYTES }, sizeof(int));
	queue->listener = must(evconnlistener_new(
		loop, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, socket_fd));
	evconnlistener_set_error_cb(queue->listener, on_accept_error);
	evhttp_set_bevcb(http, on_arrival, queue);
	evhttp_set_gencb(http, on_request, queue);
	must(evhttp_bind_listener(http, queue->listener));
	return queue;
}

void http_queue_free(struct http_queue *queue)
{
	for (size_t i = 0; i < queue->arrival_count; i++)
		bufferevent_decref(queue->arrivals[i]);
	event_free(queue->admission);
	event_free(queue->rest);
	event_free(queue->turn);
	LIST_REMOVE(queue, link);
	free(queue);
}
