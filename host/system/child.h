/* Runs another program and collects what it prints, within a deadline and a size. */
#ifndef ROCEGUARD_HOST_SYSTEM_CHILD_H
#define ROCEGUARD_HOST_SYSTEM_CHILD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/error.h"

struct child {
	const char *const *argv; /* argv[0] is an absolute path, unless it is the user's own */
	int64_t deadline_ns;     /* of the wait for it */
	int64_t kill_ns;         /* no earlier than the deadline; INT64_MAX is never */
	size_t output_limit;
	int inherited_fd; /* stays open in the program, so that a lock lasts as long as it does */
	bool users_own;   /* it is found by our PATH, has our environment, and its warnings are not
			     output */
};

/* Returns 0 with *output for the caller to free, or a negative errno unless it exits with 0. */
int child_run(const struct child *child, char **output, struct error *err);
/*
 * Starts it in a session of its own, which Ctrl-C does not reach and one signal ends, with those
 * as its standard descriptors; a negative one is /dev/null. Returns 0 or a negative errno.
 */
int child_start(const struct child *child, const int standard[3], pid_t *pid);
/* Sees to the programs that outlived their deadline: reaps them, or kills them once it is time. */
void child_reap(void);
/* Kills a child of fork(), and leaves it to child_reap(). */
void child_abandon(pid_t pid);
/* In such a child: closes every other descriptor, the standard ones too. */
void child_close_all_but(int kept);

#endif
