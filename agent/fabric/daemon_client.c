#include "agent/fabric/daemon_client.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/json/fleet.h"
#include "common/json/get.h"
#include "common/json/parse.h"
#include "probes/peers/host_list.h"
#include "probes/peers/http_client.h"

enum {
	MOST_DEPTH = 32
};

struct request {
	struct event_base *loop;
	char url[PEER_NAME_SIZE + 192];
	const char *list;
	struct json_object *answer;
	struct error *err;
};

static int find_authority(const char *command, const char *host, char authority[PEER_NAME_SIZE],
			  struct error *err)
{
	host_list hosts = { 0 };
	int rc = host_list_parse(host, strlen(host), &hosts, err);

	if (rc == 0 && hosts.count != 1)
		rc = error_set(err, -EINVAL, "%s takes one host, and \"%s\" names %zu", command,
			       host, hosts.count);
	if (rc == 0)
		host_format_authority(hosts.items, authority);
	host_list_free(&hosts);
	return rc;
}

int daemon_check_host(const char *command, const char *host, struct error *err)
{
	char authority[PEER_NAME_SIZE];

	return find_authority(command, host, authority, err);
}

struct json_object *daemon_parse_answer(const char *body, const char *list, struct error *err)
{
	struct error cause = { "it has other JSON" };
	struct json_object *answer = NULL;

	json_text_whole(&body, (struct json_limits){ MOST_DEPTH, MAX_REPORT_VALUES }, &answer,
			&cause);
	if (json_get_member(answer, list, json_type_array))
		return answer;
	error_set(err, 0, "did not answer with a list of %s: %s", list, cause.text);
	json_object_put(answer);
	return NULL;
}

static void on_fetched(void *context, const struct http_result *result)
{
	struct request *request = context;
	struct error cause;

	event_base_loopbreak(request->loop);
	if (result->problem) {
		error_set(request->err, 0, "cannot fetch %s: %s%s", request->url, result->problem,
			  result->refused ? "" : "; is `roceguard daemon` running there?");
		return;
	}
	request->answer = daemon_parse_answer(result->body, request->list, &cause);
	if (!request->answer)
		error_set(request->err, 0, "%s %s", request->url, cause.text);
}

struct json_object *daemon_ask(const char *host, const char *target, const char *list,
			       const struct tokens *tokens, double timeout_seconds,
			       struct error *err)
{
	struct request request = { .list = list, .err = err };
	char authority[PEER_NAME_SIZE];
	struct http_client *client;

	if (find_authority("it", host, authority, err) < 0)
		return NULL;
	TEXT_FORMAT(request.url, "%s://%s/v1/%s", tls_scheme(), authority, target);
	request.loop = must(event_base_new());
	client = http_client_new(request.loop);
	http_client_set_tokens(client, tokens);
	http_fetch(client, request.url, MAX_REPORT_BYTES, (int64_t)(timeout_seconds * NS_PER_S),
		   on_fetched, &request);
	event_base_dispatch(request.loop);
	http_client_free(client);
	event_base_free(request.loop);
	return request.answer;
}
