/* A port, with its settings and classes. */
#include <math.h>

#include "common/json/get.h"
#include "common/json/put.h"
#include "common/json/report.h"

static void code_setting(struct codec at, struct settings *settings, enum setting setting)
{
	const struct setting_kind *kind = &setting_kinds[setting];
	uint32_t value = at.reading ? SETTING_UNSET : settings->value[setting];
	uint8_t mask = at.reading ? 0 : (uint8_t)value;
	bool on = value;
	char text[SETTING_TEXT_SIZE];

	if (kind->form == FORM_NUMBER || kind->form == FORM_TOS) {
		CODE_NUMBER(at, kind->name, value);
	} else if (kind->form == FORM_SWITCH) {
		code_bool(at, kind->name, &on);
		value = on;
	} else if (kind->form == FORM_PRIORITIES) {
		code_priorities(at, kind->name, &mask);
		value = mask;
	} else if (!at.reading) {
		setting_describe(settings, setting, text, sizeof(text));
		json_put_text(at.object, kind->name, text);
	}
	if (at.reading && value != SETTING_UNSET)
		settings_set(settings, setting, value);
}

/* Unreadable ones are null, and those that the port lacks are left out. Words are not read back. */
static void code_public_settings(struct codec at, struct settings *settings)
{
	settings_each(setting, at.form == JSON_BRIEF ? BIT_OF(MTU) | BIT_OF(PFC)
						     : SETTINGS_ALL & ~BIT_OF(IRQ)) {
		const char *name = setting_kinds[setting].name;

		if (settings->unreadable & SETTING_BIT(setting))
			code_nullable(at, name, false);
		if (code_optional(at, name,
				  settings_known(settings, setting) &&
					  settings->value[setting] != SETTING_UNSET))
			code_setting(at, settings, setting);
	}
}

static void code_exact_settings(struct codec at, struct settings *settings)
{
	CODE_UP_TO(at, "known", settings->known, SETTINGS_ALL);
	CODE_UP_TO(at, "unreadable", settings->unreadable, SETTINGS_ALL);
	CODE_ARRAY(at, "values", settings->value, UINT32_MAX);
	code_bool(at, "dscp_trusted", &settings->dscp.trusted);
	CODE_ARRAY(at, "dscp_priorities", settings->dscp.priorities, UINT8_MAX);
	code_bool(at, "dscp_eighths", &settings->dscp_eighths);
	CODE_NUMBER(at, "udp_priorities", settings->udp_priorities);
	CODE_ARRAY(at, "class_of", settings->ets.class_of, UINT8_MAX);
	CODE_ARRAY(at, "algorithm", settings->ets.algorithm, UINT8_MAX);
	CODE_ARRAY(at, "share", settings->ets.share, UINT8_MAX);
	CODE_ARRAY(at, "strict_gbps", settings->ets.strict_gbps, UINT16_MAX);
	code_bool(at, "willing", &settings->ets.willing);
	CODE_UP_TO(at, "class_limit", settings->ets.class_limit, PRIORITY_COUNT);
	CODE_ARRAY(at, "buffer_of", settings->buffers.buffer_of, UINT8_MAX);
	CODE_ARRAY(at, "buffer_bytes", settings->buffers.bytes, UINT32_MAX);
	CODE_NUMBER(at, "total_bytes", settings->buffers.total_bytes);
}

static const char *trust_name(unsigned by_pcp)
{
	return by_pcp ? "vlan" : "dscp";
}

static void code_classes(struct codec at, struct traffic_classes *classes)
{
	unsigned by_pcp = classes->by_pcp;

	CODE_UP_TO(at, "roce_dscp", classes->roce_dscp, DSCP_COUNT - 1);
	CODE_UP_TO(at, "roce_priority", classes->roce_priority, PRIORITY_COUNT - 1);
	if (code_optional(at, "standby_dscp", classes->standby || at.form == JSON_EXACT)) {
		CODE_UP_TO(at, "standby_dscp", classes->standby_dscp, DSCP_COUNT - 1);
		CODE_UP_TO(at, "standby_priority", classes->standby_priority, PRIORITY_COUNT - 1);
	}
	CODE_UP_TO(at, "cnp_dscp", classes->cnp_dscp, DSCP_COUNT - 1);
	CODE_UP_TO(at, "cnp_priority", classes->cnp_priority, PRIORITY_COUNT - 1);
	CODE_UP_TO(at, "control_dscp", classes->control_dscp, DSCP_COUNT - 1);
	code_priorities(at, "pfc", &classes->pfc);
	code_bool(at, "ecn", &classes->ecn);
	code_name(at, "trust", &by_pcp, trust_name, 2, 0);
	if (at.reading) {
		classes->by_pcp = by_pcp;
		classes->standby = code_optional(at, "standby_dscp", false);
		classes->unmapped = !at.object;
	}
	if (at.form != JSON_EXACT)
		return;
	code_bool(at, "standby", &classes->standby);
	CODE_UP_TO(at, "control_priority", classes->control_priority, PRIORITY_COUNT - 1);
	code_bool(at, "adopted", &classes->adopted);
	code_bool(at, "unsure", &classes->unsure);
	CODE_NUMBER(at, "stated_tos", classes->stated_tos);
	code_bool(at, "any_dscp", &classes->any_dscp);
	code_bool(at, "unmapped", &classes->unmapped);
}

