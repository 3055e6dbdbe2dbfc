/** Looks for pods that a selector would match if it looked in another namespace. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { isPositive, matches, type Requirement } from '../../kubernetes/selector';
import { setField, type Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { isPodGroup, type PodGroup, type Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { Selection } from '../../model/selections';
import { takesAllPods, type NamespaceScope } from '../../policy/policy';
import { makeNamespaceSpec } from '../../policy/specs';
import type { Blockade } from '../../reachability/blockades';
import { unique } from '../../util/collections';
import { selectNamespaces } from './edits';

export interface OtherNamespace {
  readonly pods: readonly [Pods, ...Pods[]];
  /** The workspace shows the namespace where the selector does look, so the pods are unlikely to be there as well. */
  readonly isScopeKnown: boolean;
}

/** The one namespace that a scope names, if that is all it does. */
export function findNamedNamespace(scope: NamespaceScope): string | undefined {
  if (typeof scope === 'string') return scope;
  const [only, ...more] = scope.requirements;
  const isName = only?.key === NAMESPACE_NAME_LABEL && only.operator === 'In' && only.values.length === 1;
  return isName && more.length === 0 ? only.values[0] : undefined;
}

/** Pods in another namespace that a selector names in particular, unless a policy there already does. */
export function findMatchesElsewhere(selection: Selection, model: Model): OtherNamespace | undefined {
  const { resource, podSelector, scope, use } = selection;
  const name = findNamedNamespace(scope);
  if (!podSelector || name === undefined) return undefined;
  if (use === 'monitor' && getMonitorScope(resource).exists) return undefined;
  const platform = model.wellKnownPods.filter((pods) => use === 'peer' && isLiteral(pods.namespace));
  const [first, ...rest] = [...model.selectPods({ resource, podSelector }), ...platform].filter((pods) => {
    if (matches(podSelector, pods.labels) !== 'yes' || !isLiteral(pods.namespace) || pods.namespace === name)
      return false;
    if (!isPodGroup(pods)) return name === resource.namespace;
    const isOwnLabel = ({ key }: Requirement): boolean =>
      typeof pods.labels.get(key)?.origin !== 'string' || key in pods.identity.owner;
    return (
      podSelector.requirements.filter(isPositive).some(isOwnLabel) && (use === 'peer' || !isClaimed(pods, use, model))
    );
  });
  if (!first) return undefined;
  const isScopeKnown =
    name === resource.namespace ||
    model.evidentlySelectsSome({ resource, scope: name }, ({ namespace }) => namespace === name);
  return { pods: [first, ...rest], isScopeKnown };
}

/** One fix for each namespace with matching pods, starting with those whose flows are denied. */
export function suggestNamespaceFixes(
  selection: Selection,
  { pods }: OtherNamespace,
  blockades: readonly Blockade[],
): Fix[] {
  const { resource, scope, within, use } = selection;
  const needed = pods.filter((each) => blockades.some(({ gate }) => gate.other === each));
  const namespaces = unique([...needed, ...pods].map(({ namespace }) => namespace));
  if (use === 'monitor') return namespaces.map((namespace) => suggestMonitorNamespaceFix(resource, namespace));
  const fixes = namespaces.map((namespace) =>
    within || typeof scope !== 'string'
      ? {
          title: `Look for the pods in namespace "${namespace}"`,
          edits: selectNamespaces(selection, makeNamespaceSpec(namespace)),
        }
      : {
          title: `Move the ${resource.kind} to namespace "${namespace}"`,
          edits: [setField(resource.root.get('metadata', 'namespace'), namespace)],
        },
  );
  if (typeof scope === 'string' || !namespaces.includes(resource.namespace)) return fixes;
  // Overlays put a base into different namespaces, and no one name is right in all of them.
  const title = `Look for the pods in namespace "${resource.namespace}"`;
  return [...fixes, { title, edits: selectNamespaces(selection, undefined) }];
}

/** A monitor's `namespaceSelector`, without which it only looks in its own namespace. */
export function getMonitorScope({ root }: Resource): Field {
  return root.get('spec', 'namespaceSelector');
}

export function suggestMonitorNamespaceFix(monitor: Resource, namespace: string): Fix {
  return {
    title: `Look in namespace "${namespace}"`,
    edits: [setField(getMonitorScope(monitor), { matchNames: [namespace] })],
  };
}

function isClaimed(group: PodGroup, use: Selection['use'], model: Model): boolean {
  if (use === 'monitor') return false;
  if (use === 'service') return model.listServices(group).length > 0;
  return model.listPoliciesOn(group).some(({ subject }) => typeof subject.scope === 'string' && !takesAllPods(subject));
}
