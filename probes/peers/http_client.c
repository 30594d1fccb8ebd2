#define CURL_DISABLE_DEPRECATION /* for on_nudge() */
#include "probes/peers/http_client.h"

#include <curl/curl.h>
#include <string.h>
#include <sys/queue.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/library_pages.h"
#include "common/base/text.h"
#include "probes/peers/http_reply.h"

#define NAME "roceguard"

enum {
	/* More than the peers of a round and the contacts of a load test. */
	MOST_SESSIONS = 64,
	/* Our deadline comes first. libcurl's only shares the time among a name's addresses. */
	CONNECT_SLACK_MS = 50,
	NAME_CACHE_SECONDS = 60,
	/* libcurl walks its cache of names after every transfer, so a fleet must not fill it. */
	FETCHES_PER_FLUSH = 512,
	FOREVER_MS = 20 * 86400 * 1000,
	NUDGE_US = 20000,
};

/* A handle at rest. It remembers its server's nonce, which spares the next fetch a challenge. */
struct session {
	char *origin;
	CURL *easy;
};

struct http_client {
	struct event_base *loop;
	CURLM *multi; /* NULL until needed, since libcurl's start takes memory */
	struct event *timer;
	struct event *nudge;
	ARRAY(struct event *) sockets; /* by descriptor; NULL where none is watched */
	struct curl_slist *headers;
	struct tokens tokens;
	unsigned started;
	LIST_HEAD(, http_fetch) fetches;
	ARRAY(struct session) sessions; /* the last used is last */
};

/*
 * To stop a transfer while its name is looked up, libcurl would wait for the resolver and hold up
 * the loop. So such a fetch stays on as an orphan until the lookup ends, and fills the cache.
 */
struct http_fetch {
	LIST_ENTRY(http_fetch) link;
	struct http_client *client;
	struct session session;
	http_fetched_fn *done; /* NULL in an orphan */
	void *context;
	int64_t deadline_ns;
	struct event *deadline;
	bool attached;
	bool looking_up;
	bool authenticated;
	struct http_reply reply;
};

static void end_session(const struct session *session)
{
	curl_easy_cleanup(session->easy);
	free(session->origin);
}

static void keep_session(struct http_client *client, const struct session *session)
{
	if (client->sessions.count == MOST_SESSIONS) {
		end_session(client->sessions.items);
		array_remove(&client->sessions, client->sessions.items);
	}
	*array_push(&client->sessions) = *session;
}

static void release(struct http_fetch *fetch, bool succeeded)
{
	if (fetch->attached)
		curl_multi_remove_handle(fetch->client->multi, fetch->session.easy);
	/* After a failure the handle may hold a challenge that must never be answered. */
	if (succeeded && fetch->authenticated)
		keep_session(fetch->client, &fetch->session);
	else
		end_session(&fetch->session);
	LIST_REMOVE(fetch, link);
	event_free(fetch->deadline);
	array_free(&fetch->reply.body);
	free(fetch);
}

void http_fetch_cancel(struct http_fetch *fetch)
{
	if (!fetch)
		return;
	fetch->done = NULL;
	evtimer_del(fetch->deadline);
	if (!fetch->looking_up)
		release(fetch, false);
}

static void on_ended(CURL *easy, CURLcode code)
{
	struct http_fetch *fetch;
	struct http_result result;

	curl_easy_getinfo(easy, CURLINFO_PRIVATE, &fetch);
	fetch->looking_up = false;
	result = http_reply_result(&fetch->reply, code);
	fetch->authenticated = fetch->authenticated || fetch->reply.challenges;
	if (fetch->done)
		fetch->done(fetch->context, &result);
	release(fetch, !result.problem);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
	struct http_fetch *fetch = context;
	struct http_result result = { .problem = "Timeout was reached", .body = "" };

	(void)fd;
	(void)what;
	fetch->deadline_ns = 0; /* the loop's clock is coarse, and may be early */
	if (fetch->looking_up || !fetch->attached)
		result.problem = "Timeout was reached while resolving the host name";
	fetch->done(fetch->context, &result);
	http_fetch_cancel(fetch);
}

static int on_lookup(void *resolver, void *reserved, void *fetch)
{
	(void)resolver;
	(void)reserved;
	((struct http_fetch *)fetch)->looking_up = true;
	return 0;
}

static int on_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
	struct http_fetch *fetch = context;

	(void)fd;
	(void)purpose;
	fetch->looking_up = false;
	return fetch->done ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

static bool is_stuck_in_lookup(const struct http_fetch *fetch)
{
	return fetch->looking_up && clock_now_ns() >= fetch->deadline_ns;
}

