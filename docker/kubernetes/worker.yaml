apiVersion: apps/v1
kind: Deployment
metadata:
  name: perfledger-worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: perfledger-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: perfledger-worker
    spec:
      containers:
        - name: perfledger
          image: perfledger
          args: [worker, --jobs, "1", --log-json]
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 8Gi}
