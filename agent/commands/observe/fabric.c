/* roceguard fabric: joins many hosts' reports, of now or of a time past. */
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "agent/commands/commands.h"
#include "agent/fabric/collector.h"
#include "agent/fabric/judgement.h"
#include "agent/fabric/past_incidents.h"
#include "agent/fabric/saved_reports.h"
#include "agent/fabric/service/service.h"
#include "agent/output_file.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "diagnosis/past/moments.h"
#include "exporters/csv/repairs.h"
#include "exporters/terminal/fabric.h"

enum {
	MOST_MOMENTS = 16
};

enum {
	LIST_RETRY_SECONDS = 5
};

struct run {
	const struct options *options;
	const struct policy *policy;
	struct fan_out *fan;
	struct past_query past;
	char own_name[256];
	bool unwritten; /* a file that was asked for */
};

static int check_options(const struct options *options, struct error *err)
{
	if (!options->hosts == !options->from)
		return error_set(err, -EINVAL, "fabric needs either --hosts LIST or --from DIR");
	if (options->serve && (options->from || options->since || options->save || options->html ||
			       options->repairs || options->json))
		return error_set(err, -EINVAL,
				 "--serve goes with --hosts, and writes no file: it takes no "
				 "--from, --since, --save, --html, --repairs or --json");
	if (options->from && (options->save || options->since || options->timeout_seconds > 0))
		return error_set(err, -EINVAL, "--%s goes with --hosts, not --from",
				 options->save    ? "save"
				 : options->since ? "since"
						  : "timeout");
	if (options->since ? options->save : options->until)
		return error_set(err, -EINVAL,
				 options->since ? "--save does not go with --since"
						: "--until needs --since");
	if ((options->html && output_file_check(options->html, err) < 0) ||
	    (options->repairs && output_file_check(options->repairs, err) < 0))
		return -EINVAL;
	return options->save ? saved_prepare(options->save, err) : 0;
}

static void print_repairs(FILE *out, const void *context)
{
	const struct episode *episode = context;

	repairs_print(out, &episode->fleet, &episode->analysis);
}

static void write_file(struct run *run, const char *path, output_fn *print,
		       const struct episode *episode)
{
	struct error err;

	if (path && output_file_write(path, print, episode, &err) < 0) {
		log_error("%s", err.text);
		run->unwritten = true;
	}
}

static enum exit_code conclude(struct run *run, const struct episode *episode, enum verdict verdict)
{
	write_file(run, run->options->html, episode_print_page, episode);
	write_file(run, run->options->repairs, print_repairs, episode);
	return verdict == VERDICT_READY && run->unwritten ? EXIT_UNKNOWN
							  : verdict_exit_code(verdict);
}

static enum exit_code judge_present(struct run *run, int64_t deadline_ns)
{
	const struct options *options = run->options;
	struct collection collection = { deadline_ns, .save = options->save,
					 .with_incidents = options->html || options->save };
	struct episode present = { 0 };
	enum exit_code code;
	struct error err;

	if (!options->from)
		collector_run(run->fan, &collection, &present.fleet);
	else if (saved_read(options->from, &present.fleet, &err) < 0)
		return log_failure(EXIT_USAGE, "%s", err.text);
	run->unwritten = collection.save_problem.text[0];
	if (run->unwritten)
		log_error("%s", collection.save_problem.text);
	present.fleet.now = clock_unix_seconds(clock_now_ns());
	episode_analyse(&present, run->policy, options->strict);
	code = conclude(run, &present, present.analysis.verdict);
	if (options->json)
		episode_print_json(stdout, &present);
	else
		fabric_print_text(stdout, &present.fleet, &present.analysis, options->verbose);
	episode_free(&present);
	return code;
}

static enum exit_code judge_past(struct run *run, int64_t deadline_ns)
{
	const struct options *options = run->options;
	double now = clock_unix_seconds(clock_now_ns());
	struct retrospect retrospect = { .since = run->past.since,
					 .until = run->past.until > 0 ? fmin(now, run->past.until)
								      : now };
	past_incident_list incidents = { 0 };
	host_indices answering = { 0 };
	struct json_object *digest;
	size_t moments = 0;
	enum exit_code code;

	run->past.brief = true;
	digest = past_ask_all(run->fan, &run->past, deadline_ns, &answering);
	moments_take_incidents(digest, &retrospect, &incidents);
	for (; moments < MOST_MOMENTS; moments++) {
		struct collection collection = { fan_out_deadline_ns(options->timeout_seconds),
						 moments_choose(&incidents), &answering,
						 .with_incidents = options->html };
		struct episode episode = { 0 };

		if (collection.at <= 0 && moments)
			break;
		/* Settings can fail with no incident. */
		collection.at = collection.at > 0 ? collection.at : retrospect.until;
		collector_run(run->fan, &collection, &episode.fleet);
		episode_analyse(&episode, run->policy, options->strict);
		moments_fold(&retrospect, &episode, &incidents, collection.at);
	}
	moments_conclude(&retrospect, digest, &incidents, moments);
	if (options->strict && retrospect.whole.verdict == VERDICT_UNKNOWN)
		retrospect.whole.verdict = VERDICT_NOT_READY;
	code = conclude(run, &retrospect.episodes.items[retrospect.gravest],
			retrospect.whole.verdict);
	if (options->json)
		fabric_print_past_json(stdout, &retrospect, run->own_name);
	else
		fabric_print_past_text(stdout, &retrospect, options->verbose);
	retrospect_free(&retrospect);
	array_free(&incidents);
	array_free(&answering);
	json_object_put(digest);
	return code;
}

enum exit_code command_fabric(const struct options *options, const struct policy *policy)
{
	int64_t deadline_ns = fan_out_deadline_ns(options->timeout_seconds);
	struct run run = { options, policy, .fan = NULL };
	enum exit_code code;
	struct error err;
	int rc = past_query_from_options(options, &run.past, &err);

	if (rc == 0)
		rc = check_options(options, &err);
	if (rc == 0 && options->hosts)
		rc = fan_out_open("--hosts", options->hosts, policy, deadline_ns, &run.fan, &err);
	/* A service may start before its list's source does. */
	while (rc == -EAGAIN && options->serve) {
		log_warning("%s; trying again", err.text);
		fan_out_close(run.fan);
		sleep(LIST_RETRY_SECONDS);
		rc = fan_out_open("--hosts", options->hosts, policy, fan_out_deadline_ns(0),
				  &run.fan, &err);
	}
	gethostname(run.own_name, sizeof(run.own_name) - 1);
	if (rc < 0)
		code = log_failure(rc == -EAGAIN ? EXIT_UNKNOWN : EXIT_USAGE, "%s", err.text);
	else if (options->serve)
		code = service_run(options, policy, run.fan);
	else
		code = (options->since ? judge_past : judge_present)(&run, deadline_ns);
	fan_out_close(run.fan);
	return code;
}
