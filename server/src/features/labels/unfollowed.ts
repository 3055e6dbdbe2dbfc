/** Selectors that are no part of the model, and that a rename would leave behind. */
import type { Environment } from '../../analysis/environment';
import type { Field } from '../../manifests/field';
import { getType, type Resource } from '../../manifests/resource';
import { DIALECT_TYPES } from '../../policy/dialects';
import { unique } from '../../util/collections';
import { listRequirements, listSelectors } from '../selectors/written';
import type { CarriedLabel } from './uses';
import type { LabelWord } from './words';

/** The keys under which policies of any kind hold a selector, as a text or as a list of requirements. */
const SELECTOR_KEY = /selector$|^match(Labels|Expressions)$/i;
/** Keys whose selectors are for nodes, accounts or ranges, whose labels no rename touches. */
const FOR_OTHER_OBJECTS = /node|account|cidr/i;

/** An object that uses a label where JobNet cannot follow: one of an unfamiliar kind, or an idle part of a policy. */
export function findUnfollowedUser(
  { key, value }: LabelWord,
  labels: readonly CarriedLabel[],
  environments: readonly Environment[],
): Resource | undefined {
  if (labels.length === 0) return undefined;
  const namespaces = new Set(labels.map(({ target }) => target.resource?.namespace));
  const values = unique(labels.map(({ label }) => label.value));
  const namesLabel = (field: Field): boolean => {
    const terms = getTerms(field);
    // A dialect may put the owner of a label before its key.
    const hasKey = terms.includes(` ${key} `) || terms.includes(`.${key} `);
    return hasKey && (value === undefined || terms.includes(` ${value} `));
  };
  for (const environment of environments) {
    for (const subject of environment.listSubjects()) {
      const { resource, prediction } = subject;
      if (DIALECT_TYPES.includes(getType(resource))) {
        const suspects = findRequirements(resource.root).filter(namesLabel);
        if (suspects.length === 0) continue;
        const followed = listSelectors(subject, environment.model).flatMap(listRequirements);
        if (suspects.some(({ path }) => followed.every(({ field }) => field.path !== path))) return resource;
      } else if (prediction.gap?.unfamiliar && namespaces.has(resource.namespace)) {
        const terms = getTerms(resource.root.get('spec'));
        const isNamed = values.some((each) => terms.includes(` ${key} ${each} `));
        if (isNamed && listSelectors(subject, environment.model).length === 0) return resource;
      }
    }
  }
  return undefined;
}

/** Each entry or item of a label selector, and each selector that is one text. */
function findRequirements(field: Field): Field[] {
  const children = [...field.entries(), ...field.items()];
  if (FOR_OTHER_OBJECTS.test(field.key) || field.key === 'metadata') return [];
  if (!SELECTOR_KEY.test(field.key)) return children.flatMap(findRequirements);
  if (field.string() !== undefined) return [field];
  return field.key.startsWith('match') ? children : children.flatMap(findRequirements);
}

/** The words of a field, so that `app: api` and `app == 'api'` read alike. */
function getTerms(field: Field): string {
  const text = JSON.stringify([field.parent?.key === 'matchLabels' ? field.key : '', field.json()]);
  return text.replace(/[^\w./-]+/g, ' ');
}
