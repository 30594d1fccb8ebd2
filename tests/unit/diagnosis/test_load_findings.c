/* load.bandwidth and load.lossless, on a host with eight rails of 400 Gbit/s. */
#include <math.h>

#include "diagnosis/load/congestion.h"
#include "diagnosis/load/fitness.h"
#include "diagnosis/load/judge.h"
#include "probes/load/side_probes.h"
#include "tests/unit/support/unit.h"

#define LINE_RATE 391e9

enum {
	RAILS = 8,
	PRIORITY = 3,
	/* The flows of each rail. */
	SEND = 0,
	RECEIVE,
	INCAST,
	HALVES,
};

static struct report report;
static struct load_tuning tuning;
static struct counter_set change; /* on every rail */
static struct congestion probed;  /* the same */

static void count(enum counter counter, enum direction direction, unsigned priority, uint64_t value)
{
	unsigned slot = counter_slot((struct counter_key){ counter, direction, priority });

	change.value[slot] = value;
	change.sources[slot] = 1;
}

static void count_total(enum counter counter, uint64_t value)
{
	count(counter, DIRECTION_RX, ALL_PRIORITIES, value);
}

static void count_congestion(uint64_t marks, uint64_t pauses)
{
	count_total(COUNTER_ECN_MARKED, marks);
	count_total(COUNTER_CNP, marks / 100);
	count(COUNTER_PFC_PAUSE_FRAMES, DIRECTION_RX, PRIORITY, pauses);
}

/* What the default rounds send at line rate. */
static void send_probes(void)
{
	probed.probes = 40000;
	for (enum direction each = 0; each < DIRECTION_COUNT; each++) {
		probed.witnesses[each] = 20000;
		probed.packets[each] = 7e7;
	}
}

static int healthy(void **state)
{
	static const struct port_load rail = {
		.link_mbps = 400000,
		.priority = PRIORITY,
		.lossless = true,
		.ecn = true,
		.flow_count = 4,
		.flows = { { LOAD_PAIRS, 0, DIRECTION_TX, "gpu3", "", 400000, LINE_RATE, LINE_RATE,
			     "", false },
			   { LOAD_PAIRS, 1, DIRECTION_RX, "gpu1", "", 400000, LINE_RATE, LINE_RATE,
			     "", false },
			   { LOAD_INCAST, 2, DIRECTION_TX, "gpu7", "", 400000, 20e9, LINE_RATE, "",
			     false },
			   { LOAD_HALVES, 3, DIRECTION_TX, "gpu9", "", 400000, 130e9, LINE_RATE, "",
			     false } },
	};

	(void)state;
	report = (struct report){ 0 };
	change = (struct counter_set){ 0 };
	probed = congestion_unknown();
	tunables_init(load_tunables, &tuning);
	for (unsigned i = 0; i < RAILS; i++) {
		struct port_load *load = array_push(&report.loads);

		*load = rail;
		TEXT_FORMAT(load->port, "rdma%u", i);
	}
	count_congestion(4000000, 90000);
	count_total(COUNTER_OUT_OF_SEQUENCE, 0);
	count_total(COUNTER_SEQUENCE_NAKS, 0);
	count(COUNTER_PRIORITY_DISCARDS, DIRECTION_RX, PRIORITY, 0);
	return 0;
}

static int release(void **state)
{
	(void)state;
	report_free(&report);
	return 0;
}

static struct load_flow *flow_of(unsigned rail, unsigned flow)
{
	return &report.loads.items[rail].flows[flow];
}

static enum exit_code judge(void)
{
	findings_free(&report.findings);
	report.unchecked.count = 0;
	array_each(load, &report.loads) {
		load->congestion = probed;
		congestion_add(&load->congestion, &change, PRIORITY);
	}
	load_judge(&tuning, &report);
	return report_exit_code(&report);
}

