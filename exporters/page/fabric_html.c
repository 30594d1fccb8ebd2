#include "exporters/page/fabric_html.h"

#include <inttypes.h>

#include "config.h"
#include "exporters/page/page.h"

/* The page's style, scripts and fixed markup, which the assembler takes from their own files. */
#ifndef TOP_SRCDIR
#define TOP_SRCDIR "."
#endif

#define ASSET(name) ".incbin \"" TOP_SRCDIR "/exporters/page/" name "\"\n"
/* Global, because link-time optimisation may part the bytes from the code that reads them. */
#define EMBED(symbol, assets)                                                             \
	__asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol \
		":\n" assets ".byte 0\n.popsection\n");                                   \
	extern const char symbol[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(page_style, ASSET("page.css"));
EMBED(page_figures, ASSET("figures.html"));
EMBED(page_scripts, ASSET("fleet.js") ASSET("draw.js") ASSET("host.js") ASSET("topology.js")
			    ASSET("routers.js") ASSET("heat.js") ASSET("timeline.js"));
EMBED(page_live_script, ASSET("live.js"));

static const char *verdict_words(enum verdict verdict)
{
	static const char *const words[] = {
		[VERDICT_READY] = "Ready",
		[VERDICT_NOT_READY] = "Not ready",
		[VERDICT_UNKNOWN] = "Unknown",
	};

	return words[verdict];
}

static void print_head(FILE *out, const struct analysis *analysis, bool live)
{
	HTML(out,
	     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	     "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:@\">\n"
	     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	     "<link rel=\"icon\" href=\"data:,\">\n<title>@: @</title>\n",
	     live ? "; connect-src 'self'" : "", verdict_words(analysis->verdict),
	     analysis->headline);
	fprintf(out, "<style>\n%s</style>\n</head>\n", page_style);
}

static void print_verdict(FILE *out, const struct fleet *fleet, const struct analysis *analysis)
{
	HTML(out,
	     "<header class=\"@\">\n<strong id=\"verdict\">@</strong>\n<div><h1>@</h1>\n"
	     "<p>@ reported at @.",
	     verdict_name(analysis->verdict), verdict_words(analysis->verdict), analysis->headline,
	     phrase_count(analysis->reported, "host").text, phrase_time(fleet->time).text);
	if (analysis->missing)
		HTML(out, " <a href=\"#silent\">Nothing is known of @.</a>",
		     phrase_count(analysis->missing, "other host").text);
	fputs("</p></div>\n</header>\n", out);
}

static void print_notes(FILE *out, const char *title, const struct note *notes, size_t count)
{
	HTML(out, "<div><h2>@</h2>\n<ul>\n", title);
	for (size_t i = 0; i < count; i++)
		HTML(out, "<li>@</li>\n", notes[i].text);
	fputs(count ? "</ul></div>\n" : "<li>nothing</li></ul></div>\n", out);
}

static void print_coverage(FILE *out, const struct analysis *analysis)
{
	fputs("<section id=\"coverage\">\n", out);
	print_notes(out, "Measured", analysis->measured.items, analysis->measured.count);
	print_notes(out, "Not measured", analysis->unchecked.items, analysis->unchecked.count);
	fputs("</section>\n", out);
}

void fabric_html_print(FILE *out, const struct fleet *fleet, const struct analysis *analysis,
		       const struct live_page *live)
{
	/* With no cause to name, what the verdict rests on is the answer. */
	bool coverage_first = !analysis->causes.count;

	print_head(out, analysis, live);
	fputs("<body>\n", out);
	print_verdict(out, fleet, analysis);
	page_print_findings(out, fleet, analysis);
	if (live)
		page_print_causes_over_time(out, live->timeline, live->now);
	page_print_acceptance(out, fleet, analysis);
	if (coverage_first)
		print_coverage(out, analysis);
	fputs(page_figures, out);
	if (!coverage_first)
		print_coverage(out, analysis);
	fputs("<footer>" PACKAGE_STRING "</footer>\n"
	      "<script type=\"application/json\" id=\"data\">",
	      out);
	page_print_data(out, fleet, analysis);
	fputs("</script>\n", out);
	fprintf(out, "<script type=\"module\">\n%s</script>\n", page_scripts);
	if (live)
		fprintf(out,
			"<script type=\"module\" id=\"live\" data-edition=\"%" PRIu64
			"\">\n%s</script>\n",
			live->edition, page_live_script);
	fputs("</body>\n</html>\n", out);
}
