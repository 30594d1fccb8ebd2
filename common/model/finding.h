/* One judgement about one port or peer, with its evidence and its fix. */
#ifndef ROCEGUARD_COMMON_MODEL_FINDING_H
#define ROCEGUARD_COMMON_MODEL_FINDING_H

#include <net/if.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/array.h"
#include "common/model/finding_kind.h"

enum {
	PEER_NAME_SIZE = 264
}; /* a DNS name and a port */
enum {
	DEFAULT_PEER_PORT = 14791,
	WAIVER_REASON_SIZE = 128,
};

/* Packed; read it with evidence_next(). */
typedef ARRAY(char) evidence_bytes;

/* It owns its evidence: copy it with finding_copy(). */
struct finding {
	enum finding_id id;
	char newer_id[48]; /* the name, where a newer version's report makes `id` FINDING_ID_COUNT
			    */
	enum status status;
	enum blame blame;
	bool essential;   /* while this is unknown, so is the verdict */
	bool optional;    /* while this is unknown, --strict does not count it */
	bool of_job;      /* one running job's own mistake, which never counts against the host */
	int64_t onset_ns; /* monotonic; 0 if it is not known */
	char port[IF_NAMESIZE];    /* empty if it concerns the whole host */
	char peer[PEER_NAME_SIZE]; /* empty if there is none */
	char summary[256];
	char fix[256];
	bool waived;            /* it keeps its status, but does not count */
	int64_t waiver_expires; /* Unix seconds, past or not; 0 if no waiver matches */
	char waiver_reason[WAIVER_REASON_SIZE];
	evidence_bytes evidence;
};

typedef ARRAY(struct finding) finding_list;

/* Each appends a finding with its id's blame. The result is valid until the next append. */
struct finding *finding_raise(finding_list *list, enum finding_id id, const char *port,
			      const char *summary, ...) __attribute__((format(printf, 4, 5)));
struct finding *finding_pass(finding_list *list, enum finding_id id, const char *port,
			     const char *summary, ...) __attribute__((format(printf, 4, 5)));
struct finding *finding_unknown(finding_list *list, enum finding_id id, const char *port,
				const char *summary, ...) __attribute__((format(printf, 4, 5)));

/* Replaces `to`, which may be all zero. */
void finding_copy(struct finding *to, const struct finding *from);
void finding_free(struct finding *finding);
/* Appends a copy, which is valid until the next append. */
struct finding *findings_add(finding_list *list, const struct finding *finding);
void findings_free(finding_list *list);

void finding_add_text(struct finding *finding, const char *key, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* The items of one key are a list in JSON. `text` must be safe to print. */
void finding_add_item(struct finding *finding, const char *key, const char *text);
void finding_add_number(struct finding *finding, const char *key, double value);

struct evidence {
	const char *key;
	const char *value;
	bool numeric; /* the value is a JSON number */
	bool listed;  /* it is one item of its key's list */
};

/* Start with *cursor at 0. Returns false after the last item. */
bool evidence_next(const evidence_bytes *evidence, size_t *cursor, struct evidence *item);
/* "" if there is no such key. */
const char *evidence_value(const evidence_bytes *evidence, const char *key);
const char *finding_evidence(const struct finding *finding, const char *key);

/* "waived until 2031-04-01T00:00Z: reason", or that the waiver has expired; empty without one. */
void finding_describe_waiver(const struct finding *finding, char *out, size_t size);

/* By status; a waived one is worse only than a pass. */
bool finding_is_worse(const struct finding *finding, const struct finding *other);
/* The worst finding of that id, on that port unless it is NULL; or NULL. */
const struct finding *finding_worst(const finding_list *list, enum finding_id id, const char *port);

#endif