static const struct finding *expect(enum finding_id id, const char *port, enum status status,
				    const char *words)
{
	const struct finding *finding = finding_worst(&report.findings, id, port);

	assert_non_null(finding);
	assert_contains(finding->summary, words);
	assert_int_equal(finding->status, status);
	assert_true(finding->evidence.count && (status == STATUS_PASS || finding->fix[0]));
	return finding;
}

static void test_a_healthy_host_passes_even_strictly(void **state)
{
	(void)state;
	report.head.strict = true;
	assert_int_equal(judge(), EXIT_READY);
	assert_int_equal(report.findings.count, 2 * RAILS);
	expect(FINDING_LOAD_BANDWIDTH, NULL, STATUS_PASS, "391 Gbit/s (98% of the link)");
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_PASS, "ECN marks, pauses, no drops");
}

static void test_one_rail_at_a_fifteenth_fails_and_one_at_half_does_not(void **state)
{
	(void)state;
	flow_of(5, SEND)->bits_per_second = LINE_RATE / 15;
	flow_of(2, SEND)->bits_per_second = LINE_RATE / 2;
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
	assert_string_equal(
		expect(FINDING_LOAD_BANDWIDTH, "rdma5", STATUS_FAIL,
		       "sends 26.1 Gbit/s (6.5% of the link); the other rails reach 391")
			->peer,
		"gpu3");
	expect(FINDING_LOAD_BANDWIDTH, "rdma2", STATUS_PASS, "49%");
}

static void slow_everywhere(unsigned flow, double peer_best)
{
	for (unsigned rail = 0; rail < RAILS; rail++) {
		flow_of(rail, flow)->bits_per_second = LINE_RATE / 15;
		flow_of(rail, flow)->peer_best = peer_best;
	}
}

static void test_a_host_that_is_slow_on_every_rail_fails_and_its_neighbour_passes(void **state)
{
	(void)state;
	slow_everywhere(SEND, LINE_RATE / 15);
	assert_int_equal(judge(), EXIT_READY);
	slow_everywhere(SEND, LINE_RATE);
	slow_everywhere(RECEIVE, LINE_RATE);
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
	expect(FINDING_LOAD_BANDWIDTH, "rdma0", STATUS_FAIL, "the peer's port reaches 391");
}

static void test_floors_apply_only_where_the_policy_sets_them(void **state)
{
	(void)state;
	slow_everywhere(SEND, LINE_RATE / 15);
	assert_int_equal(judge(), EXIT_READY);
	assert_contains(report.unchecked.items[0].text, "load.floor_percent");
	tuning.floor_percent = 6;
	tuning.bisection_floor_percent = 32;
	assert_int_equal(judge(), EXIT_READY);
	assert_int_equal(report.unchecked.count, 0);
	tuning.bisection_floor_percent = 33;
	judge();
	expect(FINDING_LOAD_BANDWIDTH, "rdma0", STATUS_FAIL, "half against half, sends 130");
	tuning.floor_percent = 7;
	judge();
	expect(FINDING_LOAD_BANDWIDTH, "rdma0", STATUS_FAIL, "the policy's floor is 28.0 Gbit/s");
}

static void test_a_slower_link_is_held_against_its_own_speed(void **state)
{
	(void)state;
	for (unsigned flow = SEND; flow <= HALVES; flow++) {
		flow_of(7, flow)->link_mbps = 100000;
		flow_of(7, flow)->bits_per_second = 97e9;
	}
	tuning.floor_percent = 90;
	assert_int_equal(judge(), EXIT_READY);
	flow_of(0, SEND)->link_mbps = 0;
	judge();
	expect(FINDING_LOAD_BANDWIDTH, "rdma0", STATUS_UNKNOWN, "no link speed");
}

static void test_a_missing_peer_is_unknown(void **state)
{
	(void)state;
	flow_of(0, SEND)->bits_per_second = NAN;
	TEXT_COPY(flow_of(0, SEND)->problem, "the peer left");
	assert_int_equal(judge(), EXIT_UNKNOWN);
	expect(FINDING_LOAD_BANDWIDTH, "rdma0", STATUS_UNKNOWN, "not tested: the peer left");
	array_each(load, &report.loads) {
		load->flow_count = 0;
		TEXT_COPY(load->refusal, "in use by python");
	}
	assert_int_equal(judge(), EXIT_UNKNOWN);
	assert_null(finding_worst(&report.findings, FINDING_LOAD_LOSSLESS, NULL));
}

