/* Which ports a policy's patterns mean. */
#ifndef ROCEGUARD_POLICIES_PORTS_MATCH_H
#define ROCEGUARD_POLICIES_PORTS_MATCH_H

#include <stdbool.h>

#include "common/base/address.h"
#include "common/model/host/port.h"
#include "policies/file/policy.h"

/* All that a netdev can be called by. Unknown names are empty. */
struct names {
	const char *netdev;
	const char *rdma;
	const char *pci;
	const struct address *addresses;
	size_t address_count;
};

/* In rising order. Exact is a netdev, RDMA device or PCI address spelt out. */
enum match {
	MATCH_NONE,
	MATCH_LOOSE,
	MATCH_EXACT
};

enum match match_pattern(const char *pattern, const struct names *names);
enum match match_patterns(const struct patterns *patterns, const struct names *names);
enum match match_port_closely(const struct patterns *patterns, const struct port *port);
bool match_port(const struct patterns *patterns, const struct port *port);
/* The last override that means the port or its parent, which may be NULL; else the policy's own. */
const struct port_policy *match_policy_of(const struct policy *policy, const struct port *port,
					  const struct port *parent);
/* Whether the pattern can only mean one port. */
bool pattern_is_exact(const char *pattern);

#endif
