#include "probes/peers/http_reply.h"

#include <string.h>

#include "common/base/text.h"
#include "common/http/digest.h"
#include "common/http/status.h"

#define CHALLENGE "WWW-Authenticate:"

enum {
	MAX_HEADER_BYTES = 64 * 1024,
	MAX_REASON_BYTES = 300,
	/* The first, and two for a nonce that went stale on the way. */
	MAX_CHALLENGES = 3,
};

static long status_of(const struct http_reply *reply)
{
	long status = 0;

	curl_easy_getinfo(reply->easy, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

/* libcurl would answer in MD5 too, and collisions in that give a password away letter by letter. */
static bool take_challenge(struct http_reply *reply, const char *bytes, size_t length)
{
	char *challenge = must(strndup(bytes, length));

	if (strcasestr(challenge, "Digest")) {
		reply->unsafe = !digest_is_our_challenge(text_trim(challenge));
		reply->challenged = true;
	}
	free(challenge);
	return !reply->unsafe;
}

/* Whether there is any use in what follows the headers. */
static bool goes_on(struct http_reply *reply)
{
	long status = status_of(reply);
	bool challenged = reply->challenged;

	reply->challenged = false;
	if (reply->tokens && status == STATUS_UNAUTHORIZED)
		return challenged && reply->challenges++ < MAX_CHALLENGES;
	return status <= STATUS_OK || (reply->tokens && status == STATUS_FORBIDDEN);
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
	struct http_reply *reply = context;
	size_t length = size * count;
	size_t name = strlen(CHALLENGE);

	reply->header_bytes += length;
	if (reply->header_bytes > MAX_HEADER_BYTES)
		return 0;
	if (reply->tokens && length >= name && strncasecmp(bytes, CHALLENGE, name) == 0)
		return take_challenge(reply, bytes + name, length - name) ? length : 0;
	if (length > strlen(REFUSAL_HEADER ": ") && text_starts_with(bytes, REFUSAL_HEADER ": "))
		TEXT_FORMAT(reply->certificate_refused, "%.*s",
			    (int)(length - strlen(REFUSAL_HEADER ": ")),
			    bytes + strlen(REFUSAL_HEADER ": "));
	/* A folded line would add to the challenge. */
	reply->unsafe = reply->challenged && length && (bytes[0] == ' ' || bytes[0] == '\t');
	if (reply->unsafe)
		return 0;
	if (length && (bytes[0] == '\r' || bytes[0] == '\n'))
		return goes_on(reply) ? length : 0;
	return length;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
	struct http_reply *reply = context;
	size_t limit = status_of(reply) == STATUS_OK ? reply->max_bytes : MAX_REASON_BYTES;
	size_t room = limit > reply->body.count ? limit - reply->body.count : 0;
	size_t length = size * count;

	reply->too_large = length > room;
	if (reply->too_large)
		length = room;
	array_append(&reply->body, bytes, length);
	return length;
}

void http_reply_attach(struct http_reply *reply)
{
	curl_easy_setopt(reply->easy, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(reply->easy, CURLOPT_HEADERDATA, reply);
	curl_easy_setopt(reply->easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(reply->easy, CURLOPT_WRITEDATA, reply);
	curl_easy_setopt(reply->easy, CURLOPT_MAXFILESIZE, (long)reply->max_bytes);
}

static void describe_refusal(struct http_reply *reply)
{
	const struct tokens *tokens = reply->tokens;

	if (!tokens->count && tokens->withheld.text[0])
		TEXT_FORMAT(reply->problem, "it wants a token: %s", tokens->withheld.text);
	else if (!tokens->count)
		TEXT_COPY(
			reply->problem,
			"it wants a token, and neither \"token_file\" nor --token-file names one");
	else if (reply->challenges && !reply->unsafe)
		TEXT_COPY(reply->problem, "it refuses our token");
	else
		TEXT_COPY(reply->problem, "it wants the token in a form that would give it away; "
					  "if it is an older roceguard, upgrade it");
	if (reply->certificate_refused[0])
		TEXT_APPEND(reply->problem, "; and %s", text_trim(reply->certificate_refused));
}

static void describe_failure(struct http_reply *reply, CURLcode code)
{
	long cause = 0;

	curl_easy_getinfo(reply->easy, CURLINFO_OS_ERRNO, &cause);
	if (reply->server.problem[0])
		TEXT_COPY(reply->problem, reply->server.problem);
	else if (reply->tokens && code == CURLE_SSL_CONNECT_ERROR)
		TEXT_COPY(reply->problem, "the TLS handshake failed: has its policy \"tls\" too?");
	else if (reply->tokens && !reply->header_bytes && !tls_is_on() &&
		 (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR))
		TEXT_COPY(reply->problem,
			  "the connection closed before the reply's end, as it does if "
			  "its policy has \"tls\" and ours has not");
	else if (reply->too_large || code == CURLE_FILESIZE_EXCEEDED)
		TEXT_FORMAT(reply->problem, "the reply is larger than %zu bytes", reply->max_bytes);
	else if (reply->header_bytes > MAX_HEADER_BYTES || code == CURLE_OUT_OF_MEMORY ||
		 code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
		TEXT_COPY(reply->problem, "the reply is not HTTP, or has over 64 KiB of headers");
	else if (code == CURLE_PARTIAL_FILE || code == CURLE_GOT_NOTHING)
		TEXT_COPY(reply->problem, "the connection closed before the reply's end");
	else if (code == CURLE_COULDNT_CONNECT && cause)
		TEXT_COPY(reply->problem, strerror((int)cause));
	else
		TEXT_COPY(reply->problem, curl_easy_strerror(code));
}

struct http_result http_reply_result(struct http_reply *reply, CURLcode code)
{
	/* A status that libcurl has gone past, to ask again, is not the outcome. */
	bool answered = code == CURLE_OK || code == CURLE_WRITE_ERROR;
	long status = answered ? status_of(reply) : 0;
	bool refused =
		reply->tokens && (status == STATUS_UNAUTHORIZED || status == STATUS_FORBIDDEN);
	size_t length = reply->body.count;

	array_push(&reply->body);
	if (refused && status == STATUS_FORBIDDEN)
		TEXT_FORMAT(reply->problem, "it refuses us: %.*s",
			    (int)strcspn(reply->body.items, "\n"), reply->body.items);
	else if (refused)
		describe_refusal(reply);
	else if (status != STATUS_OK && (status || code == CURLE_OK))
		TEXT_FORMAT(reply->problem, "HTTP status %ld", status);
	else if (code != CURLE_OK)
		describe_failure(reply, code);
	if (reply->problem[0])
		return (struct http_result){ reply->problem, "", 0,
					     refused || reply->server.problem[0] };
	return (struct http_result){ NULL, reply->body.items, length, false };
}
