#include "agent/state/token_file.h"

#include <errno.h>

#include "common/base/text.h"
#include "host/system/file.h"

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

const char *token_file_path(const struct options *options, const struct policy *policy)
{
	return options->token_file ? options->token_file : policy->token_file;
}

int token_file_load(const struct options *options, struct policy *policy, struct error *err)
{
	const char *path = token_file_path(options, policy);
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
	int rc = token_file_load(options, policy, err);
	bool malformed = rc == -EINVAL || rc == -EFBIG;

	/* `plan` is how a policy is tried before a reload. */
	return serves_or_asks(command, options) || (malformed && text_equal(command, "plan")) ? rc
											      : 0;
}
