/* roceguard incidents: what the daemons' histories hold, and how a job fared. */
#include <errno.h>

#include "agent/commands/commands.h"
#include "agent/fabric/daemon_client.h"
#include "agent/fabric/past_incidents.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/name_list.h"
#include "common/json/get.h"
#include "common/json/put.h"
#include "diagnosis/past/digest.h"
#include "exporters/terminal/incidents.h"

#define ONE_HOST_SECONDS 15.0
#define MANY_HOSTS_SECONDS 20.0

static struct json_object *digest_of_one(struct json_object *answer, const struct past_query *query)
{
	struct json_object *digest = digest_new();

	json_put_text(digest, "host", json_get_text(answer, "host"));
	digest_add(digest, json_get_text(answer, "host"), answer, "");
	digest_finish(digest, query->job);
	json_object_put(answer);
	return digest;
}

static enum exit_code ask_one(const struct options *options, const struct policy *policy,
			      const struct past_query *query, struct json_object **digest)
{
	const char *host = options->operand ? options->operand : "localhost";
	enum exit_code code = EXIT_READY;
	struct json_object *answer;
	char target[160];
	struct error err;

	if (daemon_check_host("incidents", host, &err) < 0)
		return log_failure(EXIT_USAGE, "%s; for several, use --hosts", err.text);
	past_query_format(query, target, sizeof(target));
	answer = daemon_ask(
		host, target, "incidents", &policy->tokens,
		options->timeout_seconds > 0 ? options->timeout_seconds : ONE_HOST_SECONDS, &err);
	if (!answer)
		code = log_failure(EXIT_UNKNOWN, "%s", err.text);
	if (!answer && !options->operand)
		answer = past_read_files(query);
	*digest = answer ? digest_of_one(answer, query) : NULL;
	return code;
}

static enum exit_code name_the_silent(struct json_object *digest)
{
	struct name_list silent = { 0 };
	struct json_object *host;

	json_each(host, json_object_object_get(digest, "hosts"))
		if (json_get_text(host, "problem")[0])
			name_list_add(&silent, silent.count ? "%s" : "%s (%.120s)",
				      json_get_text(host, "name"), json_get_text(host, "problem"));
	return silent.count ? log_failure(EXIT_UNKNOWN, "no answer from %s", name_list_end(&silent))
			    : EXIT_READY;
}

static enum exit_code ask_many(const struct options *options, const struct policy *policy,
			       const struct past_query *query, struct json_object **digest)
{
	double seconds =
		options->timeout_seconds > 0 ? options->timeout_seconds : MANY_HOSTS_SECONDS;
	int64_t deadline_ns = clock_now_ns() + (int64_t)(seconds * NS_PER_S);
	struct fan_out *fan;
	struct error err;
	int rc = fan_out_open("--hosts", options->hosts, policy, deadline_ns, &fan, &err);

	if (rc == 0)
		*digest = past_ask_all(fan, query, deadline_ns, NULL);
	fan_out_close(fan);
	return rc < 0 ? log_failure(rc == -EAGAIN ? EXIT_UNKNOWN : EXIT_USAGE, "%s", err.text)
		      : name_the_silent(*digest);
}

enum exit_code command_incidents(const struct options *options, const struct policy *policy)
{
	struct json_object *digest = NULL;
	struct past_query query;
	enum exit_code code;
	struct error err;

	if (options->hosts && options->operand)
		return log_failure(EXIT_USAGE, "incidents takes HOST or --hosts LIST, not both");
	if (past_query_from_options(options, &query, &err) < 0)
		return log_failure(EXIT_USAGE, "%s", err.text);
	/* A cluster's samples would take gigabytes. */
	query.brief = options->hosts;
	code = (options->hosts ? ask_many : ask_one)(options, policy, &query, &digest);
	if (digest && options->json) {
		json_print(stdout, digest);
	} else if (digest) {
		incidents_print(stdout, digest, options->verbose);
		json_object_put(digest);
	}
	return code;
}
