/* Every finding that roceguard can raise. The names are part of the public contract. */
#ifndef ROCEGUARD_COMMON_FINDING_ID_H
#define ROCEGUARD_COMMON_FINDING_ID_H

#include <stdbool.h>

enum finding_id {
	FINDING_PORTS_COUNT,
	FINDING_LINK_STATE,
	FINDING_LINK_MTU,
	FINDING_LINK_FLAP,
	FINDING_LINK_ERRORS,
	FINDING_GID_MISSING,
	FINDING_QOS_DCBX,
	FINDING_QOS_DSCP,
	FINDING_QOS_PFC,
	FINDING_QOS_PAUSE,
	FINDING_QOS_ETS,
	FINDING_QOS_BUFFER,
	FINDING_QOS_ECN,
	FINDING_QOS_TOS,
	FINDING_QOS_RECOVERY,
	FINDING_IRQ_AFFINITY,
	FINDING_OWNER_CONFLICT,
	FINDING_FIRMWARE_SETTINGS,
	FINDING_PEER_SILENT,
	FINDING_PEER_MISMATCH,
	FINDING_PATH_UNREACHABLE,
	FINDING_PATH_CLASS,
	FINDING_PATH_LOSS,
	FINDING_PATH_FLOWS,
	FINDING_PATH_MTU,
	FINDING_PATH_DSCP,
	FINDING_PATH_ECN,
	FINDING_PATH_PRIORITY,
	FINDING_DROP_LOSSLESS,
	FINDING_DROP_RETRANSMIT,
	FINDING_PFC_STORM_SOURCE,
	FINDING_PFC_STORM_VICTIM,
	FINDING_PFC_STALL,
	FINDING_PFC_PRESSURE,
	FINDING_PFC_HOL,
	FINDING_PFC_WATCHDOG,
	FINDING_ID_COUNT
};

/* In rising order of concern. */
enum status {
	STATUS_PASS,
	STATUS_UNKNOWN,
	STATUS_WARN,
	STATUS_FAIL
};
enum blame {
	BLAME_HOST,
	BLAME_PEER,
	BLAME_FABRIC
};

struct finding_kind {
	const char *name;
	enum status severity; /* when raised, unless the policy says otherwise */
	enum blame blame;
	const char *meaning;
};

extern const struct finding_kind finding_kinds[FINDING_ID_COUNT];

bool finding_id_by_name(const char *name, enum finding_id *id);
const char *status_name(enum status status);
const char *blame_name(enum blame blame);

#endif
