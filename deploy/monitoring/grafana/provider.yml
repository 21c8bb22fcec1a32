apiVersion: 1
providers:
  - name: telescope
    type: file
    options:
      path: /etc/dashboards
