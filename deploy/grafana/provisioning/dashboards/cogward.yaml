apiVersion: 1
providers:
  - name: cogward
    type: file
    options: {path: /etc/grafana/dashboards}
