#include "agent/fabric/fan_out.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/json/fleet.h"
#include "host/system/privilege.h"
#include "probes/peers/peer_list.h"

#define DEFAULT_TIMEOUT_SECONDS 20.0
#define TICK_NS (20 * NS_PER_MS)
#define TERMINAL_PROGRESS_NS (250 * NS_PER_MS)
#define LOG_PROGRESS_NS (5 * NS_PER_S)

enum {
	MOST_AT_ONCE = 256,
	/* A request has a socket, and while its name is looked up, three more. */
	DESCRIPTORS_EACH = 4,
	SPARE_DESCRIPTORS = 32,
	/* Dead hosts must not hold every place until the deadline. */
	TURNS_IN_DEADLINE = 4,
};

struct fan_out {
	struct event_base *loop;
	struct event *tick;
	struct peer_list peer_list;
	/* A copy, since the list may change while the loop runs. */
	host_list hosts;
	uint64_t digest;
};

struct request {
	struct run *run;
	struct http_fetch *fetch;
	uint32_t host;
};

struct run {
	struct fan_out *fan;
	const struct fan_out_round *round;
	int64_t patience_ns; /* with one host */
	int64_t progress_ns; /* when to show it next */
	bool progress_shown;
	ARRAY(struct request) requests;
	size_t started;
	size_t finished;
};

static void on_fetched(void *context, const struct http_result *result)
{
	struct request *request = context;
	struct run *run = request->run;

	request->fetch = NULL;
	run->finished++;
	run->round->on_answer(run->round->context, request->host, result);
}

static void start(struct run *run, struct request *request)
{
	char authority[PEER_NAME_SIZE];
	char target[TARGET_SIZE];
	char url[PEER_NAME_SIZE + TARGET_SIZE + 16];

	if (run->round->target_for)
		run->round->target_for(run->round->context, request->host, target);
	host_format_authority(&run->fan->hosts.items[request->host], authority);
	TEXT_FORMAT(url, "%s://%s/v1/%s", tls_scheme(), authority,
		    run->round->target_for ? target : run->round->target);
	request->fetch = http_fetch(run->fan->peer_list.client, url, MAX_REPORT_BYTES,
				    run->patience_ns, on_fetched, request);
}

static void show_progress(struct run *run, int64_t now_ns)
{
	bool terminal = isatty(STDERR_FILENO);
	double left = (double)(run->round->deadline_ns - now_ns) / NS_PER_S;

	if (now_ns < run->progress_ns || run->round->patience_ns)
		return;
	run->progress_ns = now_ns + (terminal ? TERMINAL_PROGRESS_NS : LOG_PROGRESS_NS);
	run->progress_shown = terminal;
	if (terminal)
		fprintf(stderr, "\r\033[K%zu of %zu hosts done, %.0f s left", run->finished,
			run->requests.count, left);
	else
		log_info("%zu of %zu hosts done, %.0f s left", run->finished, run->requests.count,
			 left);
}

static void give_up_on_the_rest(struct run *run)
{
	for (size_t at = 0; at < run->requests.count; at++) {
		struct request *request = &run->requests.items[at];
		struct http_result late = {
			.problem =
				request->fetch
					? "it had not answered by the deadline"
					: "the deadline came before it was asked; raise --timeout"
		};

		if (at < run->started && !request->fetch)
			continue;
		http_fetch_cancel(request->fetch);
		on_fetched(request, &late);
	}
}

static size_t most_at_once(void)
{
	uint64_t limit = privilege_raise_descriptors();

	if (limit < SPARE_DESCRIPTORS + DESCRIPTORS_EACH)
		return 1;
	return MIN(MOST_AT_ONCE, (limit - SPARE_DESCRIPTORS) / DESCRIPTORS_EACH);
}

