#include "agent/state/tls_files.h"

#include <errno.h>

#include "common/base/encoding.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "host/system/file.h"

enum {
	/* Less than a system's bundle of public authorities, which would admit anyone. */
	MAX_PEM_BYTES = 64 * 1024
};

static char *in_force[TLS_PART_COUNT];

static int read_pem(const char *path, char **pem, struct error *err)
{
	const char *problem;
	char *bytes = NULL;
	size_t length = 0;
	int rc = file_read_whole(path, MAX_PEM_BYTES, &bytes, &length);

	if (rc == -EFBIG)
		return error_set(err, rc, "%s: larger than %d KiB", path, MAX_PEM_BYTES / 1024);
	if (rc < 0)
		return error_set(err, rc, "cannot read %s, which \"tls\" names: %s", path,
				 file_strerror(rc));
	*pem = encoding_decode(bytes, length, &problem);
	free(bytes);
	return *pem ? 0 : error_set(err, -EINVAL, "%s is not PEM: it %s", path, problem);
}

/* Returns 1 if they differ from those in force, 0 if not, or a negative errno. */
static int load(const struct tls_paths *paths, struct error *err)
{
	char *pem[TLS_PART_COUNT] = { 0 };
	bool differs = false;
	int rc = 0;

	for (enum tls_part part = 0; part < TLS_PART_COUNT && rc == 0; part++) {
		if (paths->of[part][0])
			rc = read_pem(paths->of[part], &pem[part], err);
		differs |= !pem[part] != !in_force[part] ||
			   (pem[part] && !text_equal(pem[part], in_force[part]));
	}
	if (rc == 0 && differs)
		rc = tls_install(paths, (const char *const *)pem, err);
	for (enum tls_part part = 0; part < TLS_PART_COUNT; part++) {
		free(rc == 0 ? in_force[part] : pem[part]);
		in_force[part] = rc == 0 ? pem[part] : in_force[part];
	}
	if (rc == 0 && differs && tls_own_problem())
		log_warning("the certificate in %s %s", paths->of[TLS_CERT], tls_own_problem());
	return rc < 0 ? rc : differs;
}

int tls_files_load(const struct tls_paths *paths, struct error *err)
{
	int rc;

	if (paths->of[TLS_CA][0] && !paths->of[TLS_CERT][0])
		return error_set(err, -EINVAL, "to serve, \"tls\" needs cert_file and key_file");
	rc = load(paths, err);
	return rc < 0 ? rc : 0;
}

/* Only root may be able to read the key, and the token opens as much. */
static int load_for_client(const struct policy *policy, struct error *err)
{
	struct tls_paths paths = policy->tls;
	int rc = load(&paths, err);

	if (rc == -EACCES && policy->tokens.count) {
		paths.of[TLS_CERT][0] = paths.of[TLS_KEY][0] = '\0';
		rc = load(&paths, err);
	}
	return rc < 0 ? rc : 0;
}

int tls_files_load_for(const char *command, const struct options *options,
		       const struct policy *policy, struct error *err)
{
	bool is_top = text_equal(command, "top");
	bool is_plan = text_equal(command, "plan");
	int rc;

	if (options->peers || options->agent || options->serve || text_equal(command, "daemon"))
		return tls_files_load(&policy->tls, err);
	if ((is_top && options->operand) || (is_plan && options->hosts) ||
	    (text_equal(command, "fabric") && !options->from) || text_equal(command, "ping") ||
	    text_equal(command, "trace") || text_equal(command, "incidents"))
		return load_for_client(policy, err);
	if (!is_top && !is_plan && !text_equal(command, "bundle"))
		return 0;
	/* These have work without a daemon; and `plan` is how a policy is tried before a reload. */
	rc = load_for_client(policy, err);
	if (rc == -EINVAL && is_plan)
		return rc;
	if (rc < 0)
		log_warning("%s", err->text);
	return 0;
}

bool tls_files_follow(const struct tls_paths *paths)
{
	static struct error logged;
	struct error err = { "" };
	int rc = load(paths, &err);

	if (rc < 0 && !text_equal(err.text, logged.text))
		log_error("%s; the old certificates stay in force", err.text);
	logged = err;
	if (rc > 0)
		log_info("certificates reloaded");
	return rc > 0;
}

struct json_object *tls_files_to_json(void)
{
	struct json_object *list = must(json_object_new_array());

	for (enum tls_part part = 0; part < TLS_PART_COUNT; part++)
		json_object_array_add(
			list, in_force[part] ? must(json_object_new_string(in_force[part])) : NULL);
	return list;
}

void tls_files_take_json(const struct tls_paths *paths, struct json_object *json)
{
	const char *pem[TLS_PART_COUNT];
	struct error err;

	for (enum tls_part part = 0; part < TLS_PART_COUNT; part++)
		pem[part] = json_object_get_string(json_object_array_get_idx(json, part));
	if (tls_install(paths, pem, &err) < 0)
		log_error("%s", err.text);
}
