# SCRAM over TLS, from a Secret `telescope-kafka` with the keys username, password and ca.crt.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: telescope
    behavior: merge
    literals:
      - TELESCOPE_KAFKA__SECURITY_PROTOCOL=SASL_SSL
      - TELESCOPE_KAFKA__SASL_MECHANISM=SCRAM-SHA-512
      - TELESCOPE_KAFKA__SSL_CAFILE=/etc/kafka/ca.crt
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: telescope
      spec:
        template:
          spec:
            containers:
              - name: telescope
                env:
                  - name: TELESCOPE_KAFKA__SASL_PLAIN_USERNAME
                    valueFrom:
                      secretKeyRef: { name: telescope-kafka, key: username }
                  - name: TELESCOPE_KAFKA__SASL_PLAIN_PASSWORD
                    valueFrom:
                      secretKeyRef: { name: telescope-kafka, key: password }
                volumeMounts:
                  - { name: kafka-ca, mountPath: /etc/kafka, readOnly: true }
            volumes:
              - name: kafka-ca
                secret:
                  secretName: telescope-kafka
                  items: [{ key: ca.crt, path: ca.crt }]
