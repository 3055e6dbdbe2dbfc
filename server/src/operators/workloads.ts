import { makeAddedLabels, readLabels, toLabelMap, type Label, type LabelMap } from '../kubernetes/labels';
import { readLabelSelector, readSelector } from '../kubernetes/selector';
import type { Field } from '../manifests/field';
import { HASH, INDEX, TIME } from '../manifests/placeholders';
import type { Resource } from '../manifests/resource';
import { assumeIfUnknown } from '../manifests/unknown';
import { mayExceedOne, type PodDraft } from '../model/pod-groups';
import type { Adapter } from './system';

export const JOB_NAME_LABEL = 'batch.kubernetes.io/job-name';

/** The labels that the Job controller adds to pods. */
export function listJobLabels(jobName: string, { indexed = false } = {}): Label[] {
  return makeAddedLabels('the Job controller', {
    [JOB_NAME_LABEL]: jobName,
    'job-name': jobName,
    'batch.kubernetes.io/controller-uid': HASH,
    'controller-uid': HASH,
    'batch.kubernetes.io/job-completion-index': indexed ? INDEX : undefined,
  });
}

export function listStatefulSetLabels(name: string): Label[] {
  return makeAddedLabels('the StatefulSet controller', {
    'statefulset.kubernetes.io/pod-name': `${name}-${INDEX}`,
    'apps.kubernetes.io/pod-index': INDEX,
    'controller-revision-hash': HASH,
  });
}

/** Whether a Job has `manualSelector`. If that is templated, a written `selector` decides, as each needs the other. */
export function hasManualSelector(spec: Field): boolean {
  return assumeIfUnknown(spec.get('manualSelector').boolean(), spec.get('selector').exists) ?? false;
}

function readSelectedLabels(spec: Field): LabelMap {
  return toLabelMap(readLabels(spec.get('selector', 'matchLabels')));
}

/** Makes the adapter for a workload that keeps copies of one template running. */
function makeControllerAdapter(added: (resource: Resource) => Label[]): Adapter {
  return (resource, { pods }) => {
    const spec = resource.root.get('spec');
    const replicated = resource.kind === 'DaemonSet' || mayExceedOne(spec.get('replicas'));
    const identity = { owner: readSelectedLabels(spec) };
    const ownSelector = (resource.group === 'apps' ? readSelector : readLabelSelector)(spec.get('selector'));
    return {
      pods: [pods({ template: spec.get('template'), overrides: added(resource), identity, replicated })],
      ownSelector,
    };
  };
}

function draftJobPods(spec: Field, jobName: string): PodDraft {
  const isManual = hasManualSelector(spec);
  const labels = listJobLabels(jobName, { indexed: spec.get('completionMode').text() === 'Indexed' });
  return {
    template: spec.get('template'),
    overrides: isManual ? labels.filter(({ value }) => value === INDEX) : labels,
    identity: { owner: isManual ? readSelectedLabels(spec) : { [JOB_NAME_LABEL]: jobName } },
    replicated: mayExceedOne(spec.get('parallelism')),
    runsToCompletion: true,
  };
}

const predictJob: Adapter = ({ root, name }, { pods }) => {
  const spec = root.get('spec');
  const ownSelector = hasManualSelector(spec) ? readSelector(spec.get('selector')) : undefined;
  return { pods: [pods(draftJobPods(spec, name))], ownSelector };
};

const predictCronJob: Adapter = ({ root, name }, { pods }) => {
  const jobTemplate = root.get('spec', 'jobTemplate');
  const parents = { 'the Job template': jobTemplate.get('metadata', 'labels') };
  return { pods: [pods({ ...draftJobPods(jobTemplate.get('spec'), `${name}-${TIME}`), parents })] };
};

const predictPod: Adapter = ({ root }, { pods }) => {
  const runsToCompletion = ['Never', 'OnFailure'].includes(root.get('spec', 'restartPolicy').text() ?? '');
  return { pods: [pods({ template: root, identity: { owner: {} }, replicated: false, runsToCompletion })] };
};

export const WORKLOAD_KINDS: Readonly<Record<string, Adapter>> = {
  Pod: predictPod,
  ReplicationController: makeControllerAdapter(() => []),
  'ReplicaSet.apps': makeControllerAdapter(() => []),
  'Deployment.apps': makeControllerAdapter(() =>
    makeAddedLabels('the Deployment controller', { 'pod-template-hash': HASH }),
  ),
  'StatefulSet.apps': makeControllerAdapter(({ name }) => listStatefulSetLabels(name)),
  'DaemonSet.apps': makeControllerAdapter(() =>
    makeAddedLabels('the DaemonSet controller', { 'controller-revision-hash': HASH, 'pod-template-generation': INDEX }),
  ),
  'Job.batch': predictJob,
  'CronJob.batch': predictCronJob,
};
