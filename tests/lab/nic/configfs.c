// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "configfs.h"
#include "labnic.h"

struct level {
	struct config_group group;
	struct device_directory *directory;
};

struct device_directory {
	struct vendor_configfs *vendor;
	struct level levels[1 + CONFIGFS_DEPTH];
	u32 staged[MAX_PARAMS];
};

static DEFINE_MUTEX(registration);

static struct device_directory *directory_of(struct config_item *item)
{
	return container_of(to_config_group(item), struct level, group)->directory;
}

/* A directory finds its device by name at every access, and may outlive it. */
static struct port *find_port(const struct vendor_configfs *vendor, const char *name)
{
	struct port *port = port_by_rdma_name(name);

	return port && port->family->configfs == vendor ? port : NULL;
}

static struct port *directory_port(struct device_directory *directory)
{
	return find_port(directory->vendor, config_item_name(&directory->levels[0].group.cg_item));
}

static ssize_t show(struct config_item *item, unsigned int index, char *text)
{
	struct device_directory *directory = directory_of(item);
	struct port *port = directory_port(directory);

	return port ? directory->vendor->show(port, directory->staged, index, text) : -ENODEV;
}

static ssize_t store(struct config_item *item, unsigned int index, const char *text, size_t size)
{
	struct device_directory *directory = directory_of(item);
	struct port *port = directory_port(directory);

	if (!port)
		return -ENODEV;
	return directory->vendor->store(port, directory->staged, index, text) ?: size;
}

/* configfs does not tell a handler which file it is serving, so each file needs its own. */
/* clang-format off */
#define EACH_INDEX(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_HANDLERS(n) \
	static ssize_t show_##n(struct config_item *item, char *text) \
	{ return show(item, n, text); } \
	static ssize_t store_##n(struct config_item *item, const char *text, size_t size) \
	{ return store(item, n, text, size); }
#define LIST_HANDLERS(n) { .ca_mode = 0644, .show = show_##n, .store = store_##n },

EACH_INDEX(DEFINE_HANDLERS)
static const struct configfs_attribute handlers[CONFIGFS_PARAMS] = { EACH_INDEX(LIST_HANDLERS) };
/* clang-format on */

static ssize_t vendor_apply_show(struct config_item *item, char *text)
{
	struct port *port = directory_port(directory_of(item));
	ssize_t length = 0;

	if (!port)
		return -ENODEV;
	for (int i = 0; i < port->family->param_count; i++)
		length += sprintf(text + length, "%s : 0x%x\n", port->family->params[i].name,
				  port->set.params[i]);
	return length;
}

static ssize_t vendor_apply_store(struct config_item *item, const char *text, size_t size)
{
	struct device_directory *directory = directory_of(item);
	struct port *port = directory_port(directory);
	u32 value;

	if (!port)
		return -ENODEV;
	if (kstrtou32(text, 16, &value) || value != 1)
		return -EINVAL;
	return directory->vendor->apply(port, directory->staged) ?: size;
}
CONFIGFS_ATTR(vendor_, apply);

static void release(struct config_item *item)
{
	struct device_directory *directory = directory_of(item);

	if (item == &directory->levels[0].group.cg_item)
		kfree(directory);
}

static struct configfs_item_operations item_operations = { .release = release };
static const struct config_item_type empty_type = { .ct_item_ops = &item_operations,
						    .ct_owner = THIS_MODULE };

static struct vendor_configfs *vendor_of(struct config_group *root)
{
	return container_of(to_configfs_subsystem(root), struct vendor_configfs, subsystem);
}

static struct config_group *make_directory(struct config_group *root, const char *name)
{
	struct vendor_configfs *vendor = vendor_of(root);
	struct port *port = find_port(vendor, name);
	struct device_directory *directory;

	if (!port)
		return ERR_PTR(-ENODEV);
	directory = kzalloc(sizeof(*directory), GFP_KERNEL | __GFP_NOFAIL);
	directory->vendor = vendor;
	memcpy(directory->staged, port->set.params, sizeof(directory->staged));
	for (int depth = 0; name; depth++) {
		const char *next = depth < CONFIGFS_DEPTH ? vendor->path[depth] : NULL;
		struct level *level = &directory->levels[depth];

		level->directory = directory;
		config_group_init_type_name(&level->group, name,
					    next ? &empty_type : &vendor->files_type);
		if (depth)
			configfs_add_default_group(&level->group, &level[-1].group);
		name = next;
	}
	atomic_inc(&vendor->directories);
	return &directory->levels[0].group;
}

static void drop_directory(struct config_group *root, struct config_item *item)
{
	atomic_dec(&vendor_of(root)->directories);
	config_item_put(item);
}

static struct configfs_group_operations root_operations = { .make_group = make_directory,
							    .drop_item = drop_directory };
static const struct config_item_type root_type = { .ct_group_ops = &root_operations,
						   .ct_owner = THIS_MODULE };

static int register_tree(struct vendor_configfs *vendor, const struct family *family)
{
	if (family->param_count > CONFIGFS_PARAMS)
		return -E2BIG;
	for (int i = 0; i < family->param_count; i++) {
		vendor->attributes[i] = handlers[i];
		vendor->attributes[i].ca_name = family->params[i].name;
		vendor->attribute_list[i] = &vendor->attributes[i];
	}
	vendor->attribute_list[family->param_count] = vendor->apply ? &vendor_attr_apply : NULL;
	vendor->files_type = empty_type;
	vendor->files_type.ct_attrs = vendor->attribute_list;
	vendor->subsystem = (struct configfs_subsystem){};
	mutex_init(&vendor->subsystem.su_mutex);
	config_group_init_type_name(&vendor->subsystem.su_group, vendor->name, &root_type);
	return configfs_register_subsystem(&vendor->subsystem);
}

int vendor_configfs_get(const struct family *family)
{
	struct vendor_configfs *vendor = family->configfs;
	int error;

	guard(mutex)(&registration);
	vendor->ports++;
	error = vendor->registered ? 0 : register_tree(vendor, family);
	vendor->registered = !error;
	return error;
}

/* A leftover directory keeps the tree, as it keeps a real driver loaded. */
void vendor_configfs_put(const struct family *family)
{
	struct vendor_configfs *vendor = family->configfs;

	guard(mutex)(&registration);
	if (--vendor->ports || atomic_read(&vendor->directories) || !vendor->registered)
		return;
	configfs_unregister_subsystem(&vendor->subsystem);
	vendor->registered = false;
}
