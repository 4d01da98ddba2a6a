# A database whose disk is in zone-a, where node-a is the only node.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  selector:
    matchLabels: { app: db }
  template:
    metadata:
      labels: { app: db }
    spec:
      containers:
        - name: db
          image: registry.test/app:1
          volumeMounts: [{ name: data, mountPath: /data }]
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: db-data }
---
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  labels: { app: db }
  ownerReferences:
    - { apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true }
spec:
  nodeName: node-a
  containers:
    - name: db
      image: registry.test/app:1
      volumeMounts: [{ name: data, mountPath: /data }]
  volumes:
    - name: data
      persistentVolumeClaim: { claimName: db-data }
status:
  phase: Running
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: db-data }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1Gi } }
  volumeName: db-disk
status:
  phase: Bound
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: db-disk }
spec:
  accessModes: [ReadWriteOnce]
  capacity: { storage: 1Gi }
  claimRef: { namespace: default, name: db-data }
  nfs: { server: files.zone-a.test, path: /db }
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions: [{ key: topology.kubernetes.io/zone, operator: In, values: [zone-a] }]
