#include "host/kernel/dcb.h"

#include <errno.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "common/base/array.h"
#include "common/model/probe.h"
#include "host/kernel/netlink.h"

/* The driver's own structures: a write replaces one whole, so it starts from these. */
struct reading {
	setting_set present;
	uint8_t mode;
	struct ieee_ets ets;
	struct ieee_pfc pfc;
	struct dcbnl_buffer buffers;
	struct dscp_map dscp;
	uint8_t udp_priorities;
};

static struct nlmsghdr *begin(struct netlink_request *request, uint16_t type, uint8_t command,
			      const char *netdev)
{
	struct nlmsghdr *message = netlink_begin(request, type, 0);
	struct dcbmsg *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	header->cmd = command;
	mnl_attr_put_strz(message, DCB_ATTR_IFNAME, netdev);
	return message;
}

static bool copy_out(const struct nlattr *attribute, void *out, size_t size)
{
	if (!attribute || mnl_attr_get_payload_len(attribute) < size)
		return false;
	memcpy(out, mnl_attr_get_payload(attribute), size);
	return true;
}

static void parse_entries(const struct nlattr *table, struct reading *reading)
{
	const struct nlattr *entry;
	struct dcb_app app;

	mnl_attr_for_each_nested(entry, table) {
		if (!copy_out(entry, &app, sizeof(app)) || app.priority >= PRIORITY_COUNT)
			continue;
		if (app.selector == IEEE_8021QAZ_APP_SEL_DGRAM && app.protocol == ROCE_UDP_PORT)
			reading->udp_priorities |= 1U << app.priority;
		if (app.selector == IEEE_8021QAZ_APP_SEL_DSCP && app.protocol < DSCP_COUNT) {
			reading->dscp.priorities[app.protocol] |= 1U << app.priority;
			/* There is no switch for it: any entry turns it on. */
			reading->dscp.trusted = true;
		}
	}
}

static int on_reading(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attributes[DCB_ATTR_MAX + 1];
	const struct nlattr *ieee[DCB_ATTR_IEEE_MAX + 1] = { 0 };
	struct reading *reading = context;

	netlink_index(message, sizeof(struct dcbmsg), attributes, DCB_ATTR_MAX);
	if (attributes[DCB_ATTR_IEEE])
		netlink_index_nest(attributes[DCB_ATTR_IEEE], ieee, DCB_ATTR_IEEE_MAX);
	if (copy_out(attributes[DCB_ATTR_DCBX], &reading->mode, sizeof(reading->mode)))
		reading->present |= BIT_OF(DCBX);
	if (copy_out(ieee[DCB_ATTR_IEEE_ETS], &reading->ets, sizeof(reading->ets)))
		reading->present |= BIT_OF(ETS);
	if (copy_out(ieee[DCB_ATTR_IEEE_PFC], &reading->pfc, sizeof(reading->pfc)))
		reading->present |= BIT_OF(PFC) | BIT_OF(CABLE);
	if (copy_out(ieee[DCB_ATTR_DCB_BUFFER], &reading->buffers, sizeof(reading->buffers)))
		reading->present |= BIT_OF(BUFFER);
	if (ieee[DCB_ATTR_IEEE_APP_TABLE]) {
		reading->present |= BIT_OF(DSCP);
		parse_entries(ieee[DCB_ATTR_IEEE_APP_TABLE], reading);
	}
	return MNL_CB_OK;
}

static int read_raw(const char *netdev, struct reading *reading)
{
	struct netlink_request request;

	memset(reading, 0, sizeof(*reading));
	return netlink_call(NETLINK_ROUTE, begin(&request, RTM_GETDCB, DCB_CMD_IEEE_GET, netdev),
			    on_reading, reading);
}

