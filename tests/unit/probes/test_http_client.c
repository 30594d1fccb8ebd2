/* Fetches from servers on loopback that behave and that do not, by names that a stub resolves. */
#include <arpa/inet.h>
#include <curl/curlver.h>
#include <dirent.h>
#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "probes/peers/http_client.h"
#include "tests/unit/support/unit.h"

#define HOME "127.0.0.1"
#define SECOND "127.0.0.2"
#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"
#define HELLO OK "Content-Length: 5\r\n\r\nhello"
#define CHALLENGE(text) "HTTP/1.1 401 No\r\nContent-Length: 0\r\nWWW-Authenticate: " text "\r\n\r\n"
#define SHA_256 "Digest realm=\"roceguard\", qop=\"auth\", algorithm=SHA-256, nonce=\"12ab\""
#define TOKEN "0123456789abcdef"
#define AMPLE_NS (30 * NS_PER_S)
#define BRIEF_NS (100 * NS_PER_MS)

enum {
	MAX_BYTES = 1000
};

/* What the server does after `reply`. */
enum sequel {
	CLOSE,
	HOLD,
	DRIP,
	FLOOD
};

static struct {
	struct event_base *loop;
	struct http_client *client;
	uint16_t port;
	int listener;
	int connection;
	const char *reply;
	enum sequel sequel;
	const char *reply_to_proof; /* NULL if it is the same */
	char request[1024];
	unsigned requests;
	unsigned proofs; /* requests with credentials */
	bool done;
	char outcome[300]; /* the body, or "! " and the problem */
} bench;

static atomic_int lookups;
static atomic_bool resolver_hangs;

