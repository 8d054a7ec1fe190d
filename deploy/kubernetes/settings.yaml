apiVersion: v1
kind: ConfigMap
metadata: {name: askalike}
data:
  ASKALIKE_STORE: http://opensearch:9200  # Your cluster. Its credentials go in the secret.
  ASKALIKE_BROKER: redis://askalike-valkey:6379
