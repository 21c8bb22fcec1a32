apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml]
configMapGenerator:
  - name: telescope
    literals:
      - TELESCOPE_BOOTSTRAP_SERVERS=kafka:9092 # list several, with commas
      - TELESCOPE_INPUT_TOPIC=posts
      - TELESCOPE_GROUP_ID=telescope
      - TELESCOPE_DRAIN_SECONDS=60