static void code_placement(struct codec at, struct placement *placement)
{
	double speed_gts = placement->link.speed_mts / 1000.0;

	if (code_nullable(at, "pcie", placement->link.width)) {
		code_real(code_object(at, "pcie"), "speed_gts", &speed_gts, 1);
		CODE_NUMBER(code_object(at, "pcie"), "width", placement->link.width);
	}
	if (at.reading && speed_gts < 1e6)
		placement->link.speed_mts = (uint32_t)lround(speed_gts * 1000);
	if (code_nullable(at, "gpu", placement->gpu[0]))
		CODE_TEXT(at, "gpu", placement->gpu);
	if (code_nullable(at, "gpu_distance", placement->gpu[0]))
		code_name(at, "gpu_distance", &placement->gpu_distance, pci_distance_name,
			  DISTANCE_SOCKETS + 1, DISTANCE_NONE);
}

static void code_gids(struct codec at, struct port *port)
{
	code_each(item, at, "gids", port->observed.gid_count) {
		struct gid *gid;

		if (at.reading && port->observed.gid_count == MAX_PORT_GIDS)
			break;
		gid = &port->observed.gids[at.reading ? port->observed.gid_count++ : item.index];
		CODE_NUMBER(item, "index", gid->index);
		code_address(item, "address", &gid->address, true);
		if (at.form != JSON_EXACT)
			continue;
		CODE_NUMBER(item, "ifindex", gid->ifindex);
		CODE_NUMBER(item, "netdev_mtu", gid->netdev_mtu);
	}
}

static void code_pending(struct codec at, setting_set *pending)
{
	struct json_object *list = code_list(at, "pending", 0).list;
	struct json_object *name;
	enum setting setting;

	if (!at.reading) {
		settings_each(each, *pending)
			json_object_array_add(
				list, must(json_object_new_string(setting_kinds[each].name)));
		return;
	}
	json_each(name, list)
		if (name && setting_by_name(json_object_get_string(name), &setting))
			*pending |= SETTING_BIT(setting);
}

static void code_port_internals(struct codec at, struct port *port)
{
	CODE_NUMBER(at, "ifindex", port->ifindex);
	CODE_NUMBER(at, "rdma_index", port->rdma_index);
	CODE_NUMBER(at, "datagram_quirks", port->datagram_quirks);
	code_bool(at, "serves_gpu", &port->placement.serves_gpu);
	code_bool(at, "virtual_function", &port->virtual_function);
	CODE_ANY_TEXT(at, "link_reason", port->observed.link_reason);
	code_bool(at, "rdma_active", &port->observed.rdma_active);
	code_bool(at, "default_route", &port->observed.default_route);
	CODE_NUMBER(at, "max_mtu", port->observed.max_mtu);
	code_bool(at, "lacks_provider", &port->observed.lacks_provider);
	CODE_UP_TO(at, "gid_error", port->observed.gid_error, INT32_MAX);
	code_instant(at, "disturbed", &port->observed.disturbed_ns);
}

void code_port(struct codec at, struct port *port)
{
	bool exact = at.form == JSON_EXACT;

	CODE_TEXT(at, "name", port->name);
	code_name(at, "kind", &port->kind, port_kind_name, PORT_SHARED + 1, PORT_PHYSICAL);
	CODE_ANY_TEXT(at, "parent", port->parent);
	CODE_NUMBER(at, "rail", port->rail);
	CODE_TEXT(at, "rdma", port->rdma);
	CODE_NUMBER(at, "rdma_port", port->rdma_port);
	CODE_TEXT(at, "rdma_driver", port->rdma_driver);
	CODE_TEXT(at, "driver", port->driver);
	CODE_TEXT(at, "adapter", port->adapter);
	CODE_TEXT(at, "firmware", port->firmware);
	CODE_TEXT(at, "pci", port->pci);
	if (at.reading)
		port->numa_node = -1;
	if (code_nullable(at, "numa_node", port->numa_node >= 0))
		CODE_UP_TO(at, "numa_node", port->numa_node, INT32_MAX);
	code_placement(at, &port->placement);
	code_bool(at, "lost", &port->observed.lost);
	code_bool(at, "up", &port->observed.admin_up);
	code_bool(at, "carrier", &port->observed.carrier);
	code_bool(at, "protected", &port->wanted.protected);
	if (code_nullable(at, "speed_mbps", port->observed.speed_mbps))
		CODE_NUMBER(at, "speed_mbps", port->observed.speed_mbps);
	if (code_nullable(at, "roce_mtu", port->observed.roce_mtu))
		CODE_NUMBER(at, "roce_mtu", port->observed.roce_mtu);
	code_gids(at, port);
	if (code_nullable(at, "neighbour",
			  exact ? port->neighbour.hearing : neighbour_known(&port->neighbour)))
		code_neighbour(code_object(at, "neighbour"), &port->neighbour);
	code_classes(code_object(at, "classes"), &port->wanted.classes);
	(exact ? code_exact_settings : code_public_settings)(code_object(at, "settings"),
							     &port->observed.settings);
	code_pending(at, &port->wanted.pending);
	if (exact)
		code_port_internals(at, port);
}
