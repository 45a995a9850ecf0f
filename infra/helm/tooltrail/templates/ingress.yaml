{{- with .Values.ingress }}
{{- if .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "tooltrail.name" $ }}
  labels: {{- include "tooltrail.labels" $ | nindent 4 }}
  {{- /* That controller's own limit of 1 MB would refuse batches, which senders then drop. */}}
  annotations: {{- merge (deepCopy .annotations) (dict "nginx.ingress.kubernetes.io/proxy-body-size" "20m") | toYaml | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote .host }}]
      {{- with .tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          {{- range $path, $role := dict "/" "api" "/v1" "ingest" }}
          - path: {{ $path }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "tooltrail.name" $ }}-{{ $role }}
                port: { name: http }
          {{- end }}
{{- end }}
{{- end }}
