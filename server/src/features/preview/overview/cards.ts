/** Says which card of an overview stands for each end of a link: a workload, a namespace, or something outside. */
import type { Environment } from '../../../analysis/environment';
import { makeTargetId } from '../../../analysis/targets';
import { spellVariablesAsWritten } from '../../../gitops/flux/envsubst';
import { Labels } from '../../../kubernetes/labels';
import { matches } from '../../../kubernetes/selector';
import { getDisplayName, type Resource } from '../../../manifests/resource';
import { makeStandIn } from '../../../model/platform';
import type { PodsPeer } from '../../../policy/policy';
import { evaluateGates, listGates } from '../../../reachability/evaluate';
import { groupBy } from '../../../util/collections';
import { formatList, pluralise } from '../../../util/words';
import { ANY_NAMESPACE, type GraphParty, type Link } from '../links';
import { findListedNames } from '../peers';
import { areNamedAlike, getObjectNamespace, getPodsNamespace, listNamespaces, nameNamespace } from '../regions';
import type { GraphNode } from '../view';

/** A rule that selects more namespaces than this by their labels gets one card for them all. */
const MOST_NAMED_NAMESPACES = 3;

/** A link between two cards, or within one. */
export interface Crossing {
  readonly from: GraphNode;
  readonly to: GraphNode;
  readonly link: Link;
}

/** One end of a link, and the namespace that it lies in if that is certain. */
interface End {
  readonly card: GraphNode;
  readonly namespace?: string;
}

export class Cards {
  /** The cards of the region's workloads, or of its namespaces. */
  readonly own: readonly GraphNode[];
  private readonly workloads: ReadonlyMap<Resource, GraphNode>;
  /** The namespaces, by the names that are shown. */
  private readonly namespaces: ReadonlyMap<
    string,
    { readonly name: string; readonly card: GraphNode; readonly labels: Labels }
  >;
  /** Caches ends by the text of a rule's namespace selector, since many rules have the same one. */
  private readonly selected = new Map<string, readonly End[]>();

  constructor(
    private readonly environment: Environment,
    private readonly namespace: string | undefined,
    workloads: readonly Resource[],
  ) {
    const { model } = environment;
    const contents = groupBy(workloads, (resource) => nameNamespace(getPodsNamespace(resource, model)));
    this.namespaces = new Map(
      listNamespaces(environment).map((name) => [
        nameNamespace(name),
        {
          name,
          card: this.describeNamespace(name, contents.get(nameNamespace(name)) ?? []),
          labels: model.objects.getNamespaceLabels(name),
        },
      ]),
    );
    const isJob = (resource: Resource): number => Number(model.findPrediction(resource)?.isJob === true);
    const drawn = namespace === undefined ? [] : workloads.toSorted((a, b) => isJob(b) - isJob(a));
    this.workloads = new Map(drawn.map((resource) => [resource, this.describeWorkload(resource)]));
    this.own =
      namespace === undefined ? Array.from(this.namespaces.values(), ({ card }) => card) : [...this.workloads.values()];
  }

  /** The region's own card that an object lies in. */
  findCard(resource: Resource): GraphNode | undefined {
    if (this.namespace !== undefined) return this.workloads.get(resource);
    return this.namespaces.get(nameNamespace(getObjectNamespace(resource, this.environment.model)))?.card;
  }

  /** The crossings for a link: several, where its rule selects several namespaces. */
  placeLink(link: Link): Crossing[] {
    const other = link.unneeded?.other;
    const peer = other?.kind === 'pods' && 'field' in other ? other : undefined;
    return this.findEnds(link.from, peer).flatMap((from) =>
      this.findEnds(link.to, peer).flatMap((to) => {
        const passing = peer ? this.narrowToPassing(link, from, to) : link;
        return passing.ports.isEmpty ? [] : { from: from.card, to: to.card, link: passing };
      }),
    );
  }

