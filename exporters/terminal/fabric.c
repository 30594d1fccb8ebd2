#include <string.h>

#include "common/base/moment.h"
#include "common/base/name_list.h"
#include "common/base/text.h"
#include "exporters/terminal/fabric.h"
#include "exporters/terminal/terminal.h"

enum {
	MOST_CAUSES = 20,
	MOST_PROBLEMS = 8,
	MOST_LINKS = 5,
};

static const enum colour status_colours[] = { COLOUR_GREEN, COLOUR_YELLOW, COLOUR_YELLOW,
					      COLOUR_RED };

static void begin_row(struct grid *grid, enum status status, bool waived, const char *id)
{
	grid_add(grid, waived ? COLOUR_DIM : status_colours[status], "%s",
		 waived ? "waived" : status_name(status));
	grid_add(grid, COLOUR_BOLD, "%s", id);
}

static void add_detail(struct grid *grid, enum colour colour, const char *label, const char *text)
{
	if (!text[0])
		return;
	grid_add(grid, COLOUR_NONE, "%s", "");
	grid_add(grid, COLOUR_NONE, "%s", "");
	grid_add(grid, colour, "%s%s%s", label, label[0] ? ": " : "", text);
}

static void add_reproduction(struct grid *grid, const struct finding *finding)
{
	char text[600];

	if (!finding_evidence(finding, "from")[0])
		return;
	TEXT_FORMAT(text, "%s (%s) to %s (%s)", finding_evidence(finding, "from"),
		    finding_evidence(finding, "source"), finding_evidence(finding, "to"),
		    finding_evidence(finding, "destination"));
	if (finding_evidence(finding, "source_ports")[0])
		TEXT_APPEND(text, ", from UDP source ports %s",
			    finding_evidence(finding, "source_ports"));
	if (finding_evidence(finding, "return_source_ports")[0])
		TEXT_APPEND(text, ", or back from %s",
			    finding_evidence(finding, "return_source_ports"));
	add_detail(grid, COLOUR_NONE, "reproduce", text);
}

static void add_hops(struct grid *grid, const struct finding *finding)
{
	struct name_list hops = { 0 };
	struct evidence item;

	for (size_t cursor = 0; evidence_next(&finding->evidence, &cursor, &item);)
		if (text_equal(item.key, "hops"))
			name_list_add(&hops, "%s", item.value);
	add_detail(grid, COLOUR_NONE, "hops", name_list_end(&hops));
}

static void add_victims(struct grid *grid, const struct fleet *fleet, const struct cause *cause,
			bool all)
{
	const char *label = cause->finding.id == FINDING_FABRIC_DEADLOCK     ? "stalled"
			    : cause->finding.id == FINDING_ADDRESS_DUPLICATE ? "ports"
									     : "victims";
	struct name_list names = { 0 };

	array_each(ref, &cause->victims) {
		name_list_add(&names, "%s %s", fleet->hosts.items[ref->host].name,
			      fleet_port_at(fleet, *ref)->name);
		if (all && names.count == 2) {
			add_detail(grid, COLOUR_NONE, label, name_list_end(&names));
			names = (struct name_list){ 0 };
		}
	}
	add_detail(grid, COLOUR_NONE, label, name_list_end(&names));
}

static void add_cause(struct grid *grid, const struct fleet *fleet, const struct cause *cause,
		      bool all)
{
	const struct finding *finding = &cause->finding;

	begin_row(grid, finding->status, finding->waived, finding_kinds[finding->id].name);
	grid_add(grid, COLOUR_NONE, "%s", finding->summary);
	add_detail(grid, COLOUR_NONE, "candidates", finding_evidence(finding, "candidates"));
	add_hops(grid, finding);
	add_detail(grid, COLOUR_NONE, "ports", finding_evidence(finding, "ports"));
	add_detail(grid, COLOUR_NONE, "hosts",
		   finding->id == FINDING_FABRIC_SWITCH ? finding_evidence(finding, "hosts") : "");
	add_detail(grid, COLOUR_NONE, "leaves", finding_evidence(finding, "leaves"));
	add_detail(grid, COLOUR_NONE, "example", finding_evidence(finding, "example"));
	add_reproduction(grid, finding);
	add_victims(grid, fleet, cause, all);
	add_detail(grid, COLOUR_DIM, "fix", finding->fix);
}

