#include "agent/load/rendezvous.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "agent/monitor/access_control.h"
#include "common/base/text.h"
#include "common/json/offer.h"
#include "diagnosis/path/timing.h"
#include "exporters/http/server.h"
#include "probes/load/rounds.h"
#include "probes/load/wire.h"
#include "probes/peers/http_client.h"
#include "probes/peers/offer_poll.h"

#define ABSENT_POLL_NS (250 * NS_PER_MS)
/* After the start, a partner that has not answered yet gets a last request and this long. */
#define LAST_CALL_NS (2 * NS_PER_S)

enum {
	TICK_US = 20000,
	ABSENT_FAILURES = 3,
};

/* A host that we ask: a partner in some round, or one whose news the barrier needs. */
struct contact {
	struct rendezvous *rendezvous;
	size_t host;
	bool is_partner;
	struct offer_poll poll;
	struct error absence; /* why its last request failed */
};

struct rendezvous {
	struct rendezvous_config config;
	struct event_base *loop;
	struct http_server *server;
	struct access_control *gate;
	struct http_client *client;
	struct barrier barrier;
	size_t contact_count;
	struct contact contacts[MAX_LOAD_PARTNERS + MAX_BARRIER_LEVELS];
};

uint16_t rendezvous_port_of(const struct listed_host *host)
{
	return load_service_beside(host->port);
}

static bool get_load(void *context, const char *query, FILE *body)
{
	const struct rendezvous *rendezvous = context;
	struct host_offer *offer = rendezvous->config.offer;
	struct json_object *object;

	(void)query;
	offer->clock_ms = clock_now_ns() / NS_PER_MS;
	offer->load.news = barrier_tell(&rendezvous->barrier, clock_now_ns());
	object = offer_to_json(offer);
	fputs(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE), body);
	json_object_put(object);
	return true;
}

static const struct http_route routes[] = {
	{ "/v1/load", "application/json", get_load },
	{ 0 },
};

static int vet(void *context, const struct host_offer *offer, struct error *err)
{
	const struct contact *contact = context;
	const struct rendezvous_config *config = &contact->rendezvous->config;

	if (!offer->load.terms[0])
		return error_set(err, -EIO, "no check --load at its TCP port %u",
				 rendezvous_port_of(&config->hosts->items[contact->host]));
	if (!text_equal(offer->load.terms, config->offer->load.terms))
		return error_set(err, -EINVAL,
				 "the peer has another list, load.seconds or version of the test");
	return 0;
}

static void on_answer(void *context, const struct offer_poll *before)
{
	struct contact *contact = context;
	struct rendezvous *rendezvous = contact->rendezvous;
	const struct offer_poll *poll = &contact->poll;

	(void)before;
	if (!poll->failures)
		barrier_hear(&rendezvous->barrier, contact->host, poll->offer.load.news,
			     clock_now_ns());
	else if (poll->refusals || poll->unfit)
		contact->absence = poll->problem;
	else
		error_set(&contact->absence, -EIO, "no check --load at its TCP port %u: %s",
			  rendezvous_port_of(&rendezvous->config.hosts->items[contact->host]),
			  poll->problem.text);
}

static bool is_present(const struct contact *contact)
{
	return contact->poll.offer.load.terms[0] && contact->poll.failures < ABSENT_FAILURES;
}

/* Returns whether the rendezvous must go on for its sake. */
static bool tend(struct contact *contact, int64_t now_ns)
{
	struct listed_host host = contact->rendezvous->config.hosts->items[contact->host];
	int64_t start_ns = contact->rendezvous->barrier.start_ns;
	bool wanted =
		now_ns < start_ns || (contact->is_partner && !is_present(contact) &&
				      (contact->poll.fetch || contact->poll.asked_ns < start_ns));

	host.port = rendezvous_port_of(&host);
	if (wanted &&
	    offer_poll_is_due(&contact->poll,
			      contact->poll.failures ? ABSENT_POLL_NS : BARRIER_POLL_NS, now_ns))
		offer_poll_ask(&contact->poll, contact->rendezvous->client, &host, "load", now_ns);
	return wanted;
}

static void show_progress(const struct rendezvous *rendezvous, int64_t now_ns)
{
	char awaited[PEER_NAME_SIZE] = "the other hosts";

	for (size_t i = 0; i < rendezvous->contact_count; i++)
		if (rendezvous->contacts[i].poll.failures)
			host_format(&rendezvous->config.hosts->items[rendezvous->contacts[i].host],
				    awaited);
	fprintf(stderr, "\r\033[Kload: waiting %" PRId64 " s more for %.40s\r",
		(rendezvous->barrier.start_ns - now_ns) / NS_PER_S, awaited);
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
	struct rendezvous *rendezvous = context;
	int64_t now_ns = clock_now_ns();
	bool waiting = false;

	(void)fd;
	(void)what;
	for (size_t i = 0; i < rendezvous->contact_count; i++)
		waiting = tend(&rendezvous->contacts[i], now_ns) || waiting;
	if (rendezvous->config.progress && now_ns < rendezvous->barrier.start_ns)
		show_progress(rendezvous, now_ns);
	if (!waiting || now_ns >= rendezvous->barrier.start_ns + LAST_CALL_NS)
		event_base_loopbreak(rendezvous->loop);
}

