apiVersion: apps/v1
kind: Deployment
metadata:
  name: telescope
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: telescope }
  template:
    metadata:
      labels: { app.kubernetes.io/name: telescope }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      terminationGracePeriodSeconds: 70 # the drain, and five seconds to close
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: telescope
          image: telescope:cpu
          envFrom:
            - configMapRef: { name: telescope }
          env:
            - name: OMP_NUM_THREADS # or torch counts the node's cores, not the pod's
              valueFrom:
                resourceFieldRef: { resource: requests.cpu }
          ports:
            - { name: http, containerPort: 9464 }
          # /healthz passes while the models load; this bounds that at fifteen minutes.
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 90
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 8Gi } # a reload holds two profiles for a moment
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: models, mountPath: /models }
            - { name: scratch, mountPath: /tmp, subPath: tmp }
            - { name: scratch, mountPath: /home/telescope, subPath: home }
      volumes:
        - { name: models, emptyDir: {} }
        - { name: scratch, emptyDir: {} }
