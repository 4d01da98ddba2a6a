{{- $secret := include "podflight.mountedSecret" . }}
{{- /* After `helm upgrade --reuse-values`, the values that an older chart lacked are absent. */}}
{{- $port := .Values.port | default 8443 }}
{{- $metricsPort := .Values.metricsPort | default 8080 }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "podflight.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "podflight.selector" . | nindent 6 }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- if .Values.hostNetwork }}
      # A new pod may need the ports that an old one holds.
      maxSurge: 0
      maxUnavailable: 1
      {{- else }}
      maxSurge: 1
      maxUnavailable: 0
      {{- end }}
  template:
    metadata:
      labels:
        {{- merge (include "podflight.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # These CAs are read once, so a change must replace the pods.
        podflight.io/ca-checksum: {{ list .Values.registries.ca .Values.webhook.clientCA | toJson | sha256sum | trunc 16 | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "podflight.name" . }}
      {{- include "podflight.pod" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "podflight.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - {{ include "podflight.container" . | indent 10 | trim }}
          args:
            - serve
            - --port={{ $port }}
            - --metrics-port={{ $metricsPort }}
            - --policy=/etc/podflight/config/policy.yaml
            - --log-level={{ .Values.logLevel }}
            {{- if $secret }}
            - --tls-cert=/etc/podflight/tls/tls.crt
            - --tls-key=/etc/podflight/tls/tls.key
            {{- else }}
            - --managed-tls={{ include "podflight.name" . }}
            {{- end }}
            {{- if .Values.webhook.clientCA }}
            - --client-ca=/etc/podflight/config/client-ca.crt
            {{- range .Values.webhook.clientNames }}
            - {{ printf "--client-name=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- if not .Values.registries.probe }}
            - --no-probe-registries
            {{- end }}
            {{- if .Values.registries.ca }}
            - --registry-ca=/etc/podflight/config/registry-ca.crt
            {{- end }}
            {{- if not .Values.rbac.secrets }}
            - --no-read-secrets
            {{- end }}
            {{- if not .Values.events }}
            - --no-events
            {{- end }}
            {{- with .Values.monitoring.auditEvery }}
            - --audit-every={{ . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: https
              containerPort: {{ $port }}
              protocol: TCP
            - name: metrics
              containerPort: {{ $metricsPort }}
              protocol: TCP
          startupProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            # A hung replica delays every write that reaches it, so it leaves the Service in about 10 s.
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - name: config
              mountPath: /etc/podflight/config
              readOnly: true
            {{- if $secret }}
            - name: tls
              mountPath: /etc/podflight/tls
              readOnly: true
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "podflight.name" . }}
        {{- if $secret }}
        - name: tls
          secret:
            secretName: {{ $secret }}
        {{- end }}
