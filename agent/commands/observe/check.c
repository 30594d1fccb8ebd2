#include <errno.h>

#include "agent/bundle/facts.h"
#include "agent/bundle/tarball.h"
#include "agent/commands/commands.h"
#include "agent/load/load_test.h"
#include "agent/monitor/worker.h"
#include "agent/state/daemon_findings.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/json/put.h"
#include "common/json/report.h"
#include "exporters/terminal/report.h"
#include "exporters/terminal/summary.h"
#include "host/system/file.h"
#include "host/system/privilege.h"

/* Returns false, having logged why, if --load does not fit the other flags. */
static bool prepare_load(struct options *options, const struct policy *policy)
{
	if (!options->timeout_seconds)
		options->timeout_seconds = load_test_default_timeout(policy);
	if (!options->peers)
		log_error("--load needs --peers");
	else if (options->timeout_seconds < LEAST_LOAD_TIMEOUT_SECONDS)
		log_error("--load needs a --timeout of at least %d seconds",
			  LEAST_LOAD_TIMEOUT_SECONDS);
	else
		return true;
	return false;
}

static enum exit_code conclude(const struct options *options, struct report *report,
			       int64_t epoch_ns)
{
	report->head.strict = options->strict;
	if (report->ports.count && !finding_worst(&report->findings, FINDING_LOAD_BANDWIDTH, NULL))
		report_note_unchecked(report, "bandwidth not tested, nor loss under load%s",
				      options->load ? "" : ": that takes --peers and --load");
	if (options->json) {
		struct codec writer = codec_writer(JSON_PUBLIC);

		writer.epoch_ns = epoch_ns;
		code_report(writer, report);
		json_print(stdout, writer.object);
	} else if (options->brief || options->format) {
		summary_print(stdout, report);
	} else {
		table_print_check(stdout, report, options->verbose);
	}
	return report_exit_code(report);
}

static int read_bundle(const char *path, struct report *report, int64_t *epoch_ns,
		       struct error *err)
{
	tar_list wanted = { 0 };
	char *bytes = NULL;
	size_t length;
	int rc = file_read_named(path, MAX_TARBALL_BYTES, &bytes, &length);

	if (rc == -EFBIG)
		return error_set(err, rc, "it is larger than %d MiB", MAX_TARBALL_BYTES >> 20);
	if (rc < 0)
		return error_set(err, rc, "%s", file_strerror(rc));
	/* It may be a stranger's. A container's root may be unable to leave. */
	privilege_give_up(&(struct error){ 0 });
	TEXT_COPY(array_push(&wanted)->name, FACTS_NAME);
	rc = tarball_read(bytes, length, &wanted, err);
	if (rc == 0 && !wanted.items->text)
		rc = error_set(err, -EINVAL,
			       "it has no " FACTS_NAME ", so `roceguard bundle` did not make it");
	if (rc == 0)
		rc = facts_judge(wanted.items->text, report, epoch_ns, err);
	tar_list_free(&wanted);
	free(bytes);
	return rc;
}

static enum exit_code check_bundle(const struct options *options)
{
	struct report report = { 0 };
	enum exit_code code;
	int64_t epoch_ns = 0;
	struct error err;

	if (options->peers || options->load || options->listen || options->policy_path)
		return log_failure(EXIT_USAGE, "--from judges a bundle by its own policy, and "
					       "takes no --peers, --load, --listen or --policy");
	if (read_bundle(options->from, &report, &epoch_ns, &err) < 0)
		return log_failure(EXIT_USAGE, "cannot judge %s: %s", options->from, err.text);
	code = conclude(options, &report, epoch_ns);
	report_free(&report);
	return code;
}

static enum exit_code check(const struct options *given, const struct policy *policy)
{
	struct options options = *given;
	struct report report = { 0 };
	enum exit_code code;

	if (options.from)
		return check_bundle(given);
	if (options.load && !prepare_load(&options, policy))
		return EXIT_USAGE;
	code = worker_measure(&options, policy, &report);
	if (code != EXIT_USAGE) {
		daemon_findings_add(policy, options.peers, &report);
		code = conclude(&options, &report, clock_epoch_ns());
	}
	report_free(&report);
	return code;
}

/* node-problem-detector knows 0, 1 and, for unknown, 2. A fault elsewhere is none of this node's.
 */
static enum exit_code for_npd(enum exit_code code)
{
	if (code == EXIT_FAULT_ELSEWHERE)
		return EXIT_READY;
	return code == EXIT_UNKNOWN ? EXIT_USAGE : code;
}

enum exit_code command_check(const struct options *options, const struct policy *policy)
{
	if (!options->format)
		return check(options, policy);
	if (!text_equal(options->format, "npd") || options->json)
		return log_failure(EXIT_USAGE, "check has one --format, npd, which is not JSON");
	return for_npd(check(options, policy));
}
