/* Hosts by name and port, and sorted lists of them. Pure. */
#ifndef ROCEGUARD_PROBES_PEERS_HOSTS_H
#define ROCEGUARD_PROBES_PEERS_HOSTS_H

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/model/finding.h"

enum {
	MAX_HOSTS = 65536,
	MAX_HOST_NAME = 253,
};

struct listed_host {
	char *name; /* in lower case; an IPv6 address has no brackets */
	uint16_t port;
};

/* Sorted, with gpu9 before gpu10, and free of repeats: the same for any way of writing it. */
typedef ARRAY(struct listed_host) host_list;

/* Also drops repeats. */
void host_list_sort(host_list *hosts);
/* Appends. */
void host_list_copy(host_list *to, const host_list *from);
void host_list_free(host_list *hosts);
bool host_list_has(const host_list *hosts, const struct listed_host *host);
/* As it is shown to people: without the port, if that is the default. */
void host_format(const struct listed_host *host, char out[PEER_NAME_SIZE]);
/* As a URL has it. */
void host_format_authority(const struct listed_host *host, char out[PEER_NAME_SIZE]);

#endif
