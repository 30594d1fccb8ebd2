#include "agent/accept/launcher.h"

#include <errno.h>

#include "common/base/array.h"
#include "common/base/text.h"

enum {
	SALLOC_WORDS = 8
};

int launcher_choose(const char *name, struct launcher *launcher, struct error *err)
{
	launcher->srun = name && text_equal(name, "srun");
	if (name && !launcher->srun && !text_equal(name, "ssh"))
		return error_set(err, -EINVAL, "--launcher is ssh or srun, not %s", name);
	return 0;
}

void print_quoted(FILE *out, const char *text)
{
	putc('\'', out);
	for (; *text; text++) {
		/* csh expands a ! even between quotes. */
		if (*text == '\'' || *text == '!')
			fprintf(out, "'\\%c'", *text);
		else
			putc(*text, out);
	}
	putc('\'', out);
}

/* ssh hands its words to the user's login shell, whichever that is. */
static void start_ssh(const struct launcher *launcher, struct crew *crew, size_t member,
		      const char *host, const char *script)
{
	char *command = NULL;
	size_t length;
	FILE *out = must(open_memstream(&command, &length));
	char patience[48];

	fputs("exec sh -c ", out);
	print_quoted(out, script);
	fclose(out);
	TEXT_FORMAT(patience, "-oConnectTimeout=%.0f", launcher->patience_seconds);
	crew_start(crew, member,
		   (const char *const[]){ "ssh", "-Tax", "-oBatchMode=yes",
					  "-oClearAllForwardings=yes", patience, "--", host,
					  command, NULL });
	free(command);
}

/*
 * A job or step for each host: one for all would wait for ever on a node that is down. The job is
 * salloc's, since srun's own --exclusive would confine the step to one processor.
 */
static void start_srun(const struct launcher *launcher, struct crew *crew, size_t member,
		       const char *host, const char *script)
{
	char patience[48];
	const char *const words[] = { "salloc",
				      "--quiet",
				      "--job-name=roceguard",
				      "--nodes=1",
				      "--nodelist",
				      host,
				      launcher->force ? "--oversubscribe" : "--exclusive",
				      patience,
				      "srun",
				      "--quiet",
				      "--job-name=roceguard",
				      "--nodes=1",
				      "--ntasks=1",
				      "--ntasks-per-node=1",
				      "--nodelist",
				      host,
				      "--overlap",
				      "--whole",
				      patience,
				      "--mpi=none",
				      "--propagate=NONE",
				      "--chdir=/",
				      "/bin/sh",
				      "-c",
				      script,
				      NULL };

	TEXT_FORMAT(patience, "--immediate=%.0f", launcher->patience_seconds);
	crew_start(crew, member, words + (getenv("SLURM_JOB_ID") ? SALLOC_WORDS : 0));
}

void launcher_start(const struct launcher *launcher, struct crew *crew, size_t member,
		    const char *host, const char *script)
{
	(launcher->srun ? start_srun : start_ssh)(launcher, crew, member, host, script);
}

bool launcher_was_refused(const struct ending *ending)
{
	static const char *const refusals[] = {
		"Unable to allocate", "nodes are busy",       "Permission denied",
		"Access denied",      "Connection closed by", "Host key verification failed"
	};

	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (strstr(ending->last_words, refusals[i]))
			return true;
	return false;
}
