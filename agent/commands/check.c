#include "agent/commands/commands.h"
#include "agent/worker.h"
#include "exporters/json.h"
#include "exporters/table.h"

enum exit_code command_check(const struct options *options, const struct policy *policy)
{
	struct report report = { 0 };
	enum exit_code code = worker_measure(options, policy, &report);

	if (code != EXIT_USAGE) {
		report.head.strict = options->strict;
		if (report.ports.count)
			report_note_unchecked(&report, "bandwidth, and loss under load");
		code = report_exit_code(&report);
		if (options->json)
			json_print(stdout, report_to_json(&report));
		else
			table_print_check(stdout, &report, options->verbose);
	}
	report_free(&report);
	return code;
}
