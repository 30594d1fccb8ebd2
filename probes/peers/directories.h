/*
 * LISTs that DNS and Slurm know. Each call blocks. It gives text for host_list_parse(), which the
 * caller frees; or returns -EINVAL if the LIST is bad, or -EAGAIN if nobody answers.
 */
#ifndef ROCEGUARD_PROBES_PEERS_DIRECTORIES_H
#define ROCEGUARD_PROBES_PEERS_DIRECTORIES_H

#include "common/base/error.h"

/* `given` is NAME or NAME:PORT. */
int directory_ask_dns(const char *given, char **text, struct error *err);
/* This job's nodes, or else all. */
int directory_ask_slurm(char **text, struct error *err);

#endif
