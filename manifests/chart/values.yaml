image:
  # No image is published: build the Dockerfile, push it to your registry and name it here.
  repository: podflight
  # The chart's appVersion if empty.
  tag: ""
  # sha256:..., which takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The policy file. A change takes effect without a restart.
policy:
  apiVersion: podflight.io/v1
  kind: Policy
  extends: default

webhook:
  # false removes both registrations and leaves the pods running.
  enabled: true
  mutate: true
  deletingInUse: true
  # Warn when an edit of a Node, quota, LimitRange, Namespace or NodePool, or a deleted class, claim or volume, strands workloads.
  clusterChanges: true
  timeoutSeconds: 5
  # For both webhook configurations. AKS needs admissions.enforcer/disabled: "true".
  annotations: {}
  # Left out besides kube-system and podflight's own namespace.
  excludeNamespaces: []
  # Further matchExpressions that a namespace must meet.
  namespaceExpressions: []
  # PEM. If set, callers must present a client certificate signed by one of these CAs.
  clientCA: ""
  # If set, that certificate must also have one of these common names.
  clientNames: []

certificates:
  # managed, cert-manager or supplied.
  mode: managed
  certManager:
    # If empty, the chart makes a CA of its own through cert-manager.
    issuerRef: {}
  supplied:
    # A Secret in podflight's namespace with tls.crt and tls.key.
    secretName: ""
    # PEM of the CA that signed it.
    caBundle: ""
    # Or annotations for the webhook configurations, which make something else inject the caBundle.
    annotations: {}

rbac:
  # false takes away all access to Secrets but podflight's own. Checks that need them say "not checked".
  secrets: true
  # Custom kinds that the policy's producers name, such as {apiGroup: example.com, resources: [tokens]}.
  extraKinds: []

# Record findings as Events on the top owner.
events: true

registries:
  probe: true
  # PEM. Declares that nodes trust the public roots and these CAs, and no others.
  ca: ""

logLevel: info
extraArgs: []
# Such as HTTPS_PROXY and NO_PROXY.
extraEnv: []

replicas: 2
# The request covers a small cluster. docs/performance.md has the memory that a large one takes.
resources:
  requests:
    cpu: 100m
    memory: 160Mi
  limits:
    memory: 512Mi
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  # Average CPU use per replica at which to add one. One replica can use about one core.
  targetCPU: 500m
podDisruptionBudget: true
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
hostAliases: []
# For a control plane that cannot reach pods, as on EKS with an overlay network. Both ports must be free on the nodes.
hostNetwork: false
port: 8443
metricsPort: 8080
networkPolicy:
  # Allows traffic to podflight's pods only on their two ports.
  enabled: false
  # The peers that may reach each port, such as {ipBlock: {cidr: 10.0.0.0/28}}. If empty, any may.
  webhookFrom: []
  metricsFrom: []

monitoring:
  # How long each replica rests between two audits of its view, for podflight_stuck_workloads. "" turns them off.
  auditEvery: 5m
  # These two need the Prometheus Operator.
  serviceMonitor: false
  prometheusRule: false
  # What your Prometheus selects them by.
  labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  dashboardLabels:
    grafana_dashboard: "1"

audit:
  # Runs `podflight audit` as a CronJob. The report is the Job's log.
  enabled: false
  schedule: "17 3 * * *"
  output: openreports
  extraArgs: []
