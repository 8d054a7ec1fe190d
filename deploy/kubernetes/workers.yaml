apiVersion: apps/v1
kind: Deployment
metadata: {name: askalike-worker}
spec:
  replicas: 2
  selector:
    matchLabels: {app: askalike, role: worker}
  template:
    metadata:
      labels: {app: askalike, role: worker}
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
        - name: worker
          image: askalike
          args: [worker]
          envFrom: [{configMapRef: {name: askalike}}, {secretRef: {name: askalike}}]
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 6Gi}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: askalike-scheduler}
spec:
  replicas: 1
  selector:
    matchLabels: {app: askalike, role: scheduler}
  template:
    metadata:
      labels: {app: askalike, role: scheduler}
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
        - name: scheduler
          image: askalike
          args: [scheduler]
          envFrom: [{configMapRef: {name: askalike}}, {secretRef: {name: askalike}}]
          resources:
            requests: {cpu: 10m, memory: 192Mi}
            limits: {memory: 512Mi}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
