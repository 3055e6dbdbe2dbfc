import type * as z from 'zod';
import type { Duplicate } from '../manifests/convert';
import { textOf } from '../manifests/documents';
import { rename, set } from '../manifests/edits/edit';
import { Field, type Step } from '../manifests/field';
import { LimitExceeded } from '../manifests/limits';
import { isList, type Json } from '../manifests/nodes';
import { parseFile } from '../manifests/parse';
import type { SourceFile, Span } from '../manifests/source-file';
import { isDefined } from '../util/collections';
import { closestTypo } from '../util/words';
import { readIntent } from './intent-entries';
import { knownKeys } from './json-schema';
import { configSchema, type ConfigFile, type ConfigProblem } from './schema';

/** The settings are checked again for each that is left out. */
const MOST_MISTAKES = 100;

/** Reads `.jobnet.yaml`. A wrong setting is reported and left out, and the others still apply. */
export function readConfig(file: SourceFile): ConfigFile {
  try {
    const documents = parseFile(file);
    const error = documents.find((document) => document.error)?.error;
    if (error) return unusable(error.at, error.message);
    const [document, second] = documents.filter(({ root }) => root && Field.root(root).exists);
    if (!document?.root) return { config: {}, problems: [] };
    const { config, problems } = readSettings(Field.root(document.root));
    const repeats = document.duplicates.slice(0, MOST_MISTAKES).map(repeatedKey);
    const unread = second?.root
      ? [{ at: Field.root(second.root).span, message: 'Only the first document of this file applies.' }]
      : [];
    return { config, problems: [...repeats, ...problems, ...unread] };
  } catch (error) {
    if (error instanceof LimitExceeded)
      return unusable({ file, start: 0, end: 0 }, `It is too large: ${error.message}`);
    throw error;
  }
}

function unusable(at: Span, cause: string): ConfigFile {
  return { config: {}, problems: [{ at, message: `${cause}. No setting of this file applies.` }] };
}

function repeatedKey({ kept }: Duplicate): ConfigProblem {
  return { at: kept, message: `"${kept.key}" is written twice, and only this one applies.` };
}

function readSettings(root: Field): ConfigFile {
  if (root.node?.kind !== 'map') return unusable(root.span, 'The configuration must be a map of settings');
  let value: Json | undefined = withWrittenWords(root);
  let result = configSchema.safeParse(value);
  const issues = result.error?.issues ?? [];
  if (issues.flatMap(pathsOf).length > MOST_MISTAKES)
    return unusable(root.span, `More than ${MOST_MISTAKES} settings are not valid`);
  const problems = issues.flatMap((issue) => problemsOf(issue, root));
  while (result.error) {
    // Leaving one setting out can make the one that holds it incomplete, so this goes on until the rest is valid.
    const [path = []] = result.error.issues.flatMap(pathsOf);
    value = without(value, path);
    if (value === undefined) return { config: {}, problems };
    result = configSchema.safeParse(value);
  }
  const settings = { ...result.data, flows: undefined, never: undefined };
  const intent = readIntent(root, settings, withWrittenWords);
  return { config: { ...settings, ...intent.config }, problems: [...problems, ...intent.problems] };
}

/** This file is not for kubectl: `off` is a word here, and a key with no value is not set. */
function withWrittenWords(field: Field): Json {
  if (field.node?.kind === 'list') return field.items().map(withWrittenWords);
  if (field.node?.kind === 'map') {
    const entries = field.entries().filter((entry) => entry.exists);
    return Object.fromEntries(entries.map((entry) => [entry.key, withWrittenWords(entry)]));
  }
  const written = field.node ? textOf(field.node) : '';
  return typeof field.boolean() === 'boolean' && !/^(true|false)$/i.test(written) ? written : (field.json() ?? null);
}

/** Leaves out the value at a path or, if there is none, the nearest one that would hold it. */
function without(value: Json | undefined, [step, ...rest]: readonly Step[]): Json | undefined {
  if (step === undefined || typeof value !== 'object' || value === null || !Object.hasOwn(value, step))
    return undefined;
  if (isList(value)) return value.map((item, at) => (at === step ? without(item, rest) : item)).filter(isDefined);
  const entries = Object.entries(value).map(([key, item]) => [key, key === step ? without(item, rest) : item] as const);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

function pathsOf(issue: z.core.$ZodIssue): Step[][] {
  const path = issue.path.filter((step) => typeof step !== 'symbol');
  return issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...path, key]) : [path];
}

function problemsOf(issue: z.core.$ZodIssue, root: Field): ConfigProblem[] {
  return pathsOf(issue).map((path) => {
    const field = root.get(...path);
    const keyIssue = issue.code === 'invalid_key' ? issue.issues[0] : undefined;
    if (keyIssue?.code === 'invalid_format')
      return { at: field.keySpan, message: `"${field.path}" is not valid. ${keyIssue.message}.` };
    if (issue.code === 'unrecognized_keys' || issue.code === 'invalid_key') return wrongKey(field, path);
    const meant =
      issue.code === 'invalid_value' ? closestTypo(field.text() ?? '', issue.values.map(String)) : undefined;
    const cause = field.exists ? issue.message.replace(/^Invalid \w+: e/, 'E') : 'It is required';
    return {
      at: field.span,
      message: `"${field.path}" is not valid. ${cause}.`,
      fix: meant === undefined ? undefined : { title: `Change to "${meant}"`, edits: [set(field, meant)] },
    };
  });
}

function wrongKey(field: Field, path: readonly Step[]): ConfigProblem {
  const known = knownKeys(path.slice(0, -1));
  const meant = closestTypo(field.key, known);
  const choices = known.length > 0 && known.length <= 12 ? ` The keys here are ${known.join(', ')}.` : '';
  return {
    at: field.keySpan,
    message: `"${field.path}" is not a setting.${meant === undefined ? choices : ` Did you mean "${meant}"?`}`,
    fix: meant === undefined ? undefined : { title: `Change to "${meant}"`, edits: [rename(field, meant)] },
  };
}
