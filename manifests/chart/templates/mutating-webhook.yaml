{{- if and .Values.webhook.enabled .Values.webhook.mutate }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "podflight.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: mutate.podflight.io
    {{- include "podflight.webhook" (dict "root" . "path" "/mutate") | nindent 4 }}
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
{{- end }}
