apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodemark-operator
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: nodemark-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nodemark-operator
    spec:
      serviceAccountName: nodemark-operator
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        # The first toleration that matches counts, so the pod still leaves a Node that is dead.
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
        # The operator must run behind the gate that it lifts, and under any taint that it sets,
        # or it could not take that taint back.
        - operator: Exists
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: nodemark-operator
          args:
            - --gate=nodemark.example.com/profiles-pending:NoSchedule
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
