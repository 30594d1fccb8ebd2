#include "agent/state/token_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "agent/daemon/peers_check.h"
#include "agent/state/tls_files.h"
#include "common/base/digest.h"
#include "common/base/text.h"
#include "host/system/file.h"
#include "host/system/runtime.h"

static int read_tokens(const char *path, struct tokens *tokens, struct error *err)
{
	char *bytes = NULL;
	size_t length = 0;
	int rc = file_read_named(path, MAX_TOKEN_FILE_BYTES, &bytes, &length);

	if (rc == -EFBIG)
		return error_set(err, rc, "%s: larger than %d KiB, so not a token file", path,
				 MAX_TOKEN_FILE_BYTES / 1024);
	if (rc < 0)
		return error_set(err, rc, "cannot read the token file %s: %s", path,
				 file_strerror(rc));
	rc = tokens_parse(path, bytes, length, tokens, err);
	free(bytes);
	return rc;
}

static const char *path_of(const struct options *options, const struct policy *policy)
{
	return options->token_file ? options->token_file : policy->token_file;
}

static int load(const struct options *options, struct policy *policy, struct error *err)
{
	const char *path = path_of(options, policy);
	int rc = path[0] ? read_tokens(path, &policy->tokens, err) : 0;

	if (rc < 0)
		policy->tokens = (struct tokens){ .withheld = *err };
	return rc;
}

static bool serves_or_asks(const char *command, const struct options *options)
{
	return options->peers || options->agent ||
	       (options->hosts && text_equal(command, "plan")) || text_equal(command, "daemon") ||
	       text_equal(command, "ping") || text_equal(command, "incidents") ||
	       (text_equal(command, "fabric") && !options->from);
}

int token_file_load_for(const char *command, const struct options *options, struct policy *policy,
			struct error *err)
{
	int rc = load(options, policy, err);
	bool malformed = rc == -EINVAL || rc == -EFBIG;

	/* `plan` is how a policy is tried before a reload. */
	return serves_or_asks(command, options) || (malformed && text_equal(command, "plan")) ? rc
											      : 0;
}

/* A signal has no answer, so the systemd unit waits for this note. A cause may quote the policy. */
static void leave_outcome(const char *cause)
{
	mode_t before = umask(077);

	runtime_write("reload", cause);
	umask(before);
}

int token_file_reload_with_policy(const char *path, const struct options *options,
				  struct policy *policy, struct policy_text *text,
				  struct error *err)
{
	struct policy *fresh = must_alloc(1, sizeof(*fresh));
	int rc = policy_file_load(path, fresh, text, err);

	if (rc == 0)
		rc = load(options, fresh, err);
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

uint64_t token_file_stamp_with_policy(const struct options *options, const struct policy *policy)
{
	return add_stamp(add_stamp(DIGEST_START, path_of(options, policy)),
			 options->policy_path ? options->policy_path : DEFAULT_POLICY_PATH);
}
