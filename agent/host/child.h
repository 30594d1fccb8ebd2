/* Runs another program and collects what it prints, within a deadline and a size. */
#ifndef ROCEGUARD_AGENT_HOST_CHILD_H
#define ROCEGUARD_AGENT_HOST_CHILD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

struct child {
	const char *const *argv; /* argv[0] is an absolute path */
	int64_t deadline_ns;
	size_t output_limit;
	int inherited_fd; /* stays open in the program, so that a lock lasts as long as it does */
	bool never_kill;
};

/* Returns 0 with *output for the caller to free, or a negative errno unless it exits with 0. */
int child_run(const struct child *child, char **output, struct error *err);

#endif
