/** Policies that a cluster could hold, and does not show to the account. */
import { unique } from '../../util/collections';
import { listed } from '../../util/words';
import type { Pods } from '../endpoints';

/** A list of policies of another kind than NetworkPolicy, which could not be read. */
export interface HiddenPolicies {
  readonly kind: string;
  /** Empty for a cluster-wide kind. */
  readonly namespace: string;
}

/** Pods whose traffic in one direction is in question. */
export interface Guarded {
  readonly pods: Pods;
  /** A NetworkPolicy is sure to isolate them, which leaves a baseline policy no say. */
  readonly isIsolated: boolean;
}

/** A sentence on the kinds that could overrule the visible policies. Undefined when none could. */
export function doubtAbout(guarded: readonly Guarded[], hidden: readonly HiddenPolicies[] = []): string | undefined {
  const kinds = hidden
    .filter(({ kind, namespace }) =>
      guarded.some(
        ({ pods, isIsolated }) =>
          (namespace === '' || namespace === pods.namespace) && !(isIsolated && kind === 'BaselineAdminNetworkPolicy'),
      ),
    )
    .map(({ kind }) => kind);
  if (kinds.length === 0) return undefined;
  return `Any ${listed(unique(kinds), 'or')} could decide otherwise, and the cluster does not show them to this account.`;
}
