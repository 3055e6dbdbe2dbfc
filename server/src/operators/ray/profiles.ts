/** The forms of generated policies that are particular to KubeRay. */
import { PortSet } from '../../kubernetes/ports';
import { isSameValue } from '../../manifests/edits/draft';
import type { Value } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import type { Endpoint, PodGroup } from '../../model/endpoints';
import { assumeNeed, type Demand, type FlowKind } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeAddress, makeConfiguredPods } from '../../model/platform';
import type { Embedding, Profile } from '../generation';
import { isBefore } from '../installation';
import { listOperatorPods } from '../operator-pods';
import { findInstallationFor, KUBERAY } from './operator';
import { METRICS_PORT } from './ports';
import { FIRST_RELEASES } from './releases';
import { NODE_TYPE_LABEL } from './spec';

interface Nodes {
  /** The cluster spec. */
  readonly spec: Field;
  readonly head: PodGroup;
  readonly workers: readonly PodGroup[];
}

/** CodeFlare also looks for KubeRay where Open Data Hub and OpenShift AI install it. */
const KUBERAY_UNDER_CODEFLARE = {
  ...KUBERAY,
  operator: {
    ...KUBERAY.operator,
    namespaces: [...KUBERAY.operator.namespaces, 'opendatahub', 'redhat-ods-applications'],
  },
};

const native: Profile = {
  id: 'native',
  title: "KubeRay's own spec.networkPolicy",
  description: 'Rules go into the resource. Needs KubeRay 1.7 and a feature gate.',
  fits: (resource, model) =>
    resource.version !== 'v1alpha1' &&
    findNodes(resource, model) !== undefined &&
    !isBefore(findInstallationFor(resource, model.objects)?.version, FIRST_RELEASES.networkPolicy),
  embedding: (resource, model) => {
    const nodes = findNodes(resource, model);
    return nodes && getNativeEmbedding(nodes);
  },
};

const codeFlare: Profile = {
  id: 'codeflare',
  title: 'As CodeFlare does it',
  description: 'Admits the namespace, and anyone to Ray Client under mutual TLS.',
  fits: (resource, model) => findNodes(resource, model) !== undefined,
  demands: (resource, model) => {
    const nodes = findNodes(resource, model);
    return nodes ? listCodeFlareDemands(nodes.head, model) : [];
  },
};

export const RAY_PROFILES = [native, codeFlare];

function findNodes(resource: Resource, model: Model): Nodes | undefined {
  if (resource.group !== 'ray.io') return undefined;
  const ofType = (type: string): PodGroup[] =>
    model.listPods(resource).filter(({ identity }) => identity.role?.[NODE_TYPE_LABEL] === type);
  const [head] = ofType('head');
  const spec = head?.template.parent?.parent;
  return head && spec && { spec, head, workers: ofType('worker') };
}

function getNativeEmbedding({ spec, head, workers }: Nodes): Embedding {
  return {
    field: spec.get('networkPolicy'),
    groups: [head, ...workers],
    implies: ({ need, from }, direction) =>
      need.kind === 'job' ||
      (direction === 'ingress' && need.kind === 'client' && from.kind === 'pods' && from.resource === head.resource),
    valueOf: (rulesOf, egress) => {
      const listsOf = (group: PodGroup): Record<string, Value> =>
        Object.fromEntries(
          (['ingress', 'egress'] as const)
            .map((direction) => [`${direction}Rules`, rulesOf(group, direction)] as const)
            .filter(([, rules]) => rules.length > 0),
        );
      const unlessEmpty = (lists: Record<string, Value> = {}): Value | undefined =>
        Object.keys(lists).length > 0 ? lists : undefined;
      const [usual, ...others] = workers.map((group) => ({ groupName: group.role, lists: listsOf(group) }));
      // An entry for a group replaces the rules for all workers, so it has to be complete.
      const special = others.filter(({ lists }) => !isSameValue(lists, usual?.lists));
      return {
        mode: egress ? 'DenyAll' : 'DenyAllIngress',
        head: unlessEmpty(listsOf(head)),
        worker: unlessEmpty(usual?.lists),
        workerGroups: special.length > 0 ? special.map(({ groupName, lists }) => ({ groupName, ...lists })) : undefined,
      };
    },
    requirement:
      'networkPolicy needs KubeRay 1.7 or later with the RayClusterNetworkPolicy gate on, or the cluster gets no pods.',
  };
}

function listCodeFlareDemands(head: PodGroup, model: Model): Demand[] {
  const demand = (from: Endpoint, port: number, kind: FlowKind, reason: string): Demand => ({
    from,
    to: head,
    ports: PortSet.of(port),
    need: assumeNeed(kind, reason),
  });
  const scraper = makeConfiguredPods(model.config.peers?.scraper ?? {}, 'openshift-monitoring');
  const operators = listOperatorPods(KUBERAY_UNDER_CODEFLARE, head.resource, model);
  const clientDemands = head.listeners
    .filter(({ purpose }) => purpose === 'client')
    .flatMap(({ name, port, authenticated }) =>
      authenticated
        ? demand(makeAddress('anyone'), port, 'client', `Anyone with credentials may use ${name}.`)
        : [
            demand(
              makeConfiguredPods({}, head.namespace),
              port,
              'client',
              `Every pod in the namespace may use ${name}.`,
            ),
            ...operators.map((from) => demand(from, port, 'operator', 'KubeRay manages jobs on the cluster.')),
          ],
    );
  const metrics = head.listeners.findLast(({ purpose }) => purpose === 'metrics')?.port ?? METRICS_PORT;
  return [...clientDemands, demand(scraper, metrics, 'metrics', 'Monitoring scrapes the metrics port.')];
}
