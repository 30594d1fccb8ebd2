/* Lists of hosts, as people and their tools write them. Pure. */
#ifndef ROCEGUARD_PROBES_PEERS_HOST_LIST_H
#define ROCEGUARD_PROBES_PEERS_HOST_LIST_H

#include <stdint.h>

#include "probes/peers/hosts.h"

enum {
	MAX_HOST_LIST_BYTES = 4 * 1024 * 1024
};

/*
 * Reads hosts split by commas, spaces or lines, an MPI host file, the JSON of Prometheus service
 * discovery, or a form in host_forms.h, into an empty list. Returns 0, or -EINVAL with err set and
 * the list empty.
 */
int host_list_parse(const char *text, size_t length, host_list *hosts, struct error *err);
/* These are of a LIST as the user gave it. */
bool host_list_is_url(const char *source);
/* The name whose addresses it stands for; or NULL. */
const char *host_list_dns_name(const char *source);
bool host_list_is_slurm(const char *source);
/* It has the hosts in it, and does not say where to find them. */
bool host_list_is_literal(const char *source);

#endif
