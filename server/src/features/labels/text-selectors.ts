/** Selectors that an object holds as text: in a command, a variable or a field of an unfamiliar kind. */
import type { Environment } from '../../analysis/environment';
import type { Field } from '../../manifests/field';
import { listTermsAbout } from '../../rendering/kustomize/selector-text';
import type { CarriedLabel } from './uses';

/** The flag of kubectl and of programs like it, with its argument in quotes or bare. */
const SELECTOR_FLAG = /(?:^|\s)(?:-l|--[\w-]*selector)[= ]?\s*(?:"([^"]*)"|'([^']*)'|([^\s;|&)]+))/g;

/** The first selector in plain text that names one of the labels, in their namespace or beside its name. */
export function findSelectorText(
  labels: readonly CarriedLabel[],
  environments: readonly Environment[],
): Field | undefined {
  const key = labels[0]?.label.key;
  if (key === undefined) return undefined;
  const values = new Set(labels.map(({ label }) => label.value));
  const namespaces = new Set(labels.flatMap(({ target }) => target.resource?.namespace || []));
  const namesLabel = (selector: string): boolean =>
    listTermsAbout(key, selector).some((term) => term.values?.some((value) => values.has(value)));
  const search = (field: Field, isNear: boolean): Field | undefined => {
    const text = field.string();
    if (text === undefined)
      return [...field.entries(), ...field.items()].map((each) => search(each, isNear)).find(Boolean);
    if (!text.includes(key)) return undefined;
    const before = typeof field.step === 'number' ? field.parent?.get(field.step - 1).text() : undefined;
    const name = field.key === 'value' ? field.parent?.get('name').text() : (before ?? field.key);
    const flagged = Array.from(
      text.matchAll(SELECTOR_FLAG),
      ([, double, single, bare]) => double ?? single ?? bare ?? '',
    );
    if (![...flagged, ...(/selector$|^-l$/i.test(name ?? '') ? [text] : [])].some(namesLabel)) return undefined;
    const around = JSON.stringify(field.parent?.json()).split(/[^\w-]+/);
    return isNear || around.some((each) => namespaces.has(each)) ? field : undefined;
  };
  const resources = new Set(environments.flatMap((each) => each.listSubjects().map(({ resource }) => resource)));
  for (const { root, namespace } of resources) {
    const found = search(root, namespace === '' || namespaces.has(namespace));
    if (found) return found;
  }
  return undefined;
}