int dcb_read(const char *netdev, struct settings *settings)
{
	const setting_set all = SETTINGS_DCB & ~BIT_OF(PAUSE);
	struct reading reading;
	int rc = read_raw(netdev, &reading);

	settings_fail(settings, all, rc < 0 ? rc : -EOPNOTSUPP);
	if (rc < 0)
		return rc;
	settings->known |= reading.present;
	settings->value[SETTING_DCBX] = reading.mode;
	settings->value[SETTING_PFC] = reading.pfc.pfc_en;
	settings->value[SETTING_CABLE] = reading.pfc.delay;
	settings->dscp = reading.dscp;
	settings->udp_priorities = reading.udp_priorities;
	settings->ets =
		(struct ets){ .willing = reading.ets.willing, .class_limit = reading.ets.ets_cap };
	if (!settings->ets.class_limit || settings->ets.class_limit > PRIORITY_COUNT)
		settings->ets.class_limit = PRIORITY_COUNT;
	memcpy(settings->ets.class_of, reading.ets.prio_tc, PRIORITY_COUNT);
	memcpy(settings->ets.algorithm, reading.ets.tc_tsa, PRIORITY_COUNT);
	memcpy(settings->ets.share, reading.ets.tc_tx_bw, PRIORITY_COUNT);
	memcpy(settings->buffers.buffer_of, reading.buffers.prio2buffer, PRIORITY_COUNT);
	memcpy(settings->buffers.bytes, reading.buffers.buffer_size,
	       sizeof(settings->buffers.bytes));
	settings->buffers.total_bytes = reading.buffers.total_size;
	return 0;
}

/* The driver's result comes in an ordinary reply, cut to 8 bits, ahead of a happy ACK. */
static int on_status(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attributes[DCB_ATTR_MAX + 1];
	int8_t *first = context;
	int8_t status = 0;

	netlink_index(message, sizeof(struct dcbmsg), attributes, DCB_ATTR_MAX);
	if (!copy_out(attributes[DCB_ATTR_IEEE], &status, sizeof(status)))
		copy_out(attributes[DCB_ATTR_DCBX], &status, sizeof(status));
	else if (status ==
		 1) /* ice's firmware refused a DSCP, which the kernel lists all the same */
		status = -EIO;
	if (*first >= 0)
		*first = status;
	return MNL_CB_OK;
}

static int send_writes(const struct nlmsghdr *messages, size_t size)
{
	int8_t status = 0;
	int rc = netlink_call_all(NETLINK_ROUTE, messages, size, on_status, &status);

	/* A positive status means success on some drivers and failure on others. */
	return rc < 0 || status >= 0 ? rc : status;
}

static bool corked;
static ARRAY(char) queued;

void dcb_cork(void)
{
	corked = true;
}

int dcb_uncork(int rc)
{
	if (rc == 0 && queued.count)
		rc = send_writes((const struct nlmsghdr *)queued.items, queued.count);
	array_free(&queued);
	corked = false;
	return rc;
}

static int submit(const struct nlmsghdr *message)
{
	if (!corked)
		return send_writes(message, message->nlmsg_len);
	array_append(&queued, message, message->nlmsg_len);
	return 0;
}

static int set_object(const char *netdev, uint8_t command, uint16_t type, const void *object,
		      size_t size)
{
	struct netlink_request request;
	struct nlmsghdr *message = begin(&request, RTM_SETDCB, command, netdev);
	struct nlattr *ieee = mnl_attr_nest_start(message, DCB_ATTR_IEEE);

	if (type == DCB_ATTR_IEEE_APP_TABLE) {
		struct nlattr *table = mnl_attr_nest_start(message, type);

		for (size_t at = 0; at < size; at += sizeof(struct dcb_app))
			mnl_attr_put(message, DCB_ATTR_IEEE_APP, sizeof(struct dcb_app),
				     (const char *)object + at);
		mnl_attr_nest_end(message, table);
	} else {
		mnl_attr_put(message, type, size, object);
	}
	mnl_attr_nest_end(message, ieee);
	return submit(message);
}

int dcb_set_mode(const char *netdev, uint8_t mode)
{
	struct netlink_request request;
	struct nlmsghdr *message = begin(&request, RTM_SETDCB, DCB_CMD_SDCBX, netdev);
	int8_t status = 0;
	int rc;

	mnl_attr_put_u8(message, DCB_ATTR_DCBX, mode);
	rc = netlink_call(NETLINK_ROUTE, message, on_status, &status);
	return rc == 0 && status ? -EPERM : rc;
}

