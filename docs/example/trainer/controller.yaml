# Kubeflow Trainer: one pod serves the admission webhook, metrics and the status server.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubeflow-trainer-controller-manager
  namespace: kubeflow-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: trainer
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trainer
        app.kubernetes.io/component: manager
    spec:
      containers:
        - name: manager
          image: ghcr.io/kubeflow/trainer/trainer-controller-manager:v2.2.0
          args: [--feature-gates=TrainJobStatus=true]
          ports:
            - { name: webhook, containerPort: 9443 }
            - { name: metrics, containerPort: 8443 }
            - { name: status-server, containerPort: 10443 }
---
apiVersion: v1
kind: Service
metadata:
  name: kubeflow-trainer-controller-manager
  namespace: kubeflow-system
spec:
  selector:
    app.kubernetes.io/name: trainer
  ports:
    - { name: webhook, port: 443, targetPort: webhook }
    - { name: metrics, port: 8443, targetPort: metrics }
    - { name: status-server, port: 10443, targetPort: status-server }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validator.trainer.kubeflow.org
webhooks:
  - name: validator.trainjob.trainer.kubeflow.org
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service:
        name: kubeflow-trainer-controller-manager
        namespace: kubeflow-system
        path: /validate-trainer-kubeflow-org-v1alpha1-trainjob
    rules:
      - apiGroups: [trainer.kubeflow.org]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]
        resources: [trainjobs]
