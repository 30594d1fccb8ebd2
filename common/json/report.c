#include "common/json/report.h"

#include "common/json/get.h"
#include "common/json/put.h"
#include "config.h"

void json_put_evidence(struct json_object *object, const evidence_bytes *evidence)
{
	struct json_object *members = json_put_object(object, "evidence");
	struct evidence item;

	for (size_t cursor = 0; evidence_next(evidence, &cursor, &item);) {
		struct json_object *list = json_get_member(members, item.key, json_type_array);

		if (item.listed)
			json_object_array_add(list ? list : json_put_array(members, item.key),
					      must(json_object_new_string(item.value)));
		else if (item.numeric)
			json_object_object_add(
				members, item.key,
				json_object_new_double_s(strtod(item.value, NULL), item.value));
		else
			json_put_text(members, item.key, item.value);
	}
}

static void read_evidence(struct json_object *members, struct finding *finding)
{
	json_object_object_foreach(members, given, value) {
		char key[64];

		TEXT_COPY(key, given);
		if (json_object_is_type(value, json_type_string))
			finding_add_text(finding, key, "%s", json_object_get_string(value));
		else if (json_object_is_type(value, json_type_int) ||
			 json_object_is_type(value, json_type_double))
			finding_add_number(finding, key, json_object_get_double(value));
	}
}

static const char *id_name(enum finding_id id)
{
	return finding_kinds[id].name;
}

/* What a newer version invented is no pass, and drains nothing. */
void code_finding(struct codec at, struct finding *finding)
{
	if (finding->id < FINDING_ID_COUNT)
		code_name(at, "id", &finding->id, id_name, FINDING_ID_COUNT, FINDING_ID_COUNT);
	if (finding->id == FINDING_ID_COUNT)
		CODE_TEXT(at, "id", finding->newer_id);
	code_name(at, "status", &finding->status, status_name, STATUS_FAIL + 1, STATUS_UNKNOWN);
	code_name(at, "blame", &finding->blame, blame_name, BLAME_FABRIC + 1, BLAME_FABRIC);
	CODE_TEXT(at, "port", finding->port);
	CODE_ANY_TEXT(at, "peer", finding->peer);
	code_instant(at, "onset", &finding->onset_ns);
	CODE_TEXT(at, "summary", finding->summary);
	CODE_TEXT(at, "fix", finding->fix);
	if (code_optional(at, "waived", finding->waiver_expires)) {
		code_bool(at, "waived", &finding->waived);
		CODE_NUMBER(code_object(at, "waiver"), "expires", finding->waiver_expires);
		CODE_TEXT(code_object(at, "waiver"), "reason", finding->waiver_reason);
	}
	if (code_optional(at, "of_job", finding->of_job))
		code_bool(at, "of_job", &finding->of_job);
	if (!at.reading)
		json_put_evidence(at.object, &finding->evidence);
	else if (code_object(at, "evidence").object)
		read_evidence(code_object(at, "evidence").object, finding);
	if (at.form != JSON_EXACT)
		return;
	code_bool(at, "essential", &finding->essential);
	code_bool(at, "optional", &finding->optional);
}

struct json_object *finding_to_json(const struct finding *finding)
{
	struct codec writer = codec_writer(JSON_PUBLIC);

	code_finding(writer, (struct finding *)finding);
	return writer.object;
}

static void code_findings(struct codec at, finding_list *findings)
{
	const struct finding *next = findings->items;
	bool brief = at.form == JSON_BRIEF;
	size_t count = 0;

	array_each(finding, findings)
		count += !brief || finding->status != STATUS_PASS;
	code_each(item, at, "findings", count) {
		while (!at.reading && brief && next->status == STATUS_PASS)
			next++;
		if (!at.reading)
			code_finding(item, (struct finding *)next++);
		else if (!brief || !text_equal(json_get_text(item.object, "status"),
					       status_name(STATUS_PASS)))
			code_finding(item, array_push(findings));
	}
}

static const char *other_kind_name(enum other_kind kind)
{
	return other_kinds[kind].name;
}

void code_other_device(struct codec at, struct other_device *other)
{
	CODE_TEXT(at, "rdma", other->rdma);
	CODE_NUMBER(at, "rdma_port", other->rdma_port);
	CODE_TEXT(at, "netdev", other->netdev);
	code_name(at, "kind", &other->kind, other_kind_name, OTHER_KIND_COUNT, OTHER_TRANSPORT);
	if (at.form == JSON_EXACT) {
		code_bool(at, "named", &other->named);
		code_bool(at, "granted", &other->granted);
	} else if (!at.reading) {
		json_put_text(at.object, "summary", other_kinds[other->kind].what);
		json_put_text(at.object, "fix", other_kinds[other->kind].fix);
	}
}

