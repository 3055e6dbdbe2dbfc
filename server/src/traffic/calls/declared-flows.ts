/** The `flows` of `.jobnet.yaml`: needs that no manifest shows. */
import type { DeclaredFlow } from '../../config/intent';
import { includes, withPrefix } from '../../kubernetes/cidr';
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { makeSelector } from '../../kubernetes/selector';
import { makeDomainAddress } from '../../model/domains';
import type { Endpoint, PodGroup } from '../../model/endpoints';
import { computeDeclaredPorts, describeEnd, matchEnd, resolveEnds, type ResolvedEnd } from '../../model/ends';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeAddress, makeConfiguredPods } from '../../model/platform';
import { makeSelectorSpec, type PeerSpec } from '../../policy/specs';
import { listConnectionsTo } from '../downloads/destinations';

const NO_FLOWS: readonly Flow[] = [];

/** The declared flows that belong to a group: those that it starts, and those to it whose caller is in no file. */
export function predictDeclaredFlows(group: PodGroup, model: Model): readonly Flow[] {
  return model.config.flows?.flatMap((entry) => listFlows(entry, group, model)) ?? NO_FLOWS;
}

function isSelected(end: ResolvedEnd, group: PodGroup, model: Model): boolean {
  return matchEnd(end, group, model.objects) === 'yes';
}

function listFlows(entry: DeclaredFlow, group: PodGroup, model: Model): Flow[] {
  const ends = resolveEnds(entry, model.config);
  const [isCaller, isCalled] = [ends.from, ends.to].map(
    // An end for anything is one rule at the other end, and not a flow for each pod.
    (end) => !isEveryone(end) && isSelected(end, group, model),
  );
  if (!isCaller && !isCalled) return [];
  const { destination } = entry.to;
  const named = destination === undefined ? undefined : model.config.destinations?.[destination];
  const common = {
    ports: computeDeclaredPorts(entry, model.config),
    need: describeNeed(entry),
    resource: group.resource,
    admitAs: admitNamespaces(ends.from),
    evidence: entry.field.get('from').keySpan,
  };
  const listTargets = (): Pick<Flow, 'to' | 'host'>[] => {
    if (destination !== undefined && named && !entry.to.except) {
      const ports = entry.ports?.map((each) => parseInt(String(each), 10)) ?? named.ports;
      return listConnectionsTo([destination, { ...named, ports }], group, model).map(({ to, host }) => ({ to, host }));
    }
    const groups = isEveryone(ends.to) ? [] : findGroups(ends.to, entry, group, model);
    return [...groups, ...listStandIns(ends.to, describeEnd(entry.to), groups, model)]
      .filter((to) => to !== group || group.replicated)
      .map((to) => ({ to, host: to.kind === 'address' ? to.domain : undefined }));
  };
  const listCallers = (): Endpoint[] => {
    const groups = isEveryone(ends.from) ? [] : findGroups(ends.from, entry, group, model);
    return listStandIns(ends.from, describeEnd(entry.from), groups, model);
  };
  return [
    ...(isCaller ? listTargets() : []).map((target) => ({ ...common, ...target, from: group })),
    ...(isCalled ? listCallers() : []).map((from) => ({ ...common, from, to: group })),
  ];
}

/** The peer for a caller that is whole namespaces, which is admitted as such and not by today's workloads there. */
function admitNamespaces({ pods = {}, except }: ResolvedEnd): PeerSpec[] | undefined {
  const { namespace, namespaceLabels, labels } = pods;
  if (labels !== undefined || except.length > 0 || (namespace ?? namespaceLabels) === undefined) return undefined;
  const wanted = { ...namespaceLabels, ...(namespace && { [NAMESPACE_NAME_LABEL]: namespace }) };
  return [{ namespaceSelector: makeSelectorSpec(wanted) }];
}

function isEveryone({ isAnything, except }: ResolvedEnd): boolean {
  return isAnything && except.length === 0;
}

function describeNeed({ reason = '', from, to }: DeclaredFlow): Need {
  const stated = reason.trim().replace(/\s+/g, ' ');
  return {
    kind: 'declared',
    severity: 'error',
    reason: stated || `A flow from ${describeEnd(from)} to ${describeEnd(to)} is declared.`,
    consequence: 'a flow that .jobnet.yaml declares fails',
  };
}

function findGroups(end: ResolvedEnd, { field }: DeclaredFlow, { resource }: PodGroup, model: Model): PodGroup[] {
  if (!end.pods && !end.isAnything) return [];
  const { namespace, labels = {} } = end.pods ?? {};
  return model
    .selectPods({ resource, podSelector: makeSelector(labels, field), scope: namespace })
    .filter((group) => isSelected(end, group, model));
}

/** What an end takes in beyond the pod groups of the files. */
function listStandIns(end: ResolvedEnd, id: string, groups: readonly PodGroup[], model: Model): Endpoint[] {
  const { pods, ranges, domains, except } = end;
  if (isEveryone(end)) return [makeAddress(id)];
  if (pods) {
    const { namespace } = pods;
    // A rule for a stand-in could not leave out the exceptions.
    if (namespace === undefined || groups.length + except.length > 0) return [];
    // Among pods that the files do show, labels that match none are a slip.
    return model.listPodsIn(namespace).length > 0 ? [] : [makeConfiguredPods(pods, namespace)];
  }
  if (domains.length > 0) {
    const hosts = domains.map((domain) => makeDomainAddress(domain, domain, ranges));
    return hosts.filter((host) => matchEnd(end, host, model.objects) !== 'no');
  }
  const holes = except.flatMap((each) => each.ranges);
  const kept = ranges.filter((range) => !holes.some((hole) => includes(hole, range)));
  const admittedAs = kept.map((range) => {
    const inside = holes.filter((hole) => includes(range, hole)).map(withPrefix);
    return { ipBlock: { cidr: withPrefix(range), ...(inside.length > 0 && { except: inside }) } };
  });
  return kept.length > 0 ? [{ ...makeAddress(id, kept), admittedAs }] : [];
}
