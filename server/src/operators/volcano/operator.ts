import { ANY } from '../../manifests/placeholders';

export const VOLCANO = {
  id: 'volcano',
  name: 'Volcano',
  operator: {
    image: /\bvc-(controller-manager|scheduler|webhook-manager)\b/,
    sometimes: { app: `volcano-${ANY}` },
  },
};

export const JOB_NAME = 'volcano.sh/job-name';
export const JOB_NAMESPACE = 'volcano.sh/job-namespace';
export const TASK_NAME = 'volcano.sh/task-spec';
