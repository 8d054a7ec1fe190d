apiVersion: apps/v1
kind: Deployment
metadata: {name: askalike-service}
spec:
  replicas: 2
  selector:
    matchLabels: {app: askalike, role: service}
  template:
    metadata:
      labels: {app: askalike, role: service}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
        - name: service
          image: askalike
          args: [serve, --host, 0.0.0.0, --port, "8000", --workers, "1"]  # Scale by replicas.
          envFrom: [{configMapRef: {name: askalike}}, {secretRef: {name: askalike}}]
          ports: [{containerPort: 8000}]
          startupProbe:
            httpGet: {path: /health, port: 8000}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health, port: 8000}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /ready, port: 8000}
            timeoutSeconds: 10
          lifecycle:
            preStop:  # Until no more requests are routed here.
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata: {name: askalike}
spec:
  selector: {app: askalike, role: service}
  ports: [{port: 8000}]
