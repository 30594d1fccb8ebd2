#include "agent/load/meeting.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "agent/gate.h"
#include "agent/mesh/offer_json.h"
#include "common/text.h"
#include "exporters/http_client.h"
#include "exporters/http_server.h"
#include "probes/load/rounds.h"
#include "probes/load/wire.h"
#include "probes/timing.h"

#define FETCH_TIMEOUT_NS (3 * NS_PER_S)
#define ABSENT_POLL_NS (250 * NS_PER_MS)
/* After the start, a partner that has not answered yet gets a last request and this long. */
#define LAST_CALL_NS (2 * NS_PER_S)

enum {
	TICK_US = 20000,
	ABSENT_FAILURES = 3,
};

/* A host that we ask: a partner in some round, or one whose news the muster needs. */
struct contact {
	struct meeting *meeting;
	size_t host;
	bool is_partner;
	struct http_fetch *fetch;
	int64_t asked_ns;
	unsigned failures; /* in a row */
	struct error problem;
	struct host_offer offer; /* its last good one */
};

struct meeting {
	struct meeting_config config;
	struct event_base *loop;
	struct http_server *server;
	struct gate *gate;
	struct http_client *client;
	struct muster muster;
	size_t contact_count;
	struct contact contacts[MAX_LOAD_PARTNERS + MAX_MUSTER_LEVELS];
};

uint16_t meeting_port_of(const struct listed_host *host)
{
	return host->port == UINT16_MAX ? host->port - 1 : host->port + 1;
}

static void get_load(void *context, const char *query, FILE *body)
{
	const struct meeting *meeting = context;
	struct host_offer *offer = meeting->config.offer;
	struct json_object *object;

	(void)query;
	offer->clock_ms = clock_now_ns() / NS_PER_MS;
	offer->load.news = muster_tell(&meeting->muster, clock_now_ns());
	object = offer_to_json(offer);
	fputs(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE), body);
	json_object_put(object);
}

static const struct http_route routes[] = {
	{ "/v1/load", "application/json", get_load },
	{ 0 },
};

static int read_answer(struct contact *contact, const struct http_result *result,
		       struct host_offer *offer)
{
	const struct meeting_config *config = &contact->meeting->config;
	unsigned port = meeting_port_of(&config->hosts->items[contact->host]);
	struct error err;

	if (result->refused)
		return error_set(&contact->problem, -EACCES, "%s", result->problem);
	if (result->problem || offer_parse(result->body, offer, &err) < 0)
		return error_set(&contact->problem, -EIO, "no check --load at its TCP port %u: %s",
				 port, result->problem ? result->problem : err.text);
	if (!offer->load.terms[0])
		return error_set(&contact->problem, -EIO, "no check --load at its TCP port %u",
				 port);
	if (!text_equal(offer->load.terms, config->offer->load.terms))
		return error_set(&contact->problem, -EINVAL,
				 "the peer has another list, load.seconds or version of the test");
	return 0;
}

static void on_fetched(void *context, const struct http_result *result)
{
	struct contact *contact = context;
	struct host_offer offer = { 0 };

	contact->fetch = NULL;
	if (read_answer(contact, result, &offer) < 0) {
		contact->failures++;
		array_free(&offer.ports);
		return;
	}
	array_free(&contact->offer.ports);
	contact->offer = offer;
	contact->failures = 0;
	muster_hear(&contact->meeting->muster, contact->host, offer.load.news, clock_now_ns());
}

static void ask(struct contact *contact, int64_t now_ns)
{
	struct listed_host host = contact->meeting->config.hosts->items[contact->host];
	char authority[PEER_NAME_SIZE];
	char url[PEER_NAME_SIZE + 32];

	host.port = meeting_port_of(&host);
	host_format_authority(&host, authority);
	TEXT_FORMAT(url, "http://%s/v1/load", authority);
	contact->asked_ns = now_ns;
	contact->fetch = http_fetch(contact->meeting->client, url, MAX_OFFER_BYTES,
				    FETCH_TIMEOUT_NS, on_fetched, contact);
}

static bool is_present(const struct contact *contact)
{
	return contact->offer.load.terms[0] && contact->failures < ABSENT_FAILURES;
}

/* Returns whether the meeting must go on for its sake. */
static bool tend(struct contact *contact, int64_t now_ns)
{
	int64_t start_ns = contact->meeting->muster.start_ns;
	bool wanted = now_ns < start_ns || (contact->is_partner && !is_present(contact) &&
					    (contact->fetch || contact->asked_ns < start_ns));

	if (wanted && !contact->fetch &&
	    now_ns - contact->asked_ns >= (contact->failures ? ABSENT_POLL_NS : MUSTER_POLL_NS))
		ask(contact, now_ns);
	return wanted;
}

