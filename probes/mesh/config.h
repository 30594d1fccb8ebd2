/* How a mesh is to run. */
#ifndef ROCEGUARD_PROBES_MESH_CONFIG_H
#define ROCEGUARD_PROBES_MESH_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

enum mesh_run {
	MESH_ENDLESS, /* the daemon's: gentle, and with new peers in turn */
	MESH_CHECK,   /* until each path has had its share of probes */
	MESH_PING,    /* at a steady rate until mesh_stop() */
};

struct mesh_config {
	const char *peers; /* a LIST; NULL only answers */
	enum mesh_run run;
	int64_t deadline_ns;  /* of a bounded run: judge what there is by then */
	uint16_t listen_port; /* ours, to recognise this host in the LIST */
	bool answer;          /* false when a daemon on this host answers for it */
	bool tracing;         /* it traces flows that lose nothing; a MESH_PING, all of them */
	/* Called on the loop when a probe from that port is overdue. */
	void (*on_overdue)(void *context, const char *port);
	/* The same when a daemon's port has raised path.loss, and often while it hunts. */
	void (*on_loss)(void *context);
	void *context;
};

#endif
