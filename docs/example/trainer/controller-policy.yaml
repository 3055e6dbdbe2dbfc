# Only training pods may report their progress to the status server.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: status-server
  namespace: kubeflow-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trainer
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              example.com/runs-training: "true"
          podSelector:
            matchLabels:
              jobset.sigs.k8s.io/jobset-name: fine-tune
      ports:
        - port: 10443 # status server
