# Opens the ports that the head is known to listen on.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tuning
  namespace: ml
spec:
  podSelector:
    matchLabels:
      ray.io/cluster: tuning
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
      ports:
        - port: 6379 # GCS
        - port: 8265 # dashboard
        - port: 10001 # client