/* libcurl's own timeout would wait for the resolver too. */
static void spare_lookups(const struct http_client *client)
{
	const struct http_fetch *fetch;

	LIST_FOREACH(fetch, &client->fetches, link)
	if (is_stuck_in_lookup(fetch))
		curl_easy_setopt(fetch->session.easy, CURLOPT_CONNECTTIMEOUT_MS, (long)FOREVER_MS);
}

/* Each lookup takes a thread, and a resolver that hangs must not gather them. */
static bool awaits_resolver(const struct http_client *client, const char *origin)
{
	const struct http_fetch *fetch;

	LIST_FOREACH(fetch, &client->fetches, link)
	if (is_stuck_in_lookup(fetch) && text_equal(fetch->session.origin, origin))
		return true;
	return false;
}

static void hand_over_ended(const struct http_client *client)
{
	const CURLMsg *message;
	int left;

	while ((message = curl_multi_info_read(client->multi, &left)))
		on_ended(message->easy_handle, message->data.result);
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
	const struct http_client *client = context;
	int ready =
		(what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0);
	int running;

	spare_lookups(client);
	curl_multi_socket_action(client->multi, fd < 0 ? CURL_SOCKET_TIMEOUT : fd, ready, &running);
	hand_over_ended(client);
}

/* libcurl 7.88 closes the socket of an address that failed, and sets no timer to try the next. */
static void on_nudge(evutil_socket_t fd, short what, void *context)
{
	const struct http_client *client = context;
	int running;

	(void)fd;
	(void)what;
	spare_lookups(client);
	curl_multi_socket_all(client->multi, &running);
	hand_over_ended(client);
}

static void unwatch(struct event **watch)
{
	if (*watch)
		event_free(*watch);
	*watch = NULL;
}

static int watch_socket(CURL *easy, curl_socket_t fd, int wanted, void *context, void *unused)
{
	struct http_client *client = context;
	int what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
	struct event **watch;

	(void)easy;
	(void)unused;
	while (client->sockets.count <= (size_t)fd)
		array_push(&client->sockets);
	watch = &client->sockets.items[fd];
	unwatch(watch);
	if (what) {
		*watch = must(
			event_new(client->loop, fd, (short)(what | EV_PERSIST), on_event, client));
		event_add(*watch, NULL);
	} else if (!evtimer_pending(client->nudge, NULL)) {
		evtimer_add(client->nudge, &(struct timeval){ .tv_usec = NUDGE_US });
	}
	return 0;
}

static int set_timer(CURLM *handle, long wait_ms, void *context)
{
	const struct http_client *client = context;

	(void)handle;
	if (wait_ms < 0)
		evtimer_del(client->timer);
	else
		event_add(client->timer,
			  &(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 });
	return 0;
}

static void start_multi(struct http_client *client)
{
	curl_global_init(CURL_GLOBAL_DEFAULT);
	library_pages_release();
	client->multi = must(curl_multi_init());
	client->timer = must(evtimer_new(client->loop, on_event, client));
	client->nudge = must(evtimer_new(client->loop, on_nudge, client));
	curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
	curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
	curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
	curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
}

/* With transfers still attached, it leaves the loop, and the rest to the process's end. */
static void stop_multi(struct http_client *client)
{
	if (LIST_EMPTY(&client->fetches))
		curl_multi_cleanup(client->multi);
	array_each(watch, &client->sockets)
		unwatch(watch);
	array_free(&client->sockets);
	event_free(client->timer);
	event_free(client->nudge);
}

static CURL *new_handle(const struct http_client *client)
{
	CURL *easy = must(curl_easy_init());

	curl_easy_setopt(easy, CURLOPT_PROXY, "");
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, NAME);
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, client->headers);
	curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
	curl_easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, on_lookup);
	curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
	return easy;
}

/* The URL up to its path. The caller frees it. */
static char *origin_of(const char *url)
{
	const char *slashes = strstr(url, "//");
	const char *host = slashes ? slashes + 2 : url;

	return must(strndup(url, (size_t)(host - url) + strcspn(host, "/")));
}

static void open_session(struct http_fetch *fetch, const char *url, bool with_token)
{
	struct http_client *client = fetch->client;
	char *origin = origin_of(url);

	array_each(session, &client->sessions) {
		if (with_token && text_equal(session->origin, origin)) {
			fetch->session = *session;
			array_remove(&client->sessions, session);
			fetch->authenticated = true;
			free(origin);
			return;
		}
	}
	fetch->session = (struct session){ origin, new_handle(client) };
}

