#include "probes/host_list.h"

#include <ctype.h>
#include <errno.h>
#include <json-c/json.h>
#include <string.h>

#include "common/address.h"
#include "common/text.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	MAX_ITEM_BYTES = 16384, /* Slurm writes a scattered allocation as one long item */
	MAX_RANGE_DIGITS = 9,
	MAX_JSON_DEPTH = 8,
};

struct expansion {
	host_list *hosts;
	uint16_t port;
	char name[MAX_HOST_NAME + 1];
};

/* The functions that return text return what is wrong, or NULL. */
static const char *add_host(struct expansion *expansion)
{
	struct listed_host host = { .port = expansion->port };

	if (expansion->hosts->count >= MAX_HOSTS)
		return "the list would have more than 65,536 hosts";
	host.name = must(strdup(expansion->name));
	*array_push(expansion->hosts) = host;
	return NULL;
}

static const char *expand(struct expansion *expansion, size_t length, const char *pattern);

/* Reads "7" or "001-128" and moves past it. */
static bool read_range(const char **text, unsigned long *first, unsigned long *last, int *width)
{
	size_t digits = strspn(*text, DIGITS);

	*width = (int)digits;
	*first = *last = strtoul(*text, NULL, 10);
	*text += digits;
	if (digits && digits <= MAX_RANGE_DIGITS && **text == '-') {
		digits = strspn(++*text, DIGITS);
		*last = strtoul(*text, NULL, 10);
		*text += digits;
	}
	return digits && digits <= MAX_RANGE_DIGITS && (**text == ',' || **text == ']');
}

static const char *expand_ranges(struct expansion *expansion, size_t length, const char *ranges)
{
	const char *end = strchr(ranges, ']');
	const char *problem = NULL;

	if (!end)
		return "a [ has no ]";
	for (; !problem && ranges <= end; ranges++) {
		unsigned long first, last;
		int width;

		if (!read_range(&ranges, &first, &last, &width))
			return "a range must look like [001-128] or [1,3,5-8]";
		if (first > last)
			return "a range runs backwards";
		if (length + MAX_RANGE_DIGITS > MAX_HOST_NAME)
			return "the name is too long";
		for (unsigned long number = first; !problem && number <= last; number++) {
			text_format(expansion->name + length, MAX_RANGE_DIGITS + 1, "%0*lu", width,
				    number);
			problem = expand(expansion, strlen(expansion->name), end + 1);
		}
	}
	return problem;
}

/* Adds every host that `pattern` makes of the first `length` bytes of the name. */
static const char *expand(struct expansion *expansion, size_t length, const char *pattern)
{
	for (; *pattern && *pattern != '['; pattern++) {
		if (!isalnum((unsigned char)*pattern) && !strchr("-._", *pattern))
			return "a host name has only letters, digits, '-', '_' and '.'";
		if (length == MAX_HOST_NAME)
			return "the name is too long";
		expansion->name[length++] = (char)tolower((unsigned char)*pattern);
	}
	expansion->name[length] = '\0';
	if (*pattern)
		return expand_ranges(expansion, length, pattern + 1);
	return length ? add_host(expansion) : "the host name is missing";
}

static const char *add_ipv6(struct expansion *expansion, char *text)
{
	size_t length = strlen(text);
	struct address address;

	if (text[0] == '[' && text[length - 1] == ']') {
		text[length - 1] = '\0';
		text++;
	}
	if (strchr(text, '/') || address_parse(text, &address) < 0)
		return "expected HOST, HOST:PORT, an IPv6 address or [ADDRESS]:PORT";
	address_format(&address, false, expansion->name, sizeof(expansion->name));
	return add_host(expansion);
}

static const char *add_item(host_list *hosts, char *item)
{
	struct expansion expansion = { .hosts = hosts, .port = DEFAULT_PEER_PORT };
	char *colon = strrchr(item, ':');
	uint64_t port;

	if (item[0] == '@' || strstr(item, "://"))
		return "@FILE or an http(s) URL must be the whole list";
	if (colon && (colon == strchr(item, ':') || colon[-1] == ']')) {
		if (colon[1] == '0' || text_to_u64(colon + 1, UINT16_MAX, &port) < 0)
			return "the port must be a number from 1 to 65535";
		expansion.port = (uint16_t)port;
		*colon = '\0';
	}
	return strchr(item, ':') ? add_ipv6(&expansion, item) : expand(&expansion, 0, item);
}

/* `place` and `number` say where the item stands; `place` may be NULL. */
static int parse_item(const char *text, size_t length, const char *place, size_t number,
		      host_list *hosts, struct error *err)
{
	char *item = must(strndup(text, length));
	const char *problem = length > MAX_ITEM_BYTES ? "it is too long" : add_item(hosts, item);
	char where[32] = "";

	free(item);
	if (!problem)
		return 0;
	if (place)
		TEXT_FORMAT(where, "%s %zu: ", place, number);
	return error_set(err, -EINVAL, "%s\"%.*s\": %s", where, length < 80 ? (int)length : 80,
			 text, problem);
}

