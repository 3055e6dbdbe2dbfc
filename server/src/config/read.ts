import type * as z from 'zod';
import type { Duplicate } from '../manifests/convert';
import { getText } from '../manifests/documents';
import { renameKey, setField } from '../manifests/edits/edit';
import { Field, type Step } from '../manifests/field';
import { LimitExceeded } from '../manifests/limits';
import { isList, type Json } from '../manifests/nodes';
import { parseFile } from '../manifests/parse';
import type { SourceFile, Span } from '../manifests/source-file';
import { isDefined } from '../util/collections';
import { findClosestTypo } from '../util/words';
import { readIntent } from './intent-entries';
import { listKnownKeys } from './json-schema';
import { configSchema, type ConfigFile, type ConfigProblem } from './schema';

/** Bounds the work, since the settings are validated again for each mistake that is left out. */
const MOST_MISTAKES = 100;

/** Reads `.jobnet.yaml`. A wrong setting is reported and left out, and the others still apply. */
export function readConfig(file: SourceFile): ConfigFile {
  try {
    const documents = parseFile(file);
    const error = documents.find((document) => document.error)?.error;
    if (error) return makeUnusableConfig(error.at, error.message);
    const [document, second] = documents.filter(({ root }) => root && Field.root(root).exists);
    if (!document?.root) return { config: {}, problems: [] };
    const { config, problems } = readSettings(Field.root(document.root));
    const repeats = document.duplicates.slice(0, MOST_MISTAKES).map(reportRepeatedKey);
    const unread = second?.root
      ? [{ at: Field.root(second.root).span, message: 'Only the first document of this file applies.' }]
      : [];
    return { config, problems: [...repeats, ...problems, ...unread] };
  } catch (error) {
    if (error instanceof LimitExceeded)
      return makeUnusableConfig({ file, start: 0, end: 0 }, `It is too large: ${error.message}`);
    throw error;
  }
}

function makeUnusableConfig(at: Span, cause: string): ConfigFile {
  return { config: {}, problems: [{ at, message: `${cause}. No setting of this file applies.` }] };
}

function reportRepeatedKey({ kept }: Duplicate): ConfigProblem {
  return {
    at: kept,
    message: `"${kept.key}" is written twice, and only this one applies.`,
  };
}

function readSettings(root: Field): ConfigFile {
  if (root.node?.kind !== 'map') return makeUnusableConfig(root.span, 'The configuration must be a map of settings');
  let value: Json | undefined = withWrittenWords(root);
  let result = configSchema.safeParse(value);
  const issues = result.error?.issues ?? [];
  if (issues.flatMap(listPaths).length > MOST_MISTAKES)
    return makeUnusableConfig(root.span, `More than ${MOST_MISTAKES} settings are not valid`);
  const problems = issues.flatMap((issue) => listProblems(issue, root));
  while (result.error) {
    // Leaving one setting out can make the one that holds it incomplete, so this goes on until the rest is valid.
    const [path = []] = result.error.issues.flatMap(listPaths);
    value = withoutPath(value, path);
    if (value === undefined) return { config: {}, problems };
    result = configSchema.safeParse(value);
  }
  const settings = { ...result.data, flows: undefined, never: undefined };
  const intent = readIntent(root, settings, withWrittenWords);
  return { config: { ...settings, ...intent.config }, problems: [...problems, ...intent.problems] };
}

/** The JSON of a field, read unlike a manifest: `off` stays a word, and a key with no value is left out. */
function withWrittenWords(field: Field): Json {
  if (field.node?.kind === 'list') return field.items().map(withWrittenWords);
  if (field.node?.kind === 'map') {
    const entries = field.entries().filter((entry) => entry.exists);
    return Object.fromEntries(entries.map((entry) => [entry.key, withWrittenWords(entry)]));
  }
  const written = field.node ? getText(field.node) : '';
  return typeof field.boolean() === 'boolean' && !/^(true|false)$/i.test(written) ? written : (field.json() ?? null);
}

/** Leaves out the value at a path or, if there is none, the nearest one that would hold it. */
function withoutPath(value: Json | undefined, [step, ...rest]: readonly Step[]): Json | undefined {
  if (step === undefined || typeof value !== 'object' || value === null || !Object.hasOwn(value, step))
    return undefined;
  if (isList(value)) return value.map((item, at) => (at === step ? withoutPath(item, rest) : item)).filter(isDefined);
  const entries = Object.entries(value).map(
    ([key, item]) => [key, key === step ? withoutPath(item, rest) : item] as const,
  );
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

function listPaths(issue: z.core.$ZodIssue): Step[][] {
  const path = issue.path.filter((step) => typeof step !== 'symbol');
  return issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...path, key]) : [path];
}

function listProblems(issue: z.core.$ZodIssue, root: Field): ConfigProblem[] {
  return listPaths(issue).map((path) => {
    const field = root.get(...path);
    const keyIssue = issue.code === 'invalid_key' ? issue.issues[0] : undefined;
    if (keyIssue?.code === 'invalid_format')
      return { at: field.keySpan, message: `"${field.path}" is not valid. ${keyIssue.message}.` };
    if (issue.code === 'unrecognized_keys' || issue.code === 'invalid_key') return reportWrongKey(field, path);
    const meant =
      issue.code === 'invalid_value' ? findClosestTypo(field.text() ?? '', issue.values.map(String)) : undefined;
    const cause = field.exists ? issue.message.replace(/^Invalid \w+: e/, 'E') : 'It is required';
    return {
      at: field.span,
      message: `"${field.path}" is not valid. ${cause}.`,
      isOmission: !field.exists,
      fix: meant === undefined ? undefined : { title: `Change to "${meant}"`, edits: [setField(field, meant)] },
    };
  });
}

function reportWrongKey(field: Field, path: readonly Step[]): ConfigProblem {
  const known = listKnownKeys(path.slice(0, -1));
  const meant = findClosestTypo(field.key, known);
  const choices = known.length > 0 && known.length <= 12 ? ` The keys here are ${known.join(', ')}.` : '';
  return {
    at: field.keySpan,
    message: `"${field.path}" is not a setting.${meant === undefined ? choices : ` Did you mean "${meant}"?`}`,
    fix: meant === undefined ? undefined : { title: `Change to "${meant}"`, edits: [renameKey(field, meant)] },
  };
}
