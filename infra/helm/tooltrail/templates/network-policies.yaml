{{- $peers := .Values.networkPolicy }}
{{- if $peers.enabled }}
{{- range $role, $_ := .Values.roles }}
{{- $it := list $ $role }}
{{- $settings := include "tooltrail.settings" $it | fromYaml }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tooltrail.roleMetadata" $it | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tooltrail.roleLabels" $it | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: {{ toJson $peers.from }}
      ports:
        - port: 4318
        {{- if eq $role "ingest" }}
        - port: 4317
        {{- end }}
  egress:
    - to: {{ toJson $peers.dns }}
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- with $settings.kafka }}
    - to: {{ toJson $peers.kafka }}
      ports:
        {{- range regexFindAll ":[0-9]+(,|$)" (join "," .brokers) -1 | join "" | replace "," "" | splitList ":" | compact | uniq }}
        - port: {{ . }}
        {{- else }}
        {{- fail "Give each of settings.kafka.brokers as HOST:PORT." }}
        {{- end }}
    {{- end }}
    {{- range $system := list "clickhouse" "forward" }}
    {{- with get $settings $system }}
    - to: {{ get $peers $system | toJson }}
      ports:
        - port: {{ include "tooltrail.portOf" .url }}
    {{- end }}
    {{- end }}
    {{- with $settings.oidc }}
    - to: {{ toJson $peers.oidc }}
      ports:
        - port: {{ include "tooltrail.portOf" (required "Set settings.oidc.issuer." .issuer) }}
    {{- end }}
    {{- if has "TOOLTRAIL_LEDGER_WEBHOOK_URL" (include "tooltrail.secretKeys" $it | fromYamlArray) }}
    - to: {{ toJson $peers.webhook }}
      ports:
        - port: {{ $peers.webhookPort }}
    {{- end }}
{{- end }}
{{- end }}
