/* Reads the policy from disk. */
#ifndef ROCEGUARD_AGENT_POLICY_FILE_H
#define ROCEGUARD_AGENT_POLICY_FILE_H

#include "common/error.h"
#include "policies/policy.h"

#define DEFAULT_POLICY_PATH "/etc/roceguard/policy.json"

/*
 * A NULL path means the default file or, if there is none, the built-in profile. Returns 0, or a
 * negative errno with err set and *policy untouched.
 */
int policy_file_load(const char *path, struct policy *policy, struct error *err);

#endif
