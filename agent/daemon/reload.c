#include "agent/daemon/reload.h"

#include <sys/stat.h>

#include "agent/daemon/peers_check.h"
#include "agent/state/tls_files.h"
#include "agent/state/token_file.h"
#include "common/base/array.h"
#include "common/base/digest.h"
#include "host/system/runtime.h"

/* A signal has no answer, so the systemd unit waits for this note. A cause may quote the policy. */
static void leave_outcome(const char *cause)
{
	mode_t before = umask(077);

	runtime_write("reload", cause);
	umask(before);
}

int reload_files(const char *path, const struct options *options, struct policy *policy,
		 struct policy_text *text, struct error *err)
{
	struct policy *fresh = must_alloc(1, sizeof(*fresh));
	int rc = policy_file_load(path, fresh, text, err);

	if (rc == 0)
		rc = token_file_load(options, fresh, err);
	if (rc == 0 && !options->peers)
		rc = peers_try(fresh, err);
	if (rc == 0)
		rc = tls_files_load(&fresh->tls, err);
	if (rc == 0)
		*policy = *fresh;
	free(fresh);
	leave_outcome(rc < 0 ? err->text : "");
	return rc;
}

static uint64_t add_stamp(uint64_t digest, const char *path)
{
	struct stat status = { 0 };

	stat(path, &status);
	digest = digest_more(digest, &status.st_ino, sizeof(status.st_ino));
	return digest_more(digest, &status.st_ctim, sizeof(status.st_ctim));
}

uint64_t reload_stamp(const struct options *options, const struct policy *policy)
{
	return add_stamp(add_stamp(DIGEST_START, token_file_path(options, policy)),
			 options->policy_path ? options->policy_path : DEFAULT_POLICY_PATH);
}
