/** `namespaceSelector: {}` takes every namespace, and is often written for one. */
import type { Report } from '../../checking/rule';
import { editPodSelector, selectNamespaces } from '../../checking/selectors/edits';
import type { Resource } from '../../manifests/resource';
import type { Model } from '../../model/model';
import type { Selection } from '../../model/selections';
import { makeNamespaceSpec } from '../../policy/specs';

const OWN_NAMESPACE =
  /(^|-)((same|own|this|intra|within|inside|local)-?(the-)?(namespace|ns)|(namespace|ns)-(only|local|internal|isolation)|(deny|block)-(from-|to-)?(other|cross)-(namespaces?|ns))(-|$)/;
const ALL_NAMESPACES = /(^|-)(all|any|every)-(namespaces?|ns)(-|$)|cluster/;
const NAMED_NAMESPACE = {
  ingress: /(?:^|-)from-(.+?)(?:-namespace|-ns)?$/,
  egress: /(?:^|-)to-(.+?)(?:-namespace|-ns)?$/,
};

/**
 * Reports `namespaceSelector: {}` in a policy whose name suggests one namespace, unless it has other rules or is for
 * DNS.
 */
export function findLoneNamespaceSelector(selection: Selection, model: Model): Report | undefined {
  const { resource, scope, podSelector, within, policy } = selection;
  if (!within || typeof scope === 'string' || scope.requirements.length > 0 || !scope.field.exists) return undefined;
  const { direction, rule } = within;
  if (podSelector?.requirements.length || selection.condition || ALL_NAMESPACES.test(resource.name)) return undefined;
  const isOnlyPeer = rule.peers.length === 1 && policy?.[direction]?.rules.length === 1;
  if (!isOnlyPeer || rule.action !== 'allow' || rule.ports.some(({ numbers }) => numbers.has(53, 'UDP')))
    return undefined;
  const isForOwn = resource.namespace !== '' && OWN_NAMESPACE.test(resource.name);
  const named = isForOwn
    ? undefined
    : findNamespace(NAMED_NAMESPACE[direction].exec(resource.name)?.[1], resource, model);
  if (!isForOwn && named === undefined) return undefined;
  const meant = named === undefined ? 'its own namespace' : `namespace "${named}"`;
  return {
    severity: 'info',
    message: `This selector takes every namespace, though the name "${resource.name}" suggests ${meant} alone.`,
    at: scope.field.keySpan,
    fixes: () => [
      {
        title: `Select only ${meant}`,
        edits:
          named === undefined
            ? [...(podSelector ? [] : editPodSelector(selection, {})), ...selectNamespaces(selection, undefined)]
            : selectNamespaces(selection, makeNamespaceSpec(named)),
      },
    ],
  };
}

function findNamespace(name: string | undefined, from: Resource, { objects }: Model): string | undefined {
  return name === undefined ? undefined : objects.resolve(from, 'Namespace', '', name)?.name;
}
