# yaml-language-server: $schema=../policy-test.schema.json
# An example for each entry of workloads.json. Its name starts with the entry's id.
apiVersion: podflight.io/v1
kind: PolicyTest
policy: default
tests:
  - name: "argo-rollout: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: argoproj.io/v1
        kind: Rollout
        metadata: { name: web, namespace: shop }
        spec:
          {
            template:
              { spec: { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } } },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "deployment-config: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: apps.openshift.io/v1
        kind: DeploymentConfig
        metadata: { name: web, namespace: shop }
        spec:
          {
            template:
              { spec: { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } } },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "knative-service: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: serving.knative.dev/v1
        kind: Service
        metadata: { name: web, namespace: shop }
        spec:
          {
            template:
              { spec: { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } } },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "keda-scaled-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: keda.sh/v1
        kind: ScaledJob
        metadata: { name: web, namespace: shop }
        spec:
          {
            jobTargetRef:
              {
                template:
                  {
                    spec:
                      { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } },
                  },
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "job-set: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: jobset.x-k8s.io/v1
        kind: JobSet
        metadata: { name: web, namespace: shop }
        spec:
          {
            replicatedJobs:
              [
                {
                  template:
                    {
                      spec:
                        {
                          template:
                            {
                              spec:
                                {
                                  containers: [{ name: web, image: "registry.example/web:1" }],
                                  nodeSelector: { pool: none },
                                },
                            },
                        },
                    },
                },
              ],
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "leader-worker-set: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: leaderworkerset.x-k8s.io/v1
        kind: LeaderWorkerSet
        metadata: { name: web, namespace: shop }
        spec:
          {
            leaderWorkerTemplate:
              {
                size: 2,
                workerTemplate:
                  {
                    spec:
                      { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } },
                  },
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "kruise-clone-set: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: apps.kruise.io/v1
        kind: CloneSet
        metadata: { name: web, namespace: shop }
        spec:
          {
            template:
              { spec: { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } } },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "kruise-stateful-set: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: apps.kruise.io/v1
        kind: StatefulSet
        metadata: { name: web, namespace: shop }
        spec:
          {
            template:
              { spec: { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } } },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "kruise-daemon-set: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: apps.kruise.io/v1
        kind: DaemonSet
        metadata: { name: web, namespace: shop }
        spec:
          {
            template:
              {
                spec:
                  { containers: [{ name: web, image: "registry.example/web:1", resources: { requests: { cpu: 9 } } }] },
              },
          }
    expect: { verdict: deny, findings: [insufficient-resources] }
  - name: "pytorch-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: kubeflow.org/v1
        kind: PyTorchJob
        metadata: { name: web, namespace: shop }
        spec:
          {
            pytorchReplicaSpecs:
              {
                Worker:
                  {
                    template:
                      {
                        spec:
                          {
                            containers: [{ name: web, image: "registry.example/web:1" }],
                            nodeSelector: { pool: none },
                          },
                      },
                  },
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "tf-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: kubeflow.org/v1
        kind: TFJob
        metadata: { name: web, namespace: shop }
        spec:
          {
            tfReplicaSpecs:
              {
                Worker:
                  {
                    template:
                      {
                        spec:
                          {
                            containers: [{ name: web, image: "registry.example/web:1" }],
                            nodeSelector: { pool: none },
                          },
                      },
                  },
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "xgboost-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: kubeflow.org/v1
        kind: XGBoostJob
        metadata: { name: web, namespace: shop }
        spec:
          {
            xgbReplicaSpecs:
              {
                Worker:
                  {
                    template:
                      {
                        spec:
                          {
                            containers: [{ name: web, image: "registry.example/web:1" }],
                            nodeSelector: { pool: none },
                          },
                      },
                  },
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "paddle-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: kubeflow.org/v1
        kind: PaddleJob
        metadata: { name: web, namespace: shop }
        spec:
          {
            paddleReplicaSpecs:
              {
                Worker:
                  {
                    template:
                      {
                        spec:
                          {
                            containers: [{ name: web, image: "registry.example/web:1" }],
                            nodeSelector: { pool: none },
                          },
                      },
                  },
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "jax-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: kubeflow.org/v1
        kind: JAXJob
        metadata: { name: web, namespace: shop }
        spec:
          {
            jaxReplicaSpecs:
              {
                Worker:
                  {
                    template:
                      {
                        spec:
                          {
                            containers: [{ name: web, image: "registry.example/web:1" }],
                            nodeSelector: { pool: none },
                          },
                      },
                  },
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "mpi-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: kubeflow.org/v1
        kind: MPIJob
        metadata: { name: web, namespace: shop }
        spec:
          {
            mpiReplicaSpecs:
              {
                Worker:
                  {
                    template:
                      {
                        spec:
                          {
                            containers: [{ name: web, image: "registry.example/web:1" }],
                            nodeSelector: { pool: none },
                          },
                      },
                  },
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "ray-cluster: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: ray.io/v1
        kind: RayCluster
        metadata: { name: web, namespace: shop }
        spec:
          {
            headGroupSpec: { template: { spec: { containers: [{ name: web, image: "registry.example/web:1" }] } } },
            workerGroupSpecs:
              [
                {
                  replicas: 1,
                  template:
                    {
                      spec:
                        { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } },
                    },
                },
              ],
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "ray-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: ray.io/v1
        kind: RayJob
        metadata: { name: web, namespace: shop }
        spec:
          {
            rayClusterSpec:
              {
                headGroupSpec: { template: { spec: { containers: [{ name: web, image: "registry.example/web:1" }] } } },
                workerGroupSpecs:
                  [
                    {
                      replicas: 1,
                      template:
                        {
                          spec:
                            {
                              containers: [{ name: web, image: "registry.example/web:1" }],
                              nodeSelector: { pool: none },
                            },
                        },
                    },
                  ],
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "ray-service: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: ray.io/v1
        kind: RayService
        metadata: { name: web, namespace: shop }
        spec:
          {
            rayClusterConfig:
              {
                headGroupSpec: { template: { spec: { containers: [{ name: web, image: "registry.example/web:1" }] } } },
                workerGroupSpecs:
                  [
                    {
                      replicas: 1,
                      template:
                        {
                          spec:
                            {
                              containers: [{ name: web, image: "registry.example/web:1" }],
                              nodeSelector: { pool: none },
                            },
                        },
                    },
                  ],
              },
          }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "volcano-job: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: batch.volcano.sh/v1
        kind: Job
        metadata: { name: web, namespace: shop }
        spec:
          {
            tasks:
              [
                {
                  replicas: 1,
                  template:
                    {
                      spec:
                        { containers: [{ name: web, image: "registry.example/web:1" }], nodeSelector: { pool: none } },
                    },
                },
              ],
          }
    expect: { verdict: warn, findings: [no-matching-node] }
  - name: "cloudnative-pg: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: postgresql.cnpg.io/v1
        kind: Cluster
        metadata: { name: web, namespace: shop }
        spec: { affinity: { nodeSelector: { pool: none } } }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "prometheus: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: monitoring.coreos.com/v1
        kind: Prometheus
        metadata: { name: web, namespace: shop }
        spec: { nodeSelector: { pool: none } }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "alertmanager: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: monitoring.coreos.com/v1
        kind: Alertmanager
        metadata: { name: web, namespace: shop }
        spec: { nodeSelector: { pool: none } }
    expect: { verdict: deny, findings: [no-matching-node] }
  - name: "elasticsearch: no node can run its pods"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Node
        metadata: { name: n1 }
        status: { allocatable: { cpu: 4, memory: "8Gi", pods: 110 } }
    manifests:
      - apiVersion: elasticsearch.k8s.elastic.co/v1
        kind: Elasticsearch
        metadata: { name: web, namespace: shop }
        spec: { nodeSets: [{ count: 1, podTemplate: { spec: { nodeSelector: { pool: none } } } }] }
    expect: { verdict: deny, findings: [no-matching-node] }
