{{- range $role, $options := .Values.roles }}
{{- $it := list $ $role }}
{{- $settings := include "tooltrail.settings" $it }}
{{- $secretKeys := include "tooltrail.secretKeys" $it | fromYamlArray }}
{{- $claim := and (ne $role "ingest") $.Values.checkpoints.claimName }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tooltrail.roleMetadata" $it | nindent 2 }}
data:
  tooltrail.yaml: | {{- $settings | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tooltrail.roleMetadata" $it | nindent 2 }}
spec:
  replicas: {{ $options.replicas }}
  selector:
    matchLabels: {{- include "tooltrail.roleLabels" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tooltrail.roleLabels" $it | nindent 8 }}
      annotations: {{- merge (dict "checksum/settings" (sha256sum $settings)) $.Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "tooltrail.roleLabels" $it | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: tooltrail
          {{- with $.Values.image }}
          image: "{{ required "Set image.repository." .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
          {{- end }}
          env:
            - { name: TOOLTRAIL_CONFIG, value: /etc/tooltrail/settings/tooltrail.yaml }
            - { name: TOOLTRAIL_ROLES, value: {{ $role }} }
            - { name: TOOLTRAIL_HOST, value: 0.0.0.0 }
            - { name: TOOLTRAIL_PORT, value: "4318" }
            - { name: TOOLTRAIL_GRPC_PORT, value: {{ eq $role "ingest" | ternary "4317" "off" | quote }} }
            {{- range $secretKeys }}
            - { name: {{ . }}_FILE, value: /etc/tooltrail/secrets/{{ . }} }
            {{- end }}
            {{- if $claim }}
            - { name: TOOLTRAIL_LEDGER_CHECKPOINT_DIR, value: /var/lib/tooltrail-checkpoints }
            {{- end }}
            {{- if eq $role "api" }}
            - name: TOOLTRAIL_LEDGER_PUBLIC_KEY
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secret.name | quote }}, key: TOOLTRAIL_LEDGER_PUBLIC_KEY }
            {{- end }}
          ports:
            - { name: http, containerPort: 4318 }
            {{- if eq $role "ingest" }}
            - { name: grpc, containerPort: 4317 }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          # Traffic arrives until every node has heard that the pod is going.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          resources: {{- toYaml $options.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/tooltrail/settings, readOnly: true }
            - { name: secrets, mountPath: /etc/tooltrail/secrets, readOnly: true }
            - { name: state, mountPath: /var/lib/tooltrail }
            {{- if $claim }}
            - { name: checkpoints, mountPath: /var/lib/tooltrail-checkpoints, readOnly: {{ eq $role "api" }} }
            {{- end }}
      volumes:
        - name: settings
          configMap: { name: {{ include "tooltrail.name" $ }}-{{ $role }} }
        - name: secrets
          secret:
            secretName: {{ required "Set secret.name." $.Values.secret.name | quote }}
            defaultMode: 288 # 0440
            items:
              {{- range $secretKeys }}
              - { key: {{ . }}, path: {{ . }} }
              {{- end }}
        - name: state
          emptyDir: { sizeLimit: 1Gi }
        {{- with $claim }}
        - name: checkpoints
          persistentVolumeClaim: { claimName: {{ quote . }} }
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "tooltrail.roleMetadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "tooltrail.roleLabels" $it | nindent 6 }}
{{- end }}
