{{- if .Values.webhook.enabled }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "podflight.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: validate.podflight.io
    {{- include "podflight.webhook" (dict "root" . "path" "/validate") | nindent 4 }}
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
      {{- range concat (.Files.Get "files/workload-kinds.yaml" | fromYamlArray) (dig "facts" "workloads" list .Values.policy) }}
      - apiGroups: [{{ splitList "." .kind | rest | join "." | quote }}]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [{{ .resource }}{{ if .scalable }}, {{ .resource }}/scale{{ end }}]
        scope: Namespaced
      {{- end }}
  - name: pod-updates.podflight.io
    {{- include "podflight.webhook" (dict "root" . "path" "/validate") | nindent 4 }}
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
  {{- if .Values.webhook.deletingInUse }}
  - name: deleting-in-use.podflight.io
    {{- include "podflight.webhook" (dict "root" . "path" "/validate") | nindent 4 }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE, DELETE]
        resources: [configmaps{{ if .Values.rbac.secrets }}, secrets{{ end }}]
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
  {{- end }}
  {{- if .Values.webhook.clusterChanges }}
  - name: cluster-changes.podflight.io
    {{- include "podflight.webhook" (dict "root" . "path" "/validate") | nindent 4 }}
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
  {{- end }}
{{- end }}
