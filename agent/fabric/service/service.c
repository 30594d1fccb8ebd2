#include "agent/fabric/service/service.h"

#include <event2/thread.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "agent/fabric/judgement.h"
#include "agent/fabric/service/mirror.h"
#include "agent/fabric/service/recollection.h"
#include "agent/monitor/access_control.h"
#include "agent/state/tls_files.h"
#include "common/base/clock.h"
#include "common/base/digest.h"
#include "common/base/log.h"
#include "common/base/thread.h"
#include "exporters/page/fabric_html.h"
#include "exporters/prometheus/fabric_metrics.h"
#include "host/system/privilege.h"

#define PERIOD_NS (3 * NS_PER_S)
#define DEFAULT_PATIENCE_SECONDS 3.0
/* An open page is loaded again this often even if the answer stands, for its figures. */
#define EDITION_SECONDS 60

enum document_kind {
	DOCUMENT_PAGE,
	DOCUMENT_JSON,
	DOCUMENT_METRICS,
	DOCUMENT_EDITION,
	DOCUMENT_COUNT
};

struct document {
	char *text; /* NULL until the first round is over */
	size_t length;
};

struct service {
	const struct options *options;
	const struct policy *policy;
	struct http_server *server;
	struct event *published;
	pthread_mutex_t lock; /* of the documents */
	struct document documents[DOCUMENT_COUNT];

	/* The rest is the asking thread's. */
	struct mirror mirror;
	struct recollection recollection;
	cause_timeline timeline;
	char headline[sizeof(((struct analysis *)0)->headline)];
};

static uint64_t edition_of(const struct service *service, const struct analysis *analysis,
			   double now)
{
	char counts[96];
	uint64_t digest;

	TEXT_FORMAT(counts, "%.0f %d %zu %zu %zu", floor(now / EDITION_SECONDS), analysis->verdict,
		    analysis->missing, analysis->leftovers.count, service->timeline.count);
	digest = digest_more(DIGEST_START, counts, strlen(counts));
	array_each(entry, &service->timeline)
		digest = digest_more(digest, entry->key, entry->lasts ? strlen(entry->key) : 0);
	return digest;
}

static void publish(struct service *service, const struct episode *present, double now)
{
	struct live_page live = { &service->timeline, edition_of(service, &present->analysis, now),
				  now };

	for (enum document_kind kind = 0; kind < DOCUMENT_COUNT; kind++) {
		struct document fresh = { 0 };
		FILE *out = must(open_memstream(&fresh.text, &fresh.length));

		if (kind == DOCUMENT_PAGE)
			fabric_html_print(out, &present->fleet, &present->analysis, &live);
		else if (kind == DOCUMENT_JSON)
			episode_print_json(out, present);
		else if (kind == DOCUMENT_METRICS)
			fabric_metrics_print(
				out, &(struct fabric_source){ &present->fleet, &present->analysis,
							      now, service->mirror.reports });
		else
			fprintf(out, "%" PRIu64 "\n", live.edition);
		fclose(out);
		pthread_mutex_lock(&service->lock);
		free(service->documents[kind].text);
		service->documents[kind] = fresh;
		pthread_mutex_unlock(&service->lock);
	}
	event_active(service->published, 0, 0);
}

static void look(struct service *service, struct episode *present)
{
	mirror_update(&service->mirror);
	*present = (struct episode){ 0 };
	mirror_copy(&service->mirror, &present->fleet);
	episode_analyse(present, service->policy, service->options->strict);
}

/* A storm's victims may have been asked after it began, and its source before. */
static bool has_new_deadlock(const struct service *service, const struct episode *present)
{
	array_each(cause, &present->analysis.causes)
		if (cause->finding.id == FINDING_FABRIC_DEADLOCK &&
		    !timeline_has(&service->timeline, &present->fleet, cause))
			return true;
	return false;
}

static void log_news(struct service *service, const struct episode *present)
{
	const struct analysis *analysis = &present->analysis;

	array_each(cause, &analysis->causes)
		if (!cause->finding.waived &&
		    !timeline_has(&service->timeline, &present->fleet, cause))
			log_info("%s: %s: %s", finding_kinds[cause->finding.id].name,
				 status_name(cause->finding.status), cause->finding.summary);
	if (!analysis->causes.count && !text_equal(service->headline, analysis->headline))
		log_info("%s: %s", verdict_name(analysis->verdict), analysis->headline);
	TEXT_COPY(service->headline, analysis->headline);
}

