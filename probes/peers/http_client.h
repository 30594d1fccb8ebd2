/* Concurrent HTTP GETs on an event loop. No proxy is used and no redirect is followed. */
#ifndef ROCEGUARD_PROBES_PEERS_HTTP_CLIENT_H
#define ROCEGUARD_PROBES_PEERS_HTTP_CLIENT_H

#include <event2/event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/http/tls.h"
#include "common/http/token.h"
#include "probes/peers/http_result.h"

struct http_client;
struct http_fetch;

/* Called once, from the loop. The fetch and its result are gone when it returns. */
typedef void http_fetched_fn(void *context, const struct http_result *result);

struct http_client *http_client_new(struct event_base *loop);
/* Every fetch must be done or cancelled. */
void http_client_free(struct http_client *client);
/* Keeps a copy, for the fetches from now on. */
void http_client_set_tokens(struct http_client *client, const struct tokens *tokens);
/*
 * Asks another roceguard, at a URL that has tls_scheme() and a port. If challenged it proves that
 * it has the token, which is never sent.
 */
struct http_fetch *http_fetch(struct http_client *client, const char *url, size_t max_bytes,
			      int64_t timeout_ns, http_fetched_fn *done, void *context);
/* Asks any other server, with no credentials but the URL's own. */
struct http_fetch *http_fetch_without_token(struct http_client *client, const char *url,
					    size_t max_bytes, int64_t timeout_ns,
					    http_fetched_fn *done, void *context);
/* Accepts NULL. */
void http_fetch_cancel(struct http_fetch *fetch);

#endif
