/** Finds the inputs that were not read, and that could hold a client of a job or a policy on it. */
import { posix } from 'node:path';
import { documentSpans, textOf } from '../../manifests/documents';
import { Field } from '../../manifests/field';
import { isLong, parseSpan } from '../../manifests/parse';
import { mayBeManifest } from '../../manifests/read';
import { contains, positionAt, type SourceFile, type Span } from '../../manifests/source-file';
import { CHART_FILE } from '../../rendering/helm/release';
import { kustomizationDocument } from '../../rendering/kustomize/documents';
import { isKustomization, isRemote, setting } from '../../rendering/kustomize/kustomization';
import { unique, uniqueBy } from '../../util/collections';
import { isWithin } from '../files';
import { isChartContent } from '../grouping/chart-part';
import { firstLine } from '../grouping/part';
import type { Workspace } from '../workspace';

export interface UnreadInput {
  readonly at: Span;
  /** A full sentence. */
  readonly problem: string;
  /** JobNet never reads such a thing, as with a remote base or a plugin, so the user has nothing to mend. */
  readonly isUnsupported?: boolean;
}

/** Objects that start no pod, direct no traffic and restrict none. */
const INERT_KINDS =
  /^((Cluster)?Role(Binding)?|ServiceAccount|Secret|CustomResourceDefinition|PersistentVolume(Claim)?|(Storage|Priority)Class|ResourceQuota|LimitRange|PodDisruptionBudget|HorizontalPodAutoscaler|Certificate|(Cluster)?Issuer|Config|Kustomization|Component)$/;
const OWN_KIND = /(?:^|^\{.*?\b)kind *: *["']?([^\s"',]*)|"kind"\s*:\s*"([^"]*)"/gm;
/** A pod can take the address that it calls from a ConfigMap. */
const MAY_NAME_A_HOST = /:\/\/|\.svc\b|\w:\d{2}|host|addr|url|endpoint|server|service/i;
/** How a build words what it leaves out on purpose. */
const UNSUPPORTED = /\bJobNet (fetches nothing|runs none|does not)/;

export function unreadInputs(workspace: Workspace): UnreadInput[] {
  const skipped = skippedInputs(workspace).filter(({ at }) => couldMatter(at, workspace));
  return [...brokenDocuments(workspace), ...skipped].filter(
    ({ at: { file } }) => !workspace.rootOf(file.path).excludes(file.path),
  );
}

/** The text is parsed again, because a finding can be silenced and broken JSON gets none. */
function brokenDocuments(workspace: Workspace): UnreadInput[] {
  const charts = workspace.releases().map(({ chart }) => chart);
  const reported = workspace.findings().flatMap(({ rule, at }) => (rule === 'yaml-syntax' ? at : []));
  return unique([...workspace.paths(), ...reported.map(({ file }) => file.path)])
    .filter((path) => !charts.some((chart) => isChartContent(chart, path)) && !workspace.pastLimit(path))
    .flatMap((path) => workspace.file(path) ?? [])
    .filter(({ path, text }) => mayBeManifest(text) && !workspace.rootOf(path).excludes(path))
    .flatMap((file) => syntaxErrorIn(file, reported) ?? [])
    .map((at) => ({ at, problem: `Line ${positionAt(at.file, at.start).line + 1} is not valid YAML.` }));
}

function syntaxErrorIn(file: SourceFile, reported: readonly Span[]): Span | undefined {
  for (const span of documentSpans(file)) {
    const text = textOf(span);
    if (!mayBeManifest(text) || kindsIn(text).length === 0 || !holdsActiveObject(text)) continue;
    const known = reported.find((at) => contains(span, at.file.path, at.start));
    // A long document is slow to parse, and may be past a limit of the parser.
    const error = isLong(text) ? known : parseSpan(span).error?.at;
    if (error) return error;
  }
  return undefined;
}

/** The findings give the cause. The gaps of the models also show what is silenced, or still being rendered. */
function skippedInputs(workspace: Workspace): UnreadInput[] {
  const reported = workspace
    .findings()
    .filter(({ rule, environments }) => rule === 'input-skipped' && environments.length === 0)
    .map(({ at, message }) => ({ at, problem: message, isUnsupported: UNSUPPORTED.test(message) }));
  const pastLimits = workspace.paths().flatMap((path) => {
    const [file, cause] = [workspace.file(path), workspace.pastLimit(path)];
    return file && cause ? { at: { file, start: 0, end: 0 }, problem: `This file was not analysed: ${cause}.` } : [];
  });
  const gaps = workspace
    .environments()
    .flatMap(({ model }) => model.gapsIn(undefined))
    .flatMap(({ at, why, namespace }): UnreadInput | [] => {
      if (why?.includes('was not analysed')) return { at, problem: why };
      // The gap of an object that was read, such as one of an unfamiliar kind, has that object's namespace.
      if (namespace !== undefined) return [];
      if (isChart(at.file)) return { at, problem: 'The chart has not been rendered.' };
      // A gap on the first line marks an optional piece of another kustomization, which lacks nothing of its own.
      if (!isKustomization(at.file.path) || at.start === firstLine(at.file).start) return [];
      return { at, problem: 'The kustomization does not build.', isUnsupported: isRemote(textOf(at)) };
    });
  return uniqueBy([...reported, ...pastLimits, ...gaps], ({ at }) => `${at.start} ${at.file.path}`);
}

function couldMatter({ file, start }: Span, workspace: Workspace): boolean {
  if (isChart(file)) return chartCouldMatter(file, workspace);
  // Any other file with a failure past its start is a patch, which can change any object of its build.
  if (!isKustomization(file.path)) return start > 0 || holdsActiveObject(file.text);
  const root = kustomizationDocument(file)?.root;
  const secrets = root && setting(Field.root(root), 'secretGenerator');
  // The files of a Secret are seldom in git, and JobNet takes no address from them.
  return !secrets?.exists || !contains(secrets.fullSpan, file.path, start);
}

function chartCouldMatter({ path, text }: SourceFile, workspace: Workspace): boolean {
  const templates = posix.join(posix.dirname(path), 'templates');
  return (
    /^dependencies *:/m.test(text) ||
    workspace.paths().some((each) => isWithin(templates, each) && holdsActiveObject(workspace.file(each)?.text ?? ''))
  );
}

/** A text that shows no kind could hold anything. */
function holdsActiveObject(text: string): boolean {
  const kinds = kindsIn(text);
  const isInert = (kind: string): boolean =>
    kind === 'ConfigMap' ? !MAY_NAME_A_HOST.test(text) : INERT_KINDS.test(kind);
  return kinds.length === 0 || !kinds.every(isInert);
}

function kindsIn(text: string): string[] {
  return Array.from(text.matchAll(OWN_KIND), ([, inYaml, inJson]) => inYaml ?? inJson ?? '');
}

export function isChart({ path }: SourceFile): boolean {
  return posix.basename(path) === CHART_FILE;
}
