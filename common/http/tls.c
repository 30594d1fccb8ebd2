#include "common/http/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <pthread.h>

#include "common/base/array.h"
#include "common/base/text.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SSL_CTX *installed;

/* The caller frees it. NULL while TLS is off. */
static SSL_CTX *current(void)
{
	SSL_CTX *context;

	pthread_mutex_lock(&lock);
	context = installed;
	if (context)
		SSL_CTX_up_ref(context);
	pthread_mutex_unlock(&lock);
	return context;
}

static const char *problem_of(long result)
{
	switch (result) {
	case X509_V_ERR_CERT_HAS_EXPIRED:
		return "has expired, or its authority's has";
	case X509_V_ERR_CERT_NOT_YET_VALID:
		return "is not yet valid: compare the clocks";
	case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
	case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
	case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
	case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
	case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
	case X509_V_ERR_CERT_SIGNATURE_FAILURE:
		return "is not signed by an authority in tls.ca_file";
	case X509_V_ERR_INVALID_PURPOSE:
		return "is not for this use: a host's needs both serverAuth and clientAuth";
	default:
		return X509_verify_cert_error_string(result);
	}
}

/* With an empty password OpenSSL asks for none at the terminal. NULL if one is damaged. */
static STACK_OF(X509) * read_certificates(const char *pem)
{
	STACK_OF(X509) *all = must(sk_X509_new_null());
	BIO *text = must(BIO_new_mem_buf(pem, -1));

	for (X509 *each; (each = PEM_read_bio_X509(text, NULL, NULL, ""));)
		sk_X509_push(all, each);
	BIO_free(text);
	if (sk_X509_num(all) && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE)
		return all;
	sk_X509_pop_free(all, X509_free);
	return NULL;
}

static int refuse(const struct tls_paths *paths, enum tls_part part, struct error *err)
{
	return error_set(err, -EINVAL, "%s holds no %s in PEM, or is cut short", paths->of[part],
			 part == TLS_KEY ? "unencrypted private key" : "certificate");
}

static int take_identity(SSL_CTX *context, const struct tls_paths *paths,
			 const char *const pem[TLS_PART_COUNT], struct error *err)
{
	STACK_OF(X509) *chain = read_certificates(pem[TLS_CERT]);
	X509 *own = chain ? sk_X509_shift(chain) : NULL;
	BIO *text = must(BIO_new_mem_buf(pem[TLS_KEY], -1));
	EVP_PKEY *key = PEM_read_bio_PrivateKey(text, NULL, NULL, "");
	int rc = 0;

	if (!own || !key)
		rc = refuse(paths, own ? TLS_KEY : TLS_CERT, err);
	else if (!X509_check_private_key(own, key))
		rc = error_set(err, -EINVAL, "%s is not the key of the first certificate in %s",
			       paths->of[TLS_KEY], paths->of[TLS_CERT]);
	else if (!SSL_CTX_use_cert_and_key(context, own, key, chain, 1))
		rc = error_set(err, -EINVAL, "OpenSSL refuses %s: %s", paths->of[TLS_CERT],
			       ERR_reason_error_string(ERR_peek_last_error()));
	EVP_PKEY_free(key);
	BIO_free(text);
	X509_free(own);
	sk_X509_pop_free(chain, X509_free);
	return rc;
}

/* The refusal comes in HTTP, which can say why, and a scrape needs no certificate. */
static int admit_anyone(X509_STORE_CTX *verification, void *unused)
{
	(void)verification;
	(void)unused;
	return 1;
}

static int fill(SSL_CTX *context, const struct tls_paths *paths,
		const char *const pem[TLS_PART_COUNT], struct error *err)
{
	STACK_OF(X509) *authorities = read_certificates(pem[TLS_CA]);
	X509_STORE *store = SSL_CTX_get_cert_store(context);

	if (!authorities)
		return refuse(paths, TLS_CA, err);
	for (int i = 0; i < sk_X509_num(authorities); i++) {
		X509_STORE_add_cert(store, sk_X509_value(authorities, i));
		SSL_CTX_add_client_CA(context, sk_X509_value(authorities, i));
	}
	sk_X509_pop_free(authorities, X509_free);
	/* An intermediate authority may stand alone, so that its root's others are not admitted. */
	X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
	SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	SSL_CTX_set_cert_verify_callback(context, admit_anyone, NULL);
	/* A session that is resumed would outlive its certificate. */
	SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	return pem[TLS_CERT] ? take_identity(context, paths, pem, err) : 0;
}

