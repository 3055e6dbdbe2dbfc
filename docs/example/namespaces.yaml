apiVersion: v1
kind: Namespace
metadata:
  name: ml
---
apiVersion: v1
kind: Namespace
metadata:
  name: research
---
apiVersion: v1
kind: Namespace
metadata:
  name: kubeflow-system
