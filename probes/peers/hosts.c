#include "probes/peers/hosts.h"

#include <string.h>

#include "common/base/text.h"

static int compare_hosts(const void *a, const void *b)
{
	const struct listed_host *first = a;
	const struct listed_host *second = b;
	int order = strverscmp(first->name, second->name);

	return order ? order : first->port - second->port;
}

void host_list_sort(host_list *hosts)
{
	size_t kept = 0;

	array_sort(hosts, compare_hosts);
	array_each(host, hosts) {
		if (kept && compare_hosts(host, &hosts->items[kept - 1]) == 0)
			free(host->name);
		else
			hosts->items[kept++] = *host;
	}
	hosts->count = kept;
}

void host_list_copy(host_list *to, const host_list *from)
{
	array_each(host, from)
		*array_push(to) = (struct listed_host){ must(strdup(host->name)), host->port };
}

void host_list_free(host_list *hosts)
{
	array_each(host, hosts)
		free(host->name);
	array_free(hosts);
}

bool host_list_has(const host_list *hosts, const struct listed_host *host)
{
	return hosts->count &&
	       bsearch(host, hosts->items, hosts->count, sizeof(*host), compare_hosts) != NULL;
}

void host_format_authority(const struct listed_host *host, char out[PEER_NAME_SIZE])
{
	text_format(out, PEER_NAME_SIZE, strchr(host->name, ':') ? "[%s]:%u" : "%s:%u", host->name,
		    host->port);
}

void host_format(const struct listed_host *host, char out[PEER_NAME_SIZE])
{
	if (host->port == DEFAULT_PEER_PORT)
		text_format(out, PEER_NAME_SIZE, "%s", host->name);
	else
		host_format_authority(host, out);
}
