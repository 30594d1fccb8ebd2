/* What probes, counters and the load test measured. */
#include <math.h>

#include "common/json/put.h"
#include "common/json/report.h"

/* Sums over every path of a fleet stay within 64 bits. */
#define MOST_PROBES (INT64_C(1) << 35)

static void code_probes(struct codec at, const char *key, uint64_t *count)
{
	CODE_UP_TO(at, key, *count, at.form == JSON_EXACT ? INT64_MAX : MOST_PROBES);
}

/* The public form lists only the flows that lost, so they are read into the first places. */
static void code_loss_spell(struct codec at, struct path *path)
{
	unsigned flow = 0;
	size_t lossy = 0;

	code_instant(at, "last", &path->last_loss_ns);
	for (unsigned each = 0; each < PATH_FLOWS; each++)
		lossy += path->spell_losses[each] != 0;
	code_each(item, at, "flows", lossy) {
		while (!at.reading && !path->spell_losses[flow])
			flow++;
		if (flow == PATH_FLOWS)
			break;
		if (code_optional(item, "source_port", path->source_ports[flow]))
			CODE_NUMBER(item, "source_port", path->source_ports[flow]);
		CODE_NUMBER(item, "lost", path->spell_losses[flow]);
		flow++;
	}
}

static void code_recent(struct codec at, struct probe_count *count)
{
	code_probes(at, "sent", &count->sent);
	code_probes(at, "lost", &count->lost);
}

void code_path(struct codec at, struct path *path)
{
	CODE_TEXT(at, "port", path->port);
	CODE_TEXT(at, "peer", path->peer);
	CODE_TEXT(at, "peer_port", path->peer_port);
	code_address(at, "source", &path->source, false);
	code_address(at, "destination", &path->destination, false);
	CODE_NUMBER(at, "large_bytes", path->large_bytes);
	if (code_nullable(at, "arrival_ttl", path->arrival_ttl))
		CODE_NUMBER(at, "arrival_ttl", path->arrival_ttl);
	CODE_NUMBER(at, "congestion_marks", path->congestion_marks);
	if (code_optional(at, "trace", path->trace))
		code_name(at, "trace", &path->trace, trace_state_name, TRACE_STATE_COUNT,
			  TRACE_NONE);
	code_instant(at, "counted_since", &path->counted_since_ns);
	for (enum probe_class each = 0; each < PROBE_CLASS_COUNT; each++) {
		struct codec member = code_object(at, probe_class_name(each));

		code_probes(member, "sent", &path->classes[each].sent);
		code_probes(member, "answered", &path->classes[each].answered);
		code_probes(member, "lost", &path->classes[each].lost);
		code_duration(member, "rtt_median_seconds", &path->classes[each].rtt_median_ns);
		code_duration(member, "rtt_p99_seconds", &path->classes[each].rtt_p99_ns);
	}
	CODE_NUMBER(code_object(at, "recent"), "seconds", path->recent.seconds);
	code_recent(code_object(at, "recent"), &path->recent.classes[PROBE_CLASS_ROCE]);
	if (at.form == JSON_EXACT) {
		code_recent(code_object(at, "recent_control"),
			    &path->recent.classes[PROBE_CLASS_CONTROL]);
		code_instant(at, "last_loss", &path->last_loss_ns);
		CODE_ARRAY(at, "spell_losses", path->spell_losses, UINT32_MAX);
		CODE_ARRAY(at, "source_ports", path->source_ports, UINT16_MAX);
	} else if (code_nullable(at, "loss_spell", path->last_loss_ns)) {
		code_loss_spell(code_object(at, "loss_spell"), path);
	} else if (!json_object_object_get_ex(at.object, "loss_spell", NULL)) {
		/* The first reports had no spells: all their losses count, at no known time. */
		path->spell_losses[0] =
			(uint32_t)fmin((double)path->classes[PROBE_CLASS_ROCE].lost, UINT32_MAX);
	}
}

void code_probe_stats(struct codec at, struct probe_stats *stats)
{
	CODE_TEXT(at, "port", stats->port);
	CODE_TEXT(at, "slow_peer", stats->slow_peer);
	for (enum probe_class each = 0; each < PROBE_CLASS_COUNT; each++) {
		struct codec member = code_object(at, probe_class_name(each));
		struct class_stats *own = &stats->classes[each];

		code_probes(member, "sent", &own->sent);
		code_probes(member, "answered", &own->answered);
		code_probes(member, "lost", &own->lost);
		CODE_ARRAY(member, "rtt_buckets", own->rtt_buckets, UINT64_MAX);
		code_real(member, "rtt_sum_seconds", &own->rtt_sum_seconds, 9);
		code_instant(member, "last_reply", &own->last_reply_ns);
		code_instant(member, "waiting_since", &own->waiting_since_ns);
		code_instant(member, "blocked_since", &own->blocked_since_ns);
		code_instant(member, "peer_waiting_since", &own->peer_waiting_since_ns);
	}
}

/* As name, then direction, then priority, for those that the counter has. */
static void code_total(struct codec at, struct counter_set *totals, unsigned slot)
{
	struct counter_key key = counter_key(slot);
	const struct counter_kind *kind = &counter_kinds[key.counter];
	bool timed = kind->flags & COUNTER_MICROSECONDS;
	const char *name = kind->name;
	double value = counter_get(totals, key);

	if (kind->flags & COUNTER_BY_DIRECTION) {
		at = code_object(at, name);
		name = direction_name(key.direction);
	} else if (at.reading && key.direction != DIRECTION_RX) {
		return;
	}
	if (kind->flags & COUNTER_BY_PRIORITY) {
		at = code_object(at, name);
		name = priority_name(key.priority);
	} else if (at.reading && key.priority != ALL_PRIORITIES) {
		return;
	}
	code_real(at, name, &value, timed ? 6 : 0);
	value *= timed ? 1e6 : 1;
	if (!at.reading || !(value < (double)INT64_MAX))
		return;
	totals->value[slot] = (uint64_t)llround(value);
	totals->sources[slot] = 1;
}

