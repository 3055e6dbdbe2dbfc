/** Follows the paths of a description. */
import { Field, type Unknown } from '../../manifests/field';
import { deriveNode } from '../../manifests/nodes';
import { makePlaceholder } from '../../manifests/placeholders';
import { isUnknown } from '../../manifests/unknown';
import { findFlag, mayHideFlag, readCommandLine } from '../../model/containers';

/** A key, a list position, or the text between brackets. */
export type PathStep = string | number | { readonly lookup: string };

/** Caches parsed paths. Descriptions hold few, and every job follows each of them. */
const PARSED = new Map<string, readonly PathStep[]>();

export function parseSteps(path: string): readonly PathStep[] {
  const steps = PARSED.get(path) ?? (path.match(/\[[^\]]*\]|[^.[]+/g) ?? []).map(parseStep);
  PARSED.set(path, steps);
  return steps;
}

function parseStep(text: string): PathStep {
  if (text.startsWith('[')) return { lookup: text.slice(1, -1) };
  return /^\d+$/.test(text) ? Number(text) : text;
}

export function takeStep(field: Field, step: PathStep): Field {
  return typeof step === 'object' ? (lookUpPath(field, step.lookup) ?? field.get(step.lookup)) : field.get(step);
}

/** Follows `[name]`: in a list, to the item with that name; in a map, to the key in any case, even as nested maps. */
export function lookUpPath(field: Field, name: string): Field | undefined {
  if (field.node?.kind === 'list') return field.named(name);
  const wanted = name.toLowerCase();
  for (const entry of field.entries()) {
    const key = entry.key.toLowerCase();
    const found =
      key === wanted ? entry : wanted.startsWith(`${key}.`) && lookUpPath(entry, name.slice(key.length + 1));
    if (found) return found;
  }
  return undefined;
}

/** An `Unknown` if a template fills in the field, or a map above it. */
export function findUnknownAt(field: Field): Unknown | undefined {
  const read = field.boolean();
  return isUnknown(read) ? read : undefined;
}

/** The value of `--name` on the command line of some containers, also where that is a script. */
export function findFlagField(containers: readonly Field[], name: string): Field | undefined {
  const words = containers.flatMap(readCommandLine);
  const found = findFlag(words, name) ?? findInScripts(words, name);
  if (!found) return mayHideFlag(words) ? words.findLast(({ unknown }) => unknown) : undefined;
  // A `$` starts a variable that Kubernetes or a shell expands, so the value is unknown.
  const value = /^\$/.test(found.value) ? makePlaceholder(found.value) : found.value;
  return Field.root(deriveNode({ [`--${name}`]: value }, found.field.span)).get(`--${name}`);
}

function findInScripts(words: readonly Field[], name: string): { value: string; field: Field } | undefined {
  const pattern = new RegExp(String.raw`\s--${name}(?:[= ]+["']?(‹[^›]*›|[^-\s"';&][^\s"';&]*)|(?![\w-]))`);
  for (const field of words) {
    const match = pattern.exec(field.text() ?? '');
    if (match) return { value: match[1] ?? '', field };
  }
  return undefined;
}
