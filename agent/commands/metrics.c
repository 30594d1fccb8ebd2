#include "exporters/metrics.h"
#include "agent/commands/commands.h"
#include "agent/worker.h"
#include "common/clock.h"
#include "exporters/json.h"

enum exit_code command_metrics(const struct options *options, const struct policy *policy)
{
	struct report report = { 0 };
	enum exit_code code = worker_measure(options, policy, &report);
	struct metric_source source = { .report = &report, .now_ns = clock_now_ns() };

	if (code == EXIT_READY) {
		if (options->json)
			json_print(stdout, metrics_to_json(&source));
		else
			metrics_print(stdout, &source);
		code = report.head.incomplete ? EXIT_UNKNOWN : EXIT_READY;
	}
	report_free(&report);
	return code;
}
