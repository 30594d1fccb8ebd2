/* `roceguard show`: a row for each port, with what departs from the policy marked. */
#include "common/text.h"
#include "exporters/table.h"
#include "exporters/terminal.h"

struct row {
	struct grid *grid;
	const struct report *report;
	const struct port *port;
};

static void add_judged(const struct row *row, enum finding_id id, const char *text)
{
	const struct finding *finding = finding_worst(&row->report->findings, id, row->port->name);
	enum status status = finding ? finding->status : STATUS_PASS;

	grid_add(row->grid,
		 status == STATUS_FAIL   ? COLOUR_RED
		 : status == STATUS_PASS ? COLOUR_NONE
					 : COLOUR_YELLOW,
		 "%s%s", text, status >= STATUS_WARN ? "!" : "");
}

/* "?" or "-" unless the setting is known. */
static const char *or_absent(const struct settings *settings, setting_set which, const char *text)
{
	if (settings->known & which)
		return text;
	return settings->unreadable & which ? "?" : "-";
}

static void add_setting(const struct row *row, enum setting setting)
{
	const struct settings *settings = &row->port->settings;
	char text[SETTING_TEXT_SIZE];

	setting_describe(settings, setting, text, sizeof(text));
	if (setting == SETTING_TOS)
		TEXT_FORMAT(text, "%u", settings->value[setting]);
	add_judged(row, setting_kinds[setting].finding,
		   or_absent(settings, SETTING_BIT(setting), text));
}

static void add_link(const struct row *row)
{
	const struct port *port = row->port;
	char text[32] = "up";

	if (!port->carrier)
		TEXT_COPY(text, port->admin_up ? "no-carrier" : "down");
	else if (port->speed_mbps)
		TEXT_FORMAT(text, "%gG", port->speed_mbps / 1000.0);
	add_judged(row, FINDING_LINK_STATE, text);
}

static void add_class(const struct row *row)
{
	const struct port *port = row->port;
	int priority = settings_priority_of(&port->settings, port->classes.roce_dscp);
	char text[32] = "pcp";

	if (priority >= 0)
		TEXT_FORMAT(text, "%u:%d", port->classes.roce_dscp, priority);
	else if (port->settings.dscp.trusted)
		TEXT_FORMAT(text, "%u:none", port->classes.roce_dscp);
	add_judged(row, FINDING_QOS_DSCP, or_absent(&port->settings, BIT_OF(DSCP), text));
}

static void add_congestion(const struct row *row)
{
	const struct settings *settings = &row->port->settings;
	char text[32] = "on";

	if ((settings_known(settings, SETTING_ECN) && !settings->value[SETTING_ECN]) ||
	    (settings_known(settings, SETTING_ECN_REACT) &&
	     !(settings->value[SETTING_ECN_REACT] & 1U << row->port->classes.roce_priority)))
		TEXT_COPY(text, "off");
	else if (settings_known(settings, SETTING_CNP_DSCP))
		TEXT_FORMAT(text, "cnp:%u", settings->value[SETTING_CNP_DSCP]);
	add_judged(row, FINDING_QOS_ECN, or_absent(settings, SETTINGS_CONGESTION, text));
}

static void add_gid(const struct row *row)
{
	const struct port *port = row->port;
	char address[ADDRESS_TEXT_SIZE];
	char text[80] = "-";

	if (port->gid_count) {
		address_format(&port->gids[0].address, false, address, sizeof(address));
		TEXT_FORMAT(text, "%u=%s", port->gids[0].index, address);
	}
	add_judged(row, FINDING_GID_MISSING, port->gid_error ? "?" : text);
}

static void add_row(const struct row *row)
{
	const struct port *port = row->port;

	grid_add(row->grid, COLOUR_BOLD, "%s%s", port->parent[0] ? " " : "", port->name);
	grid_add(row->grid, COLOUR_NONE, "%s", port_has_rdma(port) ? port->rdma : "-");
	grid_add(row->grid, COLOUR_NONE, "%s",
		 port->kind == PORT_PHYSICAL || port->kind == PORT_MEMBER
			 ? port->adapter
			 : port_kind_name(port->kind));
	add_link(row);
	add_setting(row, SETTING_MTU);
	add_class(row);
	add_setting(row, SETTING_PFC);
	add_setting(row, SETTING_PAUSE);
	add_congestion(row);
	add_setting(row, SETTING_TOS);
	add_gid(row);
}

void table_print_ports(FILE *out, const struct report *report)
{
	static const char *const names[] = { "PORT", "RDMA",  "ADAPTER", "LINK", "MTU", "DSCP",
					     "PFC",  "PAUSE", "ECN",     "TOS",  "GID" };
	struct grid grid = { .columns = COUNT_OF(names) };

	if (report->ports.count)
		grid_add_heading(&grid, names);
	array_each(port, &report->ports)
		add_row(&(struct row){ &grid, report, port });
	grid_print(out, &grid);
}
