{{- define "tooltrail.name" -}}
{{ (contains "tooltrail" .Release.Name) | ternary .Release.Name (printf "%s-tooltrail" .Release.Name) | trunc 56 | trimSuffix "-" }}
{{- end }}

{{- define "tooltrail.labels" -}}
app.kubernetes.io/name: tooltrail
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The rest take a list of the root context and a role. */}}

{{- define "tooltrail.roleLabels" -}}
{{ include "tooltrail.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "tooltrail.roleMetadata" -}}
name: {{ include "tooltrail.name" (first .) }}-{{ last . }}
labels: {{- include "tooltrail.roleLabels" . | nindent 2 }}
{{- end }}

{{/* A role is told only of the systems that it talks to. Its secrets and its egress follow from that. */}}
{{- define "tooltrail.settings" -}}
{{- $values := (first .).Values }}
{{- $role := last . }}
{{- if not $values.settings.kafka.brokers }}{{ fail "Set settings.kafka.brokers." }}{{ end }}
{{- if not $values.settings.clickhouse.url }}{{ fail "Set settings.clickhouse.url." }}{{ end }}
{{- if or (contains "@" $values.settings.clickhouse.url) (regexMatch "(?i)\"(\\w*(password|token|key|secret)|headers|webhookUrl)\":" (toJson $values.settings)) }}
{{- fail "settings go into a ConfigMap, so they may hold no secret. Put it in the Secret." }}
{{- end }}
{{- if $values.settings.tls }}{{ fail "TLS ends at the ingress. Remove settings.tls, and set ingress.tlsSecret." }}{{ end }}
{{- if not (or $values.checkpoints.claimName (has "TOOLTRAIL_LEDGER_WEBHOOK_URL" $values.secret.extraKeys)) }}
{{- fail "Checkpoints must outlive the pods. Set checkpoints.claimName, or add TOOLTRAIL_LEDGER_WEBHOOK_URL to secret.extraKeys." }}
{{- end }}
{{- $settings := deepCopy $values.settings }}
{{- range get (dict "ingest" (list "clickhouse" "oidc" "ledger") "writer" (list "forward" "oidc") "api" (list "forward")) $role }}
{{- $_ := unset $settings . }}
{{- end }}
{{- if and $values.ingress.host (not $settings.publicUrl) }}
{{- $_ := set $settings "publicUrl" (printf "https://%s" $values.ingress.host) }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{- define "tooltrail.secretKeys" -}}
{{- $settings := include "tooltrail.settings" . | fromYaml }}
{{- $keys := list "TOOLTRAIL_METRICS_TOKEN" }}
{{- if ne (last .) "writer" }}{{ $keys = concat $keys (list "TOOLTRAIL_INGEST_KEY" "TOOLTRAIL_MASK_KEY" "TOOLTRAIL_ACCESS_KEY") }}{{ end }}
{{- if eq (last .) "writer" }}{{ $keys = append $keys "TOOLTRAIL_LEDGER_SIGNING_KEY" }}{{ end }}
{{- if eq (last .) "api" }}{{ $keys = append $keys "TOOLTRAIL_TOKEN" }}{{ end }}
{{- if $settings.clickhouse }}{{ $keys = append $keys "TOOLTRAIL_CLICKHOUSE_PASSWORD" }}{{ end }}
{{- $isWriter := eq (last .) "writer" }}
{{- range (first .).Values.secret.extraKeys }}
{{- $section := index (splitList "_" .) 1 | lower }}
{{- if eq $section "ledger" | ternary $isWriter (hasKey $settings $section) }}{{ $keys = append $keys . }}{{ end }}
{{- end }}
{{- toYaml $keys }}
{{- end }}

{{/* Takes a URL. */}}
{{- define "tooltrail.portOf" -}}
{{- $url := urlParse . }}
{{- regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "https" | ternary 443 80) }}
{{- end }}
