#include "host/system/privilege.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	NOBODY = 65534 /* for an image with no user database */
};

/* Queues and probe buffers are pinned memory, which only root may have beyond the limit. */
static void raise_memlock(void)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	if (setrlimit(RLIMIT_MEMLOCK, &limit) == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_MEMLOCK, &limit);
}

static int leave_root(struct error *err)
{
	const struct passwd *user = getpwnam("roceguard");
	uid_t uid;
	gid_t gid;

	if (!user || user->pw_uid == 0)
		user = getpwnam("nobody");
	uid = user ? user->pw_uid : NOBODY;
	gid = user ? user->pw_gid : NOBODY;
	if (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
		return error_system(err, -errno,
				    "cannot become user %u, which takes CAP_SETUID and CAP_SETGID",
				    uid);
	return 0;
}

int privilege_give_up(struct error *err)
{
	int rc = geteuid() == 0 ? leave_root(err) : 0;

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return rc;
}

int privilege_drop(struct error *err)
{
	pid_t parent = getppid();
	int rc;

	raise_memlock();
	rc = privilege_give_up(err);
	if (rc < 0)
		return rc;
	/* Last, because a change of user clears it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return getppid() == parent ? 0 : error_set(err, -ESRCH, "the parent process has ended");
}

uint64_t privilege_raise_descriptors(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0
		       ? limit.rlim_max
		       : limit.rlim_cur;
}
