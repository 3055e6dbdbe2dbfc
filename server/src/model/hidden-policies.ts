/** Policies that a cluster could hold, and does not show to the account. */
import type { Doubt } from '../manifests/doubt';
import type { PolicyKind } from '../policy/dialect';
import { unique } from '../util/collections';
import { formatList } from '../util/words';
import type { Pods } from './endpoints';

/** A list of policies of another kind than NetworkPolicy, which could not be read. */
export interface HiddenPolicies {
  readonly kind: PolicyKind;
  /** The namespace of the hidden policies. Empty for a cluster-wide kind. */
  readonly namespace: string;
}

/** Pods whose traffic in one direction is in question. */
export interface Guarded {
  readonly pods: Pods;
  /** A policy is sure to isolate the pods, which leaves a baseline policy no say. */
  readonly isIsolated: boolean;
  /** The traffic leaves the cluster and is not blocked already, so a firewall could still deny it. */
  readonly mayLeave?: boolean;
}

/** Names the kinds that could overrule the visible policies, if any could. */
export function doubtHiddenPolicies(guarded: readonly Guarded[], hidden: readonly HiddenPolicies[] = []): Doubt[] {
  const mayOverrule = ({ kind, namespace }: HiddenPolicies): boolean =>
    guarded.some(
      ({ pods, isIsolated }) => ['', pods.namespace].includes(namespace) && !(isIsolated && kind.isBaseline),
    );
  return doubtAllOf(hidden.filter(mayOverrule));
}

export function doubtAllOf(hidden: readonly HiddenPolicies[] = []): Doubt[] {
  const nouns = hidden.map(({ kind }) => kind.noun ?? kind.type.replace(/\..*/, ''));
  if (nouns.length === 0) return [];
  const cause = `Any ${formatList(unique(nouns), 'or')} could decide otherwise, and the cluster does not show them to this account.`;
  return [{ cause, remedy: 'Use an account that may list them.', isSlight: true }];
}