static void describe_symptom(const struct fleet *fleet, struct symptom_ref ref, char *out,
			     size_t size)
{
	const struct symptom *symptom = fleet_symptom_at(fleet, ref);

	text_format(out, size, "%s%s%s: %s", fleet->hosts.items[ref.host].name,
		    symptom->port_name[0] ? " " : "", symptom->port_name, symptom->summary);
}

static void add_leftover(struct grid *grid, const struct fleet *fleet, const struct leftover *group,
			 bool all)
{
	const struct symptom_ref *refs = group->symptoms.items;
	const struct symptom *first = fleet_symptom_at(fleet, refs[0]);
	struct name_list hosts = { 0 };
	char text[600];

	begin_row(grid, first->status, first->waived, first->name);
	describe_symptom(fleet, refs[0], text, sizeof(text));
	grid_add(grid, COLOUR_NONE, "%s", text);
	for (size_t i = 1; i < group->symptoms.count; i++) {
		if (all) {
			describe_symptom(fleet, refs[i], text, sizeof(text));
			add_detail(grid, COLOUR_NONE, "", text);
		} else if (i == 1 || refs[i].host != refs[i - 1].host) {
			name_list_add(&hosts, "%s", fleet->hosts.items[refs[i].host].name);
		}
	}
	if (hosts.count) {
		TEXT_FORMAT(text, "and %zu more, on %s", group->symptoms.count - 1,
			    name_list_end(&hosts));
		add_detail(grid, COLOUR_NONE, "", text);
	}
	add_detail(grid, COLOUR_DIM, "fix", first->fix);
}

static void add_problem(struct grid *grid, const struct fleet *fleet, size_t first, bool *shown,
			bool all)
{
	const struct fleet_host *hosts = fleet->hosts.items;
	struct name_list names = { 0 };

	for (size_t at = first; at < (all ? first + 1 : fleet->hosts.count); at++) {
		if (hosts[at].state == HOST_REPORTED ||
		    !text_equal(hosts[at].problem, hosts[first].problem))
			continue;
		shown[at] = true;
		name_list_add(&names, "%s", hosts[at].name);
	}
	begin_row(grid, STATUS_UNKNOWN, false,
		  hosts[first].state == HOST_STALE ? "stale report" : "no report");
	grid_add(grid, COLOUR_NONE, "%s: %s", name_list_end(&names), hosts[first].problem);
}

/* Hosts that have the same problem share a row. */
static void add_missing(struct grid *grid, const struct fleet *fleet, bool all)
{
	bool *shown = must_alloc(fleet->hosts.count, sizeof(*shown));
	struct name_list rest = { 0 };
	size_t rows = 0;

	for (size_t at = 0; at < fleet->hosts.count; at++) {
		if (fleet->hosts.items[at].state == HOST_REPORTED || shown[at])
			continue;
		if (all || rows++ < MOST_PROBLEMS)
			add_problem(grid, fleet, at, shown, all);
		else
			name_list_add(&rest, "%s", fleet->hosts.items[at].name);
	}
	add_detail(grid, COLOUR_NONE, "for other reasons", name_list_end(&rest));
	free(shown);
}

/* A single one that has a finding is already there, in full. */
static void print_links(FILE *out, const struct fleet *fleet, const struct analysis *analysis,
			bool all)
{
	size_t count = analysis->links.count;
	struct grid grid = { .columns = 4 };

	if (count == 1 && analysis->links.items->symptom)
		return;
	for (size_t i = 0; i < count && (all || i < MOST_LINKS); i++) {
		const struct bad_link *link = &analysis->links.items[i];
		const struct fleet_port *port = fleet_port_at(fleet, link->port);

		grid_add(&grid, COLOUR_YELLOW, "%s", i ? "" : "worst links");
		grid_add(&grid, COLOUR_BOLD, "%s %s", fleet->hosts.items[link->port.host].name,
			 port->name);
		grid_add(&grid, COLOUR_NONE, "%s", port->cable ? port->cable->serial : "");
		grid_add(&grid, COLOUR_NONE, "%s", link->summary);
	}
	grid_print(out, &grid);
	if (!all && count > MOST_LINKS)
		fprintf(out, "and %zu more; --repairs FILE lists them\n", count - MOST_LINKS);
}

