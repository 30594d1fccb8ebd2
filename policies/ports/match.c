#include "policies/ports/match.h"

#include <fnmatch.h>
#include <string.h>

bool pattern_is_exact(const char *pattern)
{
	return !strpbrk(pattern, "*?[/");
}

static bool matches_pci(const char *pattern, const char *pci)
{
	static const char usual_domain[] = "0000:";

	if (fnmatch(pattern, pci, FNM_CASEFOLD) == 0)
		return true;
	return strncmp(pci, usual_domain, strlen(usual_domain)) == 0 &&
	       fnmatch(pattern, pci + strlen(usual_domain), FNM_CASEFOLD) == 0;
}

enum match match_pattern(const char *pattern, const struct names *names)
{
	struct address subnet;

	if (address_parse(pattern, &subnet) == 0) {
		for (size_t i = 0; i < names->address_count; i++)
			if (address_in_subnet(&names->addresses[i], &subnet))
				return MATCH_LOOSE;
		return MATCH_NONE;
	}
	if (fnmatch(pattern, names->netdev, 0) == 0 ||
	    (names->rdma[0] && fnmatch(pattern, names->rdma, 0) == 0) ||
	    (strchr(pattern, ':') && matches_pci(pattern, names->pci)))
		return pattern_is_exact(pattern) ? MATCH_EXACT : MATCH_LOOSE;
	return MATCH_NONE;
}

enum match match_patterns(const struct patterns *patterns, const struct names *names)
{
	enum match best = MATCH_NONE;

	for (size_t i = 0; i < patterns->count; i++) {
		enum match match = match_pattern(patterns->items[i], names);

		if (match > best)
			best = match;
	}
	return best;
}

enum match match_port_closely(const struct patterns *patterns, const struct port *port)
{
	struct address addresses[MAX_PORT_GIDS];
	struct names names = { port->name, port->rdma, port->pci, addresses,
			       port->observed.gid_count };

	for (size_t i = 0; i < port->observed.gid_count; i++)
		addresses[i] = port->observed.gids[i].address;
	return match_patterns(patterns, &names);
}

bool match_port(const struct patterns *patterns, const struct port *port)
{
	return match_port_closely(patterns, port) != MATCH_NONE;
}

const struct port_policy *match_policy_of(const struct policy *policy, const struct port *port,
					  const struct port *parent)
{
	for (size_t i = policy->override_count; i-- > 0;) {
		const struct policy_override *override = &policy->overrides[i];

		if (match_port(&override->match, port) ||
		    (parent && match_port(&override->match, parent)))
			return &override->port;
	}
	return &policy->port;
}
