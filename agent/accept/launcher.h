/* Starts a shell command on a host through the site's own ssh or srun. */
#ifndef ROCEGUARD_AGENT_ACCEPT_LAUNCHER_H
#define ROCEGUARD_AGENT_ACCEPT_LAUNCHER_H

#include <stdio.h>

#include "agent/accept/crew.h"
#include "common/base/error.h"

struct launcher {
	bool srun;
	bool force;              /* srun shares nodes that other jobs have */
	double patience_seconds; /* for a host to be reached, or given */
};

/* `name` is --launcher's, or NULL. Returns 0 or -EINVAL. */
int launcher_choose(const char *name, struct launcher *launcher, struct error *err);
/* `script` is one line for sh. The host's name reaches no shell. */
void launcher_start(const struct launcher *launcher, struct crew *crew, size_t member,
		    const char *host, const char *script);
/* Slurm or a living host said no, which shows no fault of that host. */
bool launcher_was_refused(const struct ending *ending);
/* As one word for a shell. */
void print_quoted(FILE *out, const char *text);

#endif
