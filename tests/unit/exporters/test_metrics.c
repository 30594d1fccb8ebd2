#include "tests/unit/support/unit.h"

#include "exporters/prometheus/fabric_metrics.h"
#include "exporters/prometheus/metric_walk.h"
#include "exporters/prometheus/metrics.h"
#include "host/adapters/counter_names.h"

#define NOW_NS (100 * NS_PER_S)
#define REFERENCE "docs/reference/metrics.md"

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

static bool is_never_of_a_port(enum finding_id id)
{
	return id == FINDING_PORTS_COUNT || id == FINDING_JOB_MEMLOCK ||
	       id == FINDING_FIRMWARE_MISMATCH;
}

static void add_tallies(struct host *host, const char *port)
{
	for (enum finding_id id = 0; id < FINDING_ID_COUNT; id++) {
		struct tally *tally;

		if (text_starts_with(finding_kinds[id].name, "fabric.") ||
		    (is_never_of_a_port(id) && host->report.ports.count > 1))
			continue;
		tally = array_push(&host->tallies);
		tally->id = id;
		TEXT_COPY(tally->port, port);
	}
}

static void add_health(struct host *host, const char *name)
{
	struct port_health *health = array_push(&host->report.health);
	struct job_use *use = array_push(&host->report.jobs);

	TEXT_FORMAT(use->name.slurm_job, "%zu", host->report.jobs.count);
	TEXT_COPY(health->port, name);
	health->module.standard = STANDARD_CMIS;
	health->lane_count = health->module.lane_count = 16;
}

/* With every setting and counter that a ConnectX can have, and a tally of every finding. */
static void add_port(struct host *host, const char *name)
{
	struct port *port = array_push(&host->report.ports);
	struct port_counters *counters = array_push(&host->report.counters);

	TEXT_COPY(port->name, name);
	TEXT_COPY(port->firmware, "a\"b\\c");
	TEXT_COPY(port->neighbour.chassis, "leaf0");
	port->neighbour.hearing = HEARING_SWITCH;
	port->observed.speed_mbps = port->observed.roce_mtu = 1;
	port->observed.settings.known = SETTINGS_ALL;
	port->observed.settings.dscp = (struct dscp_map){ .trusted = true, .priorities = { 1 } };
	port->wanted.pending = SETTING_BIT(SETTING_PFC) | SETTING_BIT(SETTING_MTU);
	TEXT_COPY(array_push(&host->report.probes)->port, name);
	TEXT_COPY(counters->port, name);
	counters->sampled_ns = NOW_NS;
	add_counters(&counters->totals, &nvidia_netdev_counters);
	add_counters(&counters->totals, &nvidia_rdma_counters);
	add_health(host, name);
	add_tallies(host, name);
}

static void raise_finding(struct host *host, struct tally *tally)
{
	finding_unknown(&host->report.findings, tally->id, tally->port, "one peer");
	finding_raise(&host->report.findings, tally->id, tally->port, "another");
	tally->raised++;
}

static int make_host(void **state)
{
	struct host *host = must_alloc(1, sizeof(*host));
	char name[IF_NAMESIZE];

	host->report.head = (struct report_head){
		.observed_ns = NOW_NS,
		.period_ns = NS_PER_S,
		.policy_digest = "0123456789abcdef",
		.keeper = { .running = true, .reload_failed = true },
	};
	for (int rail = 0; rail < 8; rail++) {
		TEXT_FORMAT(name, "rail%d", rail);
		add_port(host, name);
	}
	raise_finding(host, &host->tallies.items[FINDING_PORTS_COUNT]);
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

static char *printed(const struct host *host)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = must(open_memstream(&text, &length));

	metrics_print(out, &host->source);
	fclose(out);
	return text;
}

static size_t occurrences(const struct host *host, const char *wanted)
{
	char *text = printed(host);
	size_t length = strlen(wanted);
	size_t count = 0;

	for (const char *at = text; *at; at++)
		count += *at == *wanted && strncmp(at, wanted, length) == 0;
	free(text);
	return count;
}

