/* From a policy's text to struct policy: the JSON itself, and the keys about the whole host. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/json/parse.h"
#include "policies/file/field.h"
#include "policies/file/policy.h"
#include "policies/file/port_keys.h"
#include "policies/file/switch_names.h"
#include "policies/file/write.h"

enum {
	POLICY_VERSION = 1,
	MOST_TUNABLES = 64,
	MOST_VALUES = 10000,
	MOST_PORTS = 1024
};

static int read_mode(const struct field *field, struct policy *policy)
{
	uint32_t mode = 0;
	int rc = field_choice(field, (const char *const[]){ "observe", "enforce", NULL }, &mode);

	policy->enforce = mode;
	return rc;
}

static int read_firmware(const struct field *field, struct policy *policy)
{
	uint32_t ignore = 0;
	int rc = field_choice(field, (const char *const[]){ "check", "ignore", NULL }, &ignore);

	policy->ignore_firmware = ignore;
	return rc;
}

static int read_ports(const struct field *field, struct policy *policy)
{
	int rc = field_only_keys(field, (const char *const[]){ "match", "expect", NULL });
	struct field member;

	if (rc == 0 && field_member(field, "match", &member))
		rc = field_patterns(&member, &policy->match);
	if (rc == 0 && field_member(field, "expect", &member) && !field_is(&member, "ignore"))
		rc = field_integer(&member, 0, MOST_PORTS, &policy->expected_ports);
	return rc;
}

static int read_tools(const struct field *field, struct policy *policy)
{
	int rc = field_only_keys(field, (const char *const[]){ "directory", "timeout", NULL });
	struct field member;

	if (rc == 0 && field_member(field, "directory", &member)) {
		rc = field_text(&member, policy->tool_directory, sizeof(policy->tool_directory));
		if (rc == 0 && policy->tool_directory[0] != '/')
			return field_expected(&member, "an absolute path");
	}
	if (rc == 0 && field_member(field, "timeout", &member))
		rc = field_integer(&member, 1, 300, &policy->tool_timeout_seconds);
	return rc;
}

static int read_token_file(const struct field *field, struct policy *policy)
{
	int rc = field_text(field, policy->token_file, sizeof(policy->token_file));

	/* Without the value, which may be the token itself. */
	if (rc < 0 || policy->token_file[0] != '/')
		return field_fail(field,
				  "expected the absolute path of a file that holds the token");
	return 0;
}

static int read_tls(const struct field *field, struct policy *policy)
{
	static const char *const keys[] = { "cert_file", "key_file", "ca_file", NULL };
	struct tls_paths *paths = &policy->tls;
	struct field member;

	if (field_only_keys(field, keys) < 0)
		return -EINVAL;
	/* Without the value, which may be the key itself. */
	for (enum tls_part part = 0; part < TLS_PART_COUNT; part++)
		if (field_member(field, keys[part], &member) &&
		    (field_text(&member, paths->of[part], sizeof(paths->of[part])) < 0 ||
		     paths->of[part][0] != '/'))
			return field_fail(&member, "expected the absolute path of a PEM file");
	if (!paths->of[TLS_CA][0] || !paths->of[TLS_CERT][0] != !paths->of[TLS_KEY][0])
		return field_fail(field,
				  "needs ca_file, and both cert_file and key_file or neither");
	return 0;
}

static int read_peers(const struct field *field, struct policy *policy)
{
	if (!json_object_is_type(field->value, json_type_array))
		return field_text(field, policy->peers, sizeof(policy->peers));
	for (size_t i = 0; i < json_object_array_length(field->value); i++) {
		struct field element = field_element(field, i);
		char peer[sizeof(policy->peers)];
		int rc = field_text(&element, peer, sizeof(peer));

		if (rc < 0)
			return rc;
		if (strlen(policy->peers) + strlen(peer) + 2 > sizeof(policy->peers))
			return field_fail(field,
					  "longer than %zu characters; use ranges or \"@FILE\"",
					  sizeof(policy->peers) - 1);
		TEXT_APPEND(policy->peers, "%s%s", i ? "," : "", peer);
	}
	return 0;
}

static int read_allow(const struct field *field, struct policy *policy)
{
	struct access *access = &policy->access;
	bool is_list = json_object_is_type(field->value, json_type_array);
	int rc = 0;

	access->count = is_list ? json_object_array_length(field->value) : 1;
	if (access->count > MAX_ALLOWED_SUBNETS)
		return field_fail(field, "more than %d subnets", MAX_ALLOWED_SUBNETS);
	for (size_t i = 0; i < access->count && rc == 0; i++) {
		struct field element = is_list ? field_element(field, i) : *field;

		rc = field_subnet(&element, &access->subnets[i]);
	}
	return rc;
}

