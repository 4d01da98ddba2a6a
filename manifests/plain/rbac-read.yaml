# Generated from ../chart by `node manifests/write-plain.mjs`.
# What the checks look up.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podflight-read
  labels:
    app.kubernetes.io/name: podflight
    app.kubernetes.io/instance: "podflight"
rules:
  - apiGroups: [""]
    resources: [configmaps, limitranges, namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, replicationcontrollers, resourcequotas, secrets, serviceaccounts, services]
    verbs: [get, list, watch]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings, mutatingwebhookconfigurations, validatingadmissionpolicies, validatingadmissionpolicybindings, validatingwebhookconfigurations]
    verbs: [get, list, watch]
  - apiGroups: ["apps"]
    resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: ["apps.kruise.io"]
    resources: [clonesets, daemonsets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: ["apps.openshift.io"]
    resources: [deploymentconfigs]
    verbs: [get, list, watch]
  - apiGroups: ["argoproj.io"]
    resources: [rollouts]
    verbs: [get, list, watch]
  - apiGroups: ["autoscaling"]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: ["autoscaling.k8s.io"]
    resources: [verticalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: ["batch"]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch]
  - apiGroups: ["batch.volcano.sh"]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: ["bitnami.com"]
    resources: [sealedsecrets]
    verbs: [get, list, watch]
  - apiGroups: ["cert-manager.io"]
    resources: [certificates]
    verbs: [get, list, watch]
  - apiGroups: ["certificates.k8s.io"]
    resources: [clustertrustbundles]
    verbs: [get, list, watch]
  - apiGroups: ["elasticsearch.k8s.elastic.co"]
    resources: [elasticsearches]
    verbs: [get, list, watch]
  - apiGroups: ["external-secrets.io"]
    resources: [clusterexternalsecrets, externalsecrets]
    verbs: [get, list, watch]
  - apiGroups: ["isindir.github.com"]
    resources: [sopssecrets]
    verbs: [get, list, watch]
  - apiGroups: ["jobset.x-k8s.io"]
    resources: [jobsets]
    verbs: [get, list, watch]
  - apiGroups: ["k8s.cni.cncf.io"]
    resources: [network-attachment-definitions]
    verbs: [get, list, watch]
  - apiGroups: ["karpenter.sh"]
    resources: [nodepools]
    verbs: [get, list, watch]
  - apiGroups: ["keda.sh"]
    resources: [scaledjobs]
    verbs: [get, list, watch]
  - apiGroups: ["kubeflow.org"]
    resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [get, list, watch]
  - apiGroups: ["leaderworkerset.x-k8s.io"]
    resources: [leaderworkersets]
    verbs: [get, list, watch]
  - apiGroups: ["monitoring.coreos.com"]
    resources: [alertmanagers, prometheuses]
    verbs: [get, list, watch]
  - apiGroups: ["node.k8s.io"]
    resources: [runtimeclasses]
    verbs: [get, list, watch]
  - apiGroups: ["onepassword.com"]
    resources: [onepassworditems]
    verbs: [get, list, watch]
  - apiGroups: ["policy"]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: ["postgresql.cnpg.io"]
    resources: [clusters]
    verbs: [get, list, watch]
  - apiGroups: ["ray.io"]
    resources: [rayclusters, rayjobs, rayservices]
    verbs: [get, list, watch]
  - apiGroups: ["rbac.authorization.k8s.io"]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: [get, list, watch]
  - apiGroups: ["resource.k8s.io"]
    resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [get, list, watch]
  - apiGroups: ["scheduling.k8s.io"]
    resources: [podgroups, priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: ["secrets-store.csi.x-k8s.io"]
    resources: [secretproviderclasses]
    verbs: [get, list, watch]
  - apiGroups: ["secrets.hashicorp.com"]
    resources: [vaultdynamicsecrets, vaultpkisecrets, vaultstaticsecrets]
    verbs: [get, list, watch]
  - apiGroups: ["serving.knative.dev"]
    resources: [services]
    verbs: [get, list, watch]
  - apiGroups: ["storage.k8s.io"]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses]
    verbs: [get, list, watch]
  - apiGroups: ["trust.cert-manager.io"]
    resources: [bundles]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podflight-read
  labels:
    app.kubernetes.io/name: podflight
    app.kubernetes.io/instance: "podflight"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: podflight-read
subjects:
  - kind: ServiceAccount
    name: podflight
    namespace: "podflight"