static void test_drops_blame_the_fabric_even_if_this_adapter_made_them(void **state)
{
	(void)state;
	count_total(COUNTER_SEQUENCE_NAKS, 2);
	assert_int_equal(judge(), EXIT_READY);
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_WARN, "lost");
	count_congestion(4000000, 0);
	assert_int_equal(judge(), EXIT_UNKNOWN);
	count_total(COUNTER_SEQUENCE_NAKS, 3);
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
	assert_contains(expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_FAIL, "no pauses, drops")->fix,
			"turn on PFC");
	count_total(COUNTER_SEQUENCE_NAKS, 0);
	count(COUNTER_PRIORITY_DISCARDS, DIRECTION_RX, PRIORITY, 800000);
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
	assert_contains(expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_FAIL, "lost")->fix, "obeys PFC");
	array_each(load, &report.loads)
		load->lossless = false;
	assert_int_equal(judge(), EXIT_READY);
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_PASS, "lossy");
}

static void test_late_acknowledgements_and_a_receiver_not_ready_are_no_drops(void **state)
{
	(void)state;
	count_total(COUNTER_ACK_TIMEOUTS, 40);
	count_total(COUNTER_RETRANSMISSIONS, 40);
	count_total(COUNTER_DUPLICATE_REQUESTS, 5000);
	count_total(COUNTER_NO_RECEIVE_BUFFER, 9);
	count_total(COUNTER_OUT_OF_SEQUENCE, 9);
	count(COUNTER_PRIORITY_DISCARDS, DIRECTION_RX, 0, 77);
	judge();
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_PASS, "no drops");
	count_total(COUNTER_OUT_OF_SEQUENCE, 12);
	count_congestion(4000000, 0);
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
}

static void test_no_congestion_or_no_counter_shows_nothing(void **state)
{
	(void)state;
	count_congestion(0, 0);
	assert_int_equal(judge(), EXIT_UNKNOWN);
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_UNKNOWN, "not shown, as no congestion arose");
	change = (struct counter_set){ 0 };
	count_congestion(4000000, 90000);
	assert_int_equal(judge(), EXIT_UNKNOWN);
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_UNKNOWN, "drops not counted");
	send_probes();
	assert_int_equal(judge(), EXIT_READY);
	probed.lost_probes = 3;
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
}

static void test_marks_must_come_before_pauses(void **state)
{
	(void)state;
	count_congestion(4000000, 0);
	judge();
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_UNKNOWN, "never called for a pause");
	count_congestion(0, 90000);
	judge();
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_WARN, "without marking");
	array_each(load, &report.loads)
		load->ecn = false;
	judge();
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_PASS, "no ECN marks, pauses");
}

static void test_a_fabric_that_wedges_or_collapses_does_not_pass(void **state)
{
	(void)state;
	flow_of(1, INCAST)->bits_per_second = LINE_RATE / 4 / 16;
	assert_int_equal(judge(), EXIT_READY);
	flow_of(1, INCAST)->bits_per_second = 1e6;
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
	expect(FINDING_LOAD_BANDWIDTH, "rdma1", STATUS_FAIL, "in incast, sends 1.0 Mbit/s");
	flow_of(1, INCAST)->bits_per_second = NAN;
	flow_of(1, INCAST)->cut_off = true;
	assert_int_equal(judge(), EXIT_UNKNOWN);
	expect(FINDING_LOAD_LOSSLESS, "rdma1", STATUS_UNKNOWN, "a flow did not finish");
	count_total(COUNTER_SEQUENCE_NAKS, 900);
	count_congestion(4000000, 0);
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
}

