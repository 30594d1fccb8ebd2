#include "agent/daemon/peers_check.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "host/system/file.h"
#include "host/system/privilege.h"
#include "probes/peers/peer_list.h"

/* Longer than it waits for a file. */
#define TRIAL_NS (15 * NS_PER_S)

static int read_as_watcher(const char *peers, int cause_fd)
{
	struct peer_list peer_list = { .own_name = "" };
	struct error cause = { "" };
	struct stat status;

	/* To try a FIFO would take its list away from the watcher. */
	if (peers[0] == '@' && stat(peers + 1, &status) == 0 && S_ISFIFO(status.st_mode))
		return EXIT_SUCCESS;
	if (privilege_give_up(&cause) == 0 && peer_list_open(&peer_list, peers, &cause) == 0)
		return EXIT_SUCCESS;
	file_write_all(cause_fd, cause.text, strlen(cause.text));
	return EXIT_FAILURE;
}

/* It runs as the watcher's user, who could stop it. */
static int await(pid_t child)
{
	int64_t deadline_ns = clock_now_ns() + TRIAL_NS;
	int status = -1;

	while (waitpid(child, &status, WNOHANG) == 0) {
		if (clock_now_ns() > deadline_ns)
			kill(child, SIGKILL);
		clock_sleep_ns(10 * NS_PER_MS);
	}
	return status;
}

int peers_try(const struct policy *policy, struct error *err)
{
	struct error cause = { "" };
	int status = -1;
	pid_t child;
	int ends[2];

	if (policy->peers[0] != '@' && !(policy->peers[0] && host_list_is_literal(policy->peers)))
		return 0;
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_set(err, -EINVAL, "cannot try the peers: %s", strerror(errno));
	child = fork();
	if (child == 0)
		_exit(read_as_watcher(policy->peers, ends[1]));
	if (child > 0)
		status = await(child);
	(void)!read(ends[0], cause.text, sizeof(cause.text) - 1);
	close(ends[0]);
	close(ends[1]);
	if (status == 0)
		return 0;
	return error_set(err, -EINVAL, "%s: %s", policy->source,
			 cause.text[0] ? cause.text : "the peers could not be tried");
}
