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
{{- if or (contains "@" $values.settings.clickhouse.url) (regexMatch "(?i)\"(\\w*(password|token|key)|headers)\":" (toJson $values.settings)) }}
{{- fail "settings go into a ConfigMap, so they may hold no secret. Put it in the Secret." }}
{{- end }}
{{- $settings := deepCopy $values.settings }}
{{- range get (dict "ingest" (list "clickhouse") "writer" (list "forward") "api" (list "kafka" "forward")) $role }}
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
{{- if ne (last .) "writer" }}{{ $keys = concat $keys (list "TOOLTRAIL_INGEST_KEY" "TOOLTRAIL_MASK_KEY") }}{{ end }}
{{- if eq (last .) "api" }}{{ $keys = append $keys "TOOLTRAIL_TOKEN" }}{{ end }}
{{- if $settings.clickhouse }}{{ $keys = append $keys "TOOLTRAIL_CLICKHOUSE_PASSWORD" }}{{ end }}
{{- range (first .).Values.secret.extraKeys }}
{{- if hasKey $settings (index (splitList "_" .) 1 | lower) }}{{ $keys = append $keys . }}{{ end }}
{{- end }}
{{- toYaml $keys }}
{{- end }}

{{/* Takes a URL. */}}
{{- define "tooltrail.portOf" -}}
{{- $url := urlParse . }}
{{- regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "https" | ternary 443 80) }}
{{- end }}
