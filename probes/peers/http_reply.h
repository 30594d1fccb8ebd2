/* Takes in a reply as libcurl hands it over, within limits, and says what was wrong with it. */
#ifndef ROCEGUARD_PROBES_PEERS_HTTP_REPLY_H
#define ROCEGUARD_PROBES_PEERS_HTTP_REPLY_H

#include <curl/curl.h>

#include "common/base/array.h"
#include "common/http/tls.h"
#include "common/http/token.h"
#include "probes/peers/http_result.h"

/* Start with all zero but the first three. */
struct http_reply {
	CURL *easy;
	size_t max_bytes;
	const struct tokens *tokens; /* NULL unless the server is a roceguard */

	size_t header_bytes;
	unsigned challenges; /* that libcurl was let answer */
	bool challenged;     /* by the headers being read */
	bool unsafe;         /* it asked for a weaker digest */
	bool too_large;
	struct tls_check server;
	char certificate_refused[160]; /* ours, in the server's words */
	char problem[400];
	ARRAY(char) body;
};

/* Makes the handle's transfers fill it. */
void http_reply_attach(struct http_reply *reply);
/* Valid until the reply's body is freed. */
struct http_result http_reply_result(struct http_reply *reply, CURLcode code);

#endif
