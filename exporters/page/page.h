/* The parts of the fabric's page. The answer is plain HTML, and scripts draw the pictures. */
#ifndef ROCEGUARD_EXPORTERS_PAGE_PAGE_H
#define ROCEGUARD_EXPORTERS_PAGE_PAGE_H

#include <stdio.h>

#include "common/model/cluster/timeline.h"

/* Prints `markup`, with each @ replaced by the next string, escaped for text or an attribute. */
#define HTML(out, markup, ...) html_fill(out, markup, (const char *[]){ __VA_ARGS__, NULL })
void html_fill(FILE *out, const char *markup, const char *const texts[]);

struct phrase {
	char text[48];
};

/* "1 host", "1,024 hosts". */
struct phrase phrase_count(size_t count, const char *noun);
struct phrase phrase_time(double unix_seconds);

/* The status, or "waived": a word, and a class of the style sheet. */
const char *standing(enum status status, bool waived);

/* The causes, the hosts that gave no report, and the findings that no cause explains. */
void page_print_findings(FILE *out, const struct fleet *fleet, const struct analysis *analysis);
/* The hosts that are not good, the changes since the baseline, and the comparisons. */
void page_print_acceptance(FILE *out, const struct fleet *fleet, const struct analysis *analysis);
void page_print_causes_over_time(FILE *out, const cause_timeline *timeline, double now);
/* What the scripts draw, as JSON that is safe inside a script element. */
void page_print_data(FILE *out, const struct fleet *fleet, const struct analysis *analysis);

#endif
