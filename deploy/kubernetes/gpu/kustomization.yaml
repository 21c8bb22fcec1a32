apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
images:
  - { name: telescope, newTag: cuda }
configMapGenerator:
  - name: telescope
    behavior: merge
    literals:
      - TELESCOPE_DEVICE=cuda # not auto, so that a missing GPU is an error
      - TELESCOPE_WINDOW_SIZE=1024
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: telescope
      spec:
        strategy:
          rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } # there may be no spare GPU
        template:
          spec:
            tolerations:
              - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
            containers:
              - name: telescope
                resources:
                  limits: { nvidia.com/gpu: 1 }
