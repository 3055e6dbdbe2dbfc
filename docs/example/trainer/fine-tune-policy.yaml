# Training pods accept connections from each other, and from nobody else.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fine-tune
  namespace: research
spec:
  podSelector:
    matchLabels:
      trainer.kubeflow.org/trainjob-ancestor-step: trainer
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              jobset.sigs.k8s.io/jobset-name: fine-tune
