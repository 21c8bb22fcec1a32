apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: telescope
spec:
  scaleTargetRef: { name: telescope }
  minReplicaCount: 1
  maxReplicaCount: 6
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # A new pod loads its models before it helps, and each change is a rebalance.
        scaleUp: { stabilizationWindowSeconds: 120 }
        scaleDown: { stabilizationWindowSeconds: 600 }
  triggers:
    - type: kafka
      authenticationRef: { name: telescope-kafka }
      metadata:
        bootstrapServersFromEnv: TELESCOPE_BOOTSTRAP_SERVERS
        consumerGroupFromEnv: TELESCOPE_GROUP_ID
        offsetResetPolicy: earliest
        lagThreshold: "500" # about a minute of one instance's work
        sasl: scram_sha512
        tls: enable
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: telescope-kafka
spec:
  secretTargetRef:
    - { parameter: username, name: telescope-kafka, key: username }
    - { parameter: password, name: telescope-kafka, key: password }
    - { parameter: ca, name: telescope-kafka, key: ca.crt }
