#include "probes/peers/host_list.h"

#include <errno.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/json/parse.h"
#include "probes/peers/host_forms.h"
#include "probes/peers/host_item.h"

#define BLANKS " \t\r\n"
#define QUOTES "\"'"
#define GAPS " \t\r," QUOTES

enum {
	MAX_JSON_DEPTH = 8,
	MAX_GROUP_VALUES = 100000,
	MOST_SLOTS = 256,
	HTTP_PORT = 80,
};

/* The length of "slots=8" or another setting of an MPI host file; or 0. */
static size_t mpi_setting_length(const char *text)
{
	static const char *const keys[] = { "slots",     "max_slots", "max-slots", "slots_max",
					    "slots-max", "cpu",       "count",     "username",
					    "user",      "ifhn",      "binding" };
	size_t key = strcspn(text, BLANKS "=,");
	const char *value = text + key + strspn(text + key, " \t");

	if (*value++ != '=')
		return 0;
	value += strspn(value, " \t");
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (key == strlen(keys[i]) && strncasecmp(text, keys[i], key) == 0)
			return (size_t)(value - text) +
			       strcspn(value, text_equal(keys[i], "binding") ? BLANKS : BLANKS ",");
	return 0;
}

/* MPICH writes a count of processes where we write a port. */
static void warn_of_count(const host_list *hosts)
{
	array_each(host, hosts) {
		if (host->port > MOST_SLOTS || host->port == HTTP_PORT)
			continue;
		log_warning("%s:%u is read as port %u; if that counts MPI processes, write \"%s "
			    "slots=%u\"",
			    host->name, host->port, host->port, host->name, host->port);
		return;
	}
}

/* The functions below say what is wrong and leave *text there, for the caller to name the line. */
static int parse_line(const char **text, bool may_be_title, host_list *hosts, struct error *err)
{
	size_t first = hosts->count;
	bool is_mpi = false;

	while (!strchr("\n", *(*text += strspn(*text, GAPS)))) {
		size_t length = hosts->count > first ? mpi_setting_length(*text) : 0;

		if (length) {
			is_mpi = true;
			*text += length;
			continue;
		}
		/* As kubectl get nodes -o name has it. */
		*text += text_starts_with(*text, "node/") ? strlen("node/") : 0;
		length = host_item_length(*text, BLANKS ",");
		while (length && strchr(BLANKS QUOTES, (*text)[length - 1]))
			length--;
		may_be_title = may_be_title && hosts->count == first &&
			       (*text)[length + strspn(*text + length, GAPS)] == '\n';
		if (!host_table_is_title(*text, length, may_be_title) &&
		    host_item_add(*text, length, hosts, err) < 0)
			return -EINVAL;
		*text += length;
	}
	for (size_t i = first; is_mpi && i < hosts->count; i++)
		if (hosts->items[i].port <= MOST_SLOTS)
			hosts->items[i].port = DEFAULT_PEER_PORT;
	return 0;
}

static int parse_plain(const char **text, host_list *hosts, struct error *err)
{
	for (; **text; *text = next_line(*text))
		if (parse_line(text, !hosts->count, hosts, err) < 0)
			return -EINVAL;
	warn_of_count(hosts);
	return 0;
}

static int add_target(struct json_object *target, host_list *hosts, struct error *err)
{
	const char *text = json_object_get_string(target);

	if (!json_object_is_type(target, json_type_string) ||
	    strlen(text) != (size_t)json_object_get_string_len(target))
		return error_set(err, -EINVAL, "a target is not text");
	return host_item_add(text, strlen(text), hosts, err);
}

static int add_group(struct json_object *group, host_list *hosts, struct error *err)
{
	bool found = false;

	if (!json_object_is_type(group, json_type_object))
		return add_target(group, hosts, err);
	json_object_object_foreach(group, key, targets) {
		if (strcasecmp(key, "targets") != 0 ||
		    !json_object_is_type(targets, json_type_array))
			continue;
		found = true;
		for (size_t i = 0; i < json_object_array_length(targets); i++)
			if (add_target(json_object_array_get_idx(targets, i), hosts, err) < 0)
				return -EINVAL;
	}
	return found ? 0 : error_set(err, -EINVAL, "a group has no list of \"targets\"");
}

static int parse_group(const char **text, host_list *hosts, struct error *err)
{
	struct json_limits limits = { MAX_JSON_DEPTH, MAX_GROUP_VALUES };
	const char *start = *text;
	struct json_object *group;
	int rc = json_text_next(text, limits, &group, err);

	if (rc < 0)
		return rc;
	rc = add_group(group, hosts, err);
	json_object_put(group);
	if (rc < 0)
		*text = start;
	return rc;
}

