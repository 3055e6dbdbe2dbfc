import { matches } from '../../kubernetes/selector';
import { getIdentity, type Resource } from '../../manifests/resource';
import type { PodGroup, Pods } from '../endpoints';
import type { Scheduler } from '../incremental';
import type { RequestPolicy } from '../mesh';
import type { Objects } from '../objects';
import { byResource } from '../selector-index';
import type { Service } from '../services';
import { Table } from '../table';
import type { Admission } from './needs';
import type { Request, Webhook } from './webhooks';

const EVERYWHERE = '';

interface Additions extends Admission {
  readonly pods?: readonly PodGroup[];
  readonly requestPolicy?: RequestPolicy;
}

/** The part of the model that holds webhooks and the mesh. */
export class AdmissionIndex {
  private readonly webhooks: Table<Webhook>;
  private readonly requestPolicies: Table<RequestPolicy>;
  private readonly tunnelled: Table<PodGroup>;

  constructor(
    scheduler: Scheduler,
    private readonly objects: Objects,
  ) {
    this.webhooks = new Table<Webhook>(scheduler, byResource);
    this.requestPolicies = new Table<RequestPolicy>(scheduler, byResource);
    this.tunnelled = new Table<PodGroup>(scheduler, byResource);
  }

  add({ webhooks = [], pods = [], requestPolicy }: Additions): void {
    for (const webhook of webhooks) {
      const { resource, service, rules } = webhook;
      this.webhooks.put(`of ${getIdentity(resource)}`, webhook);
      if (service) this.webhooks.put(`calling ${service.namespace}/${service.name}`, webhook);
      const plurals = rules.flatMap(({ resources }) => resources).map((name) => name.replace(/\/.*/, ''));
      for (const plural of plurals.includes('*') ? ['*'] : new Set(plurals)) this.webhooks.put(`on ${plural}`, webhook);
    }
    if (requestPolicy) this.requestPolicies.put(requestPolicy.namespace ?? EVERYWHERE, requestPolicy);
    for (const group of pods) if (group.mesh && !group.mesh.sidecar) this.tunnelled.put(EVERYWHERE, group);
  }

  /** A superset of the webhooks whose rules match a request that is not for a subresource. */
  listWebhooksOn({ plural, owner }: Request): Webhook[] {
    return [...this.webhooks.get(`on ${plural}`), ...this.webhooks.get('on *')].filter(({ resource }) =>
      this.objects.areTogether(owner, resource),
    );
  }

  listWebhooks(resource: Resource): Webhook[] {
    return this.webhooks.get(`of ${getIdentity(resource)}`).filter((webhook) => webhook.resource === resource);
  }

  listWebhooksCalling({ namespace, name }: Pick<Service, 'namespace' | 'name'>): readonly Webhook[] {
    return this.webhooks.get(`calling ${namespace}/${name}`);
  }

  listRequestPoliciesOn({ namespace, labels, resource: owner }: Pods): RequestPolicy[] {
    return [...this.requestPolicies.get(namespace), ...this.requestPolicies.get(EVERYWHERE)].filter(
      ({ resource, podSelector }) =>
        matches(podSelector, labels) !== 'no' && this.objects.areTogether(owner ?? resource, resource),
    );
  }

  /** Whether any pods use a tunnel of the mesh. */
  hasTunnels(): boolean {
    return this.tunnelled.get(EVERYWHERE).length > 0;
  }
}
