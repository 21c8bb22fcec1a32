apiVersion: v1
kind: Service
metadata:
  name: telescope
spec:
  selector: { app.kubernetes.io/name: telescope }
  ports:
    - { name: http, port: 80, targetPort: http }