static CURLcode on_tls_context(CURL *easy, void *context, void *check)
{
	(void)easy;
	tls_prepare_client(context, check);
	return CURLE_OK;
}

/* No authority but ours. The name is checked with the chain, as libcurl knows only one. */
static void use_own_tls(struct http_fetch *fetch)
{
	const char *host = strstr(fetch->session.origin, "//") + 2;
	const char *end = host[0] == '[' ? strchr(++host, ']') : strrchr(host, ':');
	CURL *easy = fetch->session.easy;

	TEXT_FORMAT(fetch->reply.server.host, "%.*s", (int)(end - host), host);
	curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
	curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
	curl_easy_setopt(easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);
	curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, on_tls_context);
	curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, &fetch->reply.server);
}

static void configure(struct http_fetch *fetch, const char *url, int64_t timeout_ns,
		      bool with_token)
{
	CURL *easy = fetch->session.easy;
	bool flushes = ++fetch->client->started % FETCHES_PER_FLUSH == 0;

	curl_easy_setopt(easy, CURLOPT_URL, url);
	curl_easy_setopt(easy, CURLOPT_PRIVATE, fetch);
	curl_easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, fetch);
	curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, fetch);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
			 (long)(timeout_ns / NS_PER_MS) + CONNECT_SLACK_MS);
	curl_easy_setopt(easy, CURLOPT_DNS_CACHE_TIMEOUT, flushes ? 0L : NAME_CACHE_SECONDS);
	fetch->reply.easy = easy;
	http_reply_attach(&fetch->reply);
	if (fetch->reply.tokens && text_starts_with(url, "https:"))
		use_own_tls(fetch);
	if (!with_token)
		return;
	curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_DIGEST);
	curl_easy_setopt(easy, CURLOPT_USERNAME, NAME);
	curl_easy_setopt(easy, CURLOPT_PASSWORD, fetch->reply.tokens->items[0]);
}

/* Of `reply`, the limit and the tokens are given. */
static struct http_fetch *start(struct http_client *client, const char *url,
				const struct http_reply *reply, int64_t timeout_ns,
				http_fetched_fn *done, void *context)
{
	struct http_fetch *fetch = must_alloc(1, sizeof(*fetch));
	bool with_token = client->tokens.count && reply->tokens;

	if (!client->multi)
		start_multi(client);
	*fetch = (struct http_fetch){
		.client = client,
		.done = done,
		.context = context,
		.deadline_ns = clock_now_ns() + timeout_ns,
		.deadline = must(evtimer_new(client->loop, on_deadline, fetch)),
		.reply = *reply,
	};
	event_base_update_cache_time(client->loop);
	event_add(fetch->deadline,
		  &(struct timeval){ timeout_ns / NS_PER_S, timeout_ns % NS_PER_S / NS_PER_US });
	open_session(fetch, url, with_token);
	configure(fetch, url, timeout_ns, with_token);
	fetch->attached = !awaits_resolver(client, fetch->session.origin);
	LIST_INSERT_HEAD(&client->fetches, fetch, link);
	if (fetch->attached)
		curl_multi_add_handle(client->multi, fetch->session.easy);
	return fetch;
}

struct http_fetch *http_fetch_without_token(struct http_client *client, const char *url,
					    size_t max_bytes, int64_t timeout_ns,
					    http_fetched_fn *done, void *context)
{
	return start(client, url, &(struct http_reply){ .max_bytes = max_bytes }, timeout_ns, done,
		     context);
}

struct http_fetch *http_fetch(struct http_client *client, const char *url, size_t max_bytes,
			      int64_t timeout_ns, http_fetched_fn *done, void *context)
{
	return start(client, url,
		     &(struct http_reply){ .max_bytes = max_bytes, .tokens = &client->tokens },
		     timeout_ns, done, context);
}

struct http_client *http_client_new(struct event_base *loop)
{
	struct http_client *client = must_alloc(1, sizeof(*client));

	client->loop = loop;
	/* A server has a thousand possible clients, and keeps few connections. */
	client->headers = must(curl_slist_append(NULL, "Connection: close"));
	return client;
}

void http_client_set_tokens(struct http_client *client, const struct tokens *tokens)
{
	client->tokens = *tokens;
}

void http_client_free(struct http_client *client)
{
	const struct http_fetch *orphan;

	LIST_FOREACH(orphan, &client->fetches, link)
	event_free(orphan->deadline);
	array_each(session, &client->sessions)
		end_session(session);
	array_free(&client->sessions);
	if (client->multi)
		stop_multi(client);
	curl_slist_free_all(client->headers);
	free(client);
}
