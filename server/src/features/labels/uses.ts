/**
 * Finds which selectors depend on which labels. Two that merely read alike, as in two namespaces, are not connected.
 */
import type { Environment } from '../../analysis/environment';
import type { Label } from '../../kubernetes/labels';
import type { Requirement } from '../../kubernetes/selector';
import { describeResource, getIdentity } from '../../manifests/resource';
import type { WrittenSelector } from '../selectors/policy-selectors';
import type { Selectable } from '../selectors/selectable';
import { listRequirements, listSelectors } from '../selectors/written';
import { listRequirementWords, type LabelWord } from './words';

export interface CarriedLabel {
  readonly label: Label;
  readonly target: Selectable;
}

/** A word of a selector, with the labels that it selects or rules out. */
export interface LabelUse {
  readonly word: LabelWord;
  readonly labels: readonly CarriedLabel[];
}

export interface SelectedByOwner {
  readonly owner: string;
  readonly selected: string;
}

type Finder = Pick<WrittenSelector, 'selector' | 'find' | 'logic'>;

export function listSelectorsIn(environment: Environment): WrittenSelector[] {
  return environment.listSubjects().flatMap((subject) => listSelectors(subject, environment.model));
}

/** The uses of a key, or of one of its values. */
export function listUses(word: Pick<LabelWord, 'key' | 'value'>, environments: readonly Environment[]): LabelUse[] {
  return environments.flatMap(listSelectorsIn).flatMap((written) => listUsesIn(written, word));
}

export function listUsesIn(written: Finder, { key, value }: Pick<LabelWord, 'key' | 'value'>): LabelUse[] {
  const asking = listRequirements(written)
    .filter((requirement) => requirement.key === key)
    .flatMap((requirement) =>
      listRequirementWords(requirement)
        .filter((word) => word.value === value)
        .map((word) => ({ word, requirement })),
    );
  // The words of one selector are one label to its author, also where an alternative matches nothing today.
  const labels = asking.flatMap(({ requirement }) => listLabelsBehind(written, requirement, value));
  return asking.map(({ word }) => ({ word, labels }));
}

/** The labels that a requirement depends on. With `value`, only those that have that one of its values. */
export function listLabelsBehind(written: Finder, requirement: Requirement, value?: string): CarriedLabel[] {
  const { key, operator } = requirement;
  const { selector, logic } = written;
  // Logic that asks about the key may be what rules its labels out.
  const find = logic?.mentions.some((each) => each.key === key) ? logic.findWithout : written.find;
  const values = value === undefined ? requirement.values : [value];
  // A negative requirement depends on the labels that it rules out.
  const asked: Requirement = { ...requirement, values, operator: operator?.endsWith('In') ? 'In' : 'Exists' };
  const carriers = (requirements: readonly Requirement[]): CarriedLabel[] =>
    find({ ...selector, requirements }).flatMap(({ target }) => {
      const label = target.labels.get(key);
      return label ? [{ label, target }] : [];
    });
  const found = carriers([asked, ...selector.requirements.filter((other) => other.key !== key)]);
  // A selector that a slip in another requirement has left with nothing still means these labels.
  return found.length === 0 && find(selector).length === 0 ? carriers([asked]) : found;
}

/**
 * What each selector that asks about one of the keys selects, in a form that outlasts an edit.
 * @param isPassedOver Leaves something out of every selection.
 */
export function getSelectedByOwner(
  keys: readonly string[],
  environments: readonly Environment[],
  isPassedOver: (target: Selectable, environment: Environment) => boolean = () => false,
): Map<string, SelectedByOwner> {
  const entries = environments.flatMap((environment) =>
    listSelectorsIn(environment)
      .filter((written) => listRequirements(written).some(({ key }) => keys.includes(key)))
      .map(({ resource, selector, noun, find }) => {
        const id = JSON.stringify([
          environment.name,
          resource.file.path,
          getIdentity(resource),
          noun,
          selector.field.path,
        ]);
        const selected = find(selector)
          .filter(({ target }) => !isPassedOver(target, environment))
          .map(({ target, isSure }) => `${target.id} ${String(isSure)}`);
        return [id, { owner: describeResource(resource), selected: selected.sort().join() }] as const;
      }),
  );
  return new Map(entries);
}
