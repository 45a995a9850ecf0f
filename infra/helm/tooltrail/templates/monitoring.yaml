{{- $labels := merge (include "tooltrail.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "tooltrail.name" . }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  # Makes the job "tooltrail", which the alerts expect.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "tooltrail.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      authorization:
        credentials: { name: {{ quote .Values.secret.name }}, key: TOOLTRAIL_METRICS_TOKEN }
{{- end }}
{{- with .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "tooltrail.name" $ }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- . | nindent 2 }}
{{- end }}
