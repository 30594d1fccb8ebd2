/* The programs that run on this host, as far as /proc shows them. */
#ifndef ROCEGUARD_HOST_SYSTEM_PROCESSES_H
#define ROCEGUARD_HOST_SYSTEM_PROCESSES_H

#include <sys/types.h>

typedef void process_fn(void *context, pid_t pid, const char *command);

/* Kernel threads may be left out. */
void processes_each(process_fn *visit, void *context);
/* What all processors have spent on work since the boot, interrupts included; NAN if it is not
 * known. */
double processors_busy_seconds(void);

#endif