int dcb_read_in_mode(const char *netdev, uint8_t mode, uint8_t then)
{
	struct netlink_request request;
	struct nlmsghdr *message;

	dcb_cork();
	message = begin(&request, RTM_SETDCB, DCB_CMD_SDCBX, netdev);
	mnl_attr_put_u8(message, DCB_ATTR_DCBX, mode);
	submit(message);
	submit(begin(&request, RTM_GETDCB, DCB_CMD_IEEE_GET, netdev));
	message = begin(&request, RTM_SETDCB, DCB_CMD_SDCBX, netdev);
	mnl_attr_put_u8(message, DCB_ATTR_DCBX, then);
	return dcb_uncork(submit(message));
}

int dcb_set_dscp(const char *netdev, uint8_t dscp, uint8_t priority, bool present)
{
	struct dcb_app app = { IEEE_8021QAZ_APP_SEL_DSCP, priority, dscp };
	int rc = set_object(netdev, present ? DCB_CMD_IEEE_SET : DCB_CMD_IEEE_DEL,
			    DCB_ATTR_IEEE_APP_TABLE, &app, sizeof(app));

	return rc == (present ? -EEXIST : -ENOENT) ? 0 : rc;
}

int dcb_set_all_dscps(const char *netdev, const struct dscp_map *map, bool present)
{
	struct dcb_app apps[DSCP_COUNT];
	size_t count = 0;

	for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
		if (map->priorities[dscp])
			apps[count++] =
				(struct dcb_app){ IEEE_8021QAZ_APP_SEL_DSCP,
						  (uint8_t)__builtin_ctz(map->priorities[dscp]),
						  (uint16_t)dscp };
	if (!count)
		return 0;
	return set_object(netdev, present ? DCB_CMD_IEEE_SET : DCB_CMD_IEEE_DEL,
			  DCB_ATTR_IEEE_APP_TABLE, apps, count * sizeof(*apps));
}

int dcb_set_ets(const char *netdev, const struct ets *ets, bool recommend)
{
	struct reading reading;
	struct ieee_ets *raw = &reading.ets;
	int rc = read_raw(netdev, &reading);

	if (rc < 0)
		return rc;
	raw->willing = ets->willing;
	memcpy(raw->prio_tc, ets->class_of, PRIORITY_COUNT);
	memcpy(raw->tc_tsa, ets->algorithm, PRIORITY_COUNT);
	memcpy(raw->tc_tx_bw, ets->share, PRIORITY_COUNT);
	if (recommend) {
		memcpy(raw->reco_prio_tc, ets->class_of, PRIORITY_COUNT);
		memcpy(raw->tc_reco_tsa, ets->algorithm, PRIORITY_COUNT);
		memcpy(raw->tc_reco_bw, ets->share, PRIORITY_COUNT);
	}
	return set_object(netdev, DCB_CMD_IEEE_SET, DCB_ATTR_IEEE_ETS, raw, sizeof(*raw));
}

int dcb_set_pfc(const char *netdev, uint8_t mask, uint16_t delay)
{
	struct reading reading;
	int rc = read_raw(netdev, &reading);

	if (rc < 0)
		return rc;
	reading.pfc.pfc_en = mask;
	if (delay)
		reading.pfc.delay = delay;
	return set_object(netdev, DCB_CMD_IEEE_SET, DCB_ATTR_IEEE_PFC, &reading.pfc,
			  sizeof(reading.pfc));
}

int dcb_set_buffers(const char *netdev, const struct buffers *buffers)
{
	struct dcbnl_buffer raw = { .total_size = buffers->total_bytes };

	memcpy(raw.prio2buffer, buffers->buffer_of, PRIORITY_COUNT);
	memcpy(raw.buffer_size, buffers->bytes, sizeof(raw.buffer_size));
	return set_object(netdev, DCB_CMD_IEEE_SET, DCB_ATTR_DCB_BUFFER, &raw, sizeof(raw));
}
