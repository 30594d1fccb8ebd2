/* Reads the daemon's policy again, with the files that it names. */
#ifndef ROCEGUARD_AGENT_DAEMON_RELOAD_H
#define ROCEGUARD_AGENT_DAEMON_RELOAD_H

#include "agent/options.h"
#include "agent/state/policy_file.h"

/*
 * Replaces the policy, its tokens and its certificates together, or none: not if the policy's peers
 * are unusable. Tells `systemctl reload` which it was. `path` is as for policy_file_load().
 */
int reload_files(const char *path, const struct options *options, struct policy *policy,
		 struct policy_text *text, struct error *err);
/* Changes when the policy's file or the token's is written, replaced, made or removed. */
uint64_t reload_stamp(const struct options *options, const struct policy *policy);

#endif
