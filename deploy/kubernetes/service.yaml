apiVersion: v1
kind: Service
metadata:
  name: bactrian
spec:
  selector: { app: bactrian }
  ports:
    - { name: http, port: 8420, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bactrian
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: bactrian }
