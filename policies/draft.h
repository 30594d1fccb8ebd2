/* A policy that describes a host as it is, for `roceguard init`. Pure. */
#ifndef ROCEGUARD_POLICIES_DRAFT_H
#define ROCEGUARD_POLICIES_DRAFT_H

#include <json-c/json.h>

#include "common/host.h"

/* The first port gives the top level; ports that differ from it become overrides. */
struct json_object *draft_policy(const struct host *host);

#endif
