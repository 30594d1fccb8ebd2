/* roceguard accept: the whole acceptance test of a cluster, from a login node. */
#include <errno.h>
#include <limits.h>

#include "agent/accept/on_host/agent.h"
#include "agent/accept/stages.h"
#include "agent/commands/commands.h"
#include "agent/fabric/fan_out.h"
#include "agent/fabric/saved_reports.h"
#include "agent/output_file.h"
#include "common/base/encoding.h"
#include "common/base/log.h"
#include "exporters/junit/junit.h"
#include "exporters/terminal/fabric.h"
#include "host/system/file.h"
#include "probes/peers/host_list.h"

#define DEFAULT_TIMEOUT_SECONDS 60.0
#define REPORT_NAME "report.json"

enum {
	MOST_HOSTS = 4096, /* each has a launcher's process here */
	REFERENCE_HOSTS = 4,
};

static void print_junit(FILE *out, const void *context)
{
	const struct episode *result = context;

	junit_print(out, &result->fleet, &result->analysis);
}

/* Without ports, as Slurm and mpirun read them. */
static void print_hosts(FILE *out, const struct episode *result, enum grade grade)
{
	array_each(host, &result->fleet.hosts) {
		host_list one = { 0 };

		if (result->analysis.grades.items[host - result->fleet.hosts.items].grade ==
			    grade &&
		    host_list_parse(host->name, strlen(host->name), &one, &(struct error){ 0 }) ==
			    0 &&
		    one.count)
			fprintf(out, "%s\n", one.items->name);
		host_list_free(&one);
	}
}

static void print_good_hosts(FILE *out, const void *result)
{
	print_hosts(out, result, GRADE_GOOD);
}

static void print_bad_hosts(FILE *out, const void *result)
{
	print_hosts(out, result, GRADE_BAD);
}

static const struct {
	const char *name;
	output_fn *print;
} files[] = {
	{ "report.html", episode_print_page }, { REPORT_NAME, episode_print_json },
	{ "junit.xml", print_junit },          { "good-hosts", print_good_hosts },
	{ "bad-hosts", print_bad_hosts },
};

/* With no result, it only sees that they could be written. */
static int write_files(const char *directory, const struct episode *result, struct error *err)
{
	int rc = saved_prepare(directory, err);

	for (size_t i = 0; rc == 0 && i < COUNT_OF(files); i++) {
		char path[PATH_MAX + NAME_MAX];

		snprintf(path, sizeof(path), "%s/%s", directory, files[i].name);
		rc = result ? output_file_write(path, files[i].print, result, err)
			    : output_file_check(path, err);
	}
	return rc;
}

static int read_baseline(const char *directory, struct baseline *baseline, struct error *err)
{
	char path[PATH_MAX + NAME_MAX];
	struct error cause;
	const char *problem;
	char *text = NULL;
	size_t length;
	char *bytes;
	int rc;

	snprintf(path, sizeof(path), "%s/" REPORT_NAME, directory);
	rc = file_read_named(path, MAX_BASELINE_BYTES, &bytes, &length);
	if (rc < 0)
		return error_set(err, -EINVAL, "--baseline: cannot read %s: %s", path,
				 file_strerror(rc));
	text = encoding_decode(bytes, length, &problem);
	rc = text ? baseline_parse(text, baseline, &cause)
		  : error_set(&cause, -EINVAL, "it %s", problem);
	free(text);
	free(bytes);
	return rc < 0 ? error_set(err, rc, "--baseline: %s: %s", path, cause.text) : 0;
}

static void compare(const struct baseline *before, struct episode *result)
{
	struct baseline now = { 0 };
	char *text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));
	struct error err;

	episode_print_json(out, result);
	fclose(out);
	if (baseline_parse(text, &now, &err) == 0)
		baseline_compare(before, &now, &result->analysis);
	else
		NOTE(&result->analysis.unchecked, "changes since the baseline: %s", err.text);
	baseline_free(&now);
	free(text);
}

static int read_hosts(const char *flag, const char *list, const struct policy *policy,
		      host_list *hosts, struct error *err)
{
	struct fan_out *fan;
	int rc = fan_out_open(flag, list, policy, fan_out_deadline_ns(0), &fan, err);

	host_list_copy(hosts, fan_out_hosts(fan));
	fan_out_close(fan);
	return rc;
}

static void enrol(struct roster *roster, const struct listed_host *listed, bool reference)
{
	char name[PEER_NAME_SIZE];

	host_format(listed, name);
	*array_push(&roster->hosts) =
		(struct candidate){ { must(strdup(listed->name)), listed->port },
				    reference,
				    .view = fleet_host_silent(name, "it was not started") };
}

