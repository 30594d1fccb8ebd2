#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "agent/host/file.h"
#include "agent/vendors/counter_names.h"
#include "common/text.h"
#include "exporters/metrics.h"

#define NOW_NS (100 * NS_PER_S)

struct host {
	struct report report;
	tally_list tallies;
	struct metric_source source;
};

static void add_counters(struct counter_set *totals, const struct counter_names *names)
{
	for (const struct counter_name *row = names->rows; row->pattern; row++) {
		for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
			struct counter_key key = { row->counter, row->direction,
						   strchr(row->pattern, '#') ? priority
									     : ALL_PRIORITIES };

			totals->sources[counter_slot(key)] = 1;
			totals->value[counter_slot(key)] = 1500000;
		}
	}
}

/* With every setting and counter that a ConnectX can have, and half of all findings raised. */
static void add_port(struct host *host, const char *name)
{
	struct port *port = array_push(&host->report.ports);
	struct port_counters *counters = array_push(&host->report.counters);

	TEXT_COPY(port->name, name);
	TEXT_COPY(port->firmware, "a\"b\\c");
	port->settings.known = SETTINGS_ALL;
	port->pending = SETTING_BIT(SETTING_PFC) | SETTING_BIT(SETTING_MTU);
	TEXT_COPY(array_push(&host->report.probes)->port, name);
	TEXT_COPY(counters->port, name);
	add_counters(&counters->totals, &nvidia_netdev_counters);
	add_counters(&counters->totals, &nvidia_rdma_counters);
	for (enum finding_id id = 0; id < FINDING_ID_COUNT; id++) {
		struct tally *tally = array_push(&host->tallies);

		tally->id = id;
		TEXT_COPY(tally->port, name);
		if (id % 2)
			continue;
		finding_unknown(&host->report.findings, id, name, "one peer");
		finding_raise(&host->report.findings, id, name, "another");
	}
}

static int make_host(void **state)
{
	struct host *host = must_alloc(1, sizeof(*host));
	char name[IF_NAMESIZE];

	host->report.head = (struct report_head){
		.observed_ns = NOW_NS,
		.period_ns = NS_PER_S,
		.keeper = { .running = true, .reload_failed = true },
	};
	for (int rail = 0; rail < 8; rail++) {
		TEXT_FORMAT(name, "rail%d", rail);
		add_port(host, name);
	}
	host->source = (struct metric_source){ &host->report, &host->tallies, NOW_NS };
	*state = host;
	return 0;
}

static int free_host(void **state)
{
	struct host *host = *state;

	report_free(&host->report);
	array_free(&host->tallies);
	free(host);
	return 0;
}

static size_t occurrences(const struct host *host, const char *wanted)
{
	char *text = NULL;
	size_t length = 0;
	size_t count = 0;
	FILE *out = must(open_memstream(&text, &length));

	metrics_print(out, &host->source);
	fclose(out);
	for (const char *at = text; (at = strstr(at, wanted)); at++)
		count++;
	free(text);
	return count;
}

static void test_series_are_bounded_and_the_same_in_json(void **state)
{
	const struct host *host = *state;
	struct json_object *json = metrics_to_json(&host->source);
	size_t series = occurrences(host, "\nroceguard_");

	print_message("%zu series\n", series);
	assert_in_range(series, 1000, 2000);
	assert_int_equal(json_object_array_length(json_object_object_get(json, "metrics")), series);
	json_object_put(json);
}

static void test_series(void **state)
{
	static const char *const once[] = {
		"\nroceguard_ready 0\n",
		"\nroceguard_policy_reload_failed 1\n",
		"\nroceguard_changes_pending{port=\"rail0\"} 2\n",
		"\nroceguard_finding{id=\"ports.count\",port=\"rail0\",",
		"{id=\"ports.count\",port=\"rail0\",status=\"fail\",blame=\"host\"} 1\n",
		"_pause_seconds_total{port=\"rail0\",priority=\"3\",direction=\"tx\"} 1.5\n",
		"_rtt_seconds_bucket{port=\"rail0\",class=\"roce\",le=\"+Inf\"} 0\n",
	};

	for (size_t i = 0; i < COUNT_OF(once); i++)
		if (occurrences(*state, once[i]) != 1)
			fail_msg("not there once: %s", once[i]);
	assert_int_equal(occurrences(*state, "firmware=\"a\\\"b\\\\c\""), 8);
	assert_int_equal(occurrences(*state, "roceguard_fec_corrected_blocks"), 0);
}

static void test_stale_values_are_withheld(void **state)
{
	struct host *host = *state;

	host->report.counters.items[0].stale = true;
	assert_int_equal(occurrences(host, "\nroceguard_crc_errors_total"), 7);
	assert_int_equal(occurrences(host, "roceguard_stale{source=\"counters\"} 1"), 1);
	assert_int_equal(occurrences(host, "\nroceguard_port_up"), 8);
	host->source.now_ns += 4 * NS_PER_S;
	assert_int_equal(occurrences(host, "roceguard_stale{source=\"settings\"} 1"), 1);
	assert_int_equal(occurrences(host, "\nroceguard_port_up"), 0);
}

struct doc_check {
	const char *page;
	const struct metric *metric;
	bool seen;
	int missing;
};

static void note_metric(void *context, const struct metric *metric)
{
	struct doc_check *check = context;

	check->metric = metric;
	check->seen = false;
}

static void find_row(void *context, const struct series *series)
{
	struct doc_check *check = context;
	char row[512];

	TEXT_FORMAT(row, "| `%s` | %s |", check->metric->name, check->metric->type);
	for (const struct label *label = series->labels; label->name; label++)
		TEXT_APPEND(row, "%s `%s`", label == series->labels ? "" : ",", label->name);
	TEXT_APPEND(row, " | %s |", check->metric->help);
	if (!check->seen && !strstr(check->page, row)) {
		print_error("%s\n", row);
		check->missing++;
	}
	check->seen = true;
}

/* On failure it prints the rows that the page lacks. */
static void test_every_metric_is_documented(void **state)
{
	struct host *host = *state;
	const char *source = getenv("ROCEGUARD_SOURCE");
	struct port *port = host->report.ports.items;
	struct doc_check check = { 0 };
	char path[4096];
	char *page;
	size_t length;

	TEXT_FORMAT(path, "%s/docs/metrics.md", source ? source : ".");
	assert_int_equal(file_read_whole(path, 1 << 20, &page, &length), 0);
	check.page = page;
	port->speed_mbps = port->roce_mtu = 1;
	port->settings.dscp = (struct dscp_map){ .trusted = true, .priorities = { 1 } };
	host->report.counters.items->sampled_ns = NOW_NS;
	memset(host->report.counters.items->totals.sources, 1, SLOT_COUNT);
	metrics_visit(&host->source, &(struct metric_visitor){ note_metric, find_row, &check });
	free(page);
	assert_int_equal(check.missing, 0);
}

#define ON_HOST(test) cmocka_unit_test_setup_teardown(test, make_host, free_host)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_HOST(test_series_are_bounded_and_the_same_in_json),
		ON_HOST(test_series),
		ON_HOST(test_stale_values_are_withheld),
		ON_HOST(test_every_metric_is_documented),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
