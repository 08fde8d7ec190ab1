# kubectl apply -k deploy/kubernetes
# NOT RUN ON A CLUSTER. docs/deployment.md says what was checked, and which secret to create first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
images:
  - name: bactrian
    newName: registry.example.com/bactrian
    newTag: 0.1.0
# Its name holds a hash, so a change of configuration replaces the pods.
configMapGenerator:
  - name: bactrian
    files:
      - bactrian.lua
      # The MCP tools that were accepted. `bactrian trust`, in this folder, writes it.
      - bactrian.lock