/* In place of the C library's: "two" has the addresses SECOND and HOME, and "none" has none. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
		struct addrinfo **pai)
{
	__typeof__(&getaddrinfo) real = (__typeof__(real))dlsym(RTLD_NEXT, "getaddrinfo");
	struct addrinfo numeric = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };

	(void)req;
	if (!text_equal(name, "two") && !text_equal(name, "none"))
		return real(name, service, &numeric, pai);
	lookups++;
	while (resolver_hangs)
		clock_sleep_ns(NS_PER_MS);
	if (text_equal(name, "none") || real(SECOND, service, &numeric, pai))
		return EAI_NONAME;
	return real(HOME, service, &numeric, &(*pai)->ai_next);
}

static int count_descriptors(void)
{
	DIR *folder = must(opendir("/proc/self/fd"));
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

/* On bench.port, which the first call chooses. Returns -1 if the host lacks that address. */
static int bind_to(const char *address)
{
	struct sockaddr_in6 own = { .sin6_family = AF_INET6, .sin6_port = htons(bench.port) };
	struct sockaddr_in own4 = { AF_INET, htons(bench.port), { inet_addr(address) }, { 0 } };
	bool ipv6 = inet_pton(AF_INET6, address, &own.sin6_addr) == 1;
	int fd = socket(ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(own);

	if (bind(fd, ipv6 ? (void *)&own : (void *)&own4, ipv6 ? sizeof(own) : sizeof(own4)) < 0) {
		close(fd);
		return -1;
	}
	getsockname(fd, (struct sockaddr *)&own, &size);
	bench.port = ntohs(own.sin6_port); /* in the same place in both families */
	return fd;
}

/* A port that is free at HOME may be taken at SECOND, by a closed connection too. */
static int bind_to_free_port(void)
{
	for (int tries = 0; tries < 100; tries++) {
		int home;
		int second;

		bench.port = 0;
		home = bind_to(HOME);
		second = bind_to(SECOND);
		if (second >= 0) {
			close(second);
			return home;
		}
		close(home);
	}
	return -1;
}

static int set_up(void **state)
{
	(void)state;
	memset(&bench, 0, sizeof(bench));
	lookups = 0;
	bench.loop = must(event_base_new());
	bench.client = http_client_new(bench.loop);
	bench.listener = bind_to_free_port();
	bench.connection = -1;
	bench.reply = HELLO;
	return listen(bench.listener, 8);
}

static int tear_down(void **state)
{
	(void)state;
	resolver_hangs = false;
	http_client_free(bench.client);
	event_base_free(bench.loop);
	close(bench.listener);
	close(bench.connection);
	return 0;
}

static void hang_up(void)
{
	close(bench.connection);
	bench.connection = -1;
}

static void take_request(void)
{
	bool proof = strstr(bench.request, "Authorization:");

	bench.requests++;
	bench.proofs += proof;
	assert_null(strstr(bench.request, TOKEN));
	dprintf(bench.connection, "%s",
		proof && bench.reply_to_proof ? bench.reply_to_proof : bench.reply);
}

static void play_server(void)
{
	static char zeros[4096];
	int next = accept4(bench.listener, NULL, NULL, SOCK_NONBLOCK);

	if (next >= 0) {
		hang_up();
		bench.connection = next;
		memset(bench.request, 0, sizeof(bench.request));
	}
	if (!bench.request[0]) {
		if (read(bench.connection, bench.request, sizeof(bench.request) - 1) > 0)
			take_request();
	} else if (bench.sequel == CLOSE) {
		hang_up();
	} else if (bench.sequel != HOLD) {
		send(bench.connection, memset(zeros, '0', sizeof(zeros)),
		     bench.sequel == DRIP ? 1 : sizeof(zeros), 0);
	}
}

static void turn(void)
{
	event_base_loop(bench.loop, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	play_server();
	clock_sleep_ns(bench.sequel == DRIP ? NS_PER_MS : 50 * NS_PER_US);
}

static void on_fetched(void *context, const struct http_result *result)
{
	(void)context;
	assert_false(bench.done);
	bench.done = true;
	if (result->problem)
		TEXT_FORMAT(bench.outcome, "! %s", result->problem);
	else
		TEXT_FORMAT(bench.outcome, "%s", result->body);
	assert_true(result->problem || result->length == strlen(result->body));
	assert_int_equal(result->refused,
			 strstr(bench.outcome, "token") || strstr(bench.outcome, "refuses"));
}

static struct http_fetch *start(const char *before_port, int64_t timeout_ns)
{
	struct http_fetch *fetch;
	char url[128];

	hang_up();
	memset(bench.request, 0, sizeof(bench.request));
	bench.done = false;
	bench.requests = bench.proofs = 0;
	TEXT_FORMAT(url, "%s:%u/v1/ports?check=1#here", before_port, bench.port);
	fetch = http_fetch(bench.client, url, MAX_BYTES, timeout_ns, on_fetched, NULL);
	assert_false(bench.done);
	return fetch;
}

static const char *get(const char *before_port, int64_t timeout_ns)
{
	start(before_port, timeout_ns);
	while (!bench.done)
		turn();
	return bench.outcome;
}

static void test_replies(void **state)
{
	static const struct {
		const char *reply;
		enum sequel sequel;
		const char *outcome;
	} rows[] = {
		{ HELLO, HOLD, "hello" },
		{ "HTTP/1.0 200 OK\r\n\r\nhello", CLOSE, "hello" },
		{ CHUNKED "2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n", HOLD, "hello" },
		{ OK "Content-Length: 0\r\nExpect: more\r\n\r\n", HOLD, "" },
		{ "HTTP/1.1 404 Not Found\r\n\r\n", FLOOD, "! HTTP status 404" },
		{ "HTTP/1.1 100 Continue\r\n\r\n" HELLO, HOLD, "hello" },
		{ "HTTP/1.1 403 No\r\n\r\nwhy\033[2J\nmore", FLOOD,
		  "! it refuses us: why\\x1b[2J" },
#if CURL_AT_LEAST_VERSION(7, 88, 0) /* 7.74 takes that status, and waits until the deadline */
		{ "HTTP/1.1 0 None\r\n\r\n", HOLD,
		  "! the reply is not HTTP, or has over 64 KiB of headers" },
#endif
		{ "SSH-2.0-Server\r\n", HOLD,
		  "! the reply is not HTTP, or has over 64 KiB of headers" },
		{ OK "Long: ", FLOOD, "! the reply is not HTTP, or has over 64 KiB of headers" },
		{ "", CLOSE,
		  "! the connection closed before the reply's end, as it does if its policy has "
		  "\"tls\" and ours has not" },
		{ OK "Content-Length: 6\r\n\r\nhello", CLOSE,
		  "! the connection closed before the reply's end" },
		{ CHUNKED "2\r\nhe\r\n", CLOSE, "! the connection closed before the reply's end" },
		{ OK "Content-Length: 1001\r\n\r\n", HOLD,
		  "! the reply is larger than 1000 bytes" },
		{ "HTTP/1.0 200 OK\r\n\r\n", FLOOD, "! the reply is larger than 1000 bytes" },
		{ CHUNKED "fff\r\n", FLOOD, "! the reply is larger than 1000 bytes" },
		{ CHUNKED, FLOOD, "! Failure when receiving data from the peer" },
	};

	(void)state;
	http_client_set_tokens(bench.client, &(struct tokens){ .count = 1, .items = { TOKEN } });
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		bench.reply = rows[i].reply;
		bench.sequel = rows[i].sequel;
		assert_string_equal(get("http://" HOME, AMPLE_NS), rows[i].outcome);
	}
	assert_contains(bench.request, "GET /v1/ports?check=1 HTTP/1.1\r\nHost: " HOME ":");
	assert_null(strstr(bench.request, "Authorization"));
	assert_int_equal(lookups, 0);
}

static void test_one_challenge_serves_many_fetches(void **state)
{
	(void)state;
	http_client_set_tokens(bench.client, &(struct tokens){ .count = 1, .items = { TOKEN } });
	bench.reply = CHALLENGE(SHA_256);
	bench.reply_to_proof = HELLO;
	assert_string_equal(get("http://" HOME, AMPLE_NS), "hello");
	assert_int_equal(bench.requests, 2);
	assert_string_equal(get("http://" HOME, AMPLE_NS), "hello");
	assert_int_equal(bench.requests, 1);
	assert_contains(bench.request, "nc=00000002");
	assert_contains(bench.request, "algorithm=SHA-256");
	assert_string_equal(get("http://two", AMPLE_NS), "hello");
	assert_int_equal(bench.requests, 2);
	bench.reply_to_proof = NULL;
	assert_string_equal(get("http://" HOME, AMPLE_NS), "! it refuses our token");
	bench.reply = CHALLENGE(SHA_256 ", stale=true");
	assert_string_equal(get("http://" HOME, AMPLE_NS), "! it refuses our token");
	assert_int_equal(bench.requests, 4);
}

static void test_no_weaker_challenge_is_answered(void **state)
{
	static const char *const replies[] = {
		"HTTP/1.1 401 No\r\n\r\n",
		CHALLENGE("Bearer realm=\"roceguard\""),
		CHALLENGE("Basic realm=\"roceguard\""),
		CHALLENGE("NTLM"),
		CHALLENGE("Negotiate"),
		CHALLENGE("Digest realm=\"roceguard\", nonce=\"12ab\", stale=true"),
		CHALLENGE("Basic, dIGEST realm=\"roceguard\", nonce=\"12ab\", algorithm=MD5"),
		CHALLENGE(SHA_256 ", algorithm=MD5"),
		CHALLENGE(SHA_256 "\r\n , algorithm=MD5"),
		CHALLENGE("Digest nonce=\"12ab\"\r\nwww-authenticate: " SHA_256),
	};

	(void)state;
	http_client_set_tokens(bench.client, &(struct tokens){ .count = 1, .items = { TOKEN } });
	for (size_t i = 0; i < COUNT_OF(replies); i++) {
		bench.reply = replies[i];
		assert_contains(get("http://" HOME, AMPLE_NS), "would give it away");
		assert_int_equal(bench.proofs, 0);
		/* Nor by a handle that has a nonce, then or at the next fetch. */
		bench.reply = CHALLENGE(SHA_256);
		bench.reply_to_proof = HELLO;
		assert_string_equal(get("http://" HOME, AMPLE_NS), "hello");
		assert_int_equal(bench.requests, 2);
		bench.reply_to_proof = replies[i];
		assert_contains(get("http://" HOME, AMPLE_NS), "would give it away");
		assert_int_equal(bench.requests, 1);
	}
}

static void test_a_drip_does_not_put_off_the_deadline(void **state)
{
	(void)state;
	bench.reply = OK "Content-Length: 1000\r\n\r\n";
	bench.sequel = DRIP;
	assert_string_equal(get("http://" HOME, BRIEF_NS), "! Timeout was reached");
}

static void test_an_ipv6_address(void **state)
{
	(void)state;
	close(bench.listener);
	bench.port = 0;
	bench.listener = bind_to("::1");
	if (listen(bench.listener, 1) < 0)
		skip();
	assert_string_equal(get("http://[::1]", AMPLE_NS), "hello");
	assert_contains(bench.request, "Host: [::1]:");
}

static void test_a_refusal_moves_on_to_the_next_address(void **state)
{
	int deaf = bind_to(SECOND);

	(void)state;
	assert_string_equal(get("http://" SECOND, AMPLE_NS), "! Connection refused");
	assert_string_equal(get("http://two", AMPLE_NS), "hello");
	assert_contains(bench.request, "Host: two:");
	assert_null(strstr(bench.request, "Authorization"));
	close(deaf);
}

/* A listener whose backlog is full ignores further connections. */
static void test_a_black_hole_costs_only_its_share(void **state)
{
	struct sockaddr_in address = { AF_INET, htons(bench.port), { inet_addr(SECOND) }, { 0 } };
	int hole = bind_to(SECOND);
	int filler = socket(AF_INET, SOCK_STREAM, 0);

	(void)state;
	assert_int_equal(listen(hole, 0), 0);
	assert_int_equal(connect(filler, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(poll(&(struct pollfd){ hole, POLLIN, 0 }, 1, 10000), 1);
	assert_string_equal(get("http://" SECOND, BRIEF_NS), "! Timeout was reached");
	assert_string_equal(get("http://two", 2 * NS_PER_S), "hello");
	assert_int_equal(lookups, 1);
	close(filler);
	close(hole);
}

static void test_lookups_that_fail_or_hang(void **state)
{
	(void)state;
	assert_contains(get("http://none", AMPLE_NS), "resolve host");
	lookups = 0;
	resolver_hangs = true;
	for (int i = 0; i < 3; i++)
		assert_contains(get("http://two", BRIEF_NS), "while resolving");
	assert_string_equal(get("http://" HOME, AMPLE_NS), "hello");
	resolver_hangs = false;
	/* The lookup that was given up on still ends, and its answer is kept. */
	while (!text_equal(get("http://two", BRIEF_NS), "hello"))
		;
	assert_int_equal(lookups, 1);
}

static void test_a_cancel_at_any_turn_leaves_nothing(void **state)
{
	int descriptors;

	(void)state;
	get("http://two", AMPLE_NS);
	hang_up();
	descriptors = count_descriptors();
	bench.reply = CHUNKED "2\r\nhe\r\n";
	bench.sequel = HOLD;
	for (int turns = 0; turns < 16; turns++) {
		struct http_fetch *fetch =
			start(turns % 2 ? "http://two" : "http://" HOME, AMPLE_NS);

		for (int i = 0; i < turns / 2; i++)
			turn();
		http_fetch_cancel(fetch);
		turn();
		assert_false(bench.done);
	}
	http_fetch_cancel(start("http://none", AMPLE_NS));
	do {
		turn();
		hang_up();
	} while (count_descriptors() != descriptors);
	assert_false(bench.done);
}

static void test_no_descriptor_to_spare(void **state)
{
	struct rlimit before;

	(void)state;
	getrlimit(RLIMIT_NOFILE, &before);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, before.rlim_max });
	get("http://" HOME, AMPLE_NS);
	setrlimit(RLIMIT_NOFILE, &before);
	assert_contains(bench.outcome, "! ");
	assert_string_equal(get("http://" HOME, AMPLE_NS), "hello");
}

static void test_a_password_in_the_url(void **state)
{
	(void)state;
	assert_string_equal(get("http://a:b@" HOME, AMPLE_NS), "hello");
	assert_contains(bench.request, "Authorization: Basic YTpi\r\n");
	bench.reply = "HTTP/1.0 200 OK\r\n\r\n";
	bench.sequel = FLOOD;
	assert_string_equal(get("http://a:b@" HOME, AMPLE_NS),
			    "! the reply is larger than 1000 bytes");
	http_fetch_cancel(start("http://a:b@" HOME, BRIEF_NS));
}

#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		BENCH_TEST(test_replies),
		BENCH_TEST(test_one_challenge_serves_many_fetches),
		BENCH_TEST(test_no_weaker_challenge_is_answered),
		BENCH_TEST(test_a_drip_does_not_put_off_the_deadline),
		BENCH_TEST(test_an_ipv6_address),
		BENCH_TEST(test_a_refusal_moves_on_to_the_next_address),
		BENCH_TEST(test_a_black_hole_costs_only_its_share),
		BENCH_TEST(test_lookups_that_fail_or_hang),
		BENCH_TEST(test_a_cancel_at_any_turn_leaves_nothing),
		BENCH_TEST(test_no_descriptor_to_spare),
		BENCH_TEST(test_a_password_in_the_url),
	};

	signal(SIGPIPE, SIG_IGN);
	alarm(120);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
