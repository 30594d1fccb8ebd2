/* An analysed fleet as one HTML page that needs no other file and no network. */
#ifndef ROCEGUARD_EXPORTERS_PAGE_FABRIC_HTML_H
#define ROCEGUARD_EXPORTERS_PAGE_FABRIC_HTML_H

#include <stdio.h>

#include "common/model/cluster/timeline.h"

/* What the page of a service has beside. */
struct live_page {
	const cause_timeline *timeline;
	uint64_t edition; /* the page loads itself again when /edition gives another */
	double now;
};

/* `live` may be NULL. */
void fabric_html_print(FILE *out, const struct fleet *fleet, const struct analysis *analysis,
		       const struct live_page *live);

#endif
