# The controller and its webhook, for a management cluster that has Cluster API
# and the cert-manager that clusterctl installs with it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac/management.yaml
  - deployment.yaml
  - webhook.yaml
  - certificate.yaml
# No image is published. Build ../Dockerfile, and put your image's name here.
images:
  - name: nodemark-capi
    newName: nodemark-capi
    newTag: dev
