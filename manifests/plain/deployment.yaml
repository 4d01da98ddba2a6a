# Generated from ../chart by `node manifests/write-plain.mjs`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podflight
  namespace: "podflight"
  labels:
    app.kubernetes.io/name: podflight
    app.kubernetes.io/instance: "podflight"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: podflight
      app.kubernetes.io/instance: "podflight"
      app.kubernetes.io/component: webhook
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/instance: podflight
        app.kubernetes.io/name: podflight
      annotations:
        # These CAs are read once, so a change must replace the pods.
        podflight.io/ca-checksum: "439083f38956ba51"
    spec:
      serviceAccountName: podflight
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: podflight
              app.kubernetes.io/instance: "podflight"
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: podflight
              app.kubernetes.io/instance: "podflight"
              app.kubernetes.io/component: webhook
      containers:
        - name: podflight
          image: "podflight:0.1.0"
          imagePullPolicy: IfNotPresent
          env:
            # Left alone, Node.js gives up when its heap reaches half of the container's limit, and its young generation
            # outweighs a small cluster's whole view.
            - name: NODE_OPTIONS
              value: --max-old-space-size=374 --max-semi-space-size=8
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 160Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          args:
            - serve
            - --port=8443
            - --metrics-port=8080
            - --policy=/etc/podflight/config/policy.yaml
            - --log-level=info
            - --managed-tls=podflight
            - --audit-every=5m
          ports:
            - name: https
              containerPort: 8443
              protocol: TCP
            - name: metrics
              containerPort: 8080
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
      volumes:
        - name: config
          configMap:
            name: podflight
