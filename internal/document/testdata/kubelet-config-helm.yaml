kind: KubeletConfiguration
registerWithTaints:
{{- if .Values.agent }}
  - key: agent
    effect: NoExecute
{{- end }}
maxPods: {{ .Values.maxPods }}
