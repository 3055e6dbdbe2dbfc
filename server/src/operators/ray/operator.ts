import { ANY } from '../../manifests/placeholders';

export const KUBERAY = {
  id: 'kuberay',
  name: 'KubeRay',
  operator: {
    image: /kuberay\/operator\b/,
    labels: { 'app.kubernetes.io/component': 'kuberay-operator' },
    sometimes: { 'app.kubernetes.io/name': ANY, 'app.kubernetes.io/instance': ANY },
  },
};