static void test_a_quiet_host_has_every_series(void **state)
{
	const struct host *host = *state;

	print_message("%zu series\n", occurrences(host, "\nroceguard_"));
	assert_in_range(occurrences(host, "\nroceguard_"), 1000, 2400);
	assert_int_equal(occurrences(host, "\nroceguard_series_omitted 0\n"), 1);
	assert_int_equal(occurrences(host, "\nroceguard_findings_raised"), host->tallies.count);
}

static void test_tallies_at_zero_give_way_first(void **state)
{
	struct host *host = *state;

	array_each(tally, &host->tallies)
		if (text_starts_with(finding_kinds[tally->id].name, "qos.") ||
		    text_starts_with(finding_kinds[tally->id].name, "path.") ||
		    text_starts_with(finding_kinds[tally->id].name, "route.") ||
		    text_starts_with(finding_kinds[tally->id].name, "job.") ||
		    text_starts_with(finding_kinds[tally->id].name, "switch."))
			raise_finding(host, tally);
	assert_int_equal(occurrences(host, "\nroceguard_"), 2400);
	assert_int_equal(occurrences(host, "\nroceguard_series_omitted 0\n"), 0);
	assert_int_equal(occurrences(host, "_raised_total{id=\"qos.tos\""), 8);
	assert_int_equal(occurrences(host, "_raised_total{id=\"link.flap\""), 8);
	assert_int_equal(occurrences(host, "_raised_total{id=\"pfc.watchdog\""), 8);
}

static void test_the_limit_holds_with_every_finding_on_every_port(void **state)
{
	struct host *host = *state;
	char omitted[64];

	array_each(tally, &host->tallies)
		raise_finding(host, tally);
	assert_int_equal(occurrences(host, "\nroceguard_"), 2400);
	assert_int_equal(occurrences(host, "\nroceguard_finding{"), host->tallies.count);
	assert_int_equal(occurrences(host, "_raised_total{id=\"pfc.storm.source\""), 8);
	snprintf(omitted, sizeof(omitted), "\nroceguard_series_omitted %zu\n",
		 host->tallies.count - occurrences(host, "\nroceguard_findings_raised"));
	assert_int_equal(occurrences(host, omitted), 1);
}

static void assert_line_is(const char *line, struct json_object *series)
{
	struct json_object *labels = json_object_object_get(series, "labels");
	char wanted[512];
	char before = '{';

	TEXT_COPY(wanted, json_object_get_string(json_object_object_get(series, "name")));
	json_object_object_foreach(labels, name, value) {
		TEXT_APPEND(wanted, "%c%s=%s", before, name, json_object_to_json_string(value));
		before = ',';
	}
	TEXT_APPEND(wanted, "%s %.17g", before == ',' ? "}" : "",
		    json_object_get_double(json_object_object_get(series, "value")));
	assert_string_equal(line, wanted);
}

