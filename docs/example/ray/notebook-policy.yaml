# People reach the notebook with `kubectl port-forward`, so no pod needs to.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: notebook
  namespace: ml
spec:
  podSelector:
    matchLabels:
      app: notbook
  policyTypes: [Ingress]
