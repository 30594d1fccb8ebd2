#include <math.h>

#include "common/base/moment.h"
#include "exporters/page/page.h"

#define LEAST_SPAN_SECONDS 600.0

void page_print_causes_over_time(FILE *out, const cause_timeline *timeline, double now)
{
	double start = now - LEAST_SPAN_SECONDS;

	array_each(entry, timeline)
		start = fmin(start, entry->from);
	fputs("<section id=\"history\"><div class=\"heading\"><h2>Causes over time</h2></div>\n",
	      out);
	if (!timeline->count) {
		fputs("<p>None so far.</p></section>\n", out);
		return;
	}
	HTML(out, "<table>\n<tr><th>From<th>For<th>Cause<th class=\"span\">@ to now</tr>\n",
	     phrase_time(start).text);
	array_each(entry, timeline) {
		const char *status = status_name(entry->status);

		HTML(out, "<tr class=\"@\"><td>@<td>@@<td><span class=\"tag @\">@</span> @",
		     entry->lasts ? "lasts" : "ended", phrase_time(entry->from).text,
		     moment_length_text(entry->to - entry->from).text,
		     entry->lasts ? ", so far" : "", status, finding_kinds[entry->id].name,
		     entry->summary);
		fprintf(out,
			"<td><div class=\"bar %s\" "
			"style=\"margin-left:%.1f%%;width:%.1f%%\"></div></tr>\n",
			status, 99 * (entry->from - start) / (now - start),
			99 * (entry->to - entry->from) / (now - start));
	}
	fputs("</table></section>\n", out);
}
