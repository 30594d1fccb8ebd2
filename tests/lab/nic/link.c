// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Carrier: the cable, retraining after a setting changed, and flapping. */
#include "labnic.h"

void link_update(struct port *port)
{
	struct link *link = &port->link;
	bool up;

	spin_lock_bh(&port->lock);
	up = link->opened && !link->unplugged && !link->retraining;
	if (up && !link->up) {
		netif_carrier_on(port->netdev);
	} else if (!up && link->up) {
		netif_carrier_off(port->netdev);
		port->stats.live[LINK_DOWNS][0]++;
		tx_purge(port);
		rx_purge(port);
	}
	link->up = up;
	spin_unlock_bh(&port->lock);
}

void link_retrain(struct port *port)
{
	port->link.retraining = true;
	link_update(port);
	mod_delayed_work(system_wq, &port->link.retrained, msecs_to_jiffies(port->link.retrain_ms));
}

static void retrained(struct work_struct *work)
{
	struct port *port = container_of(work, struct port, link.retrained.work);

	port->link.retraining = false;
	link_update(port);
}

static void flap(struct work_struct *work)
{
	struct port *port = container_of(work, struct port, link.flap.work);
	struct link *link = &port->link;

	link->unplugged = !link->unplugged;
	link_update(port);
	schedule_delayed_work(&link->flap, msecs_to_jiffies(link->unplugged ? link->flap_down_ms
									    : link->flap_up_ms));
}

/* A down time of 0 stops the flapping, with the cable plugged in. */
void link_flap(struct port *port, unsigned int down_ms, unsigned int up_ms)
{
	struct link *link = &port->link;

	cancel_delayed_work_sync(&link->flap);
	link->flap_down_ms = down_ms;
	link->flap_up_ms = up_ms;
	link->unplugged = false;
	if (down_ms)
		schedule_delayed_work(&link->flap, 0);
	else
		link_update(port);
}

void link_init(struct port *port)
{
	INIT_DELAYED_WORK(&port->link.retrained, retrained);
	INIT_DELAYED_WORK(&port->link.flap, flap);
}
