#include "policies/draft.h"

#include "common/text.h"
#include "policies/desired.h"
#include "policies/policy.h"

static void put(struct json_object *object, const char *key, struct json_object *value)
{
	json_object_object_add(object, key, must(value));
}

static void put_ignore(struct json_object *object, const char *key)
{
	put(object, key, json_object_new_string("ignore"));
}

static void put_class(struct json_object *object, const char *key, unsigned dscp, unsigned priority)
{
	struct json_object *class = json_object_new_object();

	put(object, key, class);
	put(class, "dscp", json_object_new_int((int)dscp));
	put(class, "priority", json_object_new_int((int)priority));
}

/* What connections are given; failing that, a DSCP that leads to a lossless priority. */
static uint8_t roce_dscp_of(const struct settings *have, uint8_t usual)
{
	uint32_t pfc = have->value[SETTING_PFC];

	if (settings_known(have, SETTING_FORCED_TOS) &&
	    have->value[SETTING_FORCED_TOS] != SETTING_UNSET)
		return (uint8_t)(have->value[SETTING_FORCED_TOS] >> 2);
	if (settings_known(have, SETTING_TOS) && have->value[SETTING_TOS] >> 2)
		return (uint8_t)(have->value[SETTING_TOS] >> 2);
	for (uint8_t dscp = 1; dscp < DSCP_COUNT && !(have->dscp.priorities[usual] & pfc); dscp++)
		if (have->dscp.priorities[dscp] & pfc)
			return dscp;
	return usual;
}

static bool has_ecn(const struct settings *have, unsigned roce_priority)
{
	if (settings_known(have, SETTING_ECN))
		return have->value[SETTING_ECN];
	if (settings_known(have, SETTING_ECN_REACT))
		return have->value[SETTING_ECN_REACT] & 1U << roce_priority;
	return (have->known | have->unreadable) & SETTINGS_CONGESTION;
}

static struct traffic_classes classes_of(const struct port *port)
{
	const struct settings *have = &port->settings;
	struct traffic_classes classes = port->classes;
	int priority;

	classes.roce_dscp = roce_dscp_of(have, classes.roce_dscp);
	priority = settings_priority_of(have, classes.roce_dscp);
	classes.roce_priority = priority < 0 ? classes.roce_dscp / 8 : (uint8_t)priority;
	if (settings_known(have, SETTING_CNP_DSCP))
		classes.cnp_dscp = (uint8_t)have->value[SETTING_CNP_DSCP];
	priority = settings_priority_of(have, classes.cnp_dscp);
	if (settings_known(have, SETTING_CNP_PRIORITY) &&
	    have->value[SETTING_CNP_PRIORITY] < PRIORITY_COUNT)
		priority = (int)have->value[SETTING_CNP_PRIORITY];
	if (priority >= 0)
		classes.cnp_priority = (uint8_t)priority;
	classes.pfc = settings_known(have, SETTING_PFC) ? (uint8_t)have->value[SETTING_PFC] : 0;
	classes.ecn = has_ecn(have, classes.roce_priority);
	return classes;
}

static void put_flow_control(struct json_object *object, const struct settings *have,
			     const struct traffic_classes *classes)
{
	struct json_object *pfc = json_object_new_array();
	uint32_t pause = have->value[SETTING_PAUSE];

	put(object, "pfc", pfc);
	for (int priority = 0; priority < PRIORITY_COUNT; priority++)
		if (classes->pfc & 1U << priority)
			json_object_array_add(pfc, json_object_new_int(priority));
	if (settings_known(have, SETTING_PAUSE))
		put(object, "pause",
		    json_object_new_boolean(!classes->pfc && pause & PAUSE_RX &&
					    !(pause & PAUSE_AS_PFC)));
	if (settings_known(have, SETTING_CABLE) && have->value[SETTING_CABLE])
		put(object, "cable_length", json_object_new_int64(have->value[SETTING_CABLE]));
}

static void put_queues(struct json_object *object, const struct settings *have,
		       const struct traffic_classes *classes)
{
	unsigned tc = have->ets.class_of[classes->roce_priority] % PRIORITY_COUNT;
	int share = have->ets.share[tc] * (classes->pfc ? __builtin_popcount(classes->pfc) : 1);
	struct json_object *ets;

	if (!settings_known(have, SETTING_ETS) || have->ets.algorithm[tc] != TSA_ETS ||
	    share < 10 || share > 99) {
		put_ignore(object, "ets");
		return;
	}
	ets = json_object_new_object();
	put(object, "ets", ets);
	put(ets, "roce_share", json_object_new_int(share));
}