static void show_progress(const struct meeting *meeting, int64_t now_ns)
{
	char awaited[PEER_NAME_SIZE] = "the other hosts";

	for (size_t i = 0; i < meeting->contact_count; i++)
		if (meeting->contacts[i].failures)
			host_format(&meeting->config.hosts->items[meeting->contacts[i].host],
				    awaited);
	fprintf(stderr, "\r\033[Kload: waiting %" PRId64 " s more for %.40s\r",
		(meeting->muster.start_ns - now_ns) / NS_PER_S, awaited);
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
	struct meeting *meeting = context;
	int64_t now_ns = clock_now_ns();
	bool waiting = false;

	(void)fd;
	(void)what;
	for (size_t i = 0; i < meeting->contact_count; i++)
		waiting = tend(&meeting->contacts[i], now_ns) || waiting;
	if (meeting->config.progress && now_ns < meeting->muster.start_ns)
		show_progress(meeting, now_ns);
	if (!waiting || now_ns >= meeting->muster.start_ns + LAST_CALL_NS)
		event_base_loopbreak(meeting->loop);
}

int64_t meeting_hold(struct meeting *meeting)
{
	struct event *tick = must(event_new(meeting->loop, -1, EV_PERSIST, on_tick, meeting));

	event_add(tick, &(struct timeval){ .tv_usec = TICK_US });
	event_base_dispatch(meeting->loop);
	event_free(tick);
	for (size_t i = 0; i < meeting->contact_count; i++) {
		http_fetch_cancel(meeting->contacts[i].fetch);
		meeting->contacts[i].fetch = NULL;
	}
	return muster_missed(&meeting->muster) ? 0 : meeting->muster.start_ns;
}

static size_t index_of(const struct meeting *meeting, size_t host)
{
	size_t index = 0;

	while (index < meeting->contact_count && meeting->contacts[index].host != host)
		index++;
	return index;
}

const struct host_offer *meeting_partner(const struct meeting *meeting, size_t host,
					 const char **problem)
{
	const struct contact *contact = &meeting->contacts[index_of(meeting, host)];

	*problem = contact->problem.text[0] ? contact->problem.text : "the peer did not answer";
	return is_present(contact) ? &contact->offer : NULL;
}

static void add_contact(struct meeting *meeting, size_t host, bool is_partner)
{
	if (index_of(meeting, host) == meeting->contact_count)
		meeting->contacts[meeting->contact_count++] = (struct contact){
			.meeting = meeting, .host = host, .is_partner = is_partner
		};
}

static void add_contacts(struct meeting *meeting)
{
	const struct muster *muster = &meeting->muster;
	size_t partners[MAX_LOAD_PARTNERS];
	size_t count = load_partners(muster->hosts, muster->self, partners);

	for (size_t i = 0; i < count; i++)
		add_contact(meeting, partners[i], true);
	for (unsigned level = 0; level < muster_levels(muster->hosts); level++)
		add_contact(meeting, muster_informant(muster, level), false);
}

static int listen_beside(const struct meeting_config *config, struct error *err)
{
	int address_length = (int)(strrchr(config->listen, ':') - config->listen);
	char address[PEER_NAME_SIZE];
	uint16_t port;

	TEXT_FORMAT(address, "%.*s:%u", address_length, config->listen,
		    meeting_port_of(&config->hosts->items[config->self]));
	return http_listen(address, &port, err);
}

struct meeting *meeting_new(struct event_base *loop, const struct meeting_config *config,
			    struct error *err)
{
	int fd = listen_beside(config, err);
	struct meeting *meeting;

	if (fd < 0)
		return NULL;
	meeting = must_alloc(1, sizeof(*meeting));
	meeting->config = *config;
	meeting->loop = loop;
	meeting->server = http_server_new(loop, fd, routes, meeting);
	meeting->client = http_client_new(loop);
	meeting->gate = gate_new(
		loop, &(struct gate_config){ meeting->server, config->policy, config->hosts, NULL },
		err);
	if (!meeting->gate) {
		meeting_free(meeting);
		return NULL;
	}
	http_client_set_tokens(meeting->client, &config->policy->tokens);
	meeting->muster = (struct muster){ .hosts = config->hosts->count,
					   .self = config->self,
					   .arrived_ns = clock_now_ns() };
	meeting->muster.start_ns = latest_of(config->latest_start_ns, meeting->muster.arrived_ns);
	TEXT_FORMAT(config->offer->load.terms, "%d-%016" PRIx64, LOAD_VERSION,
		    muster_digest(config->hosts, config->policy->load.seconds));
	add_contacts(meeting);
	return meeting;
}

void meeting_free(struct meeting *meeting)
{
	for (size_t i = 0; i < meeting->contact_count; i++)
		array_free(&meeting->contacts[i].offer.ports);
	http_client_free(meeting->client);
	gate_free(meeting->gate);
	http_server_free(meeting->server);
	free(meeting);
}
