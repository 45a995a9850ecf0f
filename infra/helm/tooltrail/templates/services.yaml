{{- range $role := list "ingest" "api" }}
---
apiVersion: v1
kind: Service
metadata: {{- include "tooltrail.roleMetadata" (list $ $role) | nindent 2 }}
spec:
  selector: {{- include "tooltrail.roleLabels" (list $ $role) | nindent 4 }}
  ports:
    - { name: http, port: 4318, targetPort: http, appProtocol: http }
    {{- if eq $role "ingest" }}
    - { name: grpc, port: 4317, targetPort: grpc, appProtocol: kubernetes.io/h2c }
    {{- end }}
{{- end }}