int64_t rendezvous_hold(struct rendezvous *rendezvous)
{
	struct event *tick = must(event_new(rendezvous->loop, -1, EV_PERSIST, on_tick, rendezvous));

	event_add(tick, &(struct timeval){ .tv_usec = TICK_US });
	event_base_dispatch(rendezvous->loop);
	event_free(tick);
	for (size_t i = 0; i < rendezvous->contact_count; i++)
		offer_poll_cancel(&rendezvous->contacts[i].poll);
	return barrier_missed(&rendezvous->barrier) ? 0 : rendezvous->barrier.start_ns;
}

static size_t index_of(const struct rendezvous *rendezvous, size_t host)
{
	size_t index = 0;

	while (index < rendezvous->contact_count && rendezvous->contacts[index].host != host)
		index++;
	return index;
}

const struct host_offer *rendezvous_partner(const struct rendezvous *rendezvous, size_t host,
					    const char **problem)
{
	const struct contact *contact = &rendezvous->contacts[index_of(rendezvous, host)];

	*problem = contact->absence.text[0] ? contact->absence.text : "the peer did not answer";
	return is_present(contact) ? &contact->poll.offer : NULL;
}

static void add_contact(struct rendezvous *rendezvous, size_t host, bool is_partner)
{
	struct contact *contact = &rendezvous->contacts[index_of(rendezvous, host)];

	if (contact->rendezvous)
		return;
	*contact = (struct contact){
		rendezvous, host, is_partner,
		.poll = { .vet = vet, .on_answer = on_answer, .context = contact }
	};
	rendezvous->contact_count++;
}

static void add_contacts(struct rendezvous *rendezvous)
{
	const struct barrier *barrier = &rendezvous->barrier;
	size_t partners[MAX_LOAD_PARTNERS];
	size_t count = load_partners(barrier->hosts, barrier->self, partners);

	for (size_t i = 0; i < count; i++)
		add_contact(rendezvous, partners[i], true);
	for (unsigned level = 0; level < barrier_levels(barrier->hosts); level++)
		add_contact(rendezvous, barrier_informant(barrier, level), false);
}

static int listen_beside(const struct rendezvous_config *config, struct error *err)
{
	int address_length = (int)(strrchr(config->listen, ':') - config->listen);
	char address[PEER_NAME_SIZE];
	uint16_t port;

	TEXT_FORMAT(address, "%.*s:%u", address_length, config->listen,
		    rendezvous_port_of(&config->hosts->items[config->self]));
	return http_listen(address, &port, err);
}

struct rendezvous *rendezvous_new(struct event_base *loop, const struct rendezvous_config *config,
				  struct error *err)
{
	int fd = listen_beside(config, err);
	struct rendezvous *rendezvous;

	if (fd < 0)
		return NULL;
	rendezvous = must_alloc(1, sizeof(*rendezvous));
	rendezvous->config = *config;
	rendezvous->loop = loop;
	rendezvous->server = http_server_new(loop, fd, routes, rendezvous);
	rendezvous->client = http_client_new(loop);
	rendezvous->gate = access_control_new(
		loop,
		&(struct access_control_config){ rendezvous->server, config->policy, config->hosts,
						 NULL },
		err);
	if (!rendezvous->gate) {
		rendezvous_free(rendezvous);
		return NULL;
	}
	http_client_set_tokens(rendezvous->client, &config->policy->tokens);
	rendezvous->barrier = (struct barrier){ .hosts = config->hosts->count,
						.self = config->self,
						.arrived_ns = clock_now_ns() };
	rendezvous->barrier.start_ns =
		latest_of(config->latest_start_ns, rendezvous->barrier.arrived_ns);
	TEXT_FORMAT(config->offer->load.terms, "%d-%016" PRIx64, LOAD_VERSION,
		    barrier_digest(config->hosts, config->policy->load.seconds));
	add_contacts(rendezvous);
	return rendezvous;
}

void rendezvous_free(struct rendezvous *rendezvous)
{
	for (size_t i = 0; i < rendezvous->contact_count; i++)
		array_free(&rendezvous->contacts[i].poll.offer.ports);
	http_client_free(rendezvous->client);
	access_control_free(rendezvous->gate);
	http_server_free(rendezvous->server);
	free(rendezvous);
}
