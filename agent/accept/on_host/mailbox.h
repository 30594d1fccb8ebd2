/*
 * An agent's standard input and output. A thread of its own ends the process, and so its load, as
 * soon as the input ends or falls silent, whatever the other threads are stuck in.
 */
#ifndef ROCEGUARD_AGENT_ACCEPT_ON_HOST_MAILBOX_H
#define ROCEGUARD_AGENT_ACCEPT_ON_HOST_MAILBOX_H

#include <json-c/json.h>
#include <stdbool.h>

/* Returns 0 or a negative errno. */
int mailbox_open(void);
/* Waits for the next order, which the caller releases; NULL for a line that is none. */
struct json_object *mailbox_take(void);
/* Releases it. */
void mailbox_answer(struct json_object *answer);
/* While load runs, a shorter silence is taken for a lost connection. */
void mailbox_set_loading(bool loading);

#endif