static int read_severity(const struct field *field, struct policy *policy)
{
	const char *const levels[] = { status_name(STATUS_WARN), status_name(STATUS_FAIL), NULL };
	const char *ids[FINDING_ID_COUNT + 1] = { 0 };
	int rc;

	for (enum finding_id id = 0; id < FINDING_ID_COUNT; id++)
		ids[id] = finding_kinds[id].name;
	rc = field_only_keys(field, ids);
	for (enum finding_id id = 0; id < FINDING_ID_COUNT && rc == 0; id++) {
		struct field member;
		uint32_t level = 0;

		if (!field_member(field, ids[id], &member))
			continue;
		rc = field_choice(&member, levels, &level);
		policy->severity[id] = STATUS_WARN + level;
	}
	return rc;
}

static int read_tunables(const struct field *field, const struct tunable *table, void *section)
{
	const char *keys[MOST_TUNABLES + 1] = { 0 };
	struct field member;
	int rc;

	for (size_t i = 0; i < MOST_TUNABLES && table[i].key; i++)
		keys[i] = table[i].key;
	rc = field_only_keys(field, keys);
	for (const struct tunable *row = table; row->key && rc == 0; row++)
		if (field_member(field, row->key, &member))
			rc = field_number(&member, row->min, row->max, tunable_field(row, section));
	return rc;
}

static int read_thresholds(const struct field *field, struct policy *policy)
{
	return read_tunables(field, threshold_tunables, &policy->thresholds);
}

static int read_probes(const struct field *field, struct policy *policy)
{
	return read_tunables(field, probe_tunables, &policy->probes);
}

static int read_cross_rail(const struct field *field, struct policy *policy)
{
	uint32_t wanted = 0;
	int rc = field_switch(field, &wanted);

	policy->probes.cross_rail = wanted;
	return rc;
}

static int read_waivers(const struct field *field, struct policy *policy)
{
	return waivers_read(field, &policy->waivers);
}

static int read_switch(const struct field *field, struct policy *policy)
{
	return switch_policy_read(field, &policy->switches);
}

static int read_switches(const struct field *field, struct policy *policy)
{
	return switch_names_read(field, &policy->switch_names);
}

static int read_load(const struct field *field, struct policy *policy)
{
	return read_tunables(field, load_tunables, &policy->load);
}

static int read_overrides(const struct field *field, struct policy *policy)
{
	int rc = 0;

	if (!json_object_is_type(field->value, json_type_array))
		return field_expected(field, "a list of objects, each with \"match\"");
	policy->override_count = json_object_array_length(field->value);
	if (policy->override_count > MAX_OVERRIDES)
		return field_fail(field, "more than %d overrides", MAX_OVERRIDES);
	for (size_t i = 0; i < policy->override_count && rc == 0; i++) {
		struct policy_override *override = &policy->overrides[i];
		struct field element = field_element(field, i);
		struct field match;

		override->port = policy->port;
		rc = port_keys_read(&element, (const char *const[]){ "match", NULL },
				    &override->port);
		if (rc == 0 && !field_member(&element, "match", &match))
			return field_fail(&element,
					  "needs \"match\", to say which ports it is for");
		if (rc == 0)
			rc = field_patterns(&match, &override->match);
	}
	return rc;
}

static const struct {
	const char *name;
	int (*read)(const struct field *field, struct policy *policy);
} host_keys[] = {
	{ "mode", read_mode },
	{ "ports", read_ports },
	{ "overrides", read_overrides },
	{ "peers", read_peers },
	{ "severity", read_severity },
	{ "thresholds", read_thresholds },
	{ "probes", read_probes },
	{ "load", read_load },
	{ "firmware", read_firmware },
	{ "tools", read_tools },
	{ "token_file", read_token_file },
	{ "tls", read_tls },
	{ "allow", read_allow },
	{ "waivers", read_waivers },
	{ "cross_rail", read_cross_rail },
	{ "switch", read_switch },
	{ "switches", read_switches },
};

static int read_document(const struct field *root, struct policy *policy)
{
	const char *keys[COUNT_OF(host_keys) + 2] = { "version" };
	uint32_t version = POLICY_VERSION;
	struct field member;
	int rc = 0;

	/* First, since a later version's keys would otherwise be called misspelt. */
	if (field_member(root, "version", &member))
		rc = field_integer(&member, 1, INT32_MAX, &version);
	if (rc == 0 && version != POLICY_VERSION)
		return field_fail(&member, "version %u needs a newer roceguard; this one reads %d",
				  version, POLICY_VERSION);
	for (size_t i = 0; i < COUNT_OF(host_keys); i++)
		keys[i + 1] = host_keys[i].name;
	if (rc == 0)
		rc = port_keys_read(root, keys, &policy->port);
	for (size_t i = 0; i < COUNT_OF(host_keys) && rc == 0; i++)
		if (field_member(root, host_keys[i].name, &member))
			rc = host_keys[i].read(&member, policy);
	return rc;
}

