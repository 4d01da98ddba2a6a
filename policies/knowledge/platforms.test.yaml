# yaml-language-server: $schema=../policy-test.schema.json
# An example for each entry of platforms.json. Its name starts with the entry's id.
apiVersion: podflight.io/v1
kind: PolicyTest
policy: default
tests:
  - name: "eks-fargate: a node is made to fit each pod"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1, labels: { eks.amazonaws.com/compute-type: fargate } }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1", resources: { requests: { cpu: 16 } } }] }
    expect: { verdict: allow }
  - name: "aws: its taint on a node goes away by itself"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        spec: { taints: [{ key: aws-node-termination-handler/spot-itn, effect: NoSchedule }] }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1" }] }
    expect: { verdict: warn, findings: [untolerated-taint] }
  - name: "aks: its taint on a node goes away by itself"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        spec: { taints: [{ key: remediator.kubernetes.azure.com/unschedulable, effect: NoSchedule }] }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1" }] }
    expect: { verdict: warn, findings: [untolerated-taint] }
  - name: "gke: a pod that selects Arm nodes gets the toleration for them"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1, labels: { cloud.google.com/gke-nodepool: arm, kubernetes.io/arch: arm64 } }
        spec: { taints: [{ key: kubernetes.io/arch, value: arm64, effect: NoSchedule }] }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          nodeSelector: { kubernetes.io/arch: arm64 }
          containers: [{ name: web, image: "registry.example/web:1" }]
    expect: { verdict: allow }
  - name: "gke-autopilot: a node is made to fit each pod"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: gk3-shop-pool-1 }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1", resources: { requests: { cpu: 16 } } }] }
    expect: { verdict: allow }
  - name: "virtual-kubelet: a virtual node may take a pod of any size"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1, labels: { type: virtual-kubelet } }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1", resources: { requests: { cpu: 16 } } }] }
    expect: { verdict: warn, findings: [insufficient-resources] }
  - name: "openshift: admission fills in the security context that a restricted pod leaves out"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: shop
          labels: { pod-security.kubernetes.io/enforce: restricted }
          annotations: { openshift.io/sa.scc.uid-range: "1000660000/10000" }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1" }] }
    expect: { verdict: allow }
  - name: "cluster-autoscaler: its taint on a node goes away by itself"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        spec: { taints: [{ key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule }] }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1" }] }
    expect: { verdict: warn, findings: [untolerated-taint] }
  - name: "karpenter: its taint on a node goes away by itself"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        spec: { taints: [{ key: karpenter.sh/disrupted, effect: NoSchedule }] }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1" }] }
    expect: { verdict: warn, findings: [untolerated-taint] }
  - name: "cluster-api: its taint on a node goes away by itself"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        spec: { taints: [{ key: node.cluster.x-k8s.io/uninitialized, effect: NoSchedule }] }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1" }] }
    expect: { verdict: warn, findings: [untolerated-taint] }
  - name: "node-feature-discovery: a DaemonSet in the same change may add its label"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: { name: labeller, namespace: shop }
        spec:
          selector: { matchLabels: { app: labeller } }
          template:
            metadata: { labels: { app: labeller } }
            spec:
              volumes: [{ name: sys, hostPath: { path: /sys } }]
              containers: [{ name: labeller, image: "registry.example/labeller:1" }]
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          nodeSelector: { feature.node.kubernetes.io/cpu-cpuid.AVX2: "true" }
          containers: [{ name: web, image: "registry.example/web:1" }]
    expect: { verdict: warn, findings: [no-matching-node] }
  - name: "nvidia-gpu-operator: a DaemonSet in the same change may add its label"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: 8Gi, pods: 110 } }
    manifests:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: { name: labeller, namespace: shop }
        spec:
          selector: { matchLabels: { app: labeller } }
          template:
            metadata: { labels: { app: labeller } }
            spec:
              volumes: [{ name: sys, hostPath: { path: /sys } }]
              containers: [{ name: labeller, image: "registry.example/labeller:1" }]
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          nodeSelector: { nvidia.com/gpu.present: "true" }
          containers: [{ name: web, image: "registry.example/web:1" }]
    expect: { verdict: warn, findings: [no-matching-node] }
  - name: "cilium: a global Service may have its pods in another cluster"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Service
        metadata: { name: db, namespace: shop, annotations: { service.cilium.io/global: "true" } }
        spec: { clusterIP: None, selector: { app: db } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          initContainers:
            - name: wait
              image: "registry.example/tools:1"
              command: [sh, "-c", "until nslookup db.shop.svc.cluster.local; do sleep 1; done"]
          containers: [{ name: web, image: "registry.example/web:1" }]
    expect: { verdict: allow }
  - name: "eks-fargate-profile: the first pod of a profile gets a node"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop, labels: { eks.amazonaws.com/fargate-profile: batch } }
        spec: { containers: [{ name: web, image: "registry.example/web:1", resources: { requests: { cpu: 16 } } }] }
    expect: { verdict: warn, findings: [insufficient-resources] }
  - name: "eks: a pod that requests a GPU gets the toleration for it"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1, labels: { eks.amazonaws.com/nodegroup: gpu } }
        spec: { taints: [{ key: nvidia.com/gpu, effect: NoSchedule }] }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110, nvidia.com/gpu: 1 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          { containers: [{ name: web, image: "registry.example/web:1", resources: { limits: { nvidia.com/gpu: 1 } } }] }
    expect: { verdict: allow }
  - name: "eks-auto-mode: a NodePool need not mention its labels"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: { name: default }
        spec: { template: { spec: {} } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers: [{ name: web, image: "registry.example/web:1" }],
            nodeSelector: { eks.amazonaws.com/instance-family: c7i },
          }
    expect: { verdict: allow }
  - name: "liqo: a virtual node may run the pod in another cluster"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1, labels: { liqo.io/type: virtual-node } }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1", resources: { requests: { cpu: 16 } } }] }
    expect: { verdict: warn, findings: [insufficient-resources] }
  - name: "vcluster: the host cluster's scheduler places the pod"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1, labels: { vcluster.loft.sh/fake-node: "true" } }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "registry.example/web:1", resources: { requests: { cpu: 16 } } }] }
    expect: { verdict: warn, findings: [insufficient-resources] }
  - name: "hami: no node lists GPU memory"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: hami-scheduler, namespace: kube-system }
        spec:
          {
            selector: { matchLabels: { app: hami-scheduler } },
            template:
              {
                metadata: { labels: { app: hami-scheduler } },
                spec: { containers: [{ name: web, image: "registry.example/web:1" }] },
              },
          }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers:
              [{ name: web, image: "registry.example/web:1", resources: { limits: { nvidia.com/gpumem: 3000 } } }],
          }
    expect: { verdict: allow }
  - name: "karpenter-aws: a misspelt label is not provided"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: { name: default }
        spec: { template: { spec: {} } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers: [{ name: web, image: "registry.example/web:1" }],
            nodeSelector: { karpenter.k8s.aws/instance-famly: m7i },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "karpenter-azure: a NodePool need not mention its labels"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: { name: default }
        spec: { template: { spec: {} } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers: [{ name: web, image: "registry.example/web:1" }],
            nodeSelector: { kubernetes.azure.com/sku-cpu: "8" },
          }
    expect: { verdict: allow }
  - name: "talos: a namespace without a label is baseline"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 }, nodeInfo: { osImage: "Talos (v1.11.5)" } }
    manifests:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: web, namespace: shop }
        spec:
          {
            selector: { matchLabels: { app: web } },
            template:
              {
                metadata: { labels: { app: web } },
                spec: { containers: [{ name: web, image: "registry.example/web:1" }], hostPID: true },
              },
          }
    expect: { verdict: warn, findings: [pod-security-violation] }
  - name: "k3s: a LoadBalancer Service needs its port on the nodes"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1, labels: { node.kubernetes.io/instance-type: k3s } }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers: [{ name: web, image: "registry.example/web:1", ports: [{ containerPort: 80, hostPort: 80 }] }],
            nodeName: n1,
          }
    manifests:
      - apiVersion: v1
        kind: Service
        metadata: { name: lb, namespace: shop }
        spec: { type: LoadBalancer, ports: [{ port: 80 }] }
    expect: { verdict: warn, findings: [host-port-conflict] }
  - name: "docker: its socket is not on a containerd node"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status:
          {
            allocatable: { cpu: 4, memory: "8Gi", pods: 110 },
            nodeInfo: { containerRuntimeVersion: "containerd://2.1.4" },
          }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers:
              [{ name: web, image: "registry.example/web:1", volumeMounts: [{ name: socket, mountPath: "/socket" }] }],
            volumes: [{ name: socket, hostPath: { path: "/var/run/docker.sock", type: Socket } }],
          }
    expect: { verdict: warn, findings: [unsupported-on-node] }
  - name: "containerd: its socket is not a file"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status:
          {
            allocatable: { cpu: 4, memory: "8Gi", pods: 110 },
            nodeInfo: { containerRuntimeVersion: "containerd://2.1.4" },
          }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers:
              [{ name: web, image: "registry.example/web:1", volumeMounts: [{ name: socket, mountPath: "/socket" }] }],
            volumes: [{ name: socket, hostPath: { path: "/run/containerd/containerd.sock", type: File } }],
          }
    expect: { verdict: deny, findings: [unsupported-on-node] }
  - name: "cri-o: 1.34 refuses a short image name"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status:
          { allocatable: { cpu: 4, memory: "8Gi", pods: 110 }, nodeInfo: { containerRuntimeVersion: "cri-o://1.34.1" } }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec: { containers: [{ name: web, image: "team/web:1" }] }
    expect: { verdict: warn, findings: [unsupported-on-node] }
  - name: "gke: a critical priority class needs a quota"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1, labels: { cloud.google.com/gke-nodepool: a } }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: web, namespace: shop }
        spec:
          {
            selector: { matchLabels: { app: web } },
            template:
              {
                metadata: { labels: { app: web } },
                spec:
                  {
                    containers: [{ name: web, image: "registry.example/web:1" }],
                    priorityClassName: system-node-critical,
                  },
              },
          }
    expect: { verdict: warn, findings: [quota-exceeded] }
  - name: "openshift: a user outside the range of the namespace is refused"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
      - apiVersion: v1
        kind: Namespace
        metadata: { name: shop, annotations: { openshift.io/sa.scc.uid-range: "1000660000/10000" } }
    manifests:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: web, namespace: shop }
        spec:
          {
            selector: { matchLabels: { app: web } },
            template:
              {
                metadata: { labels: { app: web } },
                spec:
                  {
                    containers: [{ name: web, image: "registry.example/web:1" }],
                    securityContext: { runAsUser: 1000 },
                  },
              },
          }
    expect: { verdict: warn, findings: [admission-refused] }
