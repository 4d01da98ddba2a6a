# yaml-language-server: $schema=../policy-test.schema.json
# An example for each entry of producers.json. Its name starts with the entry's id.
apiVersion: podflight.io/v1
kind: PolicyTest
policy: default
tests:
  - name: "cert-manager-certificate: a Certificate makes the Secret that it names"
    assumeComplete: true
    manifests:
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: { name: web, namespace: shop }
        spec: { secretName: web-tls }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: web-tls } }] }]
    expect: { verdict: allow }
  - name: "external-secret: an ExternalSecret makes its target"
    assumeComplete: true
    manifests:
      - apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        metadata: { name: vault-db, namespace: shop }
        spec: { target: { name: db } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "cluster-external-secret: a ClusterExternalSecret makes its target"
    assumeComplete: true
    manifests:
      - apiVersion: external-secrets.io/v1
        kind: ClusterExternalSecret
        metadata: { name: shared }
        spec: { namespaces: [shop], externalSecretSpec: { target: { name: db } } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "cluster-external-secret-name: without a target, the Secret has the name of the ExternalSecret"
    assumeComplete: true
    manifests:
      - apiVersion: external-secrets.io/v1
        kind: ClusterExternalSecret
        metadata: { name: shared }
        spec: { namespaceSelectors: [{}], externalSecretName: db }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "sealed-secret: a SealedSecret makes a Secret of its own name"
    assumeComplete: true
    manifests:
      - apiVersion: bitnami.com/v1alpha1
        kind: SealedSecret
        metadata: { name: db, namespace: shop }
        spec: { encryptedData: { password: AgB4 } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "secrets-store: a SecretProviderClass makes its Secrets while a pod mounts it"
    assumeComplete: true
    manifests:
      - apiVersion: secrets-store.csi.x-k8s.io/v1
        kind: SecretProviderClass
        metadata: { name: vault, namespace: shop }
        spec: { secretObjects: [{ secretName: db }] }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          volumes:
            - name: store
              csi: { driver: secrets-store.csi.k8s.io, volumeAttributes: { secretProviderClass: vault } }
          containers:
            - name: web
              image: "registry.example/web:1"
              envFrom: [{ secretRef: { name: db } }]
              volumeMounts: [{ name: store, mountPath: /store }]
    expect: { verdict: allow }
  - name: "trust-bundle-config-map: a Bundle makes a ConfigMap of its own name"
    assumeComplete: true
    manifests:
      - apiVersion: trust.cert-manager.io/v1alpha1
        kind: Bundle
        metadata: { name: corp-ca }
        spec: { target: { configMap: { key: ca.crt } } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - { name: web, image: "registry.example/web:1", envFrom: [{ configMapRef: { name: corp-ca } }] }
    expect: { verdict: allow }
  - name: "trust-bundle-secret: a Bundle makes a Secret of its own name"
    assumeComplete: true
    manifests:
      - apiVersion: trust.cert-manager.io/v1alpha1
        kind: Bundle
        metadata: { name: corp-ca }
        spec: { target: { secret: { key: ca.crt } } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: corp-ca } }] }]
    expect: { verdict: allow }
  - name: "vault-static-secret: a VaultStaticSecret makes its destination"
    assumeComplete: true
    manifests:
      - apiVersion: secrets.hashicorp.com/v1beta1
        kind: VaultStaticSecret
        metadata: { name: vault, namespace: shop }
        spec: { destination: { name: db, create: true } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "vault-dynamic-secret: a VaultDynamicSecret makes its destination"
    assumeComplete: true
    manifests:
      - apiVersion: secrets.hashicorp.com/v1beta1
        kind: VaultDynamicSecret
        metadata: { name: vault, namespace: shop }
        spec: { destination: { name: db, create: true } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "vault-pki-secret: a VaultPKISecret makes its destination"
    assumeComplete: true
    manifests:
      - apiVersion: secrets.hashicorp.com/v1beta1
        kind: VaultPKISecret
        metadata: { name: vault, namespace: shop }
        spec: { destination: { name: db, create: true } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "onepassword-item: a OnePasswordItem makes a Secret of its own name"
    assumeComplete: true
    manifests:
      - apiVersion: onepassword.com/v1
        kind: OnePasswordItem
        metadata: { name: db, namespace: shop }
        spec: { itemPath: vaults/shop/items/db }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "sops-secret: a SopsSecret makes a Secret for each template"
    assumeComplete: true
    manifests:
      - apiVersion: isindir.github.com/v1alpha3
        kind: SopsSecret
        metadata: { name: all, namespace: shop }
        spec: { secretTemplates: [{ name: db }] }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "default-service-account: every namespace has it, so a hook need not wait for the copy in its chart"
    assumeComplete: true
    manifests:
      - { apiVersion: v1, kind: ServiceAccount, metadata: { name: default, namespace: shop } }
      - apiVersion: batch/v1
        kind: Job
        metadata: { name: migrate, namespace: shop, annotations: { helm.sh/hook: pre-install } }
        spec:
          template: { spec: { restartPolicy: Never, containers: [{ name: web, image: "registry.example/web:1" }] } }
    expect: { verdict: allow }
  - name: "kubernetes-service: the API server has a Service"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          initContainers:
            - name: wait
              image: "registry.example/tools:1"
              command: [sh, "-c", "until nslookup kubernetes.default.svc.cluster.local; do sleep 1; done"]
          containers: [{ name: web, image: "registry.example/web:1" }]
    expect: { verdict: allow }
  - name: "root-ca: every namespace gets the root CA"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - { name: web, image: "registry.example/web:1", envFrom: [{ configMapRef: { name: kube-root-ca.crt } }] }
    expect: { verdict: allow }
  - name: "extension-authentication: the API server publishes it"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: kube-system }
        spec:
          containers:
            - name: web
              image: "registry.example/web:1"
              envFrom: [{ configMapRef: { name: extension-apiserver-authentication } }]
    expect: { verdict: allow }
  - name: "openshift-service-ca: every namespace gets the service CA"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - name: web
              image: "registry.example/web:1"
              envFrom: [{ configMapRef: { name: openshift-service-ca.crt } }]
    expect: { verdict: allow }
  - name: "istio-root-ca: istiod writes it to every namespace"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - name: web
              image: "registry.example/web:1"
              envFrom: [{ configMapRef: { name: istio-ca-root-cert } }]
    expect: { verdict: allow }
  - name: "rook-monitor-endpoints: the operator writes it"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - name: web
              image: "registry.example/web:1"
              envFrom: [{ configMapRef: { name: rook-ceph-mon-endpoints } }]
    expect: { verdict: allow }
  - name: "rook-monitor-secret: the operator writes it"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - { name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: rook-ceph-mon } }] }
    expect: { verdict: allow }
  - name: "spark-driver: Spark creates it just after the pod"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - name: web
              image: "registry.example/web:1"
              envFrom: [{ configMapRef: { name: spark-drv-5f1c-conf-map } }]
    expect: { verdict: allow }
  - name: "spark-executor: Spark creates it just after the pod"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - name: web
              image: "registry.example/web:1"
              envFrom: [{ configMapRef: { name: spark-exec-5f1c-conf-map } }]
    expect: { verdict: allow }
  - name: "spark-pod-template: Spark creates it just after the pod"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - name: web
              image: "registry.example/web:1"
              envFrom: [{ configMapRef: { name: report-5f1c-podspec-conf-map } }]
    expect: { verdict: allow }
  - name: "reflector: it copies a Secret to the namespaces that are allowed"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Secret
        metadata:
          name: db
          namespace: infra
          annotations:
            reflector.v1.k8s.emberstack.com/reflection-allowed: "true"
            reflector.v1.k8s.emberstack.com/reflection-auto-enabled: "true"
        stringData: { password: example }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "replicator: it copies a Secret to the namespaces that are listed"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Secret
        metadata: { name: db, namespace: infra, annotations: { replicator.v1.mittwald.de/replicate-to: shop } }
        stringData: { password: example }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "config-syncer: it copies a Secret to every namespace"
    assumeComplete: true
    cluster:
      - apiVersion: v1
        kind: Secret
        metadata: { name: db, namespace: infra, annotations: { kubed.appscode.com/sync: "" } }
        stringData: { password: example }
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "openshift-serving-certificate: a Service asks for a certificate"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Service
        metadata:
          name: web
          namespace: shop
          annotations: { service.beta.openshift.io/serving-cert-secret-name: web-tls }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: web-tls } }] }]
    expect: { verdict: allow }
  - name: "service-account-token: the token controller adds the token"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Secret
        metadata: { name: api, namespace: shop, annotations: { kubernetes.io/service-account.name: default } }
        type: kubernetes.io/service-account-token
        stringData: { note: example }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            - name: web
              image: "registry.example/web:1"
              env: [{ name: TOKEN, valueFrom: { secretKeyRef: { name: api, key: token } } }]
    expect: { verdict: allow }
  - name: "cert-manager-ingress: an Ingress asks for a certificate"
    assumeComplete: true
    manifests:
      - apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: { name: web, namespace: shop, annotations: { cert-manager.io/issuer: corp } }
        spec: { tls: [{ secretName: web-tls }] }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: web-tls } }] }]
    expect: { verdict: allow }
  - name: "external-secret-config-map: with a manifest target, it makes a ConfigMap"
    assumeComplete: true
    manifests:
      - apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        metadata: { name: db, namespace: shop }
        spec: { target: { manifest: { apiVersion: v1, kind: ConfigMap } } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ configMapRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "spark-2-driver: Spark 2 names the ConfigMap after the application"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            [
              {
                name: web,
                image: "registry.example/web:1",
                envFrom: [{ configMapRef: { name: etl-1-driver-conf-map } }],
              },
            ]
    expect: { verdict: allow }
  - name: "cert-manager-gateway: an annotated Gateway gets the Secrets of its listeners"
    assumeComplete: true
    manifests:
      - apiVersion: gateway.networking.k8s.io/v1
        kind: Gateway
        metadata: { name: edge, namespace: shop, annotations: { cert-manager.io/issuer: ca } }
        spec: { listeners: [{ tls: { certificateRefs: [{ name: db }] } }] }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "cert-manager-listener-set: an annotated ListenerSet gets the Secrets of its listeners"
    assumeComplete: true
    manifests:
      - apiVersion: gateway.networking.k8s.io/v1
        kind: ListenerSet
        metadata: { name: edge, namespace: shop, annotations: { cert-manager.io/issuer: ca } }
        spec: { listeners: [{ tls: { certificateRefs: [{ name: db }] } }] }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "onepassword-deployment: a Deployment's annotation names a Secret"
    assumeComplete: true
    manifests:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: api, namespace: shop, annotations: { operator.1password.io/item-name: db } }
        spec: { replicas: 0, template: { spec: { containers: [{ name: api, image: "registry.example/api:1" }] } } }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: allow }
  - name: "secret-generator: it adds the keys that the annotation lists"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Secret
        metadata: { name: db, namespace: shop, annotations: { secret-generator.v1.mittwald.de/autogenerate: key } }
        stringData: { user: example }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers:
            [
              {
                name: web,
                image: "registry.example/web:1",
                env: [{ name: A, valueFrom: { secretKeyRef: { name: db, key: key } } }],
              },
            ]
    expect: { verdict: allow }
  - name: "flux: the kind HelmRelease does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "argo-cd: the kind Application does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "prometheus-monitors: the kind PodMonitor does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: monitoring.coreos.com/v1
        kind: PodMonitor
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "victoria-metrics-monitors: the kind VMPodScrape does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: operator.victoriametrics.com/v1beta1
        kind: VMPodScrape
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "grafana-content: the kind GrafanaDashboard does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: grafana.integreatly.org/v1beta1
        kind: GrafanaDashboard
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "keda-scalers: the kind ScaledObject does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: keda.sh/v1alpha1
        kind: ScaledObject
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "istio-configuration: the kind VirtualService does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: networking.istio.io/v1
        kind: VirtualService
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "traefik-routes: the kind IngressRoute does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: traefik.io/v1alpha1
        kind: IngressRoute
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "contour-routes: the kind HTTPProxy does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: projectcontour.io/v1
        kind: HTTPProxy
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "envoy-gateway-policies: the kind SecurityPolicy does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: gateway.envoyproxy.io/v1alpha1
        kind: SecurityPolicy
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "openshift-routes: the kind Route does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: route.openshift.io/v1
        kind: Route
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "cilium-policies: the kind CiliumNetworkPolicy does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: cilium.io/v2
        kind: CiliumNetworkPolicy
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "external-secrets-stores: the kind SecretStore does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: external-secrets.io/v1
        kind: SecretStore
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
  - name: "volsync: the kind ReplicationSource does not excuse a missing Secret"
    assumeComplete: true
    manifests:
      - apiVersion: volsync.backube/v1alpha1
        kind: ReplicationSource
        metadata: { name: db, namespace: shop }
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", envFrom: [{ secretRef: { name: db } }] }]
    expect: { verdict: deny }
