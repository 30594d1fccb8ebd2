AM_CPPFLAGS = -D_GNU_SOURCE -DTOP_SRCDIR='"$(top_srcdir)"' -I$(top_srcdir) $(DEPS_CFLAGS) $(ARCHIVE_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -fstack-protector-strong $(CHECK_CFLAGS)
LDADD = tests/unit/libsupport.a libroceguard.a $(DEPS_LIBS) -lm $(CMOCKA_LIBS)
# A unit test stands in for the kernel, verbs or the clock by defining their modules' functions.
AM_LDFLAGS = -Wl,--allow-multiple-definition

sbin_PROGRAMS = roceguard
roceguard_SOURCES = agent/main.c
roceguard_LDFLAGS =
roceguard_LDADD = libroceguard.a $(DEPS_LIBS) -lm

noinst_LIBRARIES = libroceguard.a
libroceguard_a_SOURCES = \
	common/base/address.c common/base/address.h \
	common/base/array.c common/base/array.h \
	common/base/background.c common/base/background.h \
	common/base/bucket.h \
	common/base/clock.c common/base/clock.h \
	common/base/cpu_list.c common/base/cpu_list.h \
	common/base/digest.h \
	common/base/duration.c common/base/duration.h \
	common/base/encoding.c common/base/encoding.h \
	common/base/error.c common/base/error.h \
	common/base/exit_code.h \
	common/base/library_pages.c common/base/library_pages.h \
	common/base/log.c common/base/log.h \
	common/base/moment.c common/base/moment.h \
	common/base/name_list.c common/base/name_list.h \
	common/base/random.h \
	common/base/text.c common/base/text.h \
	common/base/thread.c common/base/thread.h \
	common/http/access.c common/http/access.h \
	common/http/digest.c common/http/digest.h \
	common/http/status.h \
	common/http/tls.c common/http/tls.h \
	common/http/token.c common/http/token.h \
	common/json/codec.c common/json/codec.h \
	common/json/fleet.c common/json/fleet.h \
	common/json/flows.c \
	common/json/get.c common/json/get.h \
	common/json/health.c \
	common/json/host.c common/json/host.h \
	common/json/incidents.c common/json/incidents.h \
	common/json/measurements.c \
	common/json/neighbour.c \
	common/json/offer.c common/json/offer.h \
	common/json/parse.c common/json/parse.h \
	common/json/port.c \
	common/json/put.c common/json/put.h \
	common/json/report.c common/json/report.h \
	common/json/skim.c common/json/skim.h \
	common/model/analysis.c common/model/analysis.h \
	common/model/change.h \
	common/model/cluster/gist.c common/model/cluster/gist.h \
	common/model/cluster/timeline.c common/model/cluster/timeline.h \
	common/model/cluster/transfer.c common/model/cluster/transfer.h \
	common/model/counter.c common/model/counter.h \
	common/model/finding.c common/model/finding.h \
	common/model/finding_kind.c common/model/finding_kind.h \
	common/model/fleet.c common/model/fleet.h \
	common/model/fleet_host.c \
	common/model/health.c common/model/health.h \
	common/model/incident.h \
	common/model/job.c common/model/job.h \
	common/model/load.c common/model/load.h \
	common/model/offer.c common/model/offer.h \
	common/model/path.h \
	common/model/probe.c common/model/probe.h \
	common/model/probe_stats.c common/model/probe_stats.h \
	common/model/report.c common/model/report.h \
	common/model/sample.c common/model/sample.h \
	common/model/stale.c common/model/stale.h \
	common/model/trace.c common/model/trace.h \
	common/model/host/adapter.h \
	common/model/host/host.c common/model/host/host.h \
	common/model/host/irq.c common/model/host/irq.h \
	common/model/host/job_config.c common/model/host/job_config.h \
	common/model/host/module.c common/model/host/module.h \
	common/model/host/neighbour.c common/model/host/neighbour.h \
	common/model/host/other_device.c common/model/host/other_device.h \
	common/model/host/pci_topology.c common/model/host/pci_topology.h \
	common/model/host/placement.c common/model/host/placement.h \
	common/model/host/plan.c common/model/host/plan.h \
	common/model/host/port.c common/model/host/port.h \
	common/model/host/rail_facts.h \
	common/model/host/setting.c common/model/host/setting.h \
	common/model/host/setting_text.c \
	common/model/host/switch_config.h \
	common/model/past/query.c common/model/past/query.h \
	common/model/past/retrospect.c common/model/past/retrospect.h \
	common/tuning/load_tuning.c common/tuning/load_tuning.h \
	common/tuning/probe_tuning.c common/tuning/probe_tuning.h \
	common/tuning/thresholds.c common/tuning/thresholds.h \
	common/tuning/tunable.c common/tuning/tunable.h \
	host/adapters/counter_names.c host/adapters/counter_names.h \
	host/adapters/dcb_steps.c host/adapters/dcb_steps.h \
	host/adapters/family.c host/adapters/family.h \
	host/adapters/generic.c \
	host/adapters/knobs.c host/adapters/knobs.h \
	host/adapters/softroce_counters.c \
	host/adapters/tool_output.c host/adapters/tool_output.h \
	host/adapters/writer.c host/adapters/writer.h \
	host/adapters/amd/amd.c \
	host/adapters/amd/counters.c \
	host/adapters/broadcom/broadcom.c \
	host/adapters/broadcom/counters.c \
	host/adapters/intel/counters.c \
	host/adapters/intel/intel.c \
	host/adapters/nvidia/buffers.c \
	host/adapters/nvidia/congestion.c \
	host/adapters/nvidia/counters.c \
	host/adapters/nvidia/headroom.c \
	host/adapters/nvidia/nvidia.c host/adapters/nvidia/nvidia.h \
	host/adapters/nvidia/tools.c \
	host/counters/counter_index.c host/counters/counter_index.h \
	host/counters/counter_reader.c host/counters/counter_reader.h \
	host/counters/sampler.c host/counters/sampler.h \
	host/health/devlink.c host/health/devlink.h \
	host/health/fec.c host/health/fec.h \
	host/health/health_reader.c host/health/health_reader.h \
	host/health/kernel_log.c host/health/kernel_log.h \
	host/health/link_state.c host/health/link_state.h \
	host/jobs/busy.c host/jobs/busy.h \
	host/jobs/census.c host/jobs/census.h \
	host/jobs/library_files.c host/jobs/library_files.h \
	host/jobs/memlock.c host/jobs/memlock.h \
	host/jobs/process.c host/jobs/process.h \
	host/jobs/resources.c host/jobs/resources.h \
	host/jobs/running_settings.c host/jobs/running_settings.h \
	host/kernel/addresses.c host/kernel/addresses.h \
	host/kernel/carrier.c host/kernel/carrier.h \
	host/kernel/configfs.c host/kernel/configfs.h \
	host/kernel/dcb.c host/kernel/dcb.h \
	host/kernel/ethtool.c host/kernel/ethtool.h \
	host/kernel/ethtool_netlink.c host/kernel/ethtool_netlink.h \
	host/kernel/ethtool_request.c host/kernel/ethtool_request.h \
	host/kernel/events.c host/kernel/events.h \
	host/kernel/gids.c host/kernel/gids.h \
	host/kernel/irq.c host/kernel/irq.h \
	host/kernel/link_model.c host/kernel/link_model.h \
	host/kernel/links.c host/kernel/links.h \
	host/kernel/lldp_socket.c host/kernel/lldp_socket.h \
	host/kernel/netlink.c host/kernel/netlink.h \
	host/kernel/rdma.c host/kernel/rdma.h \
	host/kernel/rdma_cm.c host/kernel/rdma_cm.h \
	host/modules/cmis.c \
	host/modules/eeprom.c host/modules/eeprom.h \
	host/modules/memory_maps.h \
	host/modules/module_reader.c host/modules/module_reader.h \
	host/modules/sff8472.c \
	host/modules/sff8636.c \
	host/modules/standard.c host/modules/standard.h \
	host/pci/gpus.c host/pci/gpus.h \
	host/pci/pci.c host/pci/pci.h \
	host/routes/default_routes.c host/routes/default_routes.h \
	host/routes/gateway_memory.c host/routes/gateway_memory.h \
	host/routes/rail_routes.c host/routes/rail_routes.h \
	host/routes/route_message.c host/routes/route_message.h \
	host/routes/route_query.c host/routes/route_query.h \
	host/routes/saved_routes.c host/routes/saved_routes.h \
	host/support/raw_texts.c host/support/raw_texts.h \
	host/system/bulletin.c host/system/bulletin.h \
	host/system/child.c host/system/child.h \
	host/system/file.c host/system/file.h \
	host/system/file_whole.c \
	host/system/other_writers.c host/system/other_writers.h \
	host/system/privilege.c host/system/privilege.h \
	host/system/processes.c host/system/processes.h \
	host/system/runtime.c host/system/runtime.h \
	host/system/tool.c host/system/tool.h \
	host/system/write_mark.c host/system/write_mark.h \
	policies/file/draft.c policies/file/draft.h \
	policies/file/field.c policies/file/field.h \
	policies/file/key_lines.c policies/file/key_lines.h \
	policies/file/limits.h \
	policies/file/name_pattern.c policies/file/name_pattern.h \
	policies/file/name_template.c policies/file/name_template.h \
	policies/file/parse.c \
	policies/file/policy.c policies/file/policy.h \
	policies/file/port_keys.c policies/file/port_keys.h \
	policies/file/switch_keys.c policies/file/switch_keys.h \
	policies/file/switch_names.c policies/file/switch_names.h \
	policies/file/waivers.c policies/file/waivers.h \
	policies/file/write.c policies/file/write.h \
	policies/jobs/device_list.c policies/jobs/device_list.h \
	policies/jobs/devices.c policies/jobs/devices.h \
	policies/jobs/env.c policies/jobs/env.h \
	policies/jobs/gids.c \
	policies/jobs/merge.c policies/jobs/merge.h \
	policies/jobs/rules.c policies/jobs/rules.h \
	policies/jobs/running.c policies/jobs/running.h \
	policies/plan/deferral.c policies/plan/deferral.h \
	policies/plan/desired.c policies/plan/desired.h \
	policies/plan/dscp_claims.c policies/plan/dscp_claims.h \
	policies/plan/enforcement.c policies/plan/enforcement.h \
	policies/plan/plan.c policies/plan/plan.h \
	policies/plan/preview.c policies/plan/preview.h \
	policies/plan/queues.c policies/plan/queues.h \
	policies/plan/stages.c policies/plan/stages.h \
	policies/plan/standing.c policies/plan/standing.h \
	policies/plan/switch_design.c policies/plan/switch_design.h \
	policies/ports/lost_ports.c policies/ports/lost_ports.h \
	policies/ports/match.c policies/ports/match.h \
	policies/ports/setup.c policies/ports/setup.h \
	policies/rules/adapter.c policies/rules/adapter.h \
	policies/rules/cabling.c policies/rules/cabling.h \
	policies/rules/firmware.c policies/rules/firmware.h \
	policies/rules/flaps.c policies/rules/flaps.h \
	policies/rules/gids.c policies/rules/gids.h \
	policies/rules/gpu_direct.c \
	policies/rules/harm.c policies/rules/harm.h \
	policies/rules/pci.h \
	policies/rules/pcie_acs.c \
	policies/rules/pcie_link.c \
	policies/rules/readiness.c policies/rules/readiness.h \
	policies/rules/routes.c policies/rules/routes.h \
	policies/rules/setup.c policies/rules/setup.h \
	policies/rules/switch.c policies/rules/switch.h \
	policies/rules/switch_findings.c policies/rules/switch_findings.h \
	probes/lldp/dcbx.c probes/lldp/dcbx.h \
	probes/lldp/listener.c probes/lldp/listener.h \
	probes/lldp/lldp.c probes/lldp/lldp.h \
	probes/lldp/neighbour_table.c probes/lldp/neighbour_table.h \
	probes/lldp/tlv.h \
	probes/load/barrier.c probes/load/barrier.h \
	probes/load/campaign.c probes/load/campaign.h \
	probes/load/connect.c \
	probes/load/endpoint.c probes/load/endpoint.h \
	probes/load/endpoint_private.h \
	probes/load/patterns.c probes/load/patterns.h \
	probes/load/queues.c \
	probes/load/retests.c \
	probes/load/rounds.c probes/load/rounds.h \
	probes/load/side_probes.c probes/load/side_probes.h \
	probes/load/site_output.c probes/load/site_output.h \
	probes/load/tcp_stream.c probes/load/tcp_stream.h \
	probes/load/traffic.c \
	probes/load/wire.c probes/load/wire.h \
	probes/mesh/addresses.c \
	probes/mesh/bounded_run.c \
	probes/mesh/config.h \
	probes/mesh/coverage.c \
	probes/mesh/hunt.c probes/mesh/hunt.h \
	probes/mesh/lanes.c \
	probes/mesh/mesh.c probes/mesh/mesh.h \
	probes/mesh/mesh_private.h \
	probes/mesh/pacer.c probes/mesh/pacer.h \
	probes/mesh/partners.c \
	probes/mesh/peer.c \
	probes/mesh/rail.c probes/mesh/rail.h \
	probes/mesh/report.c \
	probes/mesh/rotation.c \
	probes/mesh/schedule.c probes/mesh/schedule.h \
	probes/mesh/tracing.c \
	probes/peers/directories.c probes/peers/directories.h \
	probes/trace/packet.c probes/trace/packet.h \
	probes/trace/tracer.c probes/trace/tracer.h \
	probes/peers/host_forms.h \
	probes/peers/host_ini.c \
	probes/peers/host_item.c probes/peers/host_item.h \
	probes/peers/host_list.c probes/peers/host_list.h \
	probes/peers/host_table.c \
	probes/peers/host_yaml.c \
	probes/peers/hosts.c probes/peers/hosts.h \
	probes/peers/http_client.c probes/peers/http_client.h \
	probes/peers/http_reply.c probes/peers/http_reply.h \
	probes/peers/http_result.h \
	probes/peers/offer_poll.c probes/peers/offer_poll.h \
	probes/peers/peer_list.c probes/peers/peer_list.h \
	probes/verbs/endpoint.c probes/verbs/endpoint.h \
	probes/verbs/endpoint_io.c \
	probes/verbs/endpoint_private.h \
	probes/verbs/route.c \
	probes/verbs/route_cache.c probes/verbs/route_cache.h \
	diagnosis/fabric/addresses.c \
	diagnosis/fabric/analyse.c diagnosis/fabric/analyse.h \
	diagnosis/fabric/causes.c diagnosis/fabric/causes.h \
	diagnosis/fabric/coverage.c \
	diagnosis/fabric/dead_links.c \
	diagnosis/fabric/graph.c \
	diagnosis/fabric/hosts.c \
	diagnosis/fabric/inquiry.h \
	diagnosis/fabric/leaves.c \
	diagnosis/fabric/load/figures.c \
	diagnosis/fabric/load/grades.c diagnosis/fabric/load/grades.h \
	diagnosis/fabric/load/load_causes.c diagnosis/fabric/load/load_causes.h \
	diagnosis/fabric/load/lossy_causes.c \
	diagnosis/fabric/load/slow_causes.c \
	diagnosis/fabric/load/slow_words.c diagnosis/fabric/load/slow_words.h \
	diagnosis/fabric/outliers.c \
	diagnosis/fabric/pauses.c \
	diagnosis/fabric/peers.c \
	diagnosis/fabric/pressure.c \
	diagnosis/fabric/routers/aliases.c \
	diagnosis/fabric/routers/atlas.c diagnosis/fabric/routers/atlas.h \
	diagnosis/fabric/routers/links.c \
	diagnosis/fabric/routers/router_causes.c \
	diagnosis/fabric/routers/vote.c \
	diagnosis/fabric/sets.h \
	diagnosis/fabric/topology.c \
	diagnosis/fabric/ttl_leaves.c \
	diagnosis/fabric/worst_links.c \
	diagnosis/fabric/locate/best_fit.c \
	diagnosis/fabric/locate/localise.c \
	diagnosis/fabric/locate/path_causes.c \
	diagnosis/fabric/locate/path_faults.c \
	diagnosis/fabric/locate/picks.h \
	diagnosis/fabric/locate/places.c diagnosis/fabric/locate/places.h \
	diagnosis/fabric/locate/scatter.c \
	diagnosis/fabric/locate/scopes.c diagnosis/fabric/locate/scopes.h \
	diagnosis/fabric/locate/settle.c \
	diagnosis/fabric/locate/sound_paths.c diagnosis/fabric/locate/sound_paths.h \
	diagnosis/health/cable_text.c diagnosis/health/cable_text.h \
	diagnosis/health/health_judge.c diagnosis/health/health_judge.h \
	diagnosis/health/health_track.c diagnosis/health/health_track.h \
	diagnosis/health/lanes.c diagnosis/health/lanes.h \
	diagnosis/health/optics.c diagnosis/health/optics.h \
	diagnosis/load/baseline.c diagnosis/load/baseline.h \
	diagnosis/load/congestion.c diagnosis/load/congestion.h \
	diagnosis/load/culprits.c diagnosis/load/culprits.h \
	diagnosis/load/fitness.c diagnosis/load/fitness.h \
	diagnosis/load/judge.c diagnosis/load/judge.h \
	diagnosis/load/trials.c diagnosis/load/trials.h \
	diagnosis/past/digest.c diagnosis/past/digest.h \
	diagnosis/past/moments.c diagnosis/past/moments.h \
	diagnosis/path/addresses.c diagnosis/path/addresses.h \
	diagnosis/path/arrivals.c diagnosis/path/arrivals.h \
	diagnosis/path/findings.c diagnosis/path/findings.h \
	diagnosis/path/loss_pattern.c diagnosis/path/loss_pattern.h \
	diagnosis/path/loss_window.c diagnosis/path/loss_window.h \
	diagnosis/path/pairing.c diagnosis/path/pairing.h \
	diagnosis/path/rewrite.c diagnosis/path/rewrite.h \
	diagnosis/path/routes.c diagnosis/path/routes.h \
	diagnosis/path/routes_private.h \
	diagnosis/path/routes_summary.c \
	diagnosis/path/timing.h \
	diagnosis/path/track.c diagnosis/path/track.h \
	diagnosis/port/counter_track.c diagnosis/port/counter_track.h \
	diagnosis/port/detect_class.c \
	diagnosis/port/detect_congestion.c \
	diagnosis/port/detect_drops.c \
	diagnosis/port/detect_priority.c \
	diagnosis/port/detect_storm.c \
	diagnosis/port/detect_stuck.c \
	diagnosis/port/detector.c diagnosis/port/detector.h \
	diagnosis/port/detectors.c diagnosis/port/detectors.h \
	diagnosis/port/event_log.c diagnosis/port/event_log.h \
	diagnosis/port/history.c diagnosis/port/history.h \
	diagnosis/port/latch.h \
	diagnosis/port/pause_peak.c diagnosis/port/pause_peak.h \
	diagnosis/port/port_watch.c diagnosis/port/port_watch.h \
	diagnosis/port/sample_pace.c diagnosis/port/sample_pace.h \
	diagnosis/port/silence.c diagnosis/port/silence.h \
	exporters/csv/repairs.c exporters/csv/repairs.h \
	exporters/http/queue.c exporters/http/queue.h \
	exporters/http/server.c exporters/http/server.h \
	exporters/json/fabric.c \
	exporters/json/load.c exporters/json/load.h \
	exporters/junit/junit.c exporters/junit/junit.h \
	exporters/page/acceptance.c \
	exporters/page/causes_over_time.c \
	exporters/page/data.c \
	exporters/page/fabric_html.c exporters/page/fabric_html.h \
	exporters/page/findings.c \
	exporters/page/markup.c \
	exporters/page/page.h \
	exporters/prometheus/fabric_metrics.c exporters/prometheus/fabric_metrics.h \
	exporters/prometheus/metric_table.c exporters/prometheus/metric_table.h \
	exporters/prometheus/metric_walk.c exporters/prometheus/metric_walk.h \
	exporters/prometheus/metrics.c exporters/prometheus/metrics.h \
	exporters/switches/cumulus.c \
	exporters/switches/sonic.c \
	exporters/switches/switch_config.h \
	exporters/switches/table.c \
	exporters/terminal/cables.c exporters/terminal/cables.h \
	exporters/terminal/changes.c exporters/terminal/changes.h \
	exporters/terminal/explanation.c exporters/terminal/explanation.h \
	exporters/terminal/fabric.c exporters/terminal/fabric.h \
	exporters/terminal/flows.c exporters/terminal/flows.h \
	exporters/terminal/incidents.c exporters/terminal/incidents.h \
	exporters/terminal/paths.c exporters/terminal/paths.h \
	exporters/terminal/ports_table.c \
	exporters/terminal/report.c exporters/terminal/report.h \
	exporters/terminal/summary.c exporters/terminal/summary.h \
	exporters/terminal/terminal.c exporters/terminal/terminal.h \
	exporters/top/activity.c exporters/top/activity.h \
	exporters/top/json.c \
	exporters/top/layout.c \
	exporters/top/screen.c exporters/top/screen.h \
	exporters/top/view.h \
	agent/accept/crew.c agent/accept/crew.h \
	agent/accept/idle.c \
	agent/accept/launcher.c agent/accept/launcher.h \
	agent/accept/load.c \
	agent/accept/on_host/agent.c agent/accept/on_host/agent.h \
	agent/accept/on_host/mailbox.c agent/accept/on_host/mailbox.h \
	agent/accept/on_host/rounds.c agent/accept/on_host/rounds.h \
	agent/accept/orders.c agent/accept/orders.h \
	agent/accept/progress.c \
	agent/accept/results.c \
	agent/accept/roster.c agent/accept/roster.h \
	agent/accept/site_tests.c \
	agent/accept/stages.h \
	agent/accept/stations.c \
	agent/command_line.c agent/command_line.h \
	agent/options.h \
	agent/output_file.c agent/output_file.h \
	agent/apply/apply.c agent/apply/apply.h \
	agent/apply/group.c agent/apply/group.h \
	agent/apply/recovery.c \
	agent/apply/rollback.c \
	agent/apply/transaction.c agent/apply/transaction.h \
	agent/apply/verdicts.c agent/apply/verdicts.h \
	agent/bundle/facts.c agent/bundle/facts.h \
	agent/bundle/gathering.c agent/bundle/gathering.h \
	agent/bundle/tarball.c agent/bundle/tarball.h \
	agent/commands/commands.h \
	agent/commands/configure/apply.c \
	agent/commands/configure/clear.c \
	agent/commands/configure/env.c \
	agent/commands/configure/hold.c \
	agent/commands/configure/init.c \
	agent/commands/configure/plan.c \
	agent/commands/configure/retire.c \
	agent/commands/configure/switch_config.c \
	agent/commands/observe/accept.c \
	agent/commands/observe/bundle.c \
	agent/commands/observe/cables.c \
	agent/commands/observe/check.c \
	agent/commands/observe/daemon.c \
	agent/commands/observe/explain.c \
	agent/commands/observe/fabric.c \
	agent/commands/observe/incidents.c \
	agent/commands/observe/metrics.c \
	agent/commands/observe/ping.c \
	agent/commands/observe/show.c \
	agent/commands/observe/top.c \
	agent/daemon/enforcer.c agent/daemon/enforcer.h \
	agent/daemon/keeper.c agent/daemon/keeper.h \
	agent/daemon/module_rounds.c agent/daemon/module_rounds.h \
	agent/daemon/peers_check.c agent/daemon/peers_check.h \
	agent/daemon/pipe_writer.c agent/daemon/pipe_writer.h \
	agent/daemon/policy_message.c agent/daemon/policy_message.h \
	agent/daemon/reload.c agent/daemon/reload.h \
	agent/daemon/systemd.c agent/daemon/systemd.h \
	agent/daemon/watcher.c agent/daemon/watcher.h \
	agent/fabric/cluster_plan.c agent/fabric/cluster_plan.h \
	agent/fabric/collector.c agent/fabric/collector.h \
	agent/fabric/daemon_client.c agent/fabric/daemon_client.h \
	agent/fabric/fan_out.c agent/fabric/fan_out.h \
	agent/fabric/judgement.c agent/fabric/judgement.h \
	agent/fabric/past_incidents.c agent/fabric/past_incidents.h \
	agent/fabric/saved_reports.c agent/fabric/saved_reports.h \
	agent/fabric/service/mirror.c agent/fabric/service/mirror.h \
	agent/fabric/service/recollection.c agent/fabric/service/recollection.h \
	agent/fabric/service/service.c agent/fabric/service/service.h \
	agent/history/archivist.c agent/history/archivist.h \
	agent/history/chronicle.c agent/history/chronicle.h \
	agent/history/job_story.c agent/history/job_story.h \
	agent/history/recall.c agent/history/recall.h \
	agent/history/recorder.c agent/history/recorder.h \
	agent/history/segments.c agent/history/segments.h \
	agent/load/load_test.c agent/load/load_test.h \
	agent/load/loaded_port.c agent/load/loaded_port.h \
	agent/load/marker.c agent/load/marker.h \
	agent/load/port_threads.c agent/load/port_threads.h \
	agent/load/rendezvous.c agent/load/rendezvous.h \
	agent/monitor/access_control.c agent/monitor/access_control.h \
	agent/monitor/check_run.c agent/monitor/check_run.h \
	agent/monitor/health_sampling.c agent/monitor/health_sampling.h \
	agent/monitor/http_routes.c \
	agent/monitor/monitor.c agent/monitor/monitor.h \
	agent/monitor/report_pipe.c agent/monitor/report_pipe.h \
	agent/monitor/sampling.c agent/monitor/sampling.h \
	agent/monitor/worker.c agent/monitor/worker.h \
	agent/state/applied.c agent/state/applied.h \
	agent/state/bulletin_json.c agent/state/bulletin_json.h \
	agent/state/daemon_findings.c agent/state/daemon_findings.h \
	agent/state/flap_store.c agent/state/flap_store.h \
	agent/state/hold.c agent/state/hold.h \
	agent/state/journal.c agent/state/journal.h \
	agent/state/journal_json.c \
	agent/state/journal_store.c agent/state/journal_store.h \
	agent/state/known_rails.c agent/state/known_rails.h \
	agent/state/lldp_cache.c agent/state/lldp_cache.h \
	agent/state/policy_file.c agent/state/policy_file.h \
	agent/state/rails_json.c agent/state/rails_json.h \
	agent/state/state_file.c agent/state/state_file.h \
	agent/state/tls_files.c agent/state/tls_files.h \
	agent/state/token_file.c agent/state/token_file.h \
	agent/survey/flaps.c agent/survey/flaps.h \
	agent/survey/host_checks.c agent/survey/host_checks.h \
	agent/survey/inventory.c agent/survey/inventory.h \
	agent/survey/other_ports.c agent/survey/other_ports.h \
	agent/survey/port_discovery.c agent/survey/port_discovery.h \
	agent/survey/privileged_health.c agent/survey/privileged_health.h \
	agent/survey/running_jobs.c agent/survey/running_jobs.h \
	agent/survey/survey.c agent/survey/survey.h \
	agent/top/job_rows.c agent/top/job_rows.h \
	agent/top/own_reading.c agent/top/own_reading.h

# The assembler includes these, so the compiler's dependency files do not list them.
PAGE_ASSETS = \
	exporters/page/draw.js exporters/page/figures.html exporters/page/fleet.js \
	exporters/page/heat.js exporters/page/host.js exporters/page/live.js exporters/page/page.css \
	exporters/page/routers.js exporters/page/timeline.js exporters/page/topology.js
EXTRA_libroceguard_a_SOURCES = $(PAGE_ASSETS) common/model/findings.def
PAGE_OBJECT = exporters/page/fabric_html.$(OBJEXT)
$(PAGE_OBJECT): $(PAGE_ASSETS)

UNIT_TESTS = \
	tests/unit/agent/test_access \
	tests/unit/agent/test_bundles \
	tests/unit/agent/test_group \
	tests/unit/agent/test_held \
	tests/unit/agent/test_incident_samples \
	tests/unit/agent/test_journal \
	tests/unit/agent/test_past \
	tests/unit/agent/test_recorder \
	tests/unit/agent/test_segments \
	tests/unit/agent/test_supervisor \
	tests/unit/common/test_common \
	tests/unit/common/test_fleet_parse \
	tests/unit/common/test_http_digest \
	tests/unit/common/test_moment \
	tests/unit/common/test_report_json \
	tests/unit/common/test_token \
	tests/unit/common/test_wire \
	tests/unit/diagnosis/test_census \
	tests/unit/diagnosis/test_counter_track \
	tests/unit/diagnosis/test_dear_reads \
	tests/unit/diagnosis/test_detectors \
	tests/unit/diagnosis/test_fleet_hosts \
	tests/unit/diagnosis/test_fleet_paths \
	tests/unit/diagnosis/test_fleet_sim \
	tests/unit/diagnosis/test_health \
	tests/unit/diagnosis/test_load_findings \
	tests/unit/diagnosis/test_pairing \
	tests/unit/diagnosis/test_path_detectors \
	tests/unit/diagnosis/test_routers \
	tests/unit/diagnosis/test_sample_pace \
	tests/unit/diagnosis/test_traffic_class \
	tests/unit/exporters/test_explanation \
	tests/unit/exporters/test_http_queue \
	tests/unit/exporters/test_metrics \
	tests/unit/exporters/test_paths_table \
	tests/unit/exporters/test_ports_table \
	tests/unit/exporters/test_top \
	tests/unit/host/test_census \
	tests/unit/host/test_counter_names \
	tests/unit/host/test_counter_reader \
	tests/unit/host/test_fec \
	tests/unit/host/test_file_whole \
	tests/unit/host/test_netlink \
	tests/unit/host/test_process \
	tests/unit/host/test_tool_output \
	tests/unit/policies/test_flap_rules \
	tests/unit/policies/test_jobs \
	tests/unit/policies/test_lost_ports \
	tests/unit/policies/test_moves \
	tests/unit/policies/test_plan \
	tests/unit/policies/test_policy \
	tests/unit/policies/test_rail_rules \
	tests/unit/policies/test_rollout_input \
	tests/unit/policies/test_setup \
	tests/unit/policies/test_switch_rules \
	tests/unit/policies/test_topology \
	tests/unit/policies/test_waivers \
	tests/unit/probes/test_campaign \
	tests/unit/probes/test_host_list \
	tests/unit/probes/test_http_client \
	tests/unit/probes/test_lldp \
	tests/unit/probes/test_load_rounds \
	tests/unit/probes/test_mesh \
	tests/unit/probes/test_partners \
	tests/unit/probes/test_schedule \
	tests/unit/probes/test_trace

tests_unit_libsupport_a_SOURCES = \
	tests/unit/support/fleet_early.c \
	tests/unit/support/fleet_probes.c \
	tests/unit/support/fleet_reports.c \
	tests/unit/support/fleet_scene.c tests/unit/support/fleet_scene.h \
	tests/unit/support/fleet_sim.c tests/unit/support/fleet_sim.h \
	tests/unit/support/fleet_trial.c \
	tests/unit/support/offers.h \
	tests/unit/support/path_sim.c tests/unit/support/path_sim.h \
	tests/unit/support/port_sim.c tests/unit/support/port_sim.h \
	tests/unit/support/clos.c tests/unit/support/route_trial.c \
	tests/unit/support/route_sim.c tests/unit/support/route_sim.h \
	tests/unit/support/simulated_clock.h \
	tests/unit/support/unit.h

if HAVE_CMOCKA
check_LIBRARIES = tests/unit/libsupport.a
check_PROGRAMS = $(UNIT_TESTS)
TESTS = $(UNIT_TESTS)
endif
# Built by the benchmark that runs it.
EXTRA_PROGRAMS = tests/bench/simulate
tests_bench_simulate_LDADD = tests/unit/libsupport.a libroceguard.a $(DEPS_LIBS) -lm
AM_TESTS_ENVIRONMENT = export ROCEGUARD_SOURCE='$(abs_top_srcdir)';

dist_man_MANS = man/roceguard.8 man/roceguard-policy.5
dist_doc_DATA = CHANGELOG.md CONTRIBUTING.md README.md
dist_pkgdata_SCRIPTS = etc/slurm/slurm-epilog etc/slurm/slurm-health etc/slurm/slurm-prolog \
	etc/kubernetes/wait-for-rails

# Packages set these on make's command line.
systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
completiondir = $(datadir)/bash-completion/completions

systemdunit_DATA = roceguard.service roceguard-fabric.service
CLEANFILES = $(systemdunit_DATA)
$(systemdunit_DATA): etc/systemd/roceguard.service.in etc/systemd/roceguard-fabric.service.in Makefile
	$(AM_V_GEN)sed 's|@sbindir[@]|$(sbindir)|g' $(srcdir)/etc/systemd/$@.in >$@
dist_sysusers_DATA = etc/systemd/roceguard.conf
dist_completion_DATA = etc/bash/roceguard

# All of docs/, and the rest of etc/ as examples, without a list to keep. Nothing goes in /etc.
install-data-local:
	cd $(srcdir) && find -L docs etc -type f ! -name '*~' ! -name wait-for-rails ! -path 'etc/bash/*' \
		! -path 'etc/slurm/*' ! -path 'etc/systemd/*' | while read -r file; do \
		target="$(DESTDIR)$(docdir)/$$(echo "$$file" | sed 's|^etc/|examples/|')"; \
		$(MKDIR_P) "$${target%/*}" && $(INSTALL_DATA) "$$file" "$$target" || exit; \
	done
uninstall-local:
	rm -rf "$(DESTDIR)$(docdir)/docs" "$(DESTDIR)$(docdir)/examples"

# Whole directories, less what a build or a test left in them.
EXTRA_DIST = LICENSE run .clang-format .clang-tidy .flake8 docs etc rpm tests \
	debian/changelog debian/control debian/copyright debian/prerm debian/rules \
	debian/source/format
dist-hook:
	chmod -R u+w "$(distdir)"
	cd "$(distdir)" && rm -f $(UNIT_TESTS) && find . \( -name __pycache__ -o -name .deps \
		-o -name .dirstamp -o -name '*.[ao]' -o -name '*.trs' -o -name 'test_*.log' \
		-o -name '*~' \) -prune -exec rm -rf {} +
