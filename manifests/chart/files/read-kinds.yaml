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
        validatingwebhookconfigurations,
      ],
  }
- { apiGroup: "apps", resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets] }
- { apiGroup: "autoscaling", resources: [horizontalpodautoscalers] }
- { apiGroup: "autoscaling.k8s.io", resources: [verticalpodautoscalers] }
- { apiGroup: "batch", resources: [cronjobs, jobs] }
- { apiGroup: "bitnami.com", resources: [sealedsecrets] }
- { apiGroup: "cert-manager.io", resources: [certificates] }
- { apiGroup: "certificates.k8s.io", resources: [clustertrustbundles] }
- { apiGroup: "external-secrets.io", resources: [clusterexternalsecrets, externalsecrets] }
- { apiGroup: "isindir.github.com", resources: [sopssecrets] }
- { apiGroup: "k8s.cni.cncf.io", resources: [network-attachment-definitions] }
- { apiGroup: "karpenter.sh", resources: [nodepools] }
- { apiGroup: "node.k8s.io", resources: [runtimeclasses] }
- { apiGroup: "onepassword.com", resources: [onepassworditems] }
- { apiGroup: "policy", resources: [poddisruptionbudgets] }
- { apiGroup: "rbac.authorization.k8s.io", resources: [clusterrolebindings, clusterroles, rolebindings, roles] }
- { apiGroup: "scheduling.k8s.io", resources: [podgroups, priorityclasses] }
- { apiGroup: "secrets-store.csi.x-k8s.io", resources: [secretproviderclasses] }
- { apiGroup: "secrets.hashicorp.com", resources: [vaultdynamicsecrets, vaultpkisecrets, vaultstaticsecrets] }
- { apiGroup: "storage.k8s.io", resources: [csidrivers, csinodes, storageclasses] }
- { apiGroup: "trust.cert-manager.io", resources: [bundles] }
