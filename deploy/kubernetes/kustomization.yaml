# kubectl create secret generic askalike --from-literal=ASKALIKE_API_KEY=...
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [settings.yaml, service.yaml, workers.yaml, valkey.yaml]
images:
  - {name: askalike, newName: askalike, newTag: 0.2.0}  # Where you pushed the image.
