apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodemark
  namespace: nodemark-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: nodemark
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nodemark
    spec:
      serviceAccountName: nodemark
      # A cluster that manages itself must be able to run the controller that opens its gates.
      tolerations:
        - key: startup-taint.cluster-autoscaler.kubernetes.io/nodemark.example.com
          operator: Exists
        - key: node-role.kubernetes.io/control-plane
          operator: Exists
          effect: NoSchedule
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: nodemark-capi
          args:
            - --webhook-bind-address=:9443
            - --webhook-cert-dir=/etc/nodemark/webhook
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: certificate, mountPath: /etc/nodemark/webhook, readOnly: true}
      volumes:
        - name: certificate
          secret:
            secretName: nodemark-webhook
