/* Reads the shared token from disk, while this process may still be root. */
#ifndef ROCEGUARD_AGENT_STATE_TOKEN_FILE_H
#define ROCEGUARD_AGENT_STATE_TOKEN_FILE_H

#include "agent/options.h"
#include "agent/state/policy_file.h"

/*
 * Fills policy->tokens from --token-file, or else from the file that the policy names, if any.
 * If that fails they are withheld, with the reason in them. Returns a negative errno only if the
 * command cannot do without them.
 */
int token_file_load_for(const char *command, const struct options *options, struct policy *policy,
			struct error *err);
/*
 * Replaces the policy, its tokens and its certificates together, or none: not if the policy's peers
 * are unusable. Tells `systemctl reload` which it was. `path` is as for policy_file_load().
 */
int token_file_reload_with_policy(const char *path, const struct options *options,
				  struct policy *policy, struct policy_text *text,
				  struct error *err);
/* Changes when the policy's file or the token's is written, replaced, made or removed. */
uint64_t token_file_stamp_with_policy(const struct options *options, const struct policy *policy);

#endif
