#include "common/json/skim.h"

#include <stdbool.h>

#include "common/base/array.h"

#define BLANKS " \t\r\n"

enum {
	ITEM_DEPTH = 3 /* within the report, one of its lists, and an item of that */
};

/* Past the string that starts here; or NULL. */
static const char *past_string(const char *at)
{
	for (at++; *(at += strcspn(at, "\"\\")) == '\\' && at[1];)
		at += 2;
	return *at == '"' ? at + 1 : NULL;
}

/* Past the bracket that closes one which is open here; or NULL. */
static const char *past_closing(const char *at)
{
	for (int depth = 1; at && depth;) {
		if (*at == '"') {
			at = past_string(at);
			continue;
		}
		if (!*at)
			return NULL;
		depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
		at++;
	}
	return at;
}

#define IS(text, literal) (strncmp(text, literal, sizeof(literal) - 1) == 0)

static bool is_unread_table(const char *key, const char *value)
{
	return (*value == '{' || *value == '[') &&
	       (IS(key, "\"totals\"") || IS(key, "\"control\"") || IS(key, "\"dscp_priorities\"") ||
		IS(key, "\"ets\""));
}

char *report_text_skim(const char *text)
{
	char *copy = must(malloc(strlen(text) + 1));
	char *item = copy; /* where the latest one starts */
	char *out = copy;
	int depth = 0;

	for (const char *end; *text; text = end) {
		const char *value;
		const char *past;

		end = *text == '"' ? past_string(text) : text + 1;
		if (!end)
			break;
		depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
		if (depth == ITEM_DEPTH && *text == '{')
			item = out;
		if (*text != '"') {
			*out++ = *text;
			continue;
		}
		out = mempcpy(out, text, (size_t)(end - text));
		if (*end != ':' || depth < ITEM_DEPTH)
			continue;
		value = end + 1 + strspn(end + 1, BLANKS);
		if (depth == ITEM_DEPTH && IS(text, "\"status\"") && IS(value, "\"pass\"") &&
		    (past = past_closing(value))) {
			out = item;
			depth--;
			end = past + strspn(past, BLANKS);
			end += *end == ',';
		} else if (is_unread_table(text, value) && (past = past_closing(value + 1))) {
			out = stpcpy(out, ":0");
			end = past;
		}
	}
	stpcpy(out, text);
	return copy;
}
