#include "probes/peers/directories.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "host/kernel/addresses.h"
#include "host/system/child.h"
#include "probes/peers/host_list.h"

#define SINFO_NS (15 * NS_PER_S)

/* A host with an address of each family would be two, so IPv4 stands for both. */
static char *list_addresses(const subnet_list *addresses, uint16_t port)
{
	bool has_ipv4 = false;
	char *text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	array_each(address, addresses)
		has_ipv4 = has_ipv4 || address_is_ipv4(address);
	array_each(address, addresses)
		if (address_is_ipv4(address) == has_ipv4)
			fprintf(out, has_ipv4 ? "%s:%u\n" : "[%s]:%u\n",
				address_text(address, false).text, port);
	fclose(out);
	return text;
}

static int compare_addresses(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct address));
}

int directory_ask_dns(const char *given, char **text, struct error *err)
{
	subnet_list addresses = { 0 };
	host_list names = { 0 };
	int rc = host_list_parse(given, strlen(given), &names, err);

	if (rc == 0 && names.count != 1)
		rc = error_set(err, -EINVAL, "dns+ takes one name, as in dns+roceguard.example");
	if (rc == 0 && (!addresses_of_name(names.items->name, &addresses) || !addresses.count))
		rc = error_set(err, -EAGAIN, "DNS gives no address for %s", names.items->name);
	/* Servers shuffle them, and an equal text is not read again. */
	array_sort(&addresses, compare_addresses);
	if (rc == 0)
		*text = list_addresses(&addresses, names.items->port);
	array_free(&addresses);
	host_list_free(&names);
	return rc;
}

int directory_ask_slurm(char **text, struct error *err)
{
	const char *own_job = getenv("SLURM_JOB_NODELIST");
	int64_t deadline_ns = clock_now_ns() + SINFO_NS;
	struct child sinfo = { (const char *const[]){ "sinfo", "--noheader", "--all", "--Node",
						      "--format=%N", NULL },
			       deadline_ns,
			       deadline_ns,
			       MAX_HOST_LIST_BYTES,
			       STDOUT_FILENO,
			       .users_own = true };

	if (!own_job || !own_job[0])
		return child_run(&sinfo, text, err) < 0 ? -EAGAIN : 0;
	*text = must(strdup(own_job));
	return 0;
}