static void test_a_busy_port_is_unknown_unless_something_fails(void **state)
{
	struct port_load *load = report.loads.items;

	(void)state;
	load->flow_count = 0;
	TEXT_COPY(load->refusal, "some reason");
	assert_int_equal(judge(), EXIT_UNKNOWN);
	flow_of(5, SEND)->bits_per_second = LINE_RATE / 15;
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
}

static void test_the_policy_may_say_that_the_fabric_reorders(void **state)
{
	(void)state;
	tuning.reordering = 1;
	send_probes();
	count_total(COUNTER_OUT_OF_SEQUENCE, 70000);
	assert_int_equal(judge(), EXIT_READY);
	expect(FINDING_LOAD_LOSSLESS, NULL, STATUS_PASS, "reorders");
	count(COUNTER_PRIORITY_DISCARDS, DIRECTION_RX, PRIORITY, 3);
	assert_int_equal(judge(), EXIT_FAULT_ELSEWHERE);
}

static void test_gaps_are_told_from_loss_by_the_probes(void **state)
{
	static const struct {
		const char *name;
		uint64_t naks, out_of_sequence, pauses;
		double lost, reordered;
		enum exit_code code;
	} rows[] = {
		{ "sprayed, and so are the probes", 900, 900, 90000, 0, 50, EXIT_READY },
		{ "only connections are sprayed", 500000, 500000, 90000, 0, 0, EXIT_READY },
		{ "the adapter puts them in order", 0, 9000000, 90000, 0, 0, EXIT_READY },
		{ "no PFC", 900, 900, 0, 0, 0, EXIT_FAULT_ELSEWHERE },
		{ "no PFC, and a receiver that counts all behind a loss", 900, 9000000, 0, 0, 0,
		  EXIT_FAULT_ELSEWHERE },
		{ "no PFC, and one change of route", 900, 900, 0, 0, 2, EXIT_FAULT_ELSEWHERE },
		{ "sprayed, with no PFC", 500000, 500000, 0, 1, 50, EXIT_FAULT_ELSEWHERE },
		{ "little headroom", 9000, 9000, 90000, 1, 0, EXIT_FAULT_ELSEWHERE },
		{ "too rare to tell", 900, 900, 90000, 0, 0, EXIT_UNKNOWN },
		{ "probes alone went missing", 0, 0, 90000, 5, 0, EXIT_READY },
	};

	(void)state;
	send_probes();
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		count_congestion(4000000, rows[i].pauses);
		count_total(COUNTER_SEQUENCE_NAKS, rows[i].naks);
		count_total(COUNTER_OUT_OF_SEQUENCE, rows[i].out_of_sequence);
		probed.lost_probes = rows[i].lost;
		probed.reordered_probes = rows[i].reordered;
		if (judge() != rows[i].code)
			fail_msg("%s: exit %d", rows[i].name, judge());
	}
}

static void test_a_probe_is_reordered_only_within_its_flow(void **state)
{
	static const uint32_t arrivals[] = { 4, 5, 0, 1, 2, 3, 7 };
	struct witness_tally tally = { 0 };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(arrivals); i++)
		witness_add(&tally, arrivals[i]);
	assert_int_equal(tally.reordered, 0);
	assert_int_equal(witness_missing(&tally), 1);
	witness_add(&tally, 6);
	assert_int_equal(tally.reordered, 1);
	assert_int_equal(witness_missing(&tally), 0);
	assert_true(witness_may_send(&tally, WITNESS_WINDOW + 4));
	assert_false(witness_may_send(&tally, WITNESS_WINDOW + 5));
}

static void test_a_trickle_that_fills_nothing_shows_no_bandwidth(void **state)
{
	(void)state;
	array_each(load, &report.loads)
		load->lossless = false;
	count_congestion(0, 0);
	assert_int_equal(judge(), EXIT_READY);
	slow_everywhere(SEND, LINE_RATE / 15);
	assert_int_equal(judge(), EXIT_UNKNOWN);
	expect(FINDING_LOAD_BANDWIDTH, NULL, STATUS_UNKNOWN, "nothing filled the link");
	tuning.floor_percent = 6;
	assert_int_equal(judge(), EXIT_READY);
}