  /** Narrows a link to what the far namespace lets through. A rule opens nothing to one that stops all of its pods. */
  private narrowToPassing(link: Link, from: End, to: End): Link {
    const isIngress = link.unneeded?.direction === 'ingress';
    const [group, { namespace }] = [link.unneeded?.group, isIngress ? from : to];
    if (!group || namespace === undefined) return link;
    const [{ model }, anyPod] = [this.environment, makeStandIn('any pod', namespace, Labels.UNKNOWN)];
    const gates = isIngress ? listGates(model, anyPod, group, 'egress') : listGates(model, group, anyPod, 'ingress');
    return { ...link, ports: link.ports.intersect(evaluateGates(gates).possible) };
  }

  private findEnds(party: GraphParty, peer: PodsPeer | undefined): readonly End[] {
    const { resource, namespace } = party;
    const workload = resource && this.workloads.get(resource);
    if (workload) return [{ card: workload }];
    if (namespace === undefined) return [{ card: describeOutsider(party.id, 'address', party.title, party.subtitle) }];
    if (resource || !peer || typeof peer.scope === 'string' || namespace === ANY_NAMESPACE)
      return [this.placeInNamespace(party, namespace)];
    const names = peer.condition ? undefined : findListedNames(peer.scope);
    if (names) return names.map((name) => this.placeInNamespace(party, name));
    const ends = this.selected.get(namespace) ?? this.selectNamespaces(peer, namespace);
    this.selected.set(namespace, ends);
    return ends.map((end) => (end.namespace === undefined ? end : this.placeInNamespace(party, end.namespace)));
  }

  private placeInNamespace({ id, title }: GraphParty, namespace: string): End {
    if (namespace === ANY_NAMESPACE) return { card: describeOutsider(id, 'assumed', title, `in ${namespace}`) };
    if (areNamedAlike(namespace, this.namespace))
      return { namespace, card: describeOutsider(id, 'assumed', title, `in ${nameNamespace(namespace)}`) };
    const known = this.namespaces.get(nameNamespace(namespace))?.card;
    if (known) return { namespace, card: known };
    const card = describeOutsider(`namespace ${namespace}`, 'assumed', nameNamespace(namespace), 'assumed namespace');
    return { namespace, card };
  }

  /** @param text Describes the namespaces that the peer selects. */
  private selectNamespaces({ scope, condition }: PodsPeer, text: string): End[] {
    const card = (title: string, subtitle: string): End[] => [
      { card: describeOutsider(text, 'assumed', title, subtitle) },
    ];
    if (condition || typeof scope === 'string') return card(text, 'namespaces');
    const byMatch = groupBy(this.namespaces, ([, { labels }]) => matches(scope, labels));
    const [sure = [], unsure] = [byMatch.get('yes'), byMatch.get('unknown')];
    if (!unsure && sure.length > 0 && sure.length <= MOST_NAMED_NAMESPACES)
      return sure.map(([, { name, card }]) => ({ namespace: name, card }));
    const names = [...sure.map(([shown]) => shown), ...(unsure ? ['maybe others'] : [])];
    return card(text, sure.length > 0 ? formatList(names, 'and', 1) : 'no known namespace');
  }

  private describeNamespace(namespace: string, workloads: readonly Resource[]): GraphNode {
    const own = this.namespace === undefined;
    return {
      id: `namespace ${namespace}`,
      kind: 'namespace',
      title: nameNamespace(namespace),
      subtitle: own ? pluralise(workloads.length, 'workload') : 'namespace',
      own,
      leadsTo: { environment: this.environment.name, namespace },
    };
  }

  private describeWorkload(resource: Resource): GraphNode {
    const { environment, namespace } = this;
    const [groups, target] = [environment.model.listPods(resource), makeTargetId({ environment, resource })];
    return {
      id: target,
      kind: groups.length > 1 || groups[0]?.replicated ? 'pods' : 'pod',
      title: getDisplayName(resource),
      subtitle: resource.kind,
      own: true,
      leadsTo: { environment: environment.name, namespace, target },
    };
  }
}

function describeOutsider(id: string, kind: GraphNode['kind'], title: string, subtitle: string): GraphNode {
  return { id: spellVariablesAsWritten(id), kind, title: spellVariablesAsWritten(title), subtitle, own: false };
}
