apiVersion: apps/v1
kind: Deployment
metadata:
  name: perfledger-server
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: perfledger-server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: perfledger-server
    spec:
      containers:
        - name: perfledger
          image: perfledger
          args: [serve, --listen, "0.0.0.0:8000", --workers, "0", --log-json]
          ports:
            - {name: http, containerPort: 8000}
          # A migration runs before the port opens.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          # Buildbot never retries, so the pod leaves the Service before it stops listening.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: perfledger
spec:
  selector:
    app.kubernetes.io/name: perfledger-server
  ports:
    - {name: http, port: 80, targetPort: http}
