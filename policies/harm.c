#include "policies/harm.h"

#include "policies/port_keys.h"

/* The profile's DSCP, priority, PFC, ECN and MTU. A forced ToS decides the DSCP. */
#define PROFILE                                                                    \
	(BIT_OF(MTU) | BIT_OF(PFC) | BIT_OF(FORCED_TOS) | BIT_OF(HEADROOM_SPEED) | \
	 SETTING_RANGE(SETTING_ECN, SETTING_ECN_ROCE_PRIORITY))

bool harm_pause_stops_pfc(const struct device *device)
{
	const struct settings *have = &device->port.settings;

	return device->adapter->pause_gates_pfc && settings_known(have, SETTING_PAUSE) &&
	       have->value[SETTING_PAUSE] != (PAUSE_AS_PFC | PAUSE_RX | PAUSE_TX);
}

bool harm_lacks_headroom(const struct device *device, uint8_t priorities)
{
	const struct settings *have = &device->port.settings;

	if (!device->adapter->lossless_bytes || !settings_known(have, SETTING_BUFFER))
		return false;
	for (unsigned buffer = 0; buffer < PRIORITY_COUNT; buffer++)
		if (priorities_in(have->buffers.buffer_of, buffer) & priorities &&
		    have->buffers.bytes[buffer] <
			    device->adapter->lossless_bytes(&device->port, have))
			return true;
	return false;
}

static bool map_misleads(const struct port *port, setting_set stated)
{
	const struct traffic_classes *classes = &port->classes;

	return settings_likely_priority(&port->settings, classes->roce_dscp) !=
		       classes->roce_priority ||
	       (stated & BIT_OF(CNP_PRIORITY) && classes->ecn &&
		settings_likely_priority(&port->settings, classes->cnp_dscp) !=
			classes->cnp_priority);
}

setting_set harm_binding(const struct port_policy *policy, const struct device *device)
{
	const struct port *port = &device->port;
	setting_set stated = port_keys_stated(policy);
	setting_set binding = PROFILE | stated;

	if (map_misleads(port, stated))
		binding |= BIT_OF(DSCP);
	if (port->classes.pfc && harm_pause_stops_pfc(device))
		binding |= BIT_OF(PAUSE);
	if (harm_lacks_headroom(device, port->classes.pfc))
		binding |= BIT_OF(BUFFER);
	return binding;
}
