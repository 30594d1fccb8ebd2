/* A function for each command, each in a file of its name. */
#ifndef ROCEGUARD_AGENT_COMMANDS_COMMANDS_H
#define ROCEGUARD_AGENT_COMMANDS_COMMANDS_H

#include "agent/options.h"

command_fn command_accept;
command_fn command_apply;
command_fn command_bundle;
command_fn command_cables;
command_fn command_check;
command_fn command_clear;
command_fn command_retire;
command_fn command_daemon;
command_fn command_explain;
command_fn command_env;
command_fn command_fabric;
command_fn command_hold;
command_fn command_incidents;
command_fn command_init;
command_fn command_metrics;
command_fn command_ping;
command_fn command_trace;
command_fn command_plan;
command_fn command_rollback;
command_fn command_show;
command_fn command_switch_config;
command_fn command_top;

#endif
