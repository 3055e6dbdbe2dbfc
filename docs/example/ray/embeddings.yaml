# No policy protects this cluster yet: run "JobNet: Generate Network Policy" here.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: embeddings
  namespace: ml
spec:
  rayVersion: "2.52.0"
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.52.0
  workerGroupSpecs:
    - groupName: gpu
      replicas: 4
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.52.0-gpu
