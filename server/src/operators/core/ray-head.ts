import type { Listener } from '../../model/endpoints';

/** The servers of a Ray head, whichever operator runs it. */
export const RAY_HEAD = {
  client: { name: 'Ray Client', purpose: 'client', scheme: 'ray', runsCode: true },
  dashboard: { name: 'the Ray dashboard', purpose: 'client', runsCode: true },
  gcs: { name: 'the Ray GCS', purpose: 'internal', runsCode: true },
} as const satisfies Record<string, Omit<Listener, 'port'>>;