static void code_percent(struct codec at, const char *key, double *share)
{
	double scale = at.form == JSON_EXACT ? 1 : 100;
	double shown = scale * *share;

	code_real(at, key, &shown, 1);
	if (at.reading)
		*share = shown / scale;
}

void code_counters(struct codec at, struct port_counters *counters)
{
	CODE_TEXT(at, "port", counters->port);
	code_instant(at, "time", &counters->sampled_ns);
	code_bool(at, "stale", &counters->stale);
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++)
		code_real(code_object(at, "pause_peak_ratio"), direction_name(pause),
			  &counters->pause_peak[pause], 3);
	code_real(code_object(at, "pause_percent"), "seconds", &counters->pause_share_seconds, 1);
	for (enum direction pause = 0; pause < DIRECTION_COUNT; pause++)
		code_percent(code_object(at, "pause_percent"), direction_name(pause),
			     &counters->pause_share[pause]);
	if (at.form == JSON_EXACT) {
		code_duration(at, "period", &counters->period_ns);
		code_duration(at, "read_time", &counters->read_time_ns);
		code_bool(at, "locked_out", &counters->locked_out);
		CODE_ARRAY(at, "values", counters->totals.value, UINT64_MAX);
		CODE_ARRAY(at, "sources", counters->totals.sources, UINT8_MAX);
	} else if (at.form == JSON_PUBLIC) {
		at = code_object(at, "totals");
		for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
			if (at.reading || counters->totals.sources[slot])
				code_total(at, &counters->totals, slot);
	}
}

static void code_flow(struct codec at, struct load_flow *flow)
{
	uint32_t round = flow->round + 1;

	code_name(at, "pattern", &flow->pattern, load_pattern_name, LOAD_PATTERN_COUNT, LOAD_PAIRS);
	CODE_RANGE(at, "round", round, 1, UINT32_MAX);
	if (at.reading)
		flow->round = round - 1;
	code_name(at, "direction", &flow->direction, direction_name, DIRECTION_COUNT, DIRECTION_RX);
	CODE_TEXT(at, "peer", flow->peer);
	CODE_ANY_TEXT(at, "peer_port", flow->peer_port);
	code_real(at, "bits_per_second", &flow->bits_per_second, 0);
	code_real(at, "link_percent",
		  &(double){ load_link_percent(flow->bits_per_second, flow->link_mbps) }, 2);
	CODE_ANY_TEXT(at, "problem", flow->problem);
	if (at.form != JSON_EXACT)
		return;
	CODE_NUMBER(at, "link_mbps", flow->link_mbps);
	code_real(at, "peer_best", &flow->peer_best, 0);
	code_bool(at, "cut_off", &flow->cut_off);
}

static void code_congestion(struct codec at, struct congestion *seen)
{
	code_real(at, "ecn_marked_packets", &seen->ecn_marks, 0);
	code_real(at, "cnps_received", &seen->notifications, 0);
	code_real(at, "probes", &seen->probes, 0);
	code_real(at, "marked_probes", &seen->marked_probes, 0);
	code_real(at, "lost_probes", &seen->lost_probes, 0);
	code_real(at, "reordered_probes", &seen->reordered_probes, 0);
	code_real(at, "pause_frames_received", &seen->pause_frames[DIRECTION_RX], 0);
	code_real(at, "pause_frames_sent", &seen->pause_frames[DIRECTION_TX], 0);
	code_real(at, "drops", &(double){ congestion_drops(seen) }, 0);
	code_real(at, "gaps_received", &seen->gaps[DIRECTION_RX], 0);
	code_real(at, "gaps_sent", &seen->gaps[DIRECTION_TX], 0);
	code_real(at, "discards", &seen->discards, 0);
	code_real(at, "damaged_frames", &seen->damaged_frames, 0);
	code_real(at, "ack_timeouts", &seen->ack_timeouts, 0);
	if (at.form != JSON_EXACT)
		return;
	for (enum direction each = 0; each < DIRECTION_COUNT; each++) {
		code_real(code_object(at, "witnesses"), direction_name(each),
			  &seen->witnesses[each], 0);
		code_real(code_object(at, "packets"), direction_name(each), &seen->packets[each],
			  0);
	}
	code_bool(at, "reordering", &seen->reordering);
}

void code_load(struct codec at, struct port_load *load)
{
	CODE_TEXT(at, "port", load->port);
	CODE_ANY_TEXT(at, "refused", load->refusal);
	code_each(item, at, "flows", load->flow_count)
		if (!at.reading || load->flow_count < MAX_LOAD_FLOWS)
			code_flow(item, &load->flows[at.reading ? load->flow_count++ : item.index]);
	code_congestion(code_object(at, "congestion"), &load->congestion);
	if (at.form != JSON_EXACT)
		return;
	code_bool(at, "changed", &load->changed);
	CODE_NUMBER(at, "link_mbps", load->link_mbps);
	CODE_UP_TO(at, "priority", load->priority, PRIORITY_COUNT - 1);
	code_bool(at, "lossless", &load->lossless);
	code_bool(at, "ecn", &load->ecn);
}
