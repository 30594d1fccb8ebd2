#include "common/model/cluster/gist.h"

#include <inttypes.h>

#include "common/base/digest.h"
#include "common/base/text.h"

#define NOTABLE_PAUSE 0.1

#define ADD(digest, field) ((digest) = digest_more(digest, &(field), sizeof(field)))
#define ADD_TEXT(digest, text) ((digest) = digest_more(digest, text, strlen(text) + 1))

static uint64_t add_port(uint64_t digest, const struct port *port)
{
	ADD_TEXT(digest, port->name);
	ADD_TEXT(digest, port->firmware);
	ADD_TEXT(digest, port->neighbour.chassis);
	ADD_TEXT(digest, port->neighbour.port);
	ADD(digest, port->observed.carrier);
	ADD(digest, port->observed.speed_mbps);
	ADD(digest, port->observed.settings.value[SETTING_MTU]);
	ADD(digest, port->observed.settings.value[SETTING_PFC]);
	ADD(digest, port->wanted.classes.roce_dscp);
	ADD(digest, port->wanted.classes.roce_priority);
	for (uint32_t i = 0; i < port->observed.gid_count; i++)
		ADD(digest, port->observed.gids[i].address.bytes);
	return digest;
}

void report_gist(const struct report *report, char gist[GIST_SIZE])
{
	uint64_t digest = DIGEST_START;

	ADD(digest, report->head.incomplete);
	array_each(port, &report->ports)
		digest = add_port(digest, port);
	array_each(finding, &report->findings) {
		if (finding->status == STATUS_PASS)
			continue;
		ADD(digest, finding->id);
		ADD(digest, finding->status);
		ADD(digest, finding->waived);
		ADD_TEXT(digest, finding->port);
		ADD_TEXT(digest, finding->peer);
	}
	array_each(path, &report->paths) {
		if (path->recent.classes[PROBE_CLASS_ROCE].lost)
			ADD(digest, path->last_loss_ns);
		/* While it hunts, its sound flows are evidence too. */
		if (path->counted_since_ns)
			ADD(digest, path->classes[PROBE_CLASS_ROCE].sent);
	}
	array_each(counters, &report->counters) {
		bool paused = counters->pause_share[DIRECTION_RX] >= NOTABLE_PAUSE;

		ADD(digest, paused);
	}
	text_format(gist, GIST_SIZE, "%016" PRIx64, digest);
}
