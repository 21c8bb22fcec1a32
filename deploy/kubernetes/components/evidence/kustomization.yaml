# The topic that the service writes and `watch` reads, and where a post has its author.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: telescope
    behavior: merge
    literals:
      - TELESCOPE_EVIDENCE_TOPIC=mgt-evidence
      - TELESCOPE_AUTHOR_FIELD=author
