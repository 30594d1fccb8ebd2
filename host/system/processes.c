#include "host/system/processes.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "host/system/file.h"

enum {
	MAX_CHILDREN_BYTES = 1 << 20
};

typedef ARRAY(pid_t) pid_list;

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* They are most of a large host's processes, and one read lists them all. */
static pid_list kernel_threads(void)
{
	pid_list pids = { 0 };
	char command[32];
	char *text = NULL;
	size_t length;
	char *rest;

	if (file_read_text(command, sizeof(command), "/proc/2/comm") < 0 ||
	    !text_equal(command, "kthreadd") ||
	    file_read_whole("/proc/2/task/2/children", MAX_CHILDREN_BYTES, &text, &length) < 0)
		return pids;
	for (pid_t pid = (pid_t)strtol(text, &rest, 10); pid > 0;
	     pid = (pid_t)strtol(rest, &rest, 10))
		*array_push(&pids) = pid;
	free(text);
	array_sort(&pids, compare_pids);
	return pids;
}

void processes_each(process_fn *visit, void *context)
{
	DIR *processes = opendir("/proc");
	pid_list skipped;

	if (!processes)
		return;
	skipped = kernel_threads();
	for (const struct dirent *entry; (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		char command[32];

		if (pid <= 0 || (skipped.count && bsearch(&pid, skipped.items, skipped.count,
							  sizeof(pid), compare_pids)))
			continue;
		if (file_read_text(command, sizeof(command), "/proc/%d/comm", pid) >= 0)
			visit(context, pid, command);
	}
	array_free(&skipped);
	closedir(processes);
}

double processors_busy_seconds(void)
{
	enum {
		IDLE = 3,
		IOWAIT,
		SOFTIRQ = 6
	};
	uint64_t ticks = 0;
	char line[256];
	char *at = line + strlen("cpu ");

	if (file_read_text(line, sizeof(line), "/proc/stat") < 0 || !text_starts_with(line, "cpu "))
		return NAN;
	for (int column = 0; column <= SOFTIRQ; column++) {
		uint64_t spent = strtoull(at, &at, 10);

		ticks += column == IDLE || column == IOWAIT ? 0 : spent;
	}
	return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}
