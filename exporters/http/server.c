#include "exporters/http/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/http/digest.h"
#include "common/http/status.h"
#include "common/http/tls.h"
#include "exporters/http/queue.h"

#define GUARDED_PATHS "/v1/"

enum {
	IDLE_SECONDS = 10,
	BACKLOG = 1024,
};

struct http_server {
	struct evhttp *http;
	struct http_queue *queue;
	const struct tokens *tokens;
	http_admit_fn *admit;
	void *admit_context;
	const struct http_route *routes;
	void *context;
	struct digest_guard digest;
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
	/* Connections inherit it. Nagle would hold a scrape's last segment for a delayed ACK. */
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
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

bool http_answer_ok(void *context, const char *query, FILE *body)
{
	(void)context;
	(void)query;
	fputs("ok\n", body);
	return true;
}

static void reply(struct evhttp_request *request, int status, const char *content_type,
		  const char *text, size_t length)
{
	/* libevent would send a body even in answer to HEAD. */
	if (evhttp_request_get_command(request) == EVHTTP_REQ_GET)
		evbuffer_add(evhttp_request_get_output_buffer(request), text, length);
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", content_type);
	evhttp_send_reply(request, status, NULL, NULL);
}

static void answer(const struct http_server *server, const struct http_route *route,
		   struct evhttp_request *request)
{
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	char *text = NULL;
	size_t length = 0;
	FILE *body = must(open_memstream(&text, &length));
	bool ready = route->answer(server->context, query, body);

	fclose(body);
	if (ready)
		reply(request, STATUS_OK, route->content_type, text, length);
	else
		http_queue_defer(server->queue);
	free(text);
}

/* NULL unless the request has credentials of that scheme. */
static const char *credentials_of(struct evhttp_request *request, const char *scheme)
{
	const char *header =
		evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
	size_t length = strlen(scheme);

	if (!header || strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
		return NULL;
	return header + length + strspn(header + length, " ");
}

static void challenge(struct http_server *server, struct evhttp_request *request, bool stale,
		      const char *why)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	char digest[DIGEST_CHALLENGE_SIZE];

	digest_challenge(&server->digest, stale, clock_now_ns(), digest);
	evhttp_add_header(headers, "WWW-Authenticate", digest);
	evhttp_add_header(headers, "WWW-Authenticate", "Bearer realm=\"roceguard\"");
	reply(request, STATUS_UNAUTHORIZED, "text/plain", why, strlen(why));
}

static bool has_token(struct http_server *server, struct evhttp_request *request)
{
	const char *bearer = credentials_of(request, "Bearer");
	struct digest_request digest = {
		.method = evhttp_request_get_command(request) == EVHTTP_REQ_GET ? "GET" : "HEAD",
		.target = evhttp_request_get_uri(request),
		.credentials = credentials_of(request, "Digest"),
	};
	enum digest_verdict verdict = DIGEST_WRONG;

	if (digest.credentials)
		verdict = digest_verify(&server->digest, server->tokens, &digest, clock_now_ns());
	if (verdict == DIGEST_RIGHT || tokens_admit(server->tokens, bearer))
		return true;
	if (verdict == DIGEST_STALE)
		challenge(server, request, true, "the nonce is stale: prove the token again\n");
	else if (bearer || digest.credentials)
		challenge(server, request, false, "the token is not one of this host's\n");
	else
		challenge(server, request, false,
			  "prove the token by Digest, or send Authorization: Bearer TOKEN\n");
	return false;
}

static bool has_known_address(const struct http_server *server, struct evhttp_request *request)
{
	enum admission admission = ADMISSION_REFUSED;
	char text[ADDRESS_TEXT_SIZE];
	struct address client;
	char why[256];
	uint16_t port;
	char *peer;

	evhttp_connection_get_peer(evhttp_request_get_connection(request), (void *)&peer, &port);
	TEXT_FORMAT(text, "%.*s", (int)strcspn(peer, "%"), peer);
	if (address_parse(text, &client) == 0) {
		admission = server->admit(server->admit_context, &client);
		address_format(&client, false, text, sizeof(text));
	}
	if (admission == ADMISSION_PENDING)
		http_queue_defer(server->queue);
	if (admission == ADMISSION_UNDECIDED)
		evhttp_send_error(request, HTTP_SERVUNAVAIL,
				  "The peers' names are being looked up");
	if (admission != ADMISSION_REFUSED)
		return admission == ADMISSION_GRANTED;
	snprintf(why, sizeof(why),
		 "%s is not private, directly connected or a listed peer; add it to \"allow\" in "
		 "the server's policy, or use a token\n",
		 text);
	reply(request, STATUS_FORBIDDEN, "text/plain", why, strlen(why));
	return false;
}

static bool is_admitted(struct http_server *server, struct evhttp_request *request)
{
	bool takes_token = server->tokens->count || server->tokens->withheld.text[0];
	const char *problem;
	char why[256];

	if (!tls_is_on())
		return takes_token ? has_token(server, request)
				   : has_known_address(server, request);
	problem = tls_client_problem(bufferevent_openssl_get_ssl(
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request))));
	if (!problem)
		return true;
	TEXT_FORMAT(why, "the client's certificate %s", problem);
	if (takes_token) {
		evhttp_add_header(evhttp_request_get_output_headers(request), REFUSAL_HEADER, why);
		return has_token(server, request);
	}
	TEXT_APPEND(why, "\n");
	reply(request, STATUS_FORBIDDEN, "text/plain", why, strlen(why));
	return false;
}

/* If not, the request has been answered or deferred. */
static bool may_pass(struct http_server *server, struct evhttp_request *request)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	/* A proof is good only once, so the answer's header also marks a deferred request as
	 * passed. */
	if (evhttp_find_header(headers, "Cache-Control"))
		return true;
	if (!is_admitted(server, request))
		return false;
	evhttp_add_header(headers, "Cache-Control", "no-store");
	return true;
}

/* A page tells as much as the JSON behind it. */
static bool is_guarded(const char *path)
{
	return text_starts_with(path, GUARDED_PATHS) || text_equal(path, "/");
}

static void serve(struct evhttp_request *request, void *context)
{
	struct http_server *server = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	const struct http_route *route = server->routes;

	while (route->path && !(path && text_equal(path, route->path)))
		route++;
	if (!route->path)
		evhttp_send_error(request, HTTP_NOTFOUND, NULL);
	else if (!is_guarded(route->path) || may_pass(server, request))
		answer(server, route, request);
}

struct http_server *http_server_new(struct event_base *loop, int socket_fd,
				    const struct http_route *routes, void *context)
{
	struct http_server *server = must_alloc(1, sizeof(*server));

	server->routes = routes;
	server->context = context;
	server->http = must(evhttp_new(loop));
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server->http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(server->http, 0);
	evhttp_set_timeout(server->http, IDLE_SECONDS);
	server->queue = http_queue_new(loop, server->http, socket_fd, serve, server);
	return server;
}

void http_server_guard(struct http_server *server, const struct tokens *tokens,
		       http_admit_fn *admit, void *context)
{
	server->tokens = tokens;
	server->admit = admit;
	server->admit_context = context;
}

void http_server_reconsider(struct http_server *server)
{
	http_queue_resume(server->queue);
}

void http_server_free(struct http_server *server)
{
	if (!server)
		return;
	evhttp_free(server->http);
	http_queue_free(server->queue);
	free(server);
}
