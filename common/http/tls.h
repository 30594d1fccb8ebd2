/* This process's certificate and authorities, which its servers and clients share. */
#ifndef ROCEGUARD_COMMON_HTTP_TLS_H
#define ROCEGUARD_COMMON_HTTP_TLS_H

#include <stdbool.h>

#include "common/base/error.h"

/* A certificate for this name is good for any host, as where all pods share one. */
#define TLS_CLUSTER_NAME "roceguard"

/* Beside a challenge for the token, whose body a client never reads: why its certificate did not
 * do. */
#define REFUSAL_HEADER "Certificate-Refused"

enum tls_part {
	TLS_CERT,
	TLS_KEY,
	TLS_CA,
	TLS_PART_COUNT
};

/* The policy's "tls". All empty is none; a client may do without the first two. */
struct tls_paths {
	char of[TLS_PART_COUNT][256];
};

/* A client's look at one server. */
struct tls_check {
	char host[256];    /* as it was listed */
	char problem[360]; /* with its certificate; or empty */
};

struct ssl_st;
struct ssl_ctx_st;

/*
 * Takes the files' PEM, for the connections from now on; with no authority, turns TLS off.
 * Returns 0, or -EINVAL with nothing changed and err naming the file. Any thread may call these.
 */
int tls_install(const struct tls_paths *paths, const char *const pem[TLS_PART_COUNT],
		struct error *err);
bool tls_is_on(void);
/* "https" or "http". */
const char *tls_scheme(void);
/* Why a peer with our authorities would refuse our certificate, as "has expired"; or NULL. */
const char *tls_own_problem(void);

/* For a new connection; NULL while TLS is off. Its handshake admits any client. */
struct ssl_st *tls_accept(void);
/* NULL if the client showed a good certificate; else as tls_own_problem(). Accepts NULL. */
const char *tls_client_problem(const struct ssl_st *connection);

/* Makes it show our certificate, and check the server's. `check` outlives the handshake. */
void tls_prepare_client(struct ssl_ctx_st *context, struct tls_check *check);

#endif