static void put_dcqcn(struct json_object *object, const struct settings *have)
{
	struct json_object *dcqcn = json_object_new_object();

	put(object, "dcqcn", dcqcn);
	settings_each(setting, have->known & SETTINGS_DCQCN) {
		const struct setting_kind *kind = &setting_kinds[setting];

		if (have->value[setting] >= kind->min && have->value[setting] <= kind->max)
			put(dcqcn, kind->name, json_object_new_int64(have->value[setting]));
	}
	if (!json_object_object_length(dcqcn))
		put_ignore(object, "dcqcn");
}

static bool irqs_are_local(const struct host *host, const struct device *device)
{
	static const struct port_policy local;
	irq_list want = { 0 };
	bool are = desired_irqs(&local, device, &host->usable_cpus, &want) &&
		   !irq_list_misplaced(&device->irqs, &want);

	array_free(&want);
	return are;
}

static struct json_object *draft_port(const struct host *host, const struct device *device)
{
	const struct settings *have = &device->port.settings;
	struct traffic_classes classes = classes_of(&device->port);
	struct json_object *object = must(json_object_new_object());
	enum profile profile = classes.ecn ? PROFILE_LOSSLESS : PROFILE_PFC_ONLY;
	bool forced = settings_known(have, SETTING_FORCED_TOS) &&
		      have->value[SETTING_FORCED_TOS] != SETTING_UNSET;
	bool tos_set = !settings_known(have, SETTING_TOS) ||
		       have->value[SETTING_TOS] >> 2 == classes.roce_dscp;

	put(object, "profile",
	    json_object_new_string(profile_name(classes.pfc ? profile : PROFILE_LOSSY)));
	put_class(object, "roce", classes.roce_dscp, classes.roce_priority);
	put_class(object, "cnp", classes.cnp_dscp, classes.cnp_priority);
	put_flow_control(object, have, &classes);
	put(object, "ecn", json_object_new_boolean(classes.ecn));
	put(object, "mtu", json_object_new_int64(have->value[SETTING_MTU]));
	put(object, "irq",
	    json_object_new_string(irqs_are_local(host, device) ? "local" : "ignore"));
	put(object, "tos",
	    json_object_new_string(forced    ? "forced"
				   : tos_set ? "default"
					     : "ignore"));
	put_queues(object, have, &classes);
	put_dcqcn(object, have);
	return object;
}

static void add_override(struct json_object *policy, const struct port *port,
			 struct json_object *own, struct json_object *shared)
{
	struct json_object *override = must(json_object_new_object());
	struct json_object *overrides = json_object_object_get(policy, "overrides");

	put(override, "match", json_object_new_string(port->name));
	json_object_object_foreach(own, key, value)
		if (!json_object_equal(value, json_object_object_get(shared, key)))
			put(override, key, json_object_get(value));
	if (json_object_object_length(override) == 1) {
		json_object_put(override);
		return;
	}
	if (!overrides) {
		overrides = json_object_new_array();
		put(policy, "overrides", overrides);
	}
	json_object_array_add(overrides, override);
}

static void put_ports(struct json_object *policy, const struct host *host)
{
	struct json_object *ports = json_object_new_object();
	struct json_object *match = json_object_new_array();
	int count = 0;

	put(policy, "ports", ports);
	put(ports, "match", match);
	array_each(device, &host->devices) {
		if (!port_has_rdma(&device->port))
			continue;
		count++;
		/* Naming it would allow writes to it, which is for a person to decide. */
		if (!device->port.protected)
			json_object_array_add(match, json_object_new_string(device->port.name));
	}
	if ((int)json_object_array_length(match) != count || count > MAX_PATTERNS)
		json_object_object_del(ports, "match");
	put(ports, "expect", json_object_new_int(count));
}

struct json_object *draft_policy(const struct host *host)
{
	struct json_object *policy = must(json_object_new_object());
	struct json_object *shared = NULL;

	put(policy, "version", json_object_new_int(1));
	put(policy, "mode", json_object_new_string("observe"));
	put_ports(policy, host);
	array_each(device, &host->devices) {
		struct json_object *own;

		if (!port_has_hardware(&device->port))
			continue;
		own = draft_port(host, device);
		if (shared) {
			add_override(policy, &device->port, own, shared);
			json_object_put(own);
			continue;
		}
		shared = own;
		json_object_object_foreach(shared, key, value)
			put(policy, key, json_object_get(value));
	}
	json_object_put(shared);
	return policy;
}