void code_job_use(struct codec at, struct job_use *use)
{
	CODE_TEXT(at, "port", use->port);
	CODE_ANY_TEXT(at, "slurm_job", use->name.slurm_job);
	CODE_ANY_TEXT(at, "pod", use->name.pod);
	CODE_ANY_TEXT(at, "kernel", use->name.kernel);
	CODE_NUMBER(at, "processes", use->processes);
	CODE_NUMBER(at, "queue_pairs", use->queue_pairs);
	code_bool(at, "estimated", &use->estimated);
	code_real(at, "retransmits", &use->retransmits, 0);
}

static void code_job_peer(struct codec at, struct address *address)
{
	code_address(at, "address", address, false);
}

static void code_keeper(struct codec at, struct keeper_status *keeper)
{
	code_bool(at, "running", &keeper->running);
	code_bool(at, "enforcing", &keeper->enforcing);
	code_bool(at, "on_hold", &keeper->on_hold);
	code_bool(at, "settled", &keeper->settled);
	code_bool(at, "reload_failed", &keeper->reload_failed);
	CODE_NUMBER(at, "reloads", keeper->reloads);
	CODE_NUMBER(at, "changes", keeper->changes);
	CODE_NUMBER(at, "failed_applies", keeper->failed_applies);
}

static void code_head(struct codec at, struct report_head *head)
{
	code_name(at, "intent", &head->intent, intent_name, INTENT_NONE + 1, INTENT_POLICY);
	CODE_ANY_TEXT(at, "policy_digest", head->policy_digest);
	code_instant(at, "time", &head->observed_ns);
	code_bool(at, "incomplete", &head->incomplete);
	if (at.form != JSON_EXACT)
		return;
	code_duration(at, "period", &head->period_ns);
	code_bool(at, "policy_enforces", &head->policy_enforces);
	code_bool(at, "strict", &head->strict);
	code_keeper(code_object(at, "keeper"), &head->keeper);
}

static void code_unchecked(struct codec at, struct report *report)
{
	struct codec list = code_list(at, "unchecked", report->unchecked.count);

	for (size_t i = 0; i < list.count; i++) {
		struct json_object *note =
			at.reading ? json_object_array_get_idx(list.list, i) : NULL;

		if (!at.reading)
			json_object_array_add(list.list, must(json_object_new_string(
								 report->unchecked.items[i].text)));
		else if (json_object_is_type(note, json_type_string))
			TEXT_COPY(array_push(&report->unchecked)->text,
				  json_object_get_string(note));
	}
}

void code_report(struct codec at, struct report *report)
{
	if (!at.reading)
		json_put_integer(at.object, "schema", REPORT_SCHEMA);
	CODE_TEXT(at, "host", report->head.host);
	if (!at.reading)
		json_put_text(at.object, "verdict", verdict_name(report_verdict(report)));
	code_head(at, &report->head);
	CODE_LIST(at, "ports", &report->ports, code_port);
	if (at.form != JSON_BRIEF)
		CODE_LIST(at, "other_devices", &report->other_devices, code_other_device);
	CODE_LIST(at, "paths", &report->paths, code_path);
	if (code_optional(at, "flows", report->flows.count))
		code_flows(at, report);
	if (code_optional(at, "load", report->loads.count))
		CODE_LIST(at, "load", &report->loads, code_load);
	code_findings(at, &report->findings);
	CODE_LIST(at, "counters", &report->counters, code_counters);
	if (code_optional(at, "health", report->health.count))
		CODE_LIST(at, "health", &report->health, code_health);
	if (at.form != JSON_BRIEF)
		CODE_LIST(at, "jobs", &report->jobs, code_job_use);
	if (at.form == JSON_EXACT) {
		CODE_LIST(at, "probes", &report->probes, code_probe_stats);
		CODE_LIST(at, "job_peers", &report->job_peers, code_job_peer);
	}
	code_unchecked(at, report);
}

struct json_object *report_to_json(const struct report *report, enum json_form form)
{
	struct codec writer = codec_writer(form);

	code_report(writer, (struct report *)report);
	return writer.object;
}

bool code_settings_report(struct codec at, struct report *report)
{
	char version[32] = PACKAGE_VERSION;

	CODE_TEXT(at, "version", version);
	if (!text_equal(version, PACKAGE_VERSION))
		return false;
	code_head(at, &report->head);
	CODE_LIST(at, "ports", &report->ports, code_port);
	return true;
}
