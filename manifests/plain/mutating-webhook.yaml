# Generated from ../chart by `node manifests/write-plain.mjs`.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: podflight
  labels:
    app.kubernetes.io/name: podflight
    app.kubernetes.io/instance: "podflight"
  annotations:
    podflight.io/inject-ca-from: podflight/podflight-tls
webhooks:
  - name: mutate.podflight.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: podflight
        namespace: "podflight"
        path: /mutate
        port: 443
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 5
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - podflight
    # Called again if a later webhook changes the pod, so that injected containers are seen.
    reinvocationPolicy: IfNeeded
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
        scope: Namespaced
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods/ephemeralcontainers]
        scope: Namespaced