static void print_acceptance(FILE *out, const struct analysis *analysis, bool all)
{
	size_t hosts[GRADE_BAD + 1] = { 0 };
	struct grid grid = { .columns = 2 };

	for (size_t i = 0; i < analysis->changes.count && (all || i < MOST_CAUSES); i++)
		grid_add_labelled(&grid, COLOUR_YELLOW, i ? "" : "changed", "%s",
				  analysis->changes.items[i].text);
	if (!all && analysis->changes.count > MOST_CAUSES)
		grid_add_labelled(&grid, COLOUR_NONE, "", "and %zu more; --verbose lists them",
				  analysis->changes.count - MOST_CAUSES);
	array_each(host, &analysis->grades)
		hosts[host->grade]++;
	if (analysis->grades.count)
		grid_add_labelled(&grid, COLOUR_BOLD, "hosts", "%zu good, %zu bad, %zu unproven",
				  hosts[GRADE_GOOD], hosts[GRADE_BAD], hosts[GRADE_UNPROVEN]);
	grid_print(out, &grid);
}

static void print_coverage(FILE *out, const struct analysis *analysis)
{
	struct grid grid = { .columns = 2 };

	array_each(note, &analysis->measured) {
		grid_add(&grid, COLOUR_GREEN, "%s",
			 note == analysis->measured.items ? "measured" : "");
		grid_add(&grid, COLOUR_NONE, "%s", note->text);
	}
	array_each(note, &analysis->unchecked) {
		grid_add(&grid, COLOUR_DIM, "%s",
			 note == analysis->unchecked.items ? "not checked" : "");
		grid_add(&grid, COLOUR_NONE, "%s", note->text);
	}
	grid_print(out, &grid);
}

static void print_verdict(FILE *out, const struct analysis *analysis)
{
	static const enum colour colours[] = { COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW };

	print_coverage(out, analysis);
	fputs("fabric: ", out);
	terminal_print(out, colours[analysis->verdict], "%s", verdict_name(analysis->verdict));
	fprintf(out, ": %s\n", analysis->headline);
}

void fabric_print_past_text(FILE *out, const struct retrospect *retrospect, bool all)
{
	struct grid grid = { .columns = 3 };
	char more[80] = "";

	for (size_t i = 0; i < retrospect->causes.count && (all || i < MOST_CAUSES); i++) {
		const struct past_cause *cause = &retrospect->causes.items[i];
		const struct episode *episode = &retrospect->episodes.items[cause->episode];

		if (cause->leftover)
			add_leftover(&grid, &episode->fleet,
				     &episode->analysis.leftovers.items[cause->index], all);
		else
			add_cause(&grid, &episode->fleet,
				  &episode->analysis.causes.items[cause->index], all);
		add_detail(&grid, COLOUR_BOLD, "when",
			   moment_span_text(cause->from, cause->to).text);
	}
	if (!all && retrospect->causes.count > MOST_CAUSES)
		TEXT_FORMAT(more, "and %zu more; --verbose lists them",
			    retrospect->causes.count - MOST_CAUSES);
	add_detail(&grid, COLOUR_BOLD, "", more);
	grid_print(out, &grid);
	print_verdict(out, &retrospect->whole);
}

void fabric_print_text(FILE *out, const struct fleet *fleet, const struct analysis *analysis,
		       bool all)
{
	struct grid grid = { .columns = 3 };
	char more[80] = "";

	for (size_t i = 0; i < analysis->causes.count && (all || i < MOST_CAUSES); i++)
		add_cause(&grid, fleet, &analysis->causes.items[i], all);
	if (!all && analysis->causes.count > MOST_CAUSES)
		TEXT_FORMAT(more, "and %zu lesser causes; --verbose lists them",
			    analysis->causes.count - MOST_CAUSES);
	add_detail(&grid, COLOUR_BOLD, "", more);
	array_each(group, &analysis->leftovers)
		add_leftover(&grid, fleet, group, all);
	add_missing(&grid, fleet, all);
	grid_print(out, &grid);
	print_links(out, fleet, analysis, all);
	print_acceptance(out, analysis, all);
	print_verdict(out, analysis);
}
