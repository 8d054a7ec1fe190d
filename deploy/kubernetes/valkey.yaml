apiVersion: apps/v1
kind: Deployment
metadata: {name: askalike-valkey}
spec:
  replicas: 1
  selector:
    matchLabels: {app: askalike, role: valkey}
  template:
    metadata:
      labels: {app: askalike, role: valkey}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile: {type: RuntimeDefault}
      volumes: [{name: tmp, emptyDir: {}}]
      containers:
        - name: valkey
          image: valkey/valkey:8-alpine
          args: [valkey-server, --save, ""]  # Jobs are in the store: there is nothing to keep.
          ports: [{containerPort: 6379}]
          livenessProbe:
            tcpSocket: {port: 6379}
          readinessProbe:
            exec: {command: [valkey-cli, ping]}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata: {name: askalike-valkey}
spec:
  selector: {app: askalike, role: valkey}
  ports: [{port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: askalike-valkey}
spec:
  podSelector:
    matchLabels: {app: askalike, role: valkey}
  ingress:
    - from: [{podSelector: {matchLabels: {app: askalike}}}]
