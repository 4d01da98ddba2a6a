# The kinds that podflight follows. `npm run generate` writes this file.
- {
    apiGroup: "",
    resources:
      [
        configmaps,
        limitranges,
        namespaces,
        nodes,
        persistentvolumeclaims,
        persistentvolumes,
        pods,
        replicationcontrollers,
        resourcequotas,
        secrets,
        serviceaccounts,
        services,
      ],
  }
- {
    apiGroup: "admissionregistration.k8s.io",
    resources:
      [
        mutatingadmissionpolicies,
        mutatingadmissionpolicybindings,
        mutatingwebhookconfigurations,
        validatingadmissionpolicies,
        validatingadmissionpolicybindings,
        validatingwebhookconfigurations,
      ],
  }
- { apiGroup: "apps", resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets] }
- { apiGroup: "apps.kruise.io", resources: [clonesets, daemonsets, statefulsets] }
- { apiGroup: "apps.openshift.io", resources: [deploymentconfigs] }
- { apiGroup: "argoproj.io", resources: [rollouts] }
- { apiGroup: "autoscaling", resources: [horizontalpodautoscalers] }
- { apiGroup: "autoscaling.k8s.io", resources: [verticalpodautoscalers] }
- { apiGroup: "batch", resources: [cronjobs, jobs] }
- { apiGroup: "batch.volcano.sh", resources: [jobs] }
- { apiGroup: "bitnami.com", resources: [sealedsecrets] }
- { apiGroup: "cert-manager.io", resources: [certificates] }
- { apiGroup: "certificates.k8s.io", resources: [clustertrustbundles] }
- { apiGroup: "elasticsearch.k8s.elastic.co", resources: [elasticsearches] }
- { apiGroup: "external-secrets.io", resources: [clusterexternalsecrets, externalsecrets] }
- { apiGroup: "isindir.github.com", resources: [sopssecrets] }
- { apiGroup: "jobset.x-k8s.io", resources: [jobsets] }
- { apiGroup: "k8s.cni.cncf.io", resources: [network-attachment-definitions] }
- { apiGroup: "karpenter.sh", resources: [nodepools] }
- { apiGroup: "keda.sh", resources: [scaledjobs] }
- { apiGroup: "kubeflow.org", resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs] }
- { apiGroup: "leaderworkerset.x-k8s.io", resources: [leaderworkersets] }
- { apiGroup: "monitoring.coreos.com", resources: [alertmanagers, prometheuses] }
- { apiGroup: "node.k8s.io", resources: [runtimeclasses] }
- { apiGroup: "onepassword.com", resources: [onepassworditems] }
- { apiGroup: "policy", resources: [poddisruptionbudgets] }
- { apiGroup: "postgresql.cnpg.io", resources: [clusters] }
- { apiGroup: "ray.io", resources: [rayclusters, rayjobs, rayservices] }
- { apiGroup: "rbac.authorization.k8s.io", resources: [clusterrolebindings, clusterroles, rolebindings, roles] }
- { apiGroup: "resource.k8s.io", resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices] }
- { apiGroup: "scheduling.k8s.io", resources: [podgroups, priorityclasses] }
- { apiGroup: "secrets-store.csi.x-k8s.io", resources: [secretproviderclasses] }
- { apiGroup: "secrets.hashicorp.com", resources: [vaultdynamicsecrets, vaultpkisecrets, vaultstaticsecrets] }
- { apiGroup: "serving.knative.dev", resources: [services] }
- { apiGroup: "storage.k8s.io", resources: [csidrivers, csinodes, csistoragecapacities, storageclasses] }
- { apiGroup: "trust.cert-manager.io", resources: [bundles] }
