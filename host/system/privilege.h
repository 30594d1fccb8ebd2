/* Giving up root before anything from the network is read. */
#ifndef ROCEGUARD_HOST_SYSTEM_PRIVILEGE_H
#define ROCEGUARD_HOST_SYSTEM_PRIVILEGE_H

#include <stdint.h>

#include "common/base/error.h"

/*
 * Raises the memlock limit, becomes `roceguard` or else `nobody` if the process is root, and
 * arranges to die with the parent. Returns 0 or a negative errno.
 */
int privilege_drop(struct error *err);
/* Only the change of user, with no way back. */
int privilege_give_up(struct error *err);
/* Raises the limit on open files as far as it may go, and returns it. */
uint64_t privilege_raise_descriptors(void);

#endif
