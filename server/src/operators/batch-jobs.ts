import { defineFamilies } from './described/family';
import type { System } from './system';
import { JOB_NAME_LABEL } from './workloads';

const BATCH = { id: 'batch', name: 'Kubernetes' };
const [JOB, CRON_JOB] = ['Job.batch', 'CronJob.batch'];

/** Says which of Kubernetes' own kinds are jobs. Their pods are predicted in `workloads.ts`. */
export const batchJobs: System = {
  ...BATCH,
  kinds: {},
  jobTypes: [JOB, CRON_JOB],
  families: defineFamilies(
    BATCH,
    { kind: JOB, labels: { [JOB_NAME_LABEL]: '$(name)' }, pods: { job: {} } },
    {
      alsoFor: [CRON_JOB],
      caveat: 'They also cover the Jobs that CronJobs and operators create, and admit no traffic between pods.',
    },
  ),
};
