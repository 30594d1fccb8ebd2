/* The hosts of a LIST, kept up to date from its file or URL, and this host's place among them. */
#ifndef ROCEGUARD_AGENT_MESH_ROSTER_H
#define ROCEGUARD_AGENT_MESH_ROSTER_H

#include "common/jobs.h"
#include "common/probe_tuning.h"
#include "exporters/http_client.h"
#include "probes/host_list.h"

struct roster_reading;

/* Start with all zero but the first four. */
struct roster {
	struct jobs *jobs;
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
	struct roster_reading *reading;
};

/* Takes a LIST and, unless it is a URL, reads it now. Returns 0, or -EINVAL with err set. */
int roster_open(struct roster *roster, const char *source, struct error *err);
/* Takes another LIST, which roster_refresh() will read. */
void roster_switch(struct roster *roster, const char *source);
/* Starts to read the LIST again if it is older than `period_ns`. */
void roster_refresh(struct roster *roster, int64_t period_ns, int64_t now_ns);
void roster_close(struct roster *roster);

/* `name` is as host_format() gives it. */
void roster_learn_alias(struct roster *roster, const char *name);
/* The listed hosts but this one. */
size_t roster_others(const struct roster *roster);
/* The hosts to probe in that round; valid until the loop runs again. Returns how many. */
size_t roster_choose(const struct roster *roster, uint64_t round, unsigned fanout,
		     const struct listed_host *chosen[MAX_FANOUT]);

#endif
