/* Lists of hosts, as people and their tools write them. Pure. */
#ifndef ROCEGUARD_PROBES_HOST_LIST_H
#define ROCEGUARD_PROBES_HOST_LIST_H

#include <stdint.h>

#include "common/array.h"
#include "common/error.h"
#include "common/finding.h"

enum {
	DEFAULT_PEER_PORT = 14791,
	MAX_HOSTS = 65536,
	MAX_HOST_NAME = 253,
	MAX_HOST_LIST_BYTES = 4 * 1024 * 1024,
};

struct listed_host {
	char *name; /* in lower case; an IPv6 address has no brackets */
	uint16_t port;
};

/* Sorted, with gpu9 before gpu10, and free of repeats: the same for any way of writing it. */
typedef ARRAY(struct listed_host) host_list;

/*
 * Reads hosts split by commas, spaces or lines, an MPI host file, the JSON of Prometheus service
 * discovery, or a form in host_forms.h, into an empty list. Returns 0, or -EINVAL with err set and
 * the list empty.
 */
int host_list_parse(const char *text, size_t length, host_list *hosts, struct error *err);
/* Of a LIST as the user gave it. */
bool host_list_is_url(const char *source);
/* Also drops repeats. */
void host_list_sort(host_list *hosts);
void host_list_free(host_list *hosts);
bool host_list_has(const host_list *hosts, const struct listed_host *host);
/* As it is shown to people: without the port, if that is the default. */
void host_format(const struct listed_host *host, char out[PEER_NAME_SIZE]);
/* As a URL has it. */
void host_format_authority(const struct listed_host *host, char out[PEER_NAME_SIZE]);

#endif
