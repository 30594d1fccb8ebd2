/* The only code that changes a host: apply and rollback. Each runs within a transaction. */
#ifndef ROCEGUARD_AGENT_APPLY_APPLY_H
#define ROCEGUARD_AGENT_APPLY_APPLY_H

#include "agent/apply/transaction.h"
#include "common/exit_code.h"

#define APPLY_LEAVES_HOST_ALONE                                                              \
	"there is no policy, and this host may have a lossless set-up of its own, so apply " \
	"changes nothing. `roceguard init` drafts a policy that keeps it; `roceguard apply " \
	"--force`, or a policy of {}, replaces it with DSCP 26 on priority 3"

struct apply_rules {
	/* The old values join those of the last apply, in place of replacing them. */
	bool join_last;
	/* If set, returns the settings of a port that must not be written this time. */
	setting_set (*held)(void *context, const struct host *host, const struct device *device,
			    const struct plan *plan);
};

/* Recovers what a killed run left, then makes the policy's changes, port by port. */
enum exit_code apply_policy(struct transaction *transaction, const struct apply_rules *rules);
/* Undoes the run that was cut short, if there is one; else the last apply. */
enum exit_code apply_rollback(struct transaction *transaction);

/* What apply_policy() would do now. Writes nothing and needs no transaction. */
void apply_preview(const struct survey *survey, change_list *changes);
/* Logs what keeps the policy from being met. Returns the exit code that this alone would give. */
enum exit_code apply_explain_limits(const struct survey *survey);

#endif
