#include "exporters/terminal/report.h"

#include <math.h>
#include <string.h>

#include "common/base/text.h"
#include "exporters/terminal/paths.h"
#include "exporters/terminal/terminal.h"

enum {
	MOST_NAMES_IN_A_ROW = 3
};

static const enum colour status_colours[] = { COLOUR_GREEN, COLOUR_YELLOW, COLOUR_YELLOW,
					      COLOUR_RED };

static bool alike(const struct finding *a, const struct finding *b)
{
	return a->id == b->id && a->status == b->status && a->blame == b->blame &&
	       text_equal(a->peer, b->peer) && text_equal(a->summary, b->summary) &&
	       text_equal(a->fix, b->fix) && a->waiver_expires == b->waiver_expires &&
	       text_equal(a->waiver_reason, b->waiver_reason) &&
	       text_equal(finding_evidence(a, "jobs"), finding_evidence(b, "jobs"));
}

/* Names the ports that share the finding. Returns false unless it is the first of them. */
static bool ports_sharing(const struct report *report, const struct finding *finding, char *out,
			  size_t size)
{
	size_t count = 0;

	out[0] = '\0';
	array_each(other, &report->findings) {
		if (!alike(other, finding))
			continue;
		if (other < finding)
			return false;
		if (++count <= MOST_NAMES_IN_A_ROW)
			text_append(out, size, "%s%s", out[0] ? "," : "",
				    other->port[0] ? other->port : "-");
	}
	if (count > MOST_NAMES_IN_A_ROW && count == report->ports.count)
		text_format(out, size, "all %zu", count);
	else if (count > MOST_NAMES_IN_A_ROW)
		text_append(out, size, "+%zu", count - MOST_NAMES_IN_A_ROW);
	return true;
}

static void add_remark(struct grid *grid, const char *label, const char *text)
{
	if (!text[0])
		return;
	for (size_t column = 1; column < grid->columns; column++)
		grid_add(grid, COLOUR_NONE, "%s", "");
	grid_add(grid, COLOUR_DIM, "%s%s", label, text);
}

static void add_finding(struct grid *grid, const struct finding *finding, const char *ports)
{
	bool elsewhere = finding->blame != BLAME_HOST && finding->status != STATUS_PASS;
	char waiver[256];

	if (finding->waived)
		grid_add(grid, COLOUR_DIM, "waived");
	else
		grid_add(grid, status_colours[finding->status], "%s", status_name(finding->status));
	grid_add(grid, COLOUR_BOLD, "%s", finding_kinds[finding->id].name);
	grid_add(grid, COLOUR_NONE, "%s%s%s", ports, finding->peer[0] ? " > " : "", finding->peer);
	grid_add(grid, COLOUR_NONE, "%s%s%s%s", finding->summary, elsewhere ? " (blame: " : "",
		 elsewhere ? blame_name(finding->blame) : "", elsewhere ? ")" : "");
	finding_describe_waiver(finding, waiver, sizeof(waiver));
	add_remark(grid, "", waiver);
	add_remark(grid, "hits: ", finding_evidence(finding, "jobs"));
	if (finding->status != STATUS_PASS)
		add_remark(grid, "fix: ", finding->fix);
}

static void print_findings(FILE *out, const struct report *report, enum status least)
{
	struct grid grid = { .columns = 4 };

	for (int status = STATUS_FAIL; status >= (int)least; status--) {
		for (enum finding_id id = 0; id < FINDING_ID_COUNT; id++) {
			array_each(finding, &report->findings) {
				char ports[96];

				if ((int)finding->status == status && finding->id == id &&
				    ports_sharing(report, finding, ports, sizeof(ports)))
					add_finding(&grid, finding, ports);
			}
		}
	}
	grid_print(out, &grid);
}

void table_print_findings(FILE *out, const struct report *report)
{
	print_findings(out, report, STATUS_UNKNOWN);
}

static void add_rate(struct grid *grid, double bits_per_second, uint32_t link_mbps)
{
	double percent = load_link_percent(bits_per_second, link_mbps);
	struct rate_text rate = rate_text(bits_per_second);

	if (isnan(percent))
		grid_add(grid, COLOUR_NONE, "%s", rate.text);
	else
		grid_add(grid, COLOUR_NONE, "%s %.0f%%", rate.text, percent);
}

static void add_count(struct grid *grid, double count, enum colour if_any)
{
	if (isnan(count))
		grid_add(grid, COLOUR_DIM, "?");
	else
		grid_add(grid, count > 0 ? if_any : COLOUR_NONE, "%.0f", count);
}