/* Those that policy_ports_to_json() leaves out. */
static const char *const daemon_keys[] = { "peers", "severity",   "thresholds", "probes", "load",
					   "allow", "token_file", "cross_rail", "switch" };

/* FNV-1a. It tells mistakes apart, and libcrypto would take longer to start than an apply to run.
 */
static uint64_t hash(uint64_t sum, const char *text)
{
	do
		sum = (sum ^ (uint8_t)tolower((unsigned char)*text)) * UINT64_C(0x100000001b3);
	while (*text++);
	return sum ^ sum >> 29;
}

/* Members are added up, so that their order does not count. */
static uint64_t hash_value(uint64_t path, struct json_object *value)
{
	uint64_t sum = 0;
	char number[32];

	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreach(value, key, member)
			sum += hash_value(hash(path, key), member);
		return sum + hash(path, "{}");
	}
	if (json_object_is_type(value, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(value); i++)
			path = hash_value(path, json_object_array_get_idx(value, i));
		return hash(path, "[]");
	}
	if (!json_object_is_type(value, json_type_int) &&
	    !json_object_is_type(value, json_type_double))
		return hash(path, value ? json_object_get_string(value) : "");
	TEXT_FORMAT(number, "%.15g", json_object_get_double(value));
	return hash(path, number);
}

/* A short name for what the policy says, by which hosts can be compared. Layout, comments, letter
 * case and the order of keys do not count; nor do the mode, waivers and tls, which are each host's
 * own, nor the names of switches, which change nothing on it. */
static void policy_digest(const struct field *root, struct policy *policy)
{
	const uint64_t start = UINT64_C(0xcbf29ce484222325);
	struct json_object *ports = policy_ports_to_json(policy);
	uint64_t sum = hash_value(start, ports);
	struct field member;

	for (size_t i = 0; i < COUNT_OF(daemon_keys); i++)
		if (field_member(root, daemon_keys[i], &member))
			sum += hash_value(hash(start, daemon_keys[i]), member.value);
	TEXT_FORMAT(policy->digest, "%016" PRIx64, sum);
	json_object_put(ports);
}

static int parse_json(const char *source, char *text, struct json_object **root, struct error *err)
{
	struct json_limits limits = { MAX_POLICY_DEPTH, MOST_VALUES };
	struct error cause = { "the file is empty; the smallest policy is {}" };
	const char *lone_return = strchr(text, '\r');
	const char *unclosed = json_text_blank_comments(text);
	const char *at;

	/* Blanking has overwritten it, if it is in a comment. */
	if (lone_return && *lone_return != '\r')
		log_warning("%s:%u: a lone CR does not end this comment", source,
			    line_at(text, (size_t)(lone_return - text)));
	if (unclosed) {
		error_set(err, -EINVAL, "%s:%u: a comment is never closed", source,
			  line_at(text, (size_t)(unclosed - text)));
		text[unclosed - text] = '\0';
	}
	at = text_trim(text);
	if (*at && json_text_whole(&at, limits, root, &cause) == 0) {
		if (unclosed)
			log_warning("%s", err->text);
		return 0;
	}
	return unclosed ? -EINVAL
			: error_set(err, -EINVAL, "%s:%u: %s", source,
				    line_at(text, (size_t)(at - text)), cause.text);
}

static int parse_text(const char *source, char *text, struct policy *policy, struct error *err)
{
	struct document document = { .source = source, .err = err };
	struct field root = { .document = &document };
	const struct key_line *repeated = NULL;
	unsigned first_line = 0;
	int rc = parse_json(source, text, &root.value, err);

	if (rc == 0) {
		key_lines_scan(text, &document.keys);
		repeated = key_lines_repeated(&document.keys, &first_line);
	}
	if (repeated)
		rc = error_set(err, -EINVAL,
			       "%s:%u: %s: repeated key, first on line %u; keep one of them",
			       source, repeated->line, repeated->path, first_line);
	if (rc == 0)
		rc = read_document(&root, policy);
	if (rc == 0)
		policy_digest(&root, policy);
	array_free(&document.keys);
	json_object_put(root.value);
	return rc;
}

int policy_parse(const char *source, const char *text, size_t length, struct policy *policy,
		 struct error *err)
{
	const char *problem = NULL;
	struct policy *parsed;
	char *copy;
	int rc;

	if (length > MAX_POLICY_BYTES)
		return error_set(err, -EINVAL, "%s: larger than %d KiB", source,
				 MAX_POLICY_BYTES / 1024);
	copy = encoding_decode(text, length, &problem);
	if (!copy)
		return error_set(err, -EINVAL, "%s: %s", source, problem);
	parsed = must_alloc(1, sizeof(*parsed));
	policy_init(parsed);
	TEXT_COPY(parsed->source, source);
	rc = parse_text(source, copy, parsed, err);
	if (rc == 0)
		*policy = *parsed;
	free(parsed);
	free(copy);
	return rc;
}
