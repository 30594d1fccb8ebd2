/* `apply` and `rollback`: the two commands that write. */
#include <errno.h>
#include <unistd.h>

#include "agent/apply/applied.h"
#include "agent/apply/apply.h"
#include "agent/commands/commands.h"
#include "common/clock.h"
#include "common/log.h"
#include "exporters/changes.h"
#include "exporters/json.h"

enum {
	LOCK_WAIT_SECONDS = 300
};

static enum exit_code transact(const struct options *options, const struct policy *policy,
			       enum exit_code (*body)(struct transaction *transaction))
{
	double wait_seconds =
		options->timeout_seconds ? options->timeout_seconds : LOCK_WAIT_SECONDS;
	static struct policy current;
	struct transaction transaction = { .policy = &current,
					   .force = options->force,
					   .lock_wait_ns = (int64_t)(wait_seconds * NS_PER_S) };
	int rc = transaction_begin(&transaction);
	enum exit_code code;

	if (rc < 0) {
		log_error("%s", transaction.error.text);
		return rc == -EPERM         ? EXIT_USAGE
		       : rc == -EWOULDBLOCK ? EXIT_UNKNOWN
					    : EXIT_HOST_FAULT;
	}
	/* The writer that this one waited for may have applied something else. */
	current = *policy;
	applied_recall(&current);
	log_changes_to_syslog();
	code = body(&transaction);
	transaction_end(&transaction);
	if (options->json)
		json_print(stdout, changes_to_json(&transaction.changes));
	else if (code != EXIT_USAGE)
		changes_print(stdout, &transaction.changes,
			      !isatty(STDOUT_FILENO) || !isatty(STDERR_FILENO));
	array_free(&transaction.changes);
	return code;
}

static enum exit_code apply_once(struct transaction *transaction)
{
	return apply_policy(transaction, &(struct apply_rules){ 0 });
}

enum exit_code command_apply(const struct options *options, const struct policy *policy)
{
	return transact(options, policy, apply_once);
}

enum exit_code command_rollback(const struct options *options, const struct policy *policy)
{
	if (policy->enforce)
		log_warning("the policy says enforce, so a running daemon will apply it again");
	return transact(options, policy, apply_rollback);
}
