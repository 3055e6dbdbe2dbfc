/**
 * Carries a change of values over to the output without running Helm, for unsaved text and for proving fixes. That is
 * only certain where every template that uses a changed value merely copies it.
 */
import { posix } from 'node:path';
import { setField, type Edit } from '../../manifests/edits/edit';
import { toSplices } from '../../manifests/edits/splices';
import type { Field, Step } from '../../manifests/field';
import type { Json } from '../../manifests/nodes';
import { applySplices, type SourceFile } from '../../manifests/source-file';
import { isDefined, unique } from '../../util/collections';
import { isWithin } from '../../util/paths';
import type { Inputs } from '../inputs';
import { findObstacles } from './conditions';
import { isTruthy, listChildren, listFieldsAt, listStepsTo, overlaps } from './expressions';
import { pairChildren, type Passage } from './passages';
import { CHART_FILE } from './release';
import type { StandIns } from './stand-ins';
import { listValueUsesIn, parseStatements, readStatements, type ValueUse } from './statements';
import type { RenderedFile } from './template-map';
import type { Chart } from './values';

/** A word that YAML reads as the same string with or without quotes. */
const WORD = /^(?!(true|false|null|y|n|yes|no|on|off)$)[a-z][\w./-]*$/i;
const DEEPEST_FOLDER = 20;

export interface ValuesChange {
  readonly before: Chart;
  readonly after: Chart;
  /** The output of the chart's templates before the change. */
  readonly files: readonly RenderedFile[];
}

/** The new text of each file that changes, or undefined if only Helm can tell. */
export function followValues(
  inputs: Inputs,
  changes: readonly ValuesChange[],
  standIns: StandIns,
): Map<RenderedFile, string> | undefined {
  const texts = new Map<RenderedFile, string>();
  const changed = changes.map((change) => ({
    ...change,
    paths: findDifferences(change.before.values, change.after.values),
  }));
  if (changed.every(({ paths }) => paths.length === 0)) return texts;
  const templates = readTemplates(inputs, changes);
  if (!templates) return undefined;
  for (const change of changed) {
    const passages = findAffectedPassages(change, change.paths, templates);
    if (!passages) return undefined;
    for (const file of change.files) {
      const own = file.template.passages.filter((passage) => passages.has(passage));
      const edits = own.map((passage) =>
        rewritePassage(passage, change.after.values.get(...listStepsTo(passage.value)), standIns),
      );
      const splices =
        edits.every(isDefined) && unique(own.map(({ output }) => output)).length === own.length && toSplices(edits);
      if (!splices) return undefined;
      if (splices.length > 0) texts.set(file, applySplices(file.text, splices));
    }
  }
  return texts;
}

function findDifferences(before: Field, after: Field): Step[][] {
  const [old, current] = [before.node, after.node];
  if (old === current) return [];
  const isAlike = old?.kind === current?.kind && before.items().length === after.items().length;
  if (!isAlike || old?.kind === 'scalar') return isAlike && before.json() === after.json() ? [] : [listStepsTo(after)];
  const steps = unique([...listChildren(before), ...listChildren(after)].map(({ step }) => step));
  return steps.flatMap((step) => findDifferences(before.get(step), after.get(step)));
}

/** The templates of the changed charts. Undefined if code may hide in an archive, a `tpl` file or `import-values`. */
function readTemplates(inputs: Inputs, changes: readonly ValuesChange[]): SourceFile[] | undefined {
  const filesAt = (path: string, depth = 0): SourceFile[] => {
    const names = depth < DEEPEST_FOLDER ? inputs.listNamesIn(path) : [];
    return names.length > 0
      ? names.flatMap((name) => filesAt(`${path}/${name}`, depth + 1))
      : [inputs.peek(path) ?? []].flat();
  };
  const folders = unique(changes.map(({ after }) => after.folder));
  const isHidden = (folder: string): boolean =>
    inputs.listNamesIn(`${folder}/charts`).some((name) => name.endsWith('.tgz')) ||
    [CHART_FILE, 'requirements.yaml'].some((name) => inputs.peek(`${folder}/${name}`)?.text.includes('import-values'));
  const files = folders.flatMap((folder) => filesAt(`${folder}/templates`));
  const runsFiles = ({ text }: SourceFile): boolean => text.includes('.Files') && /\btpl\b/.test(text);
  if (folders.some(isHidden) || files.some(runsFiles)) return undefined;
  return files.filter(({ path }) => posix.basename(path) !== 'NOTES.txt' && !path.includes('/templates/tests/'));
}

