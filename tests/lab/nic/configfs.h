/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A vendor's configfs tree: making a directory named for an RDMA device shows its parameters. */
#ifndef LABNIC_CONFIGFS_H
#define LABNIC_CONFIGFS_H

#include <linux/configfs.h>

#include "family.h"

#define CONFIGFS_DEPTH 3
#define CONFIGFS_PARAMS 16

/* staged starts as a copy of the port's parameters, and lasts as long as the directory. */
struct vendor_configfs {
	const char *name;
	const char *path[CONFIGFS_DEPTH]; /* from the device's directory to the files */
	int (*show)(struct port *port, const u32 *staged, unsigned int index, char *text);
	int (*store)(struct port *port, u32 *staged, unsigned int index, const char *text);
	int (*apply)(struct port *port, const u32 *staged); /* optional */

	/* The rest belongs to configfs.c. */
	unsigned int ports;
	atomic_t directories;
	bool registered;
	struct configfs_subsystem subsystem;
	struct config_item_type files_type;
	struct configfs_attribute attributes[CONFIGFS_PARAMS];
	struct configfs_attribute *attribute_list[CONFIGFS_PARAMS + 2];
};

/* The tree exists while a port of the family is loaded. Neither may be called under RTNL. */
int vendor_configfs_get(const struct family *family);
void vendor_configfs_put(const struct family *family);

#endif
