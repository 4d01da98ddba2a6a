# Generated from ../chart by `node manifests/write-plain.mjs`.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: podflight
  labels:
    app.kubernetes.io/name: podflight
    app.kubernetes.io/instance: "podflight"
  annotations:
    podflight.io/inject-ca-from: podflight/podflight-tls
webhooks:
  - name: validate.podflight.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: podflight
        namespace: "podflight"
        path: /validate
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
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
        scope: Namespaced
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [replicationcontrollers, replicationcontrollers/scale]
        scope: Namespaced
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources:
          - daemonsets
          - deployments
          - deployments/scale
          - replicasets
          - replicasets/scale
          - statefulsets
          - statefulsets/scale
        scope: Namespaced
      - apiGroups: [batch]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [cronjobs, jobs]
        scope: Namespaced
      - apiGroups: ["argoproj.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [rollouts, rollouts/scale]
        scope: Namespaced
      - apiGroups: ["apps.openshift.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [deploymentconfigs, deploymentconfigs/scale]
        scope: Namespaced
      - apiGroups: ["serving.knative.dev"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [services]
        scope: Namespaced
      - apiGroups: ["keda.sh"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [scaledjobs]
        scope: Namespaced
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [jobsets]
        scope: Namespaced
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [leaderworkersets, leaderworkersets/scale]
        scope: Namespaced
      - apiGroups: ["apps.kruise.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [clonesets, clonesets/scale]
        scope: Namespaced
      - apiGroups: ["apps.kruise.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [statefulsets, statefulsets/scale]
        scope: Namespaced
      - apiGroups: ["apps.kruise.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [daemonsets]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [pytorchjobs]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [tfjobs]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [xgboostjobs]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [paddlejobs]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [jaxjobs]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [mpijobs]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [rayclusters]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [rayjobs]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [rayservices]
        scope: Namespaced
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [jobs]
        scope: Namespaced
      - apiGroups: ["postgresql.cnpg.io"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [clusters, clusters/scale]
        scope: Namespaced
      - apiGroups: ["monitoring.coreos.com"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [prometheuses]
        scope: Namespaced
      - apiGroups: ["monitoring.coreos.com"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [alertmanagers, alertmanagers/scale]
        scope: Namespaced
      - apiGroups: ["elasticsearch.k8s.elastic.co"]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [elasticsearches]
        scope: Namespaced
  - name: pod-updates.podflight.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: podflight
        namespace: "podflight"
        path: /validate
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
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods, pods/ephemeralcontainers]
        scope: Namespaced
    matchConditions:
      - name: changes-an-image
        expression: >-
          (has(request.subResource) && request.subResource == 'ephemeralcontainers') ||
          object.spec.containers.map(c, c.image) != oldObject.spec.containers.map(c, c.image)
  - name: deleting-in-use.podflight.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: podflight
        namespace: "podflight"
        path: /validate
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
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE, DELETE]
        resources: [configmaps, secrets]
        scope: Namespaced
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [serviceaccounts]
        scope: Namespaced
    # The API server evaluates these itself, so ordinary writes never leave it.
    matchConditions:
      - name: removes-the-object-or-a-key
        expression: >-
          request.operation == 'DELETE' ||
          (has(oldObject.data) && oldObject.data.exists(key, !has(object.data) || !(key in object.data))) ||
          (has(oldObject.binaryData) &&
          oldObject.binaryData.exists(key, !has(object.binaryData) || !(key in object.binaryData)))
      - name: not-garbage-collection
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller'])
      - name: not-helm-history
        expression: "!has(oldObject.type) || oldObject.type != 'helm.sh/release.v1'"
  - name: cluster-changes.podflight.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: podflight
        namespace: "podflight"
        path: /validate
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
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [namespaces, nodes]
        scope: "*"
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [limitranges, resourcequotas]
        scope: "*"
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [persistentvolumeclaims, persistentvolumes]
        scope: "*"
      - apiGroups: [node.k8s.io, scheduling.k8s.io, storage.k8s.io]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [priorityclasses, runtimeclasses, storageclasses]
        scope: "*"
      - apiGroups: [karpenter.sh]
        apiVersions: [v1]
        operations: [UPDATE, DELETE]
        resources: [nodepools]
        scope: "*"
    # The API server evaluates these itself, so kubelets and controllers never wait for podflight.
    matchConditions:
      - name: not-kubernetes-itself
        expression: >-
          !request.userInfo.username.startsWith('system:node:') &&
          !request.userInfo.username.startsWith('system:serviceaccount:kube-system:') &&
          !(request.userInfo.username in ['system:kube-controller-manager', 'system:kube-scheduler']) &&
          !request.userInfo.username.matches('^system:serviceaccount:.*(karpenter|autoscaler)')
      - name: changes-labels-or-spec
        expression: >-
          request.operation != 'UPDATE' || object.spec != oldObject.spec ||
          has(object.metadata.labels) != has(oldObject.metadata.labels) ||
          (has(object.metadata.labels) && object.metadata.labels != oldObject.metadata.labels)
