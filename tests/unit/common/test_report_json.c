/* A report through its JSON, and back. */
#include "common/base/clock.h"
#include "common/json/report.h"
#include "tests/unit/support/unit.h"

/* Every byte is 1, so that a field which the codec does not know comes back changed. */
#define FILL(place) memset(&(place), 1, sizeof(place))
#define SET_TEXT(array, text) (memset(array, 0, sizeof(array)), TEXT_COPY(array, text))

/* gcc 12 misses the padding that follows a long array, so such parts are compared on their own. */
#if __has_builtin(__builtin_clear_padding)
#define assert_same_to(a, b, size) \
	(__builtin_clear_padding(a), __builtin_clear_padding(b), assert_memory_equal(a, b, size))
#else
#define assert_same_to(a, b, size) skip()
#endif
#define assert_same(a, b) assert_same_to(a, b, sizeof(*(a)))
#define END_OF(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))
_Static_assert(sizeof(struct port) - END_OF(struct port, observed.gids) < 8, "compare the rest");

static struct report sent;
static struct report got;

static struct address address_of(const char *text)
{
	struct address address;

	assert_int_equal(address_parse(text, &address), 0);
	return address;
}

static void fill_port(struct port *port)
{
	FILL(*port);
	SET_TEXT(port->name, "rail0");
	SET_TEXT(port->observed.link_reason, "no cable");
	SET_TEXT(port->parent, "bond0");
	SET_TEXT(port->rdma, "mlx5_0");
	SET_TEXT(port->rdma_driver, "mlx5");
	SET_TEXT(port->driver, "mlx5_core");
	SET_TEXT(port->adapter, "nvidia");
	SET_TEXT(port->firmware, "28.39 \"\x1b\u00e9");
	SET_TEXT(port->pci, "0000:01:00.0");
	SET_TEXT(port->placement.gpu, "0000:02:00.0");
	SET_TEXT(port->neighbour.chassis, "02:00:00:00:00:01");
	SET_TEXT(port->neighbour.port, "swp1");
	SET_TEXT(port->neighbour.name, "leaf0");
	SET_TEXT(port->neighbour.port_description, "to gpu001");
	port->kind = PORT_MEMBER;
	port->placement.link.speed_mts = 2500;
	port->placement.gpu_distance = DISTANCE_SOCKET;
	port->neighbour.hearing = HEARING_SWITCH;
	port->neighbour.dcbx.dialect = DIALECT_CEE;
	port->observed.gid_count = MAX_PORT_GIDS;
	for (unsigned i = 0; i < MAX_PORT_GIDS; i++)
		port->observed.gids[i].address = address_of(i % 2 ? "fd00::1/64" : "10.0.0.1/24");
	port->observed.settings.known = BIT_OF(MTU) | BIT_OF(PFC) | BIT_OF(ECN);
	port->observed.settings.unreadable = BIT_OF(TOS);
	port->wanted.pending = BIT_OF(PFC) | BIT_OF(IRQ);
}

static void fill_finding(struct finding *finding)
{
	FILL(*finding);
	SET_TEXT(finding->newer_id, "");
	SET_TEXT(finding->port, "rail0");
	SET_TEXT(finding->peer, "gpu002");
	SET_TEXT(finding->summary, "lost");
	SET_TEXT(finding->fix, "mend it");
	SET_TEXT(finding->waiver_reason, "known");
	finding->id = FINDING_PATH_LOSS;
	finding->status = STATUS_WARN;
	finding->blame = BLAME_PEER;
	finding->evidence = (evidence_bytes){ 0 };
	finding_add_number(finding, "lost", 1.5);
	finding_add_text(finding, "source", "%*s", 100000, "past any fixed size");
}

static void fill_measurements(struct path *path, struct probe_stats *probes,
			      struct port_counters *counters)
{
	FILL(*path);
	SET_TEXT(path->port, "rail0");
	SET_TEXT(path->peer, "gpu002");
	SET_TEXT(path->peer_port, "rail1");
	/* With the padding after it. */
	memset(&path->trace, 0,
	       offsetof(struct path, counted_since_ns) - offsetof(struct path, trace));
	path->trace = TRACE_SPRAYED;
	path->source = address_of("10.0.0.1/24");
	path->destination = address_of("10.0.1.2/25");
	FILL(*probes);
	SET_TEXT(probes->port, "rail0");
	SET_TEXT(probes->slow_peer, "gpu003");
	FILL(*counters);
	SET_TEXT(counters->port, "rail0");
	counters->totals.value[SLOT_COUNT - 1] = UINT64_MAX;
}

