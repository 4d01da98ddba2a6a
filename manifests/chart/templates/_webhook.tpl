{{- define "podflight.webhookMetadata" -}}
name: {{ include "podflight.name" . }}
labels:
  {{- include "podflight.labels" . | nindent 2 }}
{{- $annotations := .Values.certificates.supplied.annotations }}
{{- $source := printf "%s/%s" .Release.Namespace (include "podflight.name" .) }}
{{- if eq .Values.certificates.mode "managed" }}
{{- $annotations = dict "podflight.io/inject-ca-from" (printf "%s-tls" $source) }}
{{- else if eq .Values.certificates.mode "cert-manager" }}
{{- $annotations = dict "cert-manager.io/inject-ca-from" $source }}
{{- end }}
{{- with merge dict $annotations (.Values.webhook.annotations | default dict) }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/*
What every webhook shares; takes `root` and `path`. The API server's defaults are spelled out, and caBundle is
left to whoever injects it, so that GitOps tools see no drift.
*/}}
{{- define "podflight.webhook" -}}
{{- $values := .root.Values -}}
admissionReviewVersions: [v1]
clientConfig:
  service:
    name: {{ include "podflight.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
    path: {{ .path }}
    port: 443
  {{- if eq $values.certificates.mode "supplied" }}
  {{- with $values.certificates.supplied.caBundle }}
  caBundle: {{ b64enc . }}
  {{- end }}
  {{- end }}
failurePolicy: Ignore
matchPolicy: Equivalent
sideEffects: NoneOnDryRun
timeoutSeconds: {{ $values.webhook.timeoutSeconds }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
        {{- concat (list "kube-system" .root.Release.Namespace) $values.webhook.excludeNamespaces | uniq | toYaml | nindent 8 }}
    {{- with $values.webhook.namespaceExpressions }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
