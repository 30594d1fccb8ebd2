/* Reads the files of the policy's "tls", and follows them as they are replaced. */
#ifndef ROCEGUARD_AGENT_STATE_TLS_FILES_H
#define ROCEGUARD_AGENT_STATE_TLS_FILES_H

#include <json-c/json.h>

#include "agent/options.h"

/* Installs them if the command serves or asks a daemon. Returns 0, or a negative errno if it must.
 */
int tls_files_load_for(const char *command, const struct options *options,
		       const struct policy *policy, struct error *err);
/* For a server. Returns 0, or a negative errno with the old ones still in force. */
int tls_files_load(const struct tls_paths *paths, struct error *err);
/* Returns whether new ones were installed. Why they cannot be is logged once. */
bool tls_files_follow(const struct tls_paths *paths);

/* Those in force, for a process that may not read them. */
struct json_object *tls_files_to_json(void);
void tls_files_take_json(const struct tls_paths *paths, struct json_object *json);

#endif