static void add_load(struct grid *grid, const struct port_load *load)
{
	grid_add(grid, COLOUR_BOLD, "%s", load->port);
	add_rate(grid, load_rate(load, LOAD_PAIRS, DIRECTION_TX), load->link_mbps);
	add_rate(grid, load_rate(load, LOAD_PAIRS, DIRECTION_RX), load->link_mbps);
	add_rate(grid, load_rate(load, LOAD_INCAST, DIRECTION_RX), load->link_mbps);
	add_rate(grid, load_rate(load, LOAD_HALVES, DIRECTION_TX), load->link_mbps);
	add_count(grid, congestion_marks(&load->congestion), COLOUR_NONE);
	add_count(grid, congestion_pauses(&load->congestion), COLOUR_NONE);
	add_count(grid, congestion_drops(&load->congestion),
		  load->lossless ? COLOUR_RED : COLOUR_NONE);
}

/* A row for each port that carried load; nothing if none did. */
static void print_load(FILE *out, const struct report *report)
{
	static const char *const heading[] = { "LOAD",   "SEND",  "RECEIVE", "INCAST",
					       "HALVES", "MARKS", "PAUSES",  "DROPS" };
	struct grid grid = { .columns = COUNT_OF(heading) };

	array_each(load, &report->loads) {
		if (!load_was_measured(load))
			continue;
		if (!grid.cells.count)
			grid_add_heading(&grid, heading);
		add_load(&grid, load);
	}
	grid_print(out, &grid);
}

static void add_intent(struct grid *grid, const struct report *report)
{
	const struct finding *reading = NULL;

	array_each(finding, &report->findings)
		if (!reading && finding->id == FINDING_QOS_DSCP && finding->status == STATUS_PASS)
			reading = finding;
	if (report->head.intent != INTENT_APPLIED && report->head.intent != INTENT_HOST)
		return;
	grid_add(grid, COLOUR_DIM, "judged by");
	if (report->head.intent == INTENT_APPLIED)
		grid_add(grid, COLOUR_NONE, "what was last applied, as there is no policy file");
	else
		grid_add(grid, COLOUR_NONE, "this host's own set-up, as there is no policy%s%s",
			 reading ? ": " : "", reading ? reading->summary : "");
}

static void print_coverage(FILE *out, const struct report *report, bool each_pass)
{
	struct grid grid = { .columns = 2 };
	char passed[1000] = "";

	for (enum finding_id id = 0; id < FINDING_ID_COUNT && !each_pass; id++) {
		const struct finding *worst = finding_worst(&report->findings, id, NULL);

		if (worst && worst->status == STATUS_PASS)
			TEXT_APPEND(passed, "%s%s", passed[0] ? " " : "", finding_kinds[id].name);
	}
	add_intent(&grid, report);
	if (passed[0])
		grid_add_labelled(&grid, COLOUR_GREEN, "passed", "%s", passed);
	array_each(note, &report->unchecked)
		grid_add_labelled(&grid, COLOUR_DIM,
				  note == report->unchecked.items ? "not checked" : "", "%s",
				  note->text);
	grid_print(out, &grid);
}

static void print_verdict(FILE *out, const struct report *report)
{
	static const enum colour colours[] = { COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW };
	enum exit_code code = report_exit_code(report);
	size_t counts[STATUS_FAIL + 1] = { 0 };
	size_t waived = 0;
	char rest[48] = "";

	array_each(finding, &report->findings) {
		counts[finding->status] += !finding->waived;
		waived += finding->waived;
	}
	if (waived)
		TEXT_FORMAT(rest, ", %zu waived", waived);
	if (report->head.strict)
		TEXT_APPEND(rest, "; strict");
	fprintf(out, "%s: ", report->head.host);
	terminal_print(out, colours[report_verdict(report)], "%s",
		       verdict_name(report_verdict(report)));
	fprintf(out, "%s (%zu fail, %zu warn, %zu unknown, %zu pass%s)\n",
		code == EXIT_FAULT_ELSEWHERE ? ", but nothing proves this host at fault" : "",
		counts[STATUS_FAIL], counts[STATUS_WARN], counts[STATUS_UNKNOWN],
		counts[STATUS_PASS], rest);
}

void table_print_check(FILE *out, const struct report *report, bool each_pass)
{
	print_findings(out, report, each_pass ? STATUS_PASS : STATUS_UNKNOWN);
	paths_print(out, report);
	print_load(out, report);
	print_coverage(out, report, each_pass);
	print_verdict(out, report);
}
