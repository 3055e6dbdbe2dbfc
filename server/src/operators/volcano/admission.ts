/** What needs Volcano's webhooks. */
import { getNameSpan } from '../../manifests/resource';
import type { Admission, ServerSigns, WebhookNeed } from '../../model/admission/needs';
import { makeCreationRequest, makePodCreationRequest } from '../../model/admission/requests';
import type { PodGroup } from '../../model/endpoints';
import type { Subject } from '../../model/model';
import type { Objects } from '../../model/objects';
import { predictAdmissionServer } from './admission-server';
import { JOB_NAME } from './operator';

const SERVER: ServerSigns = { pattern: /volcano|\bvc-webhook-manager\b/, jobLabel: JOB_NAME };

const BY_SCHEDULER = {
  title: 'Select pods by their scheduler instead',
  name: 'scheduled-by-volcano',
  expression: "object.spec.schedulerName == 'volcano'",
};

export function predictVolcanoAdmission(
  { resource, prediction: { pods = [] } }: Subject,
  objects: Objects,
): Admission | undefined {
  const isJob = resource.group === 'batch.volcano.sh';
  const webhookNeeds = pods.flatMap((group) => listPodNeeds(group, isJob));
  if (isJob) {
    const consequence = 'Volcano neither validates it nor fills in its defaults and plugins';
    webhookNeeds.push({
      request: makeCreationRequest(resource),
      server: SERVER,
      severity: 'warning',
      evidence: getNameSpan(resource),
      consequence,
    });
  }
  return webhookNeeds.length > 0 ? { webhookNeeds } : pods[0] && predictAdmissionServer(pods[0], objects);
}

/**
 * The need of a group for Volcano's pod webhook. It goes by `schedulerName`, as no label says that Volcano schedules
 * it.
 */
function listPodNeeds(group: PodGroup, isOfJob: boolean): WebhookNeed[] {
  const { template, resource } = group;
  const scheduler = [template.get('spec', 'schedulerName'), resource.root.get('spec', 'batchScheduler')].find(
    ({ exists }) => exists,
  );
  if (scheduler ? scheduler.text() !== 'volcano' : !isOfJob) return [];
  return [
    {
      request: makePodCreationRequest(group),
      server: SERVER,
      severity: 'warning',
      evidence: scheduler?.span ?? getNameSpan(resource),
      consequence: 'Volcano schedules them without its checks and resource groups',
      condition: BY_SCHEDULER,
    },
  ];
}
