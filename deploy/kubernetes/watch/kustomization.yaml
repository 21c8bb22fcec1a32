# `telescope watch`, in the pod of `base`. The service needs the evidence component too.
# For a queue of cases, add TELESCOPE_REVIEW_TOPIC and TELESCOPE_REVIEWS_PER_DAY to its ConfigMap.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
components: [../components/evidence] # and ../components/login, if the service has it
nameSuffix: -watch
labels:
  - pairs: { app.kubernetes.io/name: telescope-watch }
    includeSelectors: true
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: telescope
      spec:
        template:
          metadata:
            annotations: { prometheus.io/port: "9465" }
          spec:
            containers:
              - name: telescope
                args: [watch]
                ports:
                  - { containerPort: 9464, $patch: delete }
                  - { name: http, containerPort: 9465 }
                resources:
                  requests: { cpu: "1", memory: 512Mi }
                  limits: { memory: 1Gi }
                volumeMounts:
                  - { mountPath: /models, $patch: delete }
                  - { name: state, mountPath: /state }
            volumes:
              - { name: models, $patch: delete }
              - { name: state, emptyDir: {} } # a new pod rebuilds it from Kafka