/* Those next to the first new host in name order, which are likeliest to share its leaves. */
static void enrol_references(struct roster *roster, const host_list *hosts, const host_list *good)
{
	ARRAY(const struct listed_host *) others = { 0 };
	size_t before = 0;

	array_each(host, good) {
		if (host_list_has(hosts, host))
			continue;
		*array_push(&others) = host;
		before += strverscmp(host->name, hosts->items->name) < 0;
	}
	before = before > REFERENCE_HOSTS / 2 ? before - REFERENCE_HOSTS / 2 : 0;
	if (before + REFERENCE_HOSTS > others.count)
		before = others.count > REFERENCE_HOSTS ? others.count - REFERENCE_HOSTS : 0;
	for (size_t i = before; i < others.count && i < before + REFERENCE_HOSTS; i++)
		enrol(roster, others.items[i], true);
	array_free(&others);
}

static int compare_candidates(const void *a, const void *b)
{
	return strverscmp(((const struct candidate *)a)->view.name,
			  ((const struct candidate *)b)->view.name);
}

static int enrol_all(struct roster *roster, struct error *err)
{
	const struct options *options = roster->options;
	host_list hosts = { 0 };
	host_list good = { 0 };
	int rc = read_hosts("--hosts", options->hosts, roster->policy, &hosts, err);

	if (rc == 0 && options->against)
		rc = read_hosts("--against", options->against, roster->policy, &good, err);
	if (rc == 0 && hosts.count > MOST_HOSTS)
		rc = error_set(err, -EINVAL, "accept takes at most %d hosts at a time, not %zu",
			       MOST_HOSTS, hosts.count);
	array_each(host, &hosts)
		enrol(roster, host, false);
	if (rc == 0)
		enrol_references(roster, &hosts, &good);
	if (rc == 0 && roster->hosts.count < 2)
		rc = error_set(err, -EINVAL,
			       "one host has no partner: name good ones with --against");
	array_sort(&roster->hosts, compare_candidates);
	host_list_free(&hosts);
	host_list_free(&good);
	return rc;
}

static int prepare(struct acceptance *test, struct baseline *baseline, struct error *err)
{
	struct roster *roster = &test->roster;
	const struct options *options = roster->options;
	int rc;

	if (!options->hosts || !options->out)
		return error_set(err, -EINVAL, "accept needs --hosts LIST and --out DIR");
	roster->launcher = (struct launcher){
		.force = options->force,
		.patience_seconds = (options->timeout_seconds > 2   ? options->timeout_seconds
				     : options->timeout_seconds > 0 ? 2
								    : DEFAULT_TIMEOUT_SECONDS) /
				    2
	};
	if (launcher_choose(options->launcher, &roster->launcher, err) < 0 ||
	    (options->baseline && read_baseline(options->baseline, baseline, err) < 0))
		return -EINVAL;
	test->baseline = options->baseline ? baseline : NULL;
	rc = enrol_all(roster, err);
	return rc == 0 && write_files(options->out, NULL, err) < 0 ? -EINVAL : rc;
}

static enum exit_code run(struct acceptance *test)
{
	const struct options *options = test->roster.options;
	struct episode result = { 0 };
	enum exit_code code;
	struct error err;

	stages_run_idle(test);
	stage_run_load(test);
	roster_stop(&test->roster);
	stage_run_site_tests(test);
	if (crew_was_interrupted())
		return log_failure(
			EXIT_UNKNOWN,
			"interrupted: the hosts have stopped, and nothing was written in %s",
			options->out);
	acceptance_conclude(test, &result);
	if (test->baseline)
		compare(test->baseline, &result);
	code = verdict_exit_code(result.analysis.verdict);
	if (write_files(options->out, &result, &err) < 0)
		code = log_failure(code == EXIT_READY ? EXIT_UNKNOWN : code, "%s", err.text);
	else
		progress_tell(test, 0, "done: the page is %s/report.html", options->out);
	if (options->json)
		episode_print_json(stdout, &result);
	else
		fabric_print_text(stdout, &result.fleet, &result.analysis, options->verbose);
	episode_free(&result);
	return code;
}

enum exit_code command_accept(const struct options *options, const struct policy *policy)
{
	struct acceptance test = { .roster = { options, policy, .crew = NULL },
				   .started_ns = clock_now_ns() };
	struct baseline baseline = { 0 };
	enum exit_code code;
	struct error err;
	int rc;

	if (options->agent)
		return accept_agent_run(policy);
	rc = prepare(&test, &baseline, &err);
	code = rc < 0 ? log_failure(rc == -EAGAIN ? EXIT_UNKNOWN : EXIT_USAGE, "%s", err.text)
		      : run(&test);
	trials_free(&test.load.trials);
	trials_free(&test.perftest.trials);
	trials_free(&test.nccl_tests.trials);
	episode_free(&test.idle);
	roster_free(&test.roster);
	baseline_free(&baseline);
	return code;
}
