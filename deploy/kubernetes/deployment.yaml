apiVersion: apps/v1
kind: Deployment
metadata:
  name: bactrian
spec:
  replicas: 3
  selector:
    matchLabels: { app: bactrian }
  template:
    metadata:
      labels: { app: bactrian }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before stopping, then drain_seconds, and some to spare.
      terminationGracePeriodSeconds: 60
      # The sandbox makes namespaces and mounts its own /proc, which the default profiles forbid. So they are
      # lifted below, and the pod gets a user namespace of its own (Kubernetes 1.33 or later).
      hostUsers: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: Unconfined }
        appArmorProfile: { type: Unconfined }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: bactrian }
      containers:
        - name: bactrian
          image: bactrian
          # An empty URL leaves everything to libpq's PG* variables, and keeps the password out of `ps`.
          args: [serve, --listen, "0.0.0.0:8420", --config, /etc/bactrian/bactrian.lua, --state, "postgresql://"]
          envFrom:
            - secretRef: { name: bactrian }
          ports:
            - { name: http, containerPort: 8420 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Lets the Service stop sending requests before the port closes.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            procMount: Unmasked
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: configuration, mountPath: /etc/bactrian, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: configuration
          configMap: { name: bactrian }
        - name: scratch
          emptyDir: {}
