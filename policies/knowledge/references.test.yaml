# yaml-language-server: $schema=../policy-test.schema.json
# An example for each entry of references.json. Its name starts with the entry's id.
apiVersion: podflight.io/v1
kind: PolicyTest
policy: default
tests:
  - name: "secrets-store: a volume needs its SecretProviderClass"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", volumeMounts: [{ name: v, mountPath: /v }] }]
          volumes:
            - { name: v, csi: { driver: secrets-store.csi.k8s.io, volumeAttributes: { secretProviderClass: vault } } }
    cluster:
      - apiVersion: storage.k8s.io/v1
        kind: CSIDriver
        metadata: { name: secrets-store.csi.k8s.io }
        spec: { volumeLifecycleModes: [Ephemeral] }
    expect: { verdict: deny, findings: [missing-object], message: SecretProviderClass shop/vault }
  - name: "multus: a pod needs its second network"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop, annotations: { k8s.v1.cni.cncf.io/networks: storage@eth1 } }
        spec:
          containers: [{ name: web, image: "registry.example/web:1" }]
    expect: { verdict: warn, findings: [missing-object], message: NetworkAttachmentDefinition shop/storage }
  - name: "pod-group: a pod waits for its PodGroup"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1" }]
          schedulingGroup: { podGroupName: trainers }
    expect: { verdict: warn, findings: [missing-object], message: PodGroup shop/trainers }
  - name: "cluster-trust-bundle: a projected volume needs its bundle"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          containers: [{ name: web, image: "registry.example/web:1", volumeMounts: [{ name: v, mountPath: /v }] }]
          volumes: [{ name: v, projected: { sources: [{ clusterTrustBundle: { name: corporate, path: ca.pem } }] } }]
    expect: { verdict: warn, findings: [missing-object], message: ClusterTrustBundle corporate }
  - name: "resource-claim: it does not exist"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers: [{ name: web, image: "registry.example/web:1" }],
            resourceClaims: [{ name: gpu, resourceClaimName: gpu }],
          }
    expect: { verdict: deny, findings: [missing-object] }
  - name: "resource-claim-template: it does not exist"
    assumeComplete: true
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: { name: web, namespace: shop }
        spec:
          {
            containers: [{ name: web, image: "registry.example/web:1" }],
            resourceClaims: [{ name: gpu, resourceClaimTemplateName: gpu }],
          }
    expect: { verdict: deny, findings: [missing-object] }
