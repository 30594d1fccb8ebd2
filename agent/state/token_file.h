/* Reads the shared token from disk, while this process may still be root. */
#ifndef ROCEGUARD_AGENT_STATE_TOKEN_FILE_H
#define ROCEGUARD_AGENT_STATE_TOKEN_FILE_H

#include "agent/options.h"

/*
 * Fills policy->tokens from --token-file, or else from the file that the policy names, if any.
 * If that fails they are withheld, with the reason in them. Returns a negative errno only if the
 * command cannot do without them.
 */
int token_file_load_for(const char *command, const struct options *options, struct policy *policy,
			struct error *err);
/* The same, for a command that cannot. */
int token_file_load(const struct options *options, struct policy *policy, struct error *err);
/* Empty if none is named. */
const char *token_file_path(const struct options *options, const struct policy *policy);

#endif
