# `telescope serve`, in the pod of `base`. It needs a Secret `telescope-api` with the key token.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, service.yaml] # or ../gpu
nameSuffix: -api
labels:
  - pairs: { app.kubernetes.io/name: telescope-api }
    includeSelectors: true
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: telescope
      spec:
        replicas: 2 # callers wait for an answer, so one stays up while the other loads
        template:
          spec:
            terminationGracePeriodSeconds: 75 # the pause, the drain, and five seconds to close
            containers:
              - name: telescope
                args: [serve]
                env:
                  - name: TELESCOPE_API_TOKEN
                    valueFrom:
                      secretKeyRef: { name: telescope-api, key: token }
                lifecycle:
                  # The Service still sends requests for a moment after a pod is told to stop.
                  preStop:
                    exec: { command: [sleep, "5"] }
