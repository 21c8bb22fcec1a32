# Scales on the group's lag. Needs KEDA in the cluster, and the Secret of the login component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scaling.yaml]