/** The passages that copy a changed value. Undefined if a changed value has any other use that affects the output. */
function findAffectedPassages(
  change: ValuesChange,
  paths: readonly Step[][],
  templates: readonly SourceFile[],
): Set<Passage> | undefined {
  const { before, after, files } = change;
  // A boolean can turn a dependency on, and a text can be code for `tpl`.
  const isInert = (field: Field): boolean =>
    typeof field.json() !== 'boolean' && !JSON.stringify(field.json() ?? '').includes('{{');
  if (!paths.every((path) => isInert(before.values.get(...path)) && isInert(after.values.get(...path))))
    return undefined;
  const isChanged = ({ path }: ValueUse): boolean => paths.some((each) => overlaps(path, each));
  if (listValueUsesIn(parseStatements(JSON.stringify(after.values.json()).replaceAll('\\"', '"'))).some(isChanged))
    return undefined;
  const affected = new Set<Passage>();
  for (const template of templates) {
    const isOwn = isWithin(`${after.folder}/templates`, template.path);
    const passages = files.filter(({ path }) => path === template.path).flatMap((file) => file.template.passages);
    for (const use of listValueUsesIn(readStatements(template)).filter(isChanged)) {
      const { isInDefine, guards } = use.statement;
      const isLocal = isOwn && !isInDefine;
      if (!isOwn && !isInDefine && !template.text.includes('.Subcharts')) continue;
      if (isUnmoved(use, change) || (isLocal && findObstacles(guards, { values: before.values })?.length)) continue;
      const copies = passages.filter(({ uses }) => uses.some(({ statement }) => statement === use.statement));
      const moved = listFieldsAt(before.values, use.path).filter((field) =>
        paths.some((each) => overlaps(listStepsTo(field), each)),
      );
      const copiesOf = ({ path }: Field): Passage[] => copies.filter(({ value }) => value.path === path);
      if (use.kind !== 'copy' || !isLocal || moved.some((field) => copiesOf(field).length === 0)) return undefined;
      for (const passage of moved.flatMap(copiesOf)) affected.add(passage);
    }
  }
  return affected;
}

function isUnmoved({ kind, path }: ValueUse, { before, after }: ValuesChange): boolean {
  if (kind !== 'truth' && kind !== 'keys') return false;
  const describe = (field: Field): unknown =>
    kind === 'truth' ? isTruthy(field) : listChildren(field).map(({ step }) => step);
  const [old, current] = [before, after].map(({ values }) => JSON.stringify(listFieldsAt(values, path).map(describe)));
  return old === current;
}

/**
 * The edit that gives a passage its new value. Undefined for an empty value, which prints as `[]` or gets a `default`.
 */
function rewritePassage(passage: Passage, after: Field, standIns: StandIns): Edit | undefined {
  const value =
    isTruthy(after) && after.node?.kind === passage.value.node?.kind ? printNewValue(passage, after) : undefined;
  const hidden = value === undefined ? undefined : standIns.hideKnown(value);
  return hidden === undefined ? undefined : setField(passage.output, hidden);
}

function printNewValue(passage: Passage, after: Field): Json | undefined {
  const { output, value, offset, uses } = passage;
  if (after.node?.kind === 'scalar') return printScalar(passage, after.node.value);
  const jsonOf = (field: Field): Json => field.json() ?? null;
  if (after.node?.kind === 'list')
    return output
      .items()
      .map(jsonOf)
      .toSpliced(offset, value.items().length, ...after.items().map(jsonOf));
  const copied = new Set(pairChildren(passage).map(([{ key }]) => key));
  const own = output.entries().filter(({ key }) => !copied.has(key));
  if (own.some(({ key }) => after.get(key).node)) return undefined;
  const isUnquoted = uses.some(({ statement }) => statement.role === 'pairs');
  if (isUnquoted && !after.entries().every((field) => WORD.test(field.string() ?? ''))) return undefined;
  return Object.fromEntries([...own, ...after.entries()].map((field) => [field.key, jsonOf(field)]));
}

/**
 * What the template would print for a new scalar, if that is certain. It is not for a million or more, which Go prints
 * with an exponent, nor for a word in place of digits, which `int` turns into zero.
 */
function printScalar({ output, value }: Passage, after: Json): Json | undefined {
  const { file, start } = output.span;
  const isQuoted = /["']/.test(file.text.charAt(start));
  if (typeof after === 'number') {
    if (!Number.isInteger(after) || Math.abs(after) >= 1e6) return undefined;
    return isQuoted ? (typeof value.json() === 'number' ? String(after) : undefined) : after;
  }
  if (typeof after !== 'string' || typeof value.json() !== 'string') return undefined;
  if (/^\d+$/.test(value.text() ?? ''))
    return /^[1-9]\d*$/.test(after) ? (isQuoted ? after : Number(after)) : undefined;
  return WORD.test(after) ? after : undefined;
}
