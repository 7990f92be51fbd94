# The server and its workers. PostgreSQL, the bucket and the Secret `perfledger` are yours: see docs/operating.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - server.yaml
  - worker.yaml
patches:
  - path: pod.yaml
    target:
      kind: Deployment
images:
  - name: perfledger
    newName: registry.example.org/perfledger
    newTag: 0.1.0
