import { nameSpan } from '../../manifests/resource';
import type { Subject } from '../../model/prediction';
import { plural } from '../../util/words';
import { governedBy } from '../policy-rules';
import { policiesOf } from '../selectors';
import type { View } from '../view';
import type { Lens } from './lens';

/** "selects 3 pod groups" */
export function policyLenses(subject: Subject, { model }: View): Lens[] {
  const { resource } = subject;
  if (resource.incomplete) return [];
  return policiesOf(subject)
    .filter((policy) => policy.createdBy === undefined)
    .map((policy) => {
      const found = governedBy(policy, model);
      // Of a kind that is not evaluated, the selector is only known to be no narrower than the real one.
      const sure = policy.doubt ? 0 : found.filter(({ isSure }) => isSure).length;
      return {
        at: resource.root.span,
        title: titleOf(sure, found.length - sure),
        shows: found.map(({ target: { resource: owner, template, role } }) =>
          role === undefined ? nameSpan(owner) : template.keySpan,
        ),
      };
    });
}

function titleOf(sure: number, unsure: number): string {
  if (sure === 0) return unsure === 0 ? 'selects no known pods' : `may select ${plural(unsure, 'pod group')}`;
  return `selects ${plural(sure, 'pod group')}${unsure > 0 ? `, and perhaps ${unsure} more` : ''}`;
}
