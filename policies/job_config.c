#include "policies/job_config.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

const char *job_library_name(enum job_library library)
{
	static const char *const names[] = { "NCCL", "RCCL", "UCX" };

	return names[library];
}

const char *job_system_file(enum job_library library)
{
	static const char *const paths[] = { "/etc/nccl.conf", "/etc/rccl.conf",
					     "/etc/ucx/ucx.conf" };

	return paths[library];
}

const char *job_variable(enum job_library library, enum job_key key)
{
	static const char *const names[JOB_KEY_COUNT][2] = {
		[JOB_DEVICES] = { "NCCL_IB_HCA", "UCX_NET_DEVICES" },
		[JOB_TOS] = { "NCCL_IB_TC", "UCX_IB_TRAFFIC_CLASS" },
		[JOB_SL] = { "NCCL_IB_SL", "UCX_IB_SL" },
		[JOB_GID_INDEX] = { "NCCL_IB_GID_INDEX", "UCX_IB_GID_INDEX" },
		[JOB_ADDRESS_FAMILY] = { "NCCL_IB_ADDR_FAMILY", NULL },
		[JOB_DISABLE] = { "NCCL_IB_DISABLE", NULL },
	};

	return names[key][library == LIBRARY_UCX];
}

/* JOB_KEY_COUNT if it is none of ours. */
static enum job_key key_of(enum job_library library, const char *name)
{
	enum job_key key = 0;

	while (key < JOB_KEY_COUNT &&
	       !(job_variable(library, key) && text_equal(job_variable(library, key), name)))
		key++;
	return key;
}

static void take(struct job_config *config, const char *source, const char *name, const char *text,
		 bool replace)
{
	enum job_key key = key_of(config->library, name);
	bool ucx = config->library == LIBRARY_UCX;
	struct job_value *value = &config->values[key];

	if (!text_starts_with(name, ucx ? "UCX_" : "NCCL_"))
		return;
	config->configured = true;
	if (key == JOB_KEY_COUNT) {
		if (ucx && strstr(name, "_TRAFFIC_CLASS"))
			TEXT_FORMAT(config->unjudged, "%s in %s", name, source);
	} else if (!value->source[0] || (replace && text_equal(value->source, source))) {
		/* Copying would turn the white space that numbers may start with into an escape. */
		TEXT_COPY(value->text, text + (key == JOB_DEVICES ? 0 : strspn(text, " \t")));
		TEXT_COPY(value->source, source);
	}
}

void job_take_variables(struct job_config *config, char *const variables[])
{
	for (char *const *variable = variables; *variable; variable++) {
		const char *equals = strchr(*variable, '=');
		char name[64];

		if (!equals)
			continue;
		TEXT_FORMAT(name, "%.*s", (int)(equals - *variable), *variable);
		take(config, "the environment", name, equals + 1, false);
	}
}

/* pam_env allows "export" and quotes, and its last line wins. */
void job_take_login_file(struct job_config *config, const char *path, char *text)
{
	while (text) {
		char *value = text_trim(strsep(&text, "\n"));
		char *name = strsep(&value, "=");

		if (!value)
			continue;
		if (text_starts_with(name, "export "))
			name += strlen("export ");
		value += strspn(value, "\"'");
		value[strcspn(value, "\"'#")] = '\0';
		take(config, path, name, value, true);
	}
}

/* NCCL neither trims nor unquotes, and its first line wins. */
static void take_nccl_file(struct job_config *config, const char *path, char *text)
{
	while (text) {
		char *value = strsep(&text, "\r\n");
		const char *name = strsep(&value, "=");

		if (value)
			take(config, path, name, value, false);
	}
}

static void cut_ini_comment(char *line)
{
	for (char *mark = strchr(line, ';'); mark; mark = strchr(mark + 1, ';')) {
		if (mark == line || mark[-1] == ' ' || mark[-1] == '\t') {
			*mark = '\0';
			return;
		}
	}
}

/* An INI file whose last line wins. A section may hold only for some CPUs or products. */
static void take_ucx_file(struct job_config *config, const char *path, char *text)
{
	bool conditional = false;

	while (text) {
		char *value = strsep(&text, "\n");
		const char *name;

		cut_ini_comment(value);
		name = text_trim(strsep(&value, "=:"));
		if (name[0] == '[')
			conditional = false;
		else if (text_starts_with(name, "CPU ") || text_equal(name, "Product name"))
			conditional = true;
		else if (value && !conditional)
			take(config, path, name, text_trim(value), true);
		else if (value && key_of(config->library, name) != JOB_KEY_COUNT)
			TEXT_FORMAT(config->unjudged, "%s in a conditional section of %s", name,
				    path);
	}
}

void job_take_own_file(struct job_config *config, const char *path, char *text)
{
	config->has_file = true;
	config->configured = true;
	if (config->library == LIBRARY_UCX)
		take_ucx_file(config, path, text);
	else
		take_nccl_file(config, path, text);
}

int64_t job_number(const struct job_config *config, enum job_key key)
{
	const struct job_value *value = &config->values[key];
	bool ucx = config->library == LIBRARY_UCX;
	long long number;
	char *end;

	if (!value->source[0] || (ucx ? !strcasecmp(value->text, "auto") : !value->text[0]))
		return JOB_AUTO;
	/* Both stop at the first stray character: to NCCL, "106" with its quotes is 0. */
	errno = 0;
	number = strtoll(value->text, &end, ucx ? 10 : 0);
	if (ucx)
		return errno || end == value->text || number < 0 ? JOB_INVALID : number;
	return errno || number < 0 ? JOB_AUTO : number;
}

static bool nccl_entry_matches(char *entry, bool exact, const char *rdma, uint32_t port)
{
	const char *device = strsep(&entry, ":");

	if (!device[0] || !(exact ? text_equal(rdma, device) : text_starts_with(rdma, device)))
		return false;
	return !entry || !entry[0] || entry[0] == ':' || strtol(entry, NULL, 10) == (long)port;
}

static bool ucx_entry_matches(const char *entry, const char *rdma, uint32_t port)
{
	char name[128];

	TEXT_FORMAT(name, "%s:%u", rdma, port);
	return text_equal(entry, "all") || !fnmatch(entry, name, 0) || !fnmatch(entry, rdma, 0);
}

bool job_selects(const struct job_config *config, const char *rdma, uint32_t port)
{
	bool ucx = config->library == LIBRARY_UCX;
	char list[JOB_VALUE_SIZE];
	char *rest = list;
	bool excluding;
	bool exact;

	if (job_number(config, JOB_DISABLE) > 0)
		return false;
	TEXT_COPY(list, config->values[JOB_DEVICES].text);
	excluding = rest[0] == '^';
	rest += excluding;
	exact = !ucx && rest[0] == '=';
	rest += exact;
	if (!rest[strspn(rest, ",")])
		return !excluding;
	while (rest) {
		char *entry = strsep(&rest, ",");

		if (ucx ? ucx_entry_matches(entry, rdma, port)
			: nccl_entry_matches(entry, exact, rdma, port))
			return !excluding;
	}
	return excluding;
}
