/* A read-only HTTP server on the caller's event loop. */
#ifndef ROCEGUARD_EXPORTERS_HTTP_SERVER_H
#define ROCEGUARD_EXPORTERS_HTTP_SERVER_H

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/base/address.h"
#include "common/base/error.h"
#include "common/http/token.h"

struct http_server;

struct http_route {
	const char *path;
	const char *content_type;
	/* Writes the body; or returns false, to be asked again after http_server_reconsider().
	 * `query` is NULL if the request has none. */
	bool (*answer)(void *context, const char *query, FILE *body);
};

/* The answer of a route that only shows that the loop runs. */
bool http_answer_ok(void *context, const char *query, FILE *body);

enum admission {
	ADMISSION_REFUSED,
	ADMISSION_PENDING,   /* the request waits for http_server_reconsider() */
	ADMISSION_UNDECIDED, /* it has waited long enough, and should come again */
	ADMISSION_GRANTED,
};

typedef enum admission http_admit_fn(void *context, const struct address *client);

/*
 * Opens a listening socket on "ADDR:PORT", "[IPV6]:PORT" or, for every address of both families,
 * ":PORT". Returns it or a negative errno. *port is set unless the text is bad.
 */
int http_listen(const char *address, uint16_t *port, struct error *err);

/* Takes the socket over. `routes` ends with a NULL path and outlives the server. */
struct http_server *http_server_new(struct event_base *loop, int socket_fd,
				    const struct http_route *routes, void *context);
/*
 * Call before the loop runs. The route / and those under /v1/ go by `tokens`, which outlives the
 * server and may change; while there are none, by `admit`. Under TLS a client's certificate
 * does as well as a token, and its address counts for nothing.
 */
void http_server_guard(struct http_server *server, const struct tokens *tokens,
		       http_admit_fn *admit, void *context);
void http_server_reconsider(struct http_server *server);
void http_server_free(struct http_server *server);

#endif
