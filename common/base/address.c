#include "common/base/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "common/base/text.h"

enum {
	IPV4_OFFSET = 12
};

static const uint8_t ipv4_mapping[IPV4_OFFSET] = { [10] = 0xff, [11] = 0xff };

struct address address_make(int family, const void *bytes, unsigned prefix_length)
{
	struct address address = { .prefix_length = (uint8_t)prefix_length };
	size_t offset = family == AF_INET ? IPV4_OFFSET : 0;

	memcpy(address.bytes, ipv4_mapping, offset);
	memcpy(address.bytes + offset, bytes, sizeof(address.bytes) - offset);
	return address;
}

bool address_of_socket(const struct sockaddr *given, struct address *address)
{
	if (given && given->sa_family == AF_INET)
		*address =
			address_make(AF_INET, &((const struct sockaddr_in *)given)->sin_addr, 32);
	else if (given && given->sa_family == AF_INET6)
		*address = address_make(AF_INET6, &((const struct sockaddr_in6 *)given)->sin6_addr,
					128);
	else
		return false;
	return true;
}

int address_parse(const char *text, struct address *address)
{
	int family = strchr(text, ':') ? AF_INET6 : AF_INET;
	uint64_t prefix_length = family == AF_INET ? 32 : 128;
	char host[ADDRESS_TEXT_SIZE];
	uint8_t bytes[16];
	char *slash;

	if (strlen(text) >= sizeof(host))
		return -EINVAL;
	TEXT_COPY(host, text);
	slash = strchr(host, '/');
	if (slash) {
		*slash = '\0';
		if (text_to_u64(slash + 1, prefix_length, &prefix_length) < 0)
			return -EINVAL;
	}
	if (inet_pton(family, host, bytes) != 1)
		return -EINVAL;
	*address = address_make(family, bytes, (unsigned)prefix_length);
	if (family == AF_INET6 && address_is_ipv4(address))
		address->prefix_length = (uint8_t)(prefix_length > 96 ? prefix_length - 96 : 0);
	return 0;
}

void address_format(const struct address *address, bool with_prefix, char *out, size_t size)
{
	char host[INET6_ADDRSTRLEN];

	if (address_is_ipv4(address))
		inet_ntop(AF_INET, address->bytes + IPV4_OFFSET, host, sizeof(host));
	else
		inet_ntop(AF_INET6, address->bytes, host, sizeof(host));
	text_format(out, size, "%s", host);
	if (with_prefix)
		text_append(out, size, "/%u", address->prefix_length);
}

struct address_text address_text(const struct address *address, bool with_prefix)
{
	struct address_text out;

	address_format(address, with_prefix, out.text, sizeof(out.text));
	return out;
}

bool address_is_ipv4(const struct address *address)
{
	return memcmp(address->bytes, ipv4_mapping, IPV4_OFFSET) == 0;
}

unsigned address_host_bits(const struct address *address)
{
	return (address_is_ipv4(address) ? 32U : 128U) - address->prefix_length;
}

bool address_is_link_local(const struct address *address)
{
	return address->bytes[0] == 0xfe && (address->bytes[1] & 0xc0) == 0x80;
}

bool address_equal(const struct address *a, const struct address *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

bool address_in_subnet(const struct address *address, const struct address *subnet)
{
	unsigned bits = subnet->prefix_length + (address_is_ipv4(subnet) ? IPV4_OFFSET * 8U : 0);
	unsigned whole = bits < 128 ? bits / 8 : 16;

	if (address_is_ipv4(address) != address_is_ipv4(subnet) ||
	    memcmp(address->bytes, subnet->bytes, whole) != 0)
		return false;
	return whole == 16 || (address->bytes[whole] ^ subnet->bytes[whole]) >> (8 - bits % 8) == 0;
}

struct sockaddr_storage address_to_socket(const struct address *address, uint16_t port)
{
	struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_port = htons(port) };
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	struct sockaddr_storage storage = { 0 };

	memcpy(&ipv4.sin_addr, address->bytes + 12, sizeof(ipv4.sin_addr));
	memcpy(&ipv6.sin6_addr, address->bytes, sizeof(ipv6.sin6_addr));
	if (address_is_ipv4(address))
		memcpy(&storage, &ipv4, sizeof(ipv4));
	else
		memcpy(&storage, &ipv6, sizeof(ipv6));
	return storage;
}
