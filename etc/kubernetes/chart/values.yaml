# See docs/guides/kubernetes.md.
image:
  repository: roceguard # the name under which you pushed it
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# observe writes no setting. enforce writes the policy to the ports, and is privileged.
mode: observe

# As in roceguard-policy(5), but for its mode. If it is empty, observe judges each node by its own
# set-up, and enforce writes the built-in profile.
policy: {}

# The resources by which a device plugin shares the RDMA devices, as [rdma/rdma_shared_device_a].
# A container that is not privileged may open no others; without them there are no probes.
rdmaResources: []

# For a cluster with no such plugin.
privileged: false

# Whether enforce leaves alone what an operator owns: auto, if its API is installed; true; or false.
leaveToOperators:
  sriov: auto
  nicConfiguration: auto

# A Secret with the key `token`.
tokenSecret: ""
# A Secret with `tls.crt`, `tls.key` and `ca.crt`, for the name `roceguard`. It needs a policy.
tlsSecret: ""

port: 14791

# Narrow this to the nodes that have RoCE ports: the others would count as unknown.
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations:
  - operator: Exists
priorityClassName: system-node-critical

# No CPU limit: a throttled responder would look like a slow path to its peers.
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 256Mi}

# These two need the Prometheus operator, which may select them by their labels.
podMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# `roceguard fabric --serve`
fabric:
  enabled: false
  address: 0.0.0.0 # or "[::]"
  port: 14793
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 1Gi}
