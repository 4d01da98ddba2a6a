{{/* What the pods of the webhook and of the audit share. */}}
{{- define "podflight.pod" -}}
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ . }}
{{- end }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "hostAliases" }}
{{- with get $.Values $field }}
{{ $field }}:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "podflight.container" -}}
name: podflight
image: {{ include "podflight.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
env:
  # Left alone, Node.js gives up when its heap reaches half of the container's limit, and its young generation
  # outweighs a small cluster's whole view.
  - name: NODE_OPTIONS
    value: {{ include "podflight.heapOption" . }}--max-semi-space-size=8
  {{- with .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* The heap's cap leaves room in the container for Node.js itself. src/webhook/memory-guard.ts has the same figures. */}}
{{- define "podflight.heapOption" -}}
{{- with dig "resources" "limits" "memory" "" .Values.AsMap }}
{{- $text := toString . }}
{{- $unit := regexFind "[kKMGT]i?$" $text }}
{{- $mebibytes := dict "" 0.000000953674 "k" 0.000953674 "M" 0.953674 "G" 953.674 "T" 953674 "Ki" 0.0009765625 "Mi" 1 "Gi" 1024 "Ti" 1048576 }}
{{- $limit := mulf (trimSuffix $unit $text) (get $mebibytes $unit) }}
{{- printf "--max-old-space-size=%d " (max 48 (int (mulf (subf $limit 96) 0.9))) }}
{{- end }}
{{- end }}
