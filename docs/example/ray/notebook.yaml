apiVersion: apps/v1
kind: Deployment
metadata:
  name: notebook
  namespace: ml
spec:
  selector:
    matchLabels:
      app: notebook
  template:
    metadata:
      labels:
        app: notebook
    spec:
      containers:
        - name: jupyter
          image: quay.io/jupyter/scipy-notebook:python-3.12
          env:
            # KubeRay derives this Service from the RayCluster in analytics.yaml.
            - name: RAY_ADDRESS
              value: ray://analytics-head-svc:10001
