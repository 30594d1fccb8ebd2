#include "diagnosis/fabric/load/grades.h"

#include "common/base/name_list.h"

static bool counts(enum status status, bool strict)
{
	return status == STATUS_FAIL || (strict && status == STATUS_WARN);
}

static void lower(struct host_grade *host, enum grade grade, const char *reason)
{
	if (grade <= host->grade)
		return;
	host->grade = grade;
	TEXT_COPY(host->reason, reason);
}

/* A switch's fault keeps its hosts out of both lists: they need no repair, and are of no use yet.
 */
static void grade_by_cause(const struct fleet *fleet, struct analysis *analysis,
			   const struct cause *cause)
{
	struct host_grade *grades = analysis->grades.items;
	const char *summary = cause->finding.summary;
	size_t index = (size_t)(cause - analysis->causes.items);

	if (cause->origin.host != FLEET_NONE) {
		lower(&grades[cause->origin.host], GRADE_BAD, summary);
		array_each(host, &fleet->hosts)
			array_each(port, &host->ports)
				if (port->culprit && port->cause == index)
					lower(&grades[host - fleet->hosts.items], GRADE_BAD,
					      summary);
		return;
	}
	for (size_t i = 0; i < COUNT_OF(cause->leaves) && cause->leaves[i] != FLEET_NONE; i++)
		array_each(port, &fleet->leaves.items[cause->leaves[i]].ports)
			lower(&grades[port->host], GRADE_UNPROVEN, summary);
	array_each(grade, &analysis->grades)
		if (text_equal(finding_evidence(&cause->finding, "scope"), "spines"))
			lower(grade, GRADE_UNPROVEN, summary);
	array_each(victim, &cause->victims)
		if (cause->leaves[0] == FLEET_NONE)
			lower(&grades[victim->host], GRADE_UNPROVEN, summary);
}

/* Whatever its cause, a port that lost packets, or whose bandwidth was not shown, has not passed.
 */
static void grade_by_symptom(const struct symptom *symptom, bool strict, struct host_grade *grade)
{
	bool fails = counts(symptom->status, strict);
	char reason[sizeof(grade->reason)];

	if (symptom->waived || symptom->of_job)
		return;
	TEXT_FORMAT(reason, "%s%s%s: %s", symptom->name, symptom->port_name[0] ? " on " : "",
		    symptom->port_name, symptom->summary);
	if (fails && symptom->blame == BLAME_HOST)
		lower(grade, GRADE_BAD, reason);
	else if ((fails &&
		  (symptom->cause == FLEET_NONE || symptom->id == FINDING_LOAD_LOSSLESS)) ||
		 (symptom->status == STATUS_UNKNOWN &&
		  (symptom->id == FINDING_LOAD_BANDWIDTH || symptom->id == FINDING_POLICY_MISSING)))
		lower(grade, GRADE_UNPROVEN, reason);
}

/* If no host at all was reached, the fault is likelier with the login node. */
static void grade_by_report(const struct fleet_host *host, bool strict, bool any_reached,
			    struct host_grade *grade)
{
	if (host->state != HOST_REPORTED) {
		lower(grade, host->left_alone || !any_reached ? GRADE_UNPROVEN : GRADE_BAD,
		      host->problem);
		return;
	}
	array_each(symptom, &host->symptoms)
		grade_by_symptom(symptom, strict, grade);
	if (host->incomplete)
		lower(grade, GRADE_UNPROVEN, "its checks did not finish");
}

static size_t count_loaded(const struct fleet_host *host)
{
	size_t loaded = 0;

	array_each(port, &host->ports)
		loaded += port_throughput_rate(&port->throughput) > 0;
	return loaded;
}

/* An adapter that never came up has no port to fail, and would slow every job on that host. */
static void grade_by_rails(const struct fleet *fleet, struct analysis *analysis)
{
	ARRAY(double) counts = { 0 };
	char reason[80];
	double usual;

	array_each(host, &fleet->hosts)
		if (count_loaded(host))
			*array_push(&counts) = (double)count_loaded(host);
	usual = counts.count ? quantile(counts.items, counts.count, 0.5) : 1;
	array_each(host, &fleet->hosts) {
		size_t loaded = count_loaded(host);

		TEXT_FORMAT(reason, "it carried load on %zu port%s, and most hosts on %.0f", loaded,
			    plural(loaded), usual);
		if ((double)loaded < usual)
			lower(&analysis->grades.items[host - fleet->hosts.items], GRADE_UNPROVEN,
			      loaded ? reason : "it carried no load");
	}
	array_free(&counts);
}

static void reword(const struct fleet *fleet, struct analysis *analysis)
{
	size_t unproven = analysis->load.unproven;
	const struct host_grade *worst = analysis->grades.items;
	size_t lacking = 0;

	array_each(cause, &analysis->causes)
		if (cause->finding.status == STATUS_UNKNOWN)
			return;
	array_each(grade, &analysis->grades) {
		lacking += grade->grade != GRADE_GOOD;
		worst = grade->grade > worst->grade ? grade : worst;
	}
	if (lacking)
		TEXT_FORMAT(analysis->headline, "%zu of %zu hosts %s not fully tested; %s: %s",
			    lacking, fleet->hosts.count, lacking == 1 ? "was" : "were",
			    fleet->hosts.items[worst - analysis->grades.items].name, worst->reason);
	else if (unproven)
		TEXT_FORMAT(analysis->headline,
			    "nothing fails, but losslessness was not shown on %zu of %zu ports",
			    unproven, analysis->load.ports);
}

void fleet_grade_hosts(const struct fleet *fleet, struct analysis *analysis, bool strict)
{
	array_each(host, &fleet->hosts)
		array_push(&analysis->grades);
	array_each(cause, &analysis->causes)
		if (!cause->finding.waived && (counts(cause->finding.status, strict) ||
					       cause->finding.status == STATUS_UNKNOWN))
			grade_by_cause(fleet, analysis, cause);
	array_each(host, &fleet->hosts)
		grade_by_report(host, strict, analysis->missing < fleet->hosts.count,
				&analysis->grades.items[host - fleet->hosts.items]);
	grade_by_rails(fleet, analysis);
	array_each(grade, &analysis->grades)
		if (grade->grade != GRADE_GOOD && analysis->verdict == VERDICT_READY)
			analysis->verdict = strict ? VERDICT_NOT_READY : VERDICT_UNKNOWN;
	if (analysis->verdict == VERDICT_UNKNOWN)
		reword(fleet, analysis);
}
