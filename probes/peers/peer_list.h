/* The hosts of a LIST, kept up to date from where it names, and this host's place among them. */
#ifndef ROCEGUARD_PROBES_PEERS_PEER_LIST_H
#define ROCEGUARD_PROBES_PEERS_PEER_LIST_H

#include "common/base/background.h"
#include "common/tuning/probe_tuning.h"
#include "probes/peers/host_list.h"
#include "probes/peers/http_client.h"

struct peer_list_reading;

/* Start with all zero but the first four. */
struct peer_list {
	struct background *background;
	struct http_client *client;
	const char *own_name;
	uint16_t own_port;

	char *source;
	host_list hosts;
	size_t self;                /* hosts.count if this host is not known to be listed */
	char alias[PEER_NAME_SIZE]; /* a listed name that has turned out to be ours */
	bool loaded;
	bool spent;        /* it came from a pipe, which would now give an empty list */
	unsigned failures; /* in a row; the last good list stays in force */
	struct error problem;

	int64_t read_ns;
	uint64_t digest;
	struct http_fetch *fetch;
	struct peer_list_reading *reading;
};

/* Takes a LIST and, if it is literal or a file, reads it now. Returns 0, or -EINVAL with err set.
 */
int peer_list_open(struct peer_list *peer_list, const char *source, struct error *err);
/* Takes another LIST, which peer_list_refresh() will read. */
void peer_list_switch(struct peer_list *peer_list, const char *source);
/* Starts to read the LIST again if it is older than `period_ns`. */
void peer_list_refresh(struct peer_list *peer_list, int64_t period_ns, int64_t now_ns);
void peer_list_close(struct peer_list *peer_list);

/* `name` is as host_format() gives it. */
void peer_list_learn_alias(struct peer_list *peer_list, const char *name);
/* The listed hosts but this one. */
size_t peer_list_others(const struct peer_list *peer_list);
/* The hosts to probe in that round; valid until the loop runs again. Returns how many. */
size_t peer_list_choose(const struct peer_list *peer_list, uint64_t round, unsigned fanout,
			const struct listed_host *chosen[MAX_FANOUT]);

#endif
