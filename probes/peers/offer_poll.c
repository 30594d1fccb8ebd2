#include "probes/peers/offer_poll.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/json/offer.h"

#define FETCH_TIMEOUT_NS (3 * NS_PER_S)

static int read_answer(struct offer_poll *poll, const struct http_result *result,
		       struct host_offer *offer)
{
	if (poll->keeps_refusal && poll->refusals && result->problem && !result->refused)
		return -1;
	poll->refusals = result->refused ? poll->refusals + 1 : 0;
	poll->unfit = false;
	if (result->problem)
		return error_set(&poll->problem, -1, "%s", result->problem);
	if (offer_parse(result->body, offer, &poll->problem) < 0)
		return -1;
	poll->unfit = poll->vet && poll->vet(poll->context, offer, &poll->problem) < 0;
	return poll->unfit ? -1 : 0;
}

static void on_fetched(void *context, const struct http_result *result)
{
	struct offer_poll *poll = context;
	struct offer_poll before = *poll;
	struct host_offer offer = { 0 };
	bool good = read_answer(poll, result, &offer) == 0;

	poll->fetch = NULL;
	poll->failures = good ? 0 : poll->failures + 1;
	if (good)
		poll->offer = offer;
	poll->on_answer(poll->context, &before);
	array_free(good ? &before.offer.ports : &offer.ports);
}

bool offer_poll_is_due(const struct offer_poll *poll, int64_t period_ns, int64_t now_ns)
{
	return !poll->fetch && (!poll->asked_ns || now_ns - poll->asked_ns >= period_ns);
}

void offer_poll_ask(struct offer_poll *poll, struct http_client *client,
		    const struct listed_host *host, const char *target, int64_t now_ns)
{
	char authority[PEER_NAME_SIZE];
	char url[PEER_NAME_SIZE + 128];

	host_format_authority(host, authority);
	TEXT_FORMAT(url, "%s://%s/v1/%s", tls_scheme(), authority, target);
	poll->asked_ns = now_ns;
	poll->fetch = http_fetch(client, url, MAX_OFFER_BYTES, FETCH_TIMEOUT_NS, on_fetched, poll);
}

void offer_poll_cancel(struct offer_poll *poll)
{
	http_fetch_cancel(poll->fetch);
	poll->fetch = NULL;
}