/* A group at a time: held all at once, a large cluster's would take many times the daemon's size.
 */
static int parse_json(const char **text, host_list *hosts, struct error *err)
{
	if (**text != '[')
		return error_set(err, -EINVAL,
				 "expected JSON like [{\"targets\": [\"HOST:PORT\"]}]");
	while (**text == '[') {
		for (++*text; *(*text += strspn(*text, BLANKS ",")) != ']';)
			if (parse_group(text, hosts, err) < 0)
				return -EINVAL;
		*text += 1 + strspn(*text + 1, BLANKS ",");
	}
	if (**text)
		log_warning("what follows the list's closing bracket is ignored: %.40s", *text);
	return 0;
}

/* "[" also starts an IPv6 address or a range, but then a digit or a colon follows. */
static bool is_json(const char *text)
{
	if (*text == '[')
		return strchr("{]" QUOTES, text[1 + strspn(text + 1, BLANKS)]) != NULL;
	return *text == '{';
}

static bool is_ini(const char *text)
{
	for (; *text; text = next_line(text))
		if (host_ini_is_line(text))
			return true;
	return false;
}

/* The line on which a table starts; or the end of the text. */
static char *find_table(char *first)
{
	char *line = first;

	while (*line && !host_table_starts(line + strspn(line, " \t"), line == first))
		line += next_line(line) - line;
	return line;
}

/* Reads `text` from *offset on, and leaves that at any fault. */
static int read_at(host_reader_fn *read, const char *text, size_t *offset, host_list *hosts,
		   struct error *err)
{
	const char *at = text + *offset;
	int rc = read(&at, hosts, err);

	*offset = (size_t)(at - text);
	return rc;
}

/* The form shows in `bare`, which has no comments; other tools' forms have comments of their own.
 */
static int parse_any(const char *text, char *bare, size_t *offset, host_list *hosts,
		     struct error *err)
{
	const char *unclosed = json_text_blank_comments(bare);
	char *first = bare + strspn(bare, BLANKS);
	char *table;

	if (is_json(first)) {
		*offset = (size_t)(first - bare);
		return read_at(parse_json, bare, offset, hosts, err);
	}
	table = find_table(first);
	if (table != first && host_yaml_starts(first))
		return read_at(host_yaml_read, text, offset, hosts, err);
	if (table != first && is_ini(first))
		return read_at(host_ini_read, text, offset, hosts, err);
	if (unclosed && unclosed < table) {
		*offset = (size_t)(unclosed - bare);
		return error_set(err, -EINVAL, "a comment is never closed");
	}
	*table = '\0';
	if (read_at(parse_plain, bare, offset, hosts, err) < 0)
		return -EINVAL;
	return read_at(host_table_read, text, offset, hosts, err);
}

static int parse_text(const char *text, host_list *hosts, struct error *err)
{
	char *bare = must(strdup(text));
	struct error cause;
	size_t offset = 0;
	int rc = parse_any(text, bare, &offset, hosts, &cause);

	free(bare);
	if (rc == 0)
		return 0;
	if (!strchr(text, '\n'))
		return error_set(err, -EINVAL, "%s", cause.text);
	return error_set(err, -EINVAL, "line %u: %s", line_at(text, offset), cause.text);
}

int host_list_parse(const char *text, size_t length, host_list *hosts, struct error *err)
{
	const char *problem = NULL;
	char *decoded;
	int rc;

	if (length > MAX_HOST_LIST_BYTES)
		return error_set(err, -EINVAL, "the list is larger than 4 MiB");
	decoded = encoding_decode(text, length, &problem);
	if (!decoded)
		return error_set(err, -EINVAL, "the list %s", problem);
	rc = parse_text(decoded, hosts, err);
	free(decoded);
	if (rc < 0)
		host_list_free(hosts);
	host_list_sort(hosts);
	return rc;
}

bool host_list_is_url(const char *source)
{
	return strncasecmp(source, "http://", 7) == 0 || strncasecmp(source, "https://", 8) == 0;
}

const char *host_list_dns_name(const char *source)
{
	return strncasecmp(source, "dns+", 4) == 0 ? source + 4 : NULL;
}

bool host_list_is_slurm(const char *source)
{
	return text_equal(source, "slurm");
}

bool host_list_is_literal(const char *source)
{
	return source[0] != '@' && !host_list_is_url(source) && !host_list_dns_name(source) &&
	       !host_list_is_slurm(source);
}
