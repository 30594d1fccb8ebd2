// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Congestion-control parameters: stored and read back, with no effect on traffic. */
#include "labnic.h"

#define MAX_TEXT 11

void params_factory(struct port *port)
{
	for (int i = 0; i < port->family->param_count; i++)
		port->set.params[i] = port->family->params[i].factory;
}

void params_randomize(struct port *port, struct rnd_state *random)
{
	for (int i = 0; i < port->family->param_count; i++) {
		u32 max = min(port->family->params[i].max, 1000);

		if (random_below(random, 2))
			port->set.params[i] = max > 7 ? 1 + random_below(random, max)
						      : random_below(random, max + 1);
	}
}

int param_write(struct port *port, unsigned int index, u32 value)
{
	const struct family *family = port->family;
	int result;

	if (write_intercepted(port, &result, "cc %s %u", family->params[index].name, value))
		return result;
	if (family->set_param)
		return family->set_param(port, index, value);
	if (value > family->params[index].max)
		return -EINVAL;
	port->set.params[index] = value;
	return 0;
}

static ssize_t file_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	const struct param_file *param = file->private_data;
	char text[MAX_TEXT + 1];
	int length = scnprintf(text, sizeof(text), "%u\n", param->port->set.params[param->index]);

	return simple_read_from_buffer(buffer, size, position, text, length);
}

static ssize_t file_write(struct file *file, const char __user *buffer, size_t size,
			  loff_t *position)
{
	const struct param_file *param = file->private_data;
	u32 value;

	if (size > MAX_TEXT || kstrtou32_from_user(buffer, size, 0, &value))
		return -EINVAL;
	return param_write(param->port, param->index, value) ?: size;
}

static int file_open(struct inode *inode, struct file *file)
{
	const struct param_file *param = inode->i_private;

	return param->port->locked_down ? -EPERM : simple_open(inode, file);
}

static const struct file_operations param_fops = {
	.open = file_open,
	.read = file_read,
	.write = file_write,
};

void param_debugfs_create(struct port *port, unsigned int index, umode_t mode, struct dentry *dir)
{
	port->param_files[index] = (struct param_file){ port, index };
	debugfs_create_file(port->family->params[index].name, mode, dir, &port->param_files[index],
			    &param_fops);
}

/* Makes DRIVER/DEVICE in debugfs. A port has one such directory at a time. */
struct dentry *vendor_debugfs_create(struct port *port, const char *driver, const char *device)
{
	static DEFINE_MUTEX(making);
	struct dentry *root;

	guard(mutex)(&making);
	root = debugfs_lookup(driver, NULL) ?: dget(debugfs_create_dir(driver, NULL));
	port->vendor_debugfs = debugfs_create_dir(device, root);
	dput(root);
	return port->vendor_debugfs;
}

void vendor_debugfs_remove(struct port *port)
{
	debugfs_remove(port->vendor_debugfs);
	port->vendor_debugfs = NULL;
}