static void *keep_current(void *context)
{
	struct service *service = context;

	for (;;) {
		int64_t next_ns = clock_now_ns() + PERIOD_NS;
		struct episode present;
		double now;

		tls_files_follow(&service->policy->tls);
		look(service, &present);
		if (has_new_deadlock(service, &present)) {
			episode_free(&present);
			look(service, &present);
		}
		now = clock_unix_seconds(clock_now_ns());
		log_news(service, &present);
		timeline_follow(&service->timeline, &present.fleet, &present.analysis, now);
		publish(service, &present, now);
		episode_free(&present);
		recollection_advance(&service->recollection, service->mirror.fan, service->policy,
				     &service->timeline);
		clock_sleep_ns(clock_ms_until(next_ns) * NS_PER_MS);
	}
	return NULL;
}

static bool serve(struct service *service, enum document_kind kind, FILE *body)
{
	const struct document *document = &service->documents[kind];
	bool ready;

	pthread_mutex_lock(&service->lock);
	ready = document->text;
	if (ready)
		fwrite(document->text, 1, document->length, body);
	pthread_mutex_unlock(&service->lock);
	return ready;
}

#define DEFINE_ROUTE(name, kind)                                       \
	static bool name(void *service, const char *query, FILE *body) \
	{                                                              \
		(void)query;                                           \
		return serve(service, kind, body);                     \
	}

DEFINE_ROUTE(get_page, DOCUMENT_PAGE)
DEFINE_ROUTE(get_json, DOCUMENT_JSON)
DEFINE_ROUTE(get_metrics, DOCUMENT_METRICS)
DEFINE_ROUTE(get_edition, DOCUMENT_EDITION)

static const struct http_route routes[] = {
	{ "/", "text/html; charset=utf-8", get_page },
	{ "/edition", "text/plain", get_edition },
	{ "/healthz", "text/plain", http_answer_ok },
	{ "/metrics", METRICS_CONTENT_TYPE, get_metrics },
	{ "/v1/fabric", "application/json", get_json },
	{ 0 },
};

static void on_event(evutil_socket_t signal, short what, void *context)
{
	const struct service *service = context;

	(void)signal;
	if (what & EV_SIGNAL)
		event_base_loopbreak(event_get_base(service->published));
	else
		http_server_reconsider(service->server);
}

/* Unlike the daemon's --listen, an address that is left out is loopback. */
static int listen_at(const char *given, struct error *err)
{
	const char *rest =
		given + (text_starts_with(given, "localhost:") ? strlen("localhost") : 0);
	bool port_alone = rest[0] == ':' || !strchr(rest, ':');
	char address[PEER_NAME_SIZE];
	uint16_t port;
	int fd;

	TEXT_FORMAT(address, "%s%s", port_alone ? "127.0.0.1:" : "", rest + (rest[0] == ':'));
	fd = http_listen(address, &port, err);
	if (fd >= 0)
		log_info("serving on %s", address);
	return fd;
}

enum exit_code service_run(const struct options *options, const struct policy *policy,
			   struct fan_out *fan)
{
	static const host_list no_peers;
	static struct service service = { .lock = PTHREAD_MUTEX_INITIALIZER };
	double patience =
		options->timeout_seconds > 0 ? options->timeout_seconds : DEFAULT_PATIENCE_SECONDS;
	struct event_base *loop;
	struct error err;
	int fd = listen_at(options->serve, &err);

	if (fd < 0)
		return log_failure(EXIT_USAGE, "%s", err.text);
	if (privilege_give_up(&err) < 0)
		return log_failure(EXIT_UNKNOWN, "%s", err.text);
	evthread_use_pthreads();
	loop = must(event_base_new());
	service.options = options;
	service.policy = policy;
	service.mirror = (struct mirror){ fan, .patience_ns = (int64_t)(patience * NS_PER_S) };
	service.server = http_server_new(loop, fd, routes, &service);
	service.published = must(event_new(loop, -1, 0, on_event, &service));
	event_add(must(evsignal_new(loop, SIGTERM, on_event, &service)), NULL);
	event_add(must(evsignal_new(loop, SIGINT, on_event, &service)), NULL);
	if (!access_control_new(
		    loop,
		    &(struct access_control_config){ service.server, policy, &no_peers, NULL },
		    &err))
		return log_failure(EXIT_UNKNOWN, "%s", err.text);
	if (thread_start(keep_current, &service))
		return log_failure(EXIT_UNKNOWN, "cannot start a thread");
	event_base_dispatch(loop);
	/* The other thread may be in a library whose exit handlers would pull the ground away. */
	_exit(EXIT_READY);
}