static void fill_flow(struct traced_flow *flow)
{
	FILL(*flow);
	flow->path = 0;
	flow->hop_count = MAX_HOPS;
	for (unsigned hop = 0; hop < MAX_HOPS; hop++)
		flow->hops[hop] = hop == 1 ? (struct address){ 0 } : address_of("10.255.0.1");
}

static void fill_load(struct port_load *load)
{
	FILL(*load);
	SET_TEXT(load->port, "rail0");
	SET_TEXT(load->refusal, "busy");
	load->flow_count = MAX_LOAD_FLOWS;
	for (struct load_flow *flow = load->flows; flow < load->flows + MAX_LOAD_FLOWS; flow++) {
		SET_TEXT(flow->peer, "gpu002");
		SET_TEXT(flow->peer_port, "rail1");
		SET_TEXT(flow->problem, "late");
		flow->pattern = LOAD_HALVES;
		flow->direction = DIRECTION_TX;
	}
}

static void fill_health(struct port_health *health)
{
	FILL(*health);
	SET_TEXT(health->port, "rail0");
	SET_TEXT(health->module.vendor, "LAB");
	SET_TEXT(health->module.part, "DR4");
	SET_TEXT(health->module.serial, "7");
	SET_TEXT(health->module.problem, "a checksum");
	for (enum driver_complaint each = 0; each < COMPLAINT_COUNT; each++)
		SET_TEXT(health->messages[each].text, "timeout");
	health->module.standard = STANDARD_CMIS;
	health->module.lane_count = MAX_LANES;
	health->first_lane = health->lane_count = 4;
	health->module.temperature = -3.25;
	health->quality.fec_mode = FEC_RS_544;
}

static void fill_job(struct job_use *use)
{
	FILL(*use);
	SET_TEXT(use->port, "rail0");
	SET_TEXT(use->name.slurm_job, "4711");
	SET_TEXT(use->name.pod, "6f1c");
	SET_TEXT(use->name.kernel, "rpcrdma");
}

static int set_up(void **state)
{
	struct other_device *other = array_push(&sent.other_devices);

	(void)state;
	FILL(sent.head);
	SET_TEXT(sent.head.host, "gpu001");
	SET_TEXT(sent.head.policy_digest, "0123456789abcdef");
	sent.head.intent = INTENT_APPLIED;
	FILL(*other);
	SET_TEXT(other->rdma, "mlx5_9");
	SET_TEXT(other->netdev, "ib0");
	other->kind = OTHER_IWARP;
	fill_port(array_push(&sent.ports));
	finding_pass(&sent.findings, FINDING_QOS_PFC, "rail0", "fine");
	fill_finding(array_push(&sent.findings));
	fill_measurements(array_push(&sent.paths), array_push(&sent.probes),
			  array_push(&sent.counters));
	fill_flow(array_push(&sent.flows));
	fill_health(array_push(&sent.health));
	fill_load(array_push(&sent.loads));
	fill_job(array_push(&sent.jobs));
	address_parse("10.0.0.7", array_push(&sent.job_peers));
	report_note_unchecked(&sent, "bandwidth");
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	report_free(&sent);
	report_free(&got);
	got = (struct report){ 0 };
	return 0;
}

static void send_as(enum json_form form)
{
	struct json_object *written = report_to_json(&sent, form);
	struct json_object *parsed = json_tokener_parse(json_object_to_json_string(written));

	code_report(codec_reader(parsed, form), &got);
	json_object_put(written);
	json_object_put(parsed);
}