void fan_out_ask(struct fan_out *fan, const struct fan_out_round *round)
{
	size_t count = round->hosts ? round->hosts->count : fan->hosts.count;
	int64_t now_ns = clock_now_ns();
	int64_t left_ns = MAX(0, round->deadline_ns - now_ns);
	size_t at_once = most_at_once();
	struct run run = { fan, round,
			   (count > at_once ? left_ns / TURNS_IN_DEADLINE : left_ns) + TICK_NS * 2,
			   .progress_ns = now_ns + NS_PER_S };

	if (round->patience_ns)
		run.patience_ns = round->patience_ns;
	for (uint32_t i = 0; i < count; i++)
		*array_push(&run.requests) =
			(struct request){ &run, NULL, round->hosts ? round->hosts->items[i] : i };
	while (run.finished < count && (now_ns = clock_now_ns()) < round->deadline_ns) {
		while (run.started < count && run.started - run.finished < at_once)
			start(&run, &run.requests.items[run.started++]);
		show_progress(&run, now_ns);
		event_base_loop(fan->loop, EVLOOP_ONCE);
	}
	give_up_on_the_rest(&run);
	if (run.progress_shown)
		fputs("\r\033[K", stderr);
	array_free(&run.requests);
}

bool fan_out_follow_list(struct fan_out *fan, int64_t period_ns)
{
	struct peer_list *peer_list = &fan->peer_list;

	if (period_ns) {
		peer_list->read_ns = peer_list->read_ns ? peer_list->read_ns : clock_now_ns();
		peer_list_refresh(peer_list, period_ns, clock_now_ns());
	}
	if (fan->digest == peer_list->digest)
		return false;
	fan->digest = peer_list->digest;
	host_list_free(&fan->hosts);
	host_list_copy(&fan->hosts, &peer_list->hosts);
	return true;
}

int64_t fan_out_deadline_ns(double timeout_seconds)
{
	return clock_now_ns() +
	       (int64_t)((timeout_seconds > 0 ? timeout_seconds : DEFAULT_TIMEOUT_SECONDS) *
			 NS_PER_S);
}

static int read_list(struct fan_out *fan, const char *flag, const char *list, int64_t deadline_ns,
		     struct error *err)
{
	struct peer_list *peer_list = &fan->peer_list;

	if (peer_list_open(peer_list, list, err) < 0)
		return error_set(err, -EINVAL, "%s: %s", flag,
				 peer_list->problem.text +
					 (text_starts_with(peer_list->problem.text, "peers: ")
						  ? strlen("peers: ")
						  : 0));
	peer_list_refresh(peer_list, INT64_MAX, clock_now_ns());
	/* Our caller reports a failure; with a time of reading, the list would log it too. */
	peer_list->read_ns = 0;
	while (!peer_list->loaded && !peer_list->failures && clock_now_ns() < deadline_ns)
		event_base_loop(fan->loop, EVLOOP_ONCE);
	if (!peer_list->loaded)
		return error_set(err, -EAGAIN, "%s",
				 peer_list->failures ? peer_list->problem.text
						     : "the list did not arrive in time");
	fan_out_follow_list(fan, 0);
	return peer_list->hosts.count ? 0 : error_set(err, -EINVAL, "the list names no host");
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
	(void)fd;
	(void)what;
	(void)context;
}

int fan_out_open(const char *flag, const char *list, const struct policy *policy,
		 int64_t deadline_ns, struct fan_out **fan, struct error *err)
{
	struct fan_out *fresh = *fan = must_alloc(1, sizeof(*fresh));

	fresh->loop = must(event_base_new());
	fresh->tick = must(event_new(fresh->loop, -1, EV_PERSIST, on_tick, NULL));
	event_add(fresh->tick, &(struct timeval){ .tv_usec = TICK_NS / NS_PER_US });
	fresh->peer_list = (struct peer_list){ .background = background_new(fresh->loop, err),
					       .client = http_client_new(fresh->loop),
					       .own_name = "" };
	http_client_set_tokens(fresh->peer_list.client, &policy->tokens);
	return fresh->peer_list.background ? read_list(fresh, flag, list, deadline_ns, err)
					   : -EINVAL;
}

const host_list *fan_out_hosts(const struct fan_out *fan)
{
	return &fan->hosts;
}

void fan_out_close(struct fan_out *fan)
{
	if (!fan)
		return;
	if (fan->peer_list.background) {
		peer_list_close(&fan->peer_list);
		background_free(fan->peer_list.background);
	}
	host_list_free(&fan->hosts);
	http_client_free(fan->peer_list.client);
	event_free(fan->tick);
	event_base_free(fan->loop);
	free(fan);
}
