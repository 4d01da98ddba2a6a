# yaml-language-server: $schema=../policy-test.schema.json
# An example for each entry of storage-drivers.json. Its name starts with the entry's id.
apiVersion: podflight.io/v1
kind: PolicyTest
policy: default
tests:
  - name: "aws-ebs: a class with the in-tree provisioner needs the CSI driver"
    assumeComplete: true
    cluster:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: { name: standard }
        provisioner: kubernetes.io/aws-ebs
    manifests: [claim-and-pod.yaml]
    expect: { verdict: deny, findings: [missing-csi-driver], message: ebs.csi.aws.com }
  - name: "gce-pd: a class with the in-tree provisioner needs the CSI driver"
    assumeComplete: true
    cluster:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: { name: standard }
        provisioner: kubernetes.io/gce-pd
    manifests: [claim-and-pod.yaml]
    expect: { verdict: deny, findings: [missing-csi-driver], message: pd.csi.storage.gke.io }
  - name: "azure-disk: a class with the in-tree provisioner needs the CSI driver"
    assumeComplete: true
    cluster:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: { name: standard }
        provisioner: kubernetes.io/azure-disk
    manifests: [claim-and-pod.yaml]
    expect: { verdict: deny, findings: [missing-csi-driver], message: disk.csi.azure.com }
  - name: "azure-file: a class with the in-tree provisioner needs the CSI driver"
    assumeComplete: true
    cluster:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: { name: standard }
        provisioner: kubernetes.io/azure-file
    manifests: [claim-and-pod.yaml]
    expect: { verdict: deny, findings: [missing-csi-driver], message: file.csi.azure.com }
  - name: "cinder: a class with the in-tree provisioner needs the CSI driver"
    assumeComplete: true
    cluster:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: { name: standard }
        provisioner: kubernetes.io/cinder
    manifests: [claim-and-pod.yaml]
    expect: { verdict: deny, findings: [missing-csi-driver], message: cinder.csi.openstack.org }
  - name: "vsphere: a class with the in-tree provisioner needs the CSI driver"
    assumeComplete: true
    cluster:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: { name: standard }
        provisioner: kubernetes.io/vsphere-volume
    manifests: [claim-and-pod.yaml]
    expect: { verdict: deny, findings: [missing-csi-driver], message: csi.vsphere.vmware.com }
  - name: "portworx: a class with the in-tree provisioner needs the CSI driver"
    assumeComplete: true
    cluster:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: { name: standard }
        provisioner: kubernetes.io/portworx-volume
      - { apiVersion: v1, kind: Node, metadata: { name: n1 }, status: { nodeInfo: { kubeletVersion: v1.31.0 } } }
    manifests: [claim-and-pod.yaml]
    expect: { verdict: deny, findings: [missing-csi-driver], message: pxd.portworx.com }