/* The text is many chunks long, and each length of a label moves their ends. */
static void test_the_text_is_the_same_as_the_json(void **state)
{
	struct host *host = *state;

	host->report.head.keeper.changes = 1ULL << 53;
	host->report.counters.items->sampled_ns = NOW_NS + 2 * NS_PER_S;
	for (int longer = 0; longer < 12; longer++) {
		struct json_object *json = metrics_to_json(&host->source);
		struct json_object *list = json_object_object_get(json, "metrics");
		char *text = printed(host);
		char *rest = text;
		size_t count = 0;

		for (char *line; (line = strtok_r(rest, "\n", &rest));)
			if (line[0] != '#')
				assert_line_is(line, json_object_array_get_idx(list, count++));
		assert_int_equal(count, json_object_array_length(list));
		free(text);
		json_object_put(json);
		TEXT_APPEND(host->report.ports.items->firmware, "\"");
	}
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

static void waive_findings(struct host *host, enum finding_id id)
{
	array_each(finding, &host->report.findings)
		finding->waived = finding->id == id;
}

static void test_a_waived_finding_is_kept_from_the_alerts(void **state)
{
	struct host *host = *state;

	assert_int_equal(occurrences(host, "\nroceguard_finding_waived"), 0);
	waive_findings(host, FINDING_PORTS_COUNT);
	assert_int_equal(occurrences(host, "\nroceguard_finding{"), 0);
	assert_int_equal(
		occurrences(host, "\nroceguard_finding_waived{id=\"ports.count\",port=\"rail0\""),
		1);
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

struct reference {
	FILE *out;
	const struct metric *unlisted;
};

static void note_metric(void *context, const struct metric *metric)
{
	struct reference *reference = context;

	assert_null(reference->unlisted); /* The host must give the last metric a series. */
	reference->unlisted = metric;
}

static void print_row(void *context, const struct series *series)
{
	struct reference *reference = context;
	const struct metric *metric = reference->unlisted;

	if (!metric)
		return;
	fprintf(reference->out, "| `%s` | %s |", metric->name, metric->type);
	for (const struct label *label = series->labels; label->name; label++)
		fprintf(reference->out, "%s `%s`", label == series->labels ? "" : ",", label->name);
	fprintf(reference->out, " | %s |\n", metric->help);
	reference->unlisted = NULL;
}

static void list_those_of_the_service(struct reference *reference)
{
	static const struct fleet no_hosts;
	struct cause cause = { .origin = { FLEET_NONE, FLEET_NONE },
			       .leaves = { FLEET_NONE, FLEET_NONE } };
	struct analysis analysis = { .causes = { &cause, 1, 1 } };

	fabric_metrics_visit(&(struct fabric_source){ &no_hosts, .analysis = &analysis },
			     &(struct metric_visitor){ note_metric, print_row, reference });
}

/* The page with its table made anew. */
static char *regenerated(struct host *host, const char *page)
{
	static const char head[] = "| Name | Type | Labels | Meaning |\n|---|---|---|---|\n";
	const char *rows = strstr(page, head);
	char *text = NULL;
	size_t length = 0;
	struct reference reference = { must(open_memstream(&text, &length)), NULL };

	assert_non_null(rows);
	fprintf(reference.out, "%.*s%s", (int)(rows - page), page, head);
	raise_finding(host, &host->tallies.items[FINDING_PFC_STALL]);
	waive_findings(host, FINDING_PORTS_COUNT);
	memset(host->report.counters.items->totals.sources, 1, SLOT_COUNT);
	metrics_visit(&host->source,
		      &(struct metric_visitor){ note_metric, print_row, &reference });
	list_those_of_the_service(&reference);
	fputs(strstr(rows, "\n\n") + 1, reference.out);
	fclose(reference.out);
	return text;
}

static void test_the_reference_is_current(void **state)
{
	const char *source = getenv("ROCEGUARD_SOURCE");
	char *page = must(source_file(REFERENCE));
	char *wanted = regenerated(*state, page);
	bool current = text_equal(page, wanted);
	char path[1024];

	TEXT_FORMAT(path, "%s/" REFERENCE, source ? source : ".");
	if (getenv("UPDATE_DOCS"))
		current = file_replace(path, wanted) == 0;
	free(page);
	free(wanted);
	if (!current)
		fail_msg(REFERENCE " is out of date: UPDATE_DOCS=1 ./run unit");
}

#define ON_HOST(test) cmocka_unit_test_setup_teardown(test, make_host, free_host)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_HOST(test_a_quiet_host_has_every_series),
		ON_HOST(test_tallies_at_zero_give_way_first),
		ON_HOST(test_the_limit_holds_with_every_finding_on_every_port),
		ON_HOST(test_the_text_is_the_same_as_the_json),
		ON_HOST(test_series),
		ON_HOST(test_a_waived_finding_is_kept_from_the_alerts),
		ON_HOST(test_stale_values_are_withheld),
		ON_HOST(test_the_reference_is_current),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
