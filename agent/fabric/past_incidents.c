#include "agent/fabric/past_incidents.h"

#include <errno.h>
#include <unistd.h>

#include "agent/fabric/daemon_client.h"
#include "agent/history/recall.h"
#include "common/base/clock.h"
#include "common/base/moment.h"
#include "common/base/text.h"
#include "common/json/get.h"
#include "diagnosis/past/digest.h"
#include "host/system/privilege.h"

static int read_moment(const char *flag, const char *text, double after, double *moment,
		       struct error *err)
{
	if (!text || moment_parse(text, clock_unix_seconds(clock_now_ns()), after, moment) == 0)
		return 0;
	return error_set(err, -EINVAL,
			 "--%s needs a time such as 02:00, \"2031-03-31 02:00\" or 2h, not %s",
			 flag, text);
}

int past_query_from_options(const struct options *options, struct past_query *query,
			    struct error *err)
{
	*query = (struct past_query){ 0 };
	if (read_moment("since", options->since, 0, &query->since, err) < 0 ||
	    read_moment("until", options->until, query->since, &query->until, err) < 0)
		return -EINVAL;
	if (query->until > 0 && query->until <= query->since)
		return error_set(err, -EINVAL, "--until, %s, is not after --since, %s",
				 moment_text(query->until).text, moment_text(query->since).text);
	if (query->since > clock_unix_seconds(clock_now_ns()))
		return error_set(err, -EINVAL, "--since, %s, is in the future",
				 moment_text(query->since).text);
	if (options->job && !job_id_is_valid(options->job))
		return error_set(err, -EINVAL,
				 "--job needs a pod's UID or a Slurm job's own number (sacct's "
				 "JobIDRaw), not %s",
				 options->job);
	TEXT_COPY(query->job, options->job ? options->job : "");
	return 0;
}

struct gathering {
	const struct fan_out *fan;
	struct json_object *digest;
	host_indices *answered;
};

static void on_answer(void *context, uint32_t host, const struct http_result *result)
{
	const struct gathering *gathering = context;
	struct json_object *answer = NULL;
	char name[PEER_NAME_SIZE];
	struct error err;

	host_format(&fan_out_hosts(gathering->fan)->items[host], name);
	if (result->problem)
		TEXT_COPY(err.text, result->problem);
	else
		answer = daemon_parse_answer(result->body, "incidents", &err);
	digest_add(gathering->digest, name, answer, err.text);
	if (gathering->answered && json_get_member(answer, "watched", json_type_array))
		*array_push(gathering->answered) = host;
	json_object_put(answer);
}

struct json_object *past_ask_all(struct fan_out *fan, const struct past_query *query,
				 int64_t deadline_ns, host_indices *answered)
{
	struct gathering gathering = { fan, digest_new(), answered };
	char target[160];

	past_query_format(query, target, sizeof(target));
	fan_out_ask(fan, &(struct fan_out_round){ target, NULL, deadline_ns, on_answer,
						  .context = &gathering });
	digest_finish(gathering.digest, query->job);
	return gathering.digest;
}

struct json_object *past_read_files(const struct past_query *query)
{
	struct json_object *answer = NULL;
	struct present present = { 0 };
	struct segments segments;
	char name[256] = "";

	gethostname(name, sizeof(name) - 1);
	TEXT_COPY(present.host, name);
	if (segments_open(HISTORY_DIRECTORY, &segments) &&
	    privilege_give_up(&(struct error){ 0 }) == 0)
		answer = recall_incidents(&segments, &present, query);
	segments_close(&segments);
	return answer;
}
