/* The policy's keys that describe a port, at the top level or in an override. */
#ifndef ROCEGUARD_POLICIES_PORT_KEYS_H
#define ROCEGUARD_POLICIES_PORT_KEYS_H

#include "policies/field.h"
#include "policies/policy.h"

/*
 * Lays the object's port keys over *port and checks that the result makes sense. `other_keys`,
 * which ends with NULL, are the caller's to read.
 */
int port_keys_read(const struct field *object, const char *const other_keys[],
		   struct port_policy *port);

#endif
