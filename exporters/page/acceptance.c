#include <math.h>
#include <sys/param.h>

#include "exporters/page/page.h"

enum {
	MOST_CHANGES = 200,
	MOST_PAIRS = 20,
};

static void print_grades(FILE *out, const struct fleet *fleet, const struct analysis *analysis)
{
	size_t hosts[GRADE_BAD + 1] = { 0 };

	array_each(host, &analysis->grades)
		hosts[host->grade]++;
	HTML(out,
	     "<section id=\"grades\"><div class=\"heading\"><h2>Hosts</h2></div>\n<p>@ good, @ to "
	     "mend, and @ unproven.</p>\n<ul>\n",
	     phrase_count(hosts[GRADE_GOOD], "host").text,
	     phrase_count(hosts[GRADE_BAD], "host").text,
	     phrase_count(hosts[GRADE_UNPROVEN], "host").text);
	for (enum grade grade = GRADE_BAD; grade > GRADE_GOOD; grade--)
		array_each(host, &analysis->grades)
			if (host->grade == grade)
				HTML(out,
				     "<li class=\"row\"><span class=\"tag @\">@</span> <b>@</b>: "
				     "@</li>\n",
				     grade == GRADE_BAD ? "fail" : "unknown", grade_name(grade),
				     fleet->hosts.items[host - analysis->grades.items].name,
				     host->reason);
	fputs("</ul></section>\n", out);
}

static void print_changes(FILE *out, const struct analysis *analysis)
{
	fputs("<section id=\"changes\"><div class=\"heading\"><h2>Changed since the "
	      "baseline</h2></div>\n<ul>\n",
	      out);
	for (size_t i = 0; i < MIN(analysis->changes.count, MOST_CHANGES); i++)
		HTML(out, "<li>@</li>\n", analysis->changes.items[i].text);
	if (analysis->changes.count > MOST_CHANGES)
		HTML(out, "<li class=\"rest\">and @, which the JSON lists</li>\n",
		     phrase_count(analysis->changes.count - MOST_CHANGES, "more change").text);
	fputs("</ul></section>\n", out);
}

static void print_pair(FILE *out, const struct fleet *fleet, const struct comparison *pair)
{
	fputs("<tr>", out);
	for (int end = DIRECTION_TX; end >= DIRECTION_RX; end--)
		HTML(out, "<td>@ @</td>", fleet->hosts.items[pair->ends[end].host].name,
		     fleet_port_at(fleet, pair->ends[end])->name);
}

static void print_tcp(FILE *out, const struct fleet *fleet, const comparison_list *pairs)
{
	fputs("<section id=\"tcp\"><div class=\"heading\"><h2>RDMA against one TCP "
	      "stream</h2></div>\n<table>\n"
	      "<tr><th>From<th>To<th>RDMA<th>TCP<th>Round trip, RDMA<th>TCP<th>CPU seconds a GB, "
	      "RDMA<th>TCP</tr>\n",
	      out);
	for (size_t i = 0; i < MIN(pairs->count, MOST_PAIRS); i++) {
		const struct comparison *pair = &pairs->items[i];

		print_pair(out, fleet, pair);
		fprintf(out, "<td>%s<td>%s<td>%.0f µs<td>%.0f µs<td>%.3g<td>%.3g</tr>\n",
			rate_text(pair->ours.bits_per_second).text,
			rate_text(pair->other.bits_per_second).text,
			fmax(0, pair->ours.rtt_median_seconds) * 1e6,
			fmax(0, pair->other.rtt_median_seconds) * 1e6, pair->ours.cpu_seconds,
			pair->other.cpu_seconds);
	}
	fputs("</table></section>\n", out);
}

static void print_site(FILE *out, const struct fleet *fleet, const comparison_list *pairs)
{
	size_t rank = 0;

	fputs("<section id=\"site\"><div class=\"heading\"><h2>The site's own test, the slowest "
	      "pairs first</h2></div>\n<table>\n"
	      "<tr><th>From<th>To<th>Test<th>Its figure<th>Ours, in host memory</tr>\n",
	      out);
	array_each(pair, pairs) {
		rank = pair > pairs->items && pair[-1].other.pattern == pair->other.pattern
			       ? rank + 1
			       : 0;
		if (rank >= MOST_PAIRS)
			continue;
		print_pair(out, fleet, pair);
		fprintf(out, "<td>%s<td>%s<td>%s</tr>\n", load_pattern_name(pair->other.pattern),
			rate_text(pair->other.bits_per_second).text,
			rate_text(pair->ours.bits_per_second).text);
	}
	fputs("</table></section>\n", out);
}

void page_print_acceptance(FILE *out, const struct fleet *fleet, const struct analysis *analysis)
{
	if (analysis->grades.count)
		print_grades(out, fleet, analysis);
	if (analysis->changes.count)
		print_changes(out, analysis);
	if (analysis->load.tcp.count)
		print_tcp(out, fleet, &analysis->load.tcp);
	if (analysis->load.site.count)
		print_site(out, fleet, &analysis->load.site);
}
