import { nameSpan } from '../../manifests/resource';
import type { Subject } from '../../model/model';
import { unique } from '../../util/collections';
import { plural } from '../../util/words';
import { governedBy } from '../policy-rules';
import { policiesOf } from '../selectors';
import type { View } from '../view';
import type { Lens } from './lens';

/** "selects 3 pod groups" */
export function policyLenses(subject: Subject, { model }: View): Lens[] {
  const { resource } = subject;
  if (resource.incomplete) return [];
  // An object may hold several policies, and gets one lens for all.
  const policies = policiesOf(subject).filter((policy) => policy.createdBy === undefined);
  if (policies.length === 0) return [];
  const matched = policies.flatMap((policy) =>
    // Of a kind that is not evaluated, the selector is only known to be no narrower than the real one.
    governedBy(policy, model).map(({ target, isSure }) => ({ target, isSure: isSure && !policy.doubt })),
  );
  const groups = unique(matched.map(({ target }) => target));
  const sure = unique(matched.filter(({ isSure }) => isSure).map(({ target }) => target)).length;
  const shows = groups.map(({ resource: owner, template, role }) =>
    role === undefined ? nameSpan(owner) : template.keySpan,
  );
  return [{ at: resource.root.span, title: titleOf(sure, groups.length - sure), shows }];
}

function titleOf(sure: number, unsure: number): string {
  if (sure === 0) return unsure === 0 ? 'selects no known pods' : `may select ${plural(unsure, 'pod group')}`;
  return `selects ${plural(sure, 'pod group')}${unsure > 0 ? `, and perhaps ${unsure} more` : ''}`;
}
