#include "exporters/junit/junit.h"

#include "exporters/page/page.h"

enum outcome {
	PASSED,
	SKIPPED,
	FAILED,
	OUTCOME_COUNT
};

/* Its counts come before its cases, which wait here. */
struct suite {
	const char *name;
	FILE *cases;
	char *text;
	size_t length;
	size_t counts[OUTCOME_COUNT];
};

static void open_suite(struct suite *suite, const char *name)
{
	*suite = (struct suite){ .name = name };
	suite->cases = must(open_memstream(&suite->text, &suite->length));
}

static void close_suite(FILE *out, struct suite *suite)
{
	fclose(suite->cases);
	fprintf(out,
		"<testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" "
		"skipped=\"%zu\">\n%s</testsuite>\n",
		suite->name, suite->counts[PASSED] + suite->counts[SKIPPED] + suite->counts[FAILED],
		suite->counts[FAILED], suite->counts[SKIPPED], suite->text);
	free(suite->text);
}

static void add_case(struct suite *suite, const char *name, enum outcome outcome,
		     const char *message, const char *fix)
{
	suite->counts[outcome]++;
	HTML(suite->cases, "  <testcase classname=\"roceguard.@\" name=\"@\">", suite->name, name);
	if (outcome == FAILED)
		HTML(suite->cases, "<failure message=\"@\">@</failure>", message, fix);
	else if (outcome == SKIPPED)
		HTML(suite->cases, "<skipped message=\"@\"/>", message);
	else if (message[0])
		HTML(suite->cases, "<system-out>@</system-out>", message);
	fputs("</testcase>\n", suite->cases);
}

static enum outcome outcome_of(enum status status, bool waived)
{
	return waived || status == STATUS_UNKNOWN ? SKIPPED
	       : status == STATUS_FAIL            ? FAILED
						  : PASSED;
}

static void add_losslessness(struct suite *suite, const struct fleet *fleet,
			     const struct analysis *analysis)
{
	const struct symptom *worst = NULL;

	array_each(host, &fleet->hosts)
		array_each(symptom, &host->symptoms)
			if (symptom->id == FINDING_LOAD_LOSSLESS &&
			    (!worst ||
			     (symptom->waived == worst->waived ? symptom->status > worst->status
							       : worst->waived)))
				worst = symptom;
	if (worst)
		add_case(suite, "losslessness",
			 worst->status == STATUS_FAIL && !worst->waived ? FAILED : SKIPPED,
			 worst->summary, worst->fix);
	else if (!analysis->load.ports || analysis->load.lossy_ports)
		add_case(suite, "losslessness", SKIPPED,
			 analysis->load.ports ? "the RoCE class is lossy" : "no port carried load",
			 "");
	else
		add_case(suite, "losslessness", PASSED, "", "");
}

static void add_fabric(struct suite *suite, const struct fleet *fleet,
		       const struct analysis *analysis)
{
	static const enum outcome verdicts[] = {
		[VERDICT_READY] = PASSED, [VERDICT_NOT_READY] = FAILED, [VERDICT_UNKNOWN] = SKIPPED
	};
	char key[2 * PEER_NAME_SIZE];

	add_case(suite, "verdict", verdicts[analysis->verdict], analysis->headline, "");
	add_losslessness(suite, fleet, analysis);
	array_each(cause, &analysis->causes) {
		cause_format_key(fleet, cause, key, sizeof(key));
		add_case(suite, key, outcome_of(cause->finding.status, cause->finding.waived),
			 cause->finding.summary, cause->finding.fix);
	}
	array_each(group, &analysis->leftovers) {
		const struct symptom *first = fleet_symptom_at(fleet, group->symptoms.items[0]);

		if (first->status == STATUS_FAIL)
			add_case(suite, first->name,
				 outcome_of(first->status, first->waived || first->of_job),
				 first->summary, first->fix);
	}
	array_each(note, &analysis->unchecked)
		add_case(suite, note->text, SKIPPED, "not tested", "");
}

void junit_print(FILE *out, const struct fleet *fleet, const struct analysis *analysis)
{
	static const enum outcome outcomes[] = {
		[GRADE_GOOD] = PASSED, [GRADE_UNPROVEN] = SKIPPED, [GRADE_BAD] = FAILED
	};
	struct suite suite;

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"roceguard "
	      "accept\">\n",
	      out);
	open_suite(&suite, "hosts");
	array_each(grade, &analysis->grades)
		add_case(&suite, fleet->hosts.items[grade - analysis->grades.items].name,
			 outcomes[grade->grade], grade->reason, "");
	close_suite(out, &suite);
	open_suite(&suite, "fabric");
	add_fabric(&suite, fleet, analysis);
	close_suite(out, &suite);
	fputs("</testsuites>\n", out);
}
