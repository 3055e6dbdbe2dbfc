import escapeRegExp from 'escape-string-regexp';
import type { Pods } from '../model/endpoints';
import { findClosestTypo } from '../util/words';
import type { Input } from './input';
import { printWarning } from './output';

/** The namespaces that every cluster has. */
const STANDARD_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

/**
 * Checks an imagined pod's namespace. It may be one that no file has, but then no namespaced policy applies to the pod.
 * @throws If the name looks like a slip for a namespace that exists.
 */
export function checkNamespaceOf({ id, namespace, namespaceLabels }: Pods, { workspace, environments }: Input): void {
  // Whoever spells out the labels of a namespace knows that no file has it.
  if (namespaceLabels) return;
  const existing = new Set([
    ...STANDARD_NAMESPACES,
    ...environments.flatMap(({ model }) => [
      ...model.listPodNamespaces(),
      ...model.objects.ofType('Namespace').map(({ name }) => name),
      ...Object.keys(model.config.cluster?.namespaces ?? {}),
    ]),
  ]);
  if (existing.has(namespace)) return;
  const word = new RegExp(`(?<![\\w-])${escapeRegExp(namespace)}(?![\\w-])`);
  const isMentioned = workspace.listPaths().some((path) => word.test(workspace.file(path)?.text ?? ''));
  const meant = isMentioned ? undefined : findSlip(namespace, [...existing]);
  if (meant !== undefined) {
    throw new Error(
      `${id}: no file has a namespace "${namespace}". Did you mean "${meant}"? If it exists, list it under cluster.namespaces in .jobnet.yaml.`,
    );
  }
  if (environments.every(({ model }) => model.listPoliciesIn(namespace).length === 0))
    printWarning(
      `${id}: no file has a namespace "${namespace}", so the answer is for one with no policies of its own.`,
    );
}

function findSlip(written: string, namespaces: readonly string[]): string | undefined {
  // `tenant` is no slip for `tenant-a`, but the stem of a family of names.
  const unrelated = namespaces.filter((name) => !name.startsWith(`${written}-`) && !written.startsWith(`${name}-`));
  const isSwapped = (name: string): boolean => name.length === 2 && name === written.slice(1) + written.charAt(0);
  return findClosestTypo(written, unrelated) ?? unrelated.find(isSwapped);
}
