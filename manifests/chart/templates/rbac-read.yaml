{{- $name := include "podflight.name" . }}
# What the checks look up.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-read
  labels:
    {{- include "podflight.labels" . | nindent 4 }}
rules:
  {{- range concat (.Files.Get "files/read-kinds.yaml" | fromYamlArray) .Values.rbac.extraKinds }}
  - apiGroups: [{{ .apiGroup | quote }}]
    resources: [{{ ternary .resources (without .resources "secrets") (or $.Values.rbac.secrets (ne .apiGroup "")) | join ", " }}]
    verbs: [get, list, watch]
  {{- end }}
  {{- range dig "facts" "workloads" list .Values.policy }}
  - apiGroups: [{{ splitList "." .kind | rest | join "." | quote }}]
    resources: [{{ .resource }}]
    verbs: [get, list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-read
  labels:
    {{- include "podflight.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}-read
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ .Release.Namespace | quote }}
  {{- if .Values.audit.enabled }}
  - kind: ServiceAccount
    name: {{ $name }}-audit
    namespace: {{ .Release.Namespace | quote }}
  {{- end }}
