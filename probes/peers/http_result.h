/* How an HTTP request ended. */
#ifndef ROCEGUARD_PROBES_PEERS_HTTP_RESULT_H
#define ROCEGUARD_PROBES_PEERS_HTTP_RESULT_H

#include <stdbool.h>
#include <stddef.h>

struct http_result {
	const char *problem; /* NULL if the whole body came, with status 200 */
	const char *body;    /* terminated */
	size_t length;
	bool refused; /* for want of the right token, certificate or address, as `problem` says */
};

#endif
