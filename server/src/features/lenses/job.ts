import { nameSpan } from '../../manifests/resource';
import type { Subject } from '../../model/model';
import { groupBy, uniqueBy } from '../../util/collections';
import { plural } from '../../util/words';
import type { View } from '../view';
import type { Lens } from './lens';

/** "2 policies", or "unprotected: generate" */
export function jobLenses({ resource, prediction: { isJob, pods = [] } }: Subject, view: View): Lens[] {
  if (!isJob) return [];
  const { model, environment } = view;
  const at = resource.root.span;
  const covered = pods.map((group) => ({ group, policies: model.policiesOn(group) }));
  // One object may be lowered to several policies, and an operator derives several of other names.
  const byResource = groupBy(
    covered.flatMap(({ policies }) => policies),
    (policy) => policy.resource,
  );
  const all = [...byResource.values()].flatMap((policies) => uniqueBy(policies, ({ name }) => name));
  const bare = covered.filter(({ group, policies }) => policies.length === 0 && !group.identity.incidental);
  const title = plural(all.length, 'policy', 'policies');
  const which = all.length > 0 ? `${plural(bare.length, 'pod group')} ` : '';
  return [
    ...(all.length > 0 ? [{ at, title, shows: all.map((policy) => nameSpan(policy.resource)) }] : []),
    ...(bare.length > 0 ? [{ at, title: `${which}unprotected`, generates: { environment, resource } }] : []),
  ];
}
