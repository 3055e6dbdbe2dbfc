# Keeps strangers out of the analytics cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: analytics
  namespace: ml
spec:
  podSelector:
    matchLabels:
      ray.io/cluster: analytics
  policyTypes: [Ingress]
  ingress:
    # Ray nodes talk to each other on any port.
    - from:
        - podSelector:
            matchLabels:
              ray.io/cluster: analytics