int tls_install(const struct tls_paths *paths, const char *const pem[TLS_PART_COUNT],
		struct error *err)
{
	SSL_CTX *fresh = pem[TLS_CA] ? must(SSL_CTX_new(TLS_server_method())) : NULL;
	int rc = fresh ? fill(fresh, paths, pem, err) : 0;
	SSL_CTX *spare = fresh;

	if (fresh)
		ERR_clear_error();
	if (rc == 0) {
		pthread_mutex_lock(&lock);
		spare = installed;
		installed = fresh;
		pthread_mutex_unlock(&lock);
	}
	SSL_CTX_free(spare);
	return rc;
}

bool tls_is_on(void)
{
	SSL_CTX *context = current();
	bool on = context;

	SSL_CTX_free(context);
	return on;
}

const char *tls_scheme(void)
{
	return tls_is_on() ? "https" : "http";
}

static const char *verify(const SSL_CTX *context, X509 *certificate, STACK_OF(X509) * chain)
{
	X509_STORE_CTX *verification = must(X509_STORE_CTX_new());
	const char *problem = NULL;

	X509_STORE_CTX_init(verification, SSL_CTX_get_cert_store(context), certificate, chain);
	X509_STORE_CTX_set_default(verification, "ssl_client");
	if (X509_verify_cert(verification) != 1)
		problem = problem_of(X509_STORE_CTX_get_error(verification));
	X509_STORE_CTX_free(verification);
	return problem;
}

const char *tls_own_problem(void)
{
	SSL_CTX *context = current();
	X509 *own = context ? SSL_CTX_get0_certificate(context) : NULL;
	STACK_OF(X509) *chain = NULL;
	const char *problem = NULL;

	if (own) {
		SSL_CTX_get0_chain_certs(context, &chain);
		problem = verify(context, own, chain);
	}
	SSL_CTX_free(context);
	return problem;
}

SSL *tls_accept(void)
{
	SSL_CTX *context = current();
	SSL *connection = context ? must(SSL_new(context)) : NULL;

	SSL_CTX_free(context);
	return connection;
}

/* Anew for each request, since a connection can outlive the certificate or its authority. */
const char *tls_client_problem(const SSL *connection)
{
	SSL_CTX *context = current();
	X509 *shown = connection && context ? SSL_get_peer_certificate(connection) : NULL;
	const char *problem =
		shown ? verify(context, shown, SSL_get_peer_cert_chain(connection)) : "is missing";

	X509_free(shown);
	SSL_CTX_free(context);
	return problem;
}

/* No certificate needs to name localhost, which `top` and `incidents` ask by default. */
static bool names(X509 *certificate, const char *host)
{
	return text_equal(host, "localhost") || X509_check_ip_asc(certificate, host, 0) == 1 ||
	       X509_check_host(certificate, host, 0, 0, NULL) == 1 ||
	       X509_check_host(certificate, TLS_CLUSTER_NAME, 0, 0, NULL) == 1;
}

static int check_server(X509_STORE_CTX *verification, void *context)
{
	struct tls_check *check = context;

	if (X509_verify_cert(verification) != 1) {
		TEXT_FORMAT(check->problem, "its certificate %s",
			    problem_of(X509_STORE_CTX_get_error(verification)));
	} else if (!names(X509_STORE_CTX_get0_cert(verification), check->host)) {
		TEXT_FORMAT(check->problem,
			    "its certificate is for neither the name %s nor " TLS_CLUSTER_NAME,
			    check->host);
		X509_STORE_CTX_set_error(verification, X509_V_ERR_HOSTNAME_MISMATCH);
	}
	return !check->problem[0];
}

void tls_prepare_client(SSL_CTX *context, struct tls_check *check)
{
	SSL_CTX *ours = current();
	STACK_OF(X509) *chain = NULL;

	if (!ours)
		return;
	SSL_CTX_set1_verify_cert_store(context, SSL_CTX_get_cert_store(ours));
	SSL_CTX_set_cert_verify_callback(context, check_server, check);
	if (SSL_CTX_get0_certificate(ours)) {
		SSL_CTX_get0_chain_certs(ours, &chain);
		SSL_CTX_use_cert_and_key(context, SSL_CTX_get0_certificate(ours),
					 SSL_CTX_get0_privatekey(ours), chain, 1);
	}
	SSL_CTX_free(ours);
}