static void the_exact_form_brings_back_every_field(void **state)
{
	struct finding copies[2];

	(void)state;
	send_as(JSON_EXACT);
	assert_same(&got.head, &sent.head);
	assert_same_to(got.ports.items, sent.ports.items, END_OF(struct port, observed.gids));
	assert_same(&got.paths.items->recent, &sent.paths.items->recent);
	assert_memory_equal(got.flows.items, sent.flows.items, END_OF(struct traced_flow, hops));
	assert_memory_equal(&got.flows.items->traced_ns, &sent.flows.items->traced_ns,
			    sizeof(int64_t) + sizeof(bool));
	assert_memory_equal(&got.flows.items->sent, &sent.flows.items->sent,
			    sizeof(struct traced_flow) - offsetof(struct traced_flow, sent));
	assert_same(got.paths.items, sent.paths.items);
	assert_same(got.probes.items, sent.probes.items);
	assert_same(got.counters.items, sent.counters.items);
	for (unsigned i = 0; i < MAX_LOAD_FLOWS; i++)
		assert_same(&got.loads.items->flows[i], &sent.loads.items->flows[i]);
	assert_same_to(got.loads.items, sent.loads.items, END_OF(struct port_load, flow_count));
	assert_same(&got.health.items->module, &sent.health.items->module);
	assert_same(&got.health.items->quality, &sent.health.items->quality);
	got.health.items->module = sent.health.items->module;
	got.health.items->quality = sent.health.items->quality;
	assert_same(got.health.items, sent.health.items);
	assert_same(got.jobs.items, sent.jobs.items);
	assert_same(got.job_peers.items, sent.job_peers.items);
	assert_same(got.other_devices.items, sent.other_devices.items);
	assert_string_equal(got.unchecked.items->text, "bandwidth");
	assert_int_equal(got.findings.count, 2);
	copies[0] = sent.findings.items[1];
	copies[1] = got.findings.items[1];
	assert_true(copies[0].evidence.count > 100000 &&
		    copies[1].evidence.count == copies[0].evidence.count);
	assert_memory_equal(copies[0].evidence.items, copies[1].evidence.items,
			    copies[0].evidence.count);
	copies[1].evidence = copies[0].evidence;
	assert_same(&copies[0], &copies[1]);
}

static void the_public_form_brings_back_what_it_shows(void **state)
{
	const struct port *port;

	(void)state;
	sent.ports.items->observed.settings.value[SETTING_PFC] = 0x28;
	send_as(JSON_PUBLIC);
	port = got.ports.items;
	assert_true(llabs(got.head.observed_ns - sent.head.observed_ns) < NS_PER_S);
	assert_string_equal(port->firmware, sent.ports.items->firmware);
	assert_true(port->observed.settings.known == sent.ports.items->observed.settings.known &&
		    port->observed.settings.value[SETTING_PFC] == 0x28);
	assert_true(port->observed.gid_count == MAX_PORT_GIDS && port->wanted.classes.standby &&
		    port->wanted.classes.by_pcp && !port->ifindex);
	assert_string_equal(neighbour_switch(&port->neighbour), "leaf0");
	assert_memory_equal(got.paths.items->source_ports, sent.paths.items->source_ports,
			    sizeof(got.paths.items->source_ports));
	assert_true(got.findings.count == 2 && got.findings.items[1].waived &&
		    got.loads.items->flow_count == MAX_LOAD_FLOWS);
}

static void the_brief_form_leaves_out_passes_and_totals(void **state)
{
	struct json_object *brief = report_to_json(&sent, JSON_BRIEF);
	const char *text = json_object_to_json_string(brief);

	(void)state;
	assert_true(strstr(text, "path.loss") && !strstr(text, "qos.pfc") &&
		    !strstr(text, "totals") && !strstr(text, "dscp_priorities"));
	json_object_put(brief);
}

static void what_is_out_of_range_is_not_taken(void **state)
{
	struct json_object *json = json_tokener_parse(
		"{\"ports\":[7,{\"rail\":-1,\"kind\":\"new\",\"classes\":{\"roce_priority\":8,"
		"\"roce_dscp\":63},\"neighbour\":{\"hearing\":4}}]}");

	(void)state;
	code_report(codec_reader(json, JSON_EXACT), &got);
	json_object_put(json);
	assert_int_equal(got.ports.count, 1);
	assert_true(!got.ports.items->rail && got.ports.items->kind == PORT_PHYSICAL &&
		    !got.ports.items->neighbour.hearing);
	assert_true(!got.ports.items->wanted.classes.roce_priority &&
		    got.ports.items->wanted.classes.roce_dscp == 63);
}

#define WITH_A_REPORT(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_A_REPORT(the_exact_form_brings_back_every_field),
		WITH_A_REPORT(the_public_form_brings_back_what_it_shows),
		WITH_A_REPORT(the_brief_form_leaves_out_passes_and_totals),
		WITH_A_REPORT(what_is_out_of_range_is_not_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
