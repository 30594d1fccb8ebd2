# A job that starts only once its rails are ready. See docs/guides/kubernetes.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: training
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      hostNetwork: true # or the job's own attachment to the rails
      initContainers:
        - name: wait-for-rails
          image: roceguard:0.1.0
          command: [/usr/share/roceguard/wait-for-rails]
          terminationMessagePolicy: FallbackToLogsOnError
          # It judges these three, so the job shares them.
          env: &env
            - {name: NCCL_IB_TC, value: "106"}
          resources: &resources
            limits: {rdma/rdma_shared_device_a: 1}
          securityContext: &security
            capabilities: {add: [IPC_LOCK]}
      containers:
        - name: job
          image: training
          env: *env
          resources: *resources
          securityContext: *security
