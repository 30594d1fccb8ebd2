#include "common/encoding.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/array.h"

enum {
	HIGH_SURROGATE = 0xd800,
	LOW_SURROGATE = 0xdc00,
	SURROGATE_BITS = 0x3ff,
};

static uint32_t unit_at(const char *bytes, bool big_endian)
{
	return (uint32_t)(uint8_t)bytes[!big_endian] << 8 | (uint8_t)bytes[big_endian];
}

/* Without a mark, the first character tells: in our formats it is ASCII. */
static bool is_utf16(const char *bytes, size_t length, bool big_endian)
{
	uint32_t first = length < 2 ? 0 : unit_at(bytes, big_endian);

	return first == 0xfeff || (first && first < 0x80);
}

static char *put_utf8(char *out, uint32_t point)
{
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	*out++ = (char)(leads[more] | point >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (point >> 6 * more & 0x3f));
	return out;
}

/* Not iconv, whose UTF-16 is a module that small images leave out. Returns NULL if it is broken. */
static char *from_utf16(const char *bytes, size_t length, bool big_endian, char *out)
{
	for (size_t at = 0; at + 2 <= length; at += 2) {
		uint32_t point = unit_at(bytes + at, big_endian);
		uint32_t next = at + 4 <= length ? unit_at(bytes + at + 2, big_endian) : 0;

		if ((point & ~SURROGATE_BITS) == HIGH_SURROGATE &&
		    (next & ~SURROGATE_BITS) == LOW_SURROGATE) {
			point = 0x10000 +
				((point & SURROGATE_BITS) << 10 | (next & SURROGATE_BITS));
			at += 2;
		} else if (point >= HIGH_SURROGATE && point <= (LOW_SURROGATE | SURROGATE_BITS)) {
			return NULL;
		}
		out = put_utf8(out, point);
	}
	return length % 2 ? NULL : out;
}

/* Of the forms below. A fleet's reports are too long to try each form at each byte. */
#define FIRST_BYTES "\r\xc2\xe2\xef"

/* Returns the length of what stands at `text`, and in *plain the byte for it, or 0 for none. */
static size_t plain_form(const char *text, char *plain)
{
	static const struct {
		const char *written;
		char plain;
	} forms[] = {
		{ "\r\n", '\n' }, { "\u00a0", ' ' }, { "\u202f", ' ' },
		{ "\ufeff", 0 },  { "\u200b", 0 },
	};

	*plain = *text;
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		const char *written = forms[i].written;

		if (*text == *written && strncmp(text, written, strlen(written)) == 0) {
			*plain = forms[i].plain;
			return strlen(written);
		}
	}
	return 1;
}

static void make_plain(char *text)
{
	bool has_line_feed = strchr(text, '\n');
	char *out = text;

	while (*text) {
		size_t run = strcspn(text, FIRST_BYTES);
		char plain;

		out = (char *)memmove(out, text, run) + run;
		text += run;
		if (!*text)
			break;
		text += plain_form(text, &plain);
		if (plain == '\r' && !has_line_feed)
			plain = '\n';
		if (plain)
			*out++ = plain;
	}
	*out = '\0';
}

char *encoding_decode(const char *bytes, size_t length, const char **problem)
{
	bool big_endian = is_utf16(bytes, length, true);
	char *text = must_alloc(length + length / 2 + 1, 1);
	const char *end = big_endian || is_utf16(bytes, length, false)
				  ? from_utf16(bytes, length, big_endian, text)
				  : mempcpy(text, bytes, length);

	if (end && !memchr(text, '\0', (size_t)(end - text))) {
		make_plain(text);
		return text;
	}
	*problem = end ? "holds NUL bytes, as UTF-32 and binary files do; save it as UTF-8"
		       : "starts as UTF-16 but is cut off, or mixed with another encoding; save "
			 "it as UTF-8";
	free(text);
	return NULL;
}