/* A comma between brackets belongs to a range. */
static size_t item_length(const char *text)
{
	bool bracketed = false;
	size_t length = 0;

	for (; !strchr(bracketed ? BLANKS : BLANKS ",#", text[length]); length++)
		bracketed = text[length] == '[' || (bracketed && text[length] != ']');
	return length;
}

static int parse_plain(const char *text, host_list *hosts, struct error *err)
{
	const char *place = strchr(text, '\n') ? "line" : NULL;
	size_t line = 1;

	while (*text) {
		size_t length = item_length(text);

		if (length && parse_item(text, length, place, line, hosts, err) < 0)
			return -EINVAL;
		line += *text == '\n';
		if (*text == '#')
			length = strcspn(text, "\n");
		text += length ? length : 1;
	}
	return 0;
}

static int parse_group(struct json_object *group, size_t number, host_list *hosts,
		       struct error *err)
{
	struct json_object *targets = json_object_object_get(group, "targets");

	if (!json_object_is_type(targets, json_type_array))
		return error_set(err, -EINVAL, "group %zu has no list of \"targets\"", number);
	for (size_t i = 0; i < json_object_array_length(targets); i++) {
		struct json_object *target = json_object_array_get_idx(targets, i);
		const char *text = json_object_get_string(target);

		if (!json_object_is_type(target, json_type_string))
			return error_set(err, -EINVAL, "group %zu: a target is not text", number);
		if (parse_item(text, strlen(text), "group", number, hosts, err) < 0)
			return -EINVAL;
	}
	return 0;
}

static int parse_json(const char *text, host_list *hosts, struct error *err)
{
	struct json_tokener *tokener = must(json_tokener_new_ex(MAX_JSON_DEPTH));
	struct json_object *groups = json_tokener_parse_ex(tokener, text, -1);
	int rc = 0;

	if (!groups)
		rc = error_set(err, -EINVAL, "bad JSON at byte %zu: %s",
			       json_tokener_get_parse_end(tokener),
			       json_tokener_error_desc(json_tokener_get_error(tokener)));
	else if (!json_object_is_type(groups, json_type_array))
		rc = error_set(err, -EINVAL, "expected JSON like [{\"targets\": [\"HOST:PORT\"]}]");
	for (size_t i = 0; !rc && i < json_object_array_length(groups); i++)
		rc = parse_group(json_object_array_get_idx(groups, i), i + 1, hosts, err);
	json_object_put(groups);
	json_tokener_free(tokener);
	return rc;
}

/* "[" also starts an IPv6 address or a range, but then a digit or a colon follows. */
static bool is_json(const char *text)
{
	text += strspn(text, BLANKS);
	if (*text == '[')
		return strchr("{]\"", text[1 + strspn(text + 1, BLANKS)]) != NULL;
	return *text == '{';
}

static int compare_hosts(const void *a, const void *b)
{
	const struct listed_host *first = a;
	const struct listed_host *second = b;
	int order = strverscmp(first->name, second->name);

	return order ? order : first->port - second->port;
}

static void sort_unique(host_list *hosts)
{
	size_t kept = 0;

	if (hosts->count)
		qsort(hosts->items, hosts->count, sizeof(*hosts->items), compare_hosts);
	array_each(host, hosts) {
		if (kept && compare_hosts(host, &hosts->items[kept - 1]) == 0)
			free(host->name);
		else
			hosts->items[kept++] = *host;
	}
	hosts->count = kept;
}

int host_list_parse(const char *text, size_t length, host_list *hosts, struct error *err)
{
	int rc;

	if (length > MAX_HOST_LIST_BYTES)
		return error_set(err, -EINVAL, "the list is larger than 4 MiB");
	if (strlen(text) != length)
		return error_set(err, -EINVAL, "the list is not plain text: save it as UTF-8");
	if (text_starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	rc = is_json(text) ? parse_json(text, hosts, err) : parse_plain(text, hosts, err);
	if (rc < 0)
		host_list_free(hosts);
	sort_unique(hosts);
	return rc;
}

void host_list_free(host_list *hosts)
{
	array_each(host, hosts)
		free(host->name);
	array_free(hosts);
}

bool host_list_has(const host_list *hosts, const struct listed_host *host)
{
	return hosts->count &&
	       bsearch(host, hosts->items, hosts->count, sizeof(*host), compare_hosts) != NULL;
}

void host_format_authority(const struct listed_host *host, char out[PEER_NAME_SIZE])
{
	text_format(out, PEER_NAME_SIZE, strchr(host->name, ':') ? "[%s]:%u" : "%s:%u", host->name,
		    host->port);
}

void host_format(const struct listed_host *host, char out[PEER_NAME_SIZE])
{
	if (host->port == DEFAULT_PEER_PORT)
		text_format(out, PEER_NAME_SIZE, "%s", host->name);
	else
		host_format_authority(host, out);
}
