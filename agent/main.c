#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/command_line.h"
#include "agent/state/policy_file.h"
#include "agent/state/tls_files.h"
#include "agent/state/token_file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "host/jobs/process.h"
#include "host/system/file.h"
#include "host/system/tool.h"

/* These are how a broken policy gets understood, replaced, held off or undone. */
static int load_policy(const char *command, const char *path, struct policy *policy,
		       struct error *err)
{
	int rc = policy_file_load(path, policy, NULL, err);
	struct stat status;

	if (rc == 0 || !(text_equal(command, "explain") || text_equal(command, "init") ||
			 text_equal(command, "hold") || text_equal(command, "rollback")))
		return rc;
	/* In `roceguard init >FILE`, the shell has just emptied it. */
	if (stat(path ? path : DEFAULT_POLICY_PATH, &status) < 0 || status.st_size)
		log_warning("%s; going on without that policy", err->text);
	policy_file_absent(policy);
	return 0;
}

int main(int argc, char **argv)
{
	static struct policy policy;
	struct options options = { 0 };
	enum exit_code code;
	struct error err;
	const struct command *command = command_line_parse(argc, argv, &options, &code);

	if (!command)
		return (int)code;
	/* A reader that goes away must not end us in the middle of a write to a port. */
	signal(SIGPIPE, SIG_IGN);
	umask(022);
	/* By this name a writer tells our probes' queue pairs from a job's. */
	prctl(PR_SET_NAME, "roceguard");
	if (options.verbose && strcmp(command->name, "daemon") == 0)
		log_set_level(LOG_LEVEL_DEBUG);
	/* What these put out is for others; the one line becomes a drain's reason. */
	if (!options.brief && !options.format && !text_equal(command->name, "daemon") &&
	    !text_equal(command->name, "bundle") && !options.agent)
		process_set_viewer(getuid());
	file_limit_time(options.timeout_seconds);
	if (load_policy(command->name, options.policy_path, &policy, &err) < 0 ||
	    token_file_load_for(command->name, &options, &policy, &err) < 0 ||
	    tls_files_load_for(command->name, &options, &policy, &err) < 0)
		return log_failure(EXIT_USAGE, "%s", err.text);
	tool_configure(policy.tool_directory, policy.tool_timeout_seconds);
	code = command->run(&options, &policy);
	if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
		log_error("cannot write the result: %s", strerror(errno));
		return code == EXIT_READY ? EXIT_UNKNOWN : (int)code;
	}
	return (int)code;
}
