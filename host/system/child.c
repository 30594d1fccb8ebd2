#include "host/system/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#define POLL_NS (5 * NS_PER_MS)

struct straggler {
	pid_t pid;
	int64_t kill_ns;
};

static ARRAY(struct straggler) stragglers;

void child_reap(void)
{
	size_t kept = 0;

	array_each(straggler, &stragglers) {
		if (clock_now_ns() >= straggler->kill_ns)
			kill(-straggler->pid, SIGKILL);
		if (waitpid(straggler->pid, NULL, WNOHANG) == 0)
			stragglers.items[kept++] = *straggler;
	}
	stragglers.count = kept;
}

void child_abandon(pid_t pid)
{
	kill(pid, SIGKILL);
	*array_push(&stragglers) = (struct straggler){ pid, INT64_MAX };
	child_reap();
}

/* closefrom() needs glibc 2.34. */
void child_close_all_but(int kept)
{
	DIR *open_ones = opendir("/proc/self/fd");

	if (!open_ones)
		return;
	for (const struct dirent *entry; (entry = readdir(open_ones));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd != kept && fd != dirfd(open_ones))
			close(fd);
	}
	closedir(open_ones);
}

int child_start(const struct child *child, const int standard[3], pid_t *pid)
{
	static char *const environment[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C",
					     NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	sigset_t all;
	int error;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (standard[fd] < 0)
			posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
		else
			posix_spawn_file_actions_adddup2(&actions, standard[fd], fd);
	}
	posix_spawn_file_actions_adddup2(&actions, child->inherited_fd, child->inherited_fd);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	error = posix_spawnp(pid, child->argv[0], &actions, &attributes, (char *const *)child->argv,
			     child->users_own ? environ : environment);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return -error;
}

static size_t size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
}

static int await(const struct child *child, pid_t pid, int output_fd, int *status,
		 struct error *err)
{
	int rc = 0;

	while (rc == 0) {
		bool ended = waitpid(pid, status, WNOHANG) == pid;

		if (size_of(output_fd) > child->output_limit)
			rc = error_set(err, -EFBIG, "%s printed more than %zu KiB", child->argv[0],
				       child->output_limit / 1024);
		else if (!ended && clock_now_ns() >= child->deadline_ns)
			rc = error_set(err, -ETIME, "%s did not finish in time", child->argv[0]);
		if (ended)
			return rc;
		clock_sleep_ns(POLL_NS);
	}
	if (rc == -EFBIG)
		fcntl(output_fd, F_ADD_SEALS, F_SEAL_GROW);
	*array_push(&stragglers) = (struct straggler){ pid, child->kill_ns };
	child_reap();
	return rc;
}

static int collect(const struct child *child, int output_fd, int status, char **output,
		   struct error *err)
{
	size_t size = size_of(output_fd);
	char *text = must_alloc(size + 1, 1);
	const char *start;

	if (pread(output_fd, text, size, 0) >= 0 && status == 0) {
		*output = text;
		return 0;
	}
	start = text_trim(text);
	error_set(err, 0, "%s %s %d: %.*s", child->argv[0],
		  WIFEXITED(status) ? "exited with" : "died of signal",
		  WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
		  (int)strcspn(start, "\n"), start);
	free(text);
	return -EIO;
}

int child_run(const struct child *child, char **output, struct error *err)
{
	/* Not a pipe: a program that is left to run on must not die of SIGPIPE. */
	int output_fd = memfd_create("tool-output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int errors_fd = child->users_own
				? memfd_create("tool-errors", MFD_CLOEXEC | MFD_ALLOW_SEALING)
				: output_fd;
	int status = 0;
	pid_t pid = 0;
	int rc = output_fd < 0 || errors_fd < 0
			 ? -errno
			 : child_start(child, (int[]){ -1, output_fd, errors_fd }, &pid);

	if (rc < 0)
		error_system(err, rc, "cannot run %s", child->argv[0]);
	else
		rc = await(child, pid, output_fd, &status, err);
	if (rc == 0)
		rc = collect(child, status ? errors_fd : output_fd, status, output, err);
	if (errors_fd >= 0 && errors_fd != output_fd)
		close(errors_fd);
	if (output_fd >= 0)
		close(output_fd);
	return rc;
}
