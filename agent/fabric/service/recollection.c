#include "agent/fabric/service/recollection.h"

#include "agent/fabric/collector.h"
#include "agent/fabric/judgement.h"
#include "agent/fabric/past_incidents.h"
#include "common/base/clock.h"

#define RECALLED_SECONDS (24 * 3600.0)
#define PATIENCE_SECONDS 4

enum {
	MOST_MOMENTS = 16,
	/* Of more, the whole reports of a moment would hold up the present. */
	MOST_HOSTS_RECALLED = 2048,
};

static void begin(struct recollection *recollection, struct fan_out *fan)
{
	double now = clock_unix_seconds(clock_now_ns());

	recollection->span = (struct retrospect){ .since = now - RECALLED_SECONDS, .until = now };
	recollection->digest =
		past_ask_all(fan, &(struct past_query){ recollection->span.since, .brief = true },
			     fan_out_deadline_ns(PATIENCE_SECONDS), NULL);
	moments_take_incidents(recollection->digest, &recollection->span, &recollection->incidents);
}

static void recall(struct recollection *recollection, struct fan_out *fan,
		   const struct policy *policy, double moment, cause_timeline *timeline)
{
	struct collection collection = { fan_out_deadline_ns(0), moment,
					 .patience_ns = PATIENCE_SECONDS * NS_PER_S };
	struct retrospect one = recollection->span;
	struct episode episode = { 0 };

	collector_run(fan, &collection, &episode.fleet);
	episode_analyse(&episode, policy, false);
	moments_fold(&one, &episode, &recollection->incidents, moment);
	array_each(past, &one.causes)
		if (!past->leftover)
			timeline_add(timeline, &episode.fleet,
				     &episode.analysis.causes.items[past->index], past->from,
				     past->to);
	retrospect_free(&one);
}

void recollection_advance(struct recollection *recollection, struct fan_out *fan,
			  const struct policy *policy, cause_timeline *timeline)
{
	double moment;

	if (recollection->done || fan_out_hosts(fan)->count > MOST_HOSTS_RECALLED)
		return;
	if (!recollection->digest)
		begin(recollection, fan);
	moment = recollection->moments++ < MOST_MOMENTS ? moments_choose(&recollection->incidents)
							: 0;
	if (moment > 0) {
		recall(recollection, fan, policy, moment, timeline);
		return;
	}
	recollection->done = true;
	array_free(&recollection->incidents);
	json_object_put(recollection->digest);
}