static struct port *add_port(void)
{
	struct port *port = array_push(&report.ports);

	*port = (struct port){ .name = "rdma0",
			       .ifindex = 4,
			       .observed.gid_count = 1,
			       .observed.gids[0].ifindex = 4 };
	return port;
}

static void test_a_waived_failure_neither_refuses_a_port_nor_answers_for_the_test(void **state)
{
	struct finding *fault = finding_raise(&report.findings, FINDING_LINK_MTU, "rdma0", "1500");
	const struct port *port = add_port();
	char why[LOAD_PROBLEM_SIZE];

	(void)state;
	assert_false(port_is_fit_for_load(port, &report, why));
	assert_contains(why, "link.mtu");
	fault->waived = true;
	assert_true(port_is_fit_for_load(port, &report, why));
	load_judge_absent("nobody came", "start them", &report);
	assert_int_equal(report_exit_code(&report), EXIT_UNKNOWN);
}

static void test_a_vlan_takes_load_only_where_it_can_reach_its_class(void **state)
{
	struct port *port = add_port();
	char why[LOAD_PROBLEM_SIZE];

	(void)state;
	port->observed.settings.known = SETTING_BIT(SETTING_DSCP);
	assert_true(port_is_fit_for_load(port, &report, why));
	port->observed.gids[0].ifindex = 9;
	assert_false(port_is_fit_for_load(port, &report, why));
	assert_contains(why, "VLAN priority");
	port->wanted.classes.by_pcp = true;
	assert_true(port_is_fit_for_load(port, &report, why));
	port->wanted.classes.by_pcp = false;
	port->observed.settings.dscp.trusted = true;
	assert_true(port_is_fit_for_load(port, &report, why));
}

#define ON_A_HEALTHY_HOST(test) cmocka_unit_test_setup_teardown(test, healthy, release)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_A_HEALTHY_HOST(test_a_healthy_host_passes_even_strictly),
		ON_A_HEALTHY_HOST(test_one_rail_at_a_fifteenth_fails_and_one_at_half_does_not),
		ON_A_HEALTHY_HOST(
			test_a_host_that_is_slow_on_every_rail_fails_and_its_neighbour_passes),
		ON_A_HEALTHY_HOST(test_floors_apply_only_where_the_policy_sets_them),
		ON_A_HEALTHY_HOST(test_a_slower_link_is_held_against_its_own_speed),
		ON_A_HEALTHY_HOST(test_a_missing_peer_is_unknown),
		ON_A_HEALTHY_HOST(test_drops_blame_the_fabric_even_if_this_adapter_made_them),
		ON_A_HEALTHY_HOST(test_late_acknowledgements_and_a_receiver_not_ready_are_no_drops),
		ON_A_HEALTHY_HOST(test_no_congestion_or_no_counter_shows_nothing),
		ON_A_HEALTHY_HOST(test_gaps_are_told_from_loss_by_the_probes),
		cmocka_unit_test(test_a_probe_is_reordered_only_within_its_flow),
		ON_A_HEALTHY_HOST(test_a_trickle_that_fills_nothing_shows_no_bandwidth),
		ON_A_HEALTHY_HOST(test_marks_must_come_before_pauses),
		ON_A_HEALTHY_HOST(test_a_fabric_that_wedges_or_collapses_does_not_pass),
		ON_A_HEALTHY_HOST(test_a_busy_port_is_unknown_unless_something_fails),
		ON_A_HEALTHY_HOST(test_the_policy_may_say_that_the_fabric_reorders),
		ON_A_HEALTHY_HOST(
			test_a_waived_failure_neither_refuses_a_port_nor_answers_for_the_test),
		ON_A_HEALTHY_HOST(test_a_vlan_takes_load_only_where_it_can_reach_its_class),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
