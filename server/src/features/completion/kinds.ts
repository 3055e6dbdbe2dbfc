/** The kinds that can be written with completion, and the two lines that choose one. */
import { WEBHOOK_SCHEMAS } from '../../kubernetes/validation/webhook';
import { getText } from '../../manifests/documents';
import { mayBeManifest } from '../../manifests/read';
import { splitApiVersion, type Resource } from '../../manifests/resource';
import type { KindSchema, Schema } from '../../manifests/schema';
import type { Splice } from '../../manifests/source-file';
import { buildPolicySchemas } from '../../policy/dialects';
import { isKustomization } from '../../rendering/kustomize/kustomization';
import { uniqueBy } from '../../util/collections';
import type { Outline } from './outline';
import { completeStructure } from './structure';
import type { Completion } from './suggestion';
import { getLineStartIn, getColumn, writeInline } from './writing';

const SCHEMAS = [...buildPolicySchemas(), ...WEBHOOK_SCHEMAS];
const HEADER_KEYS = ['apiVersion', 'kind'];
/** A line that is no comment, document marker or action of a template. */
const CONTENT = /^[ \t]*(?!---|\{\{)[^\s#]/m;
const BLANK_VERSION = /(?<=^ *)apiVersion:(?:[ \t]*(?:""|''))?(?:[ \t]*$|(?=[ \t]+#))/m;
const JSON_HEADER = /"(apiVersion|kind)"\s*:/;
/** The paths of files that belong to other tools, even while they are empty. */
const OTHER_TOOLS = [
  /\/\.[^/]*$/,
  /\/\.github\//,
  /\/Chart\.yaml$/,
  /\/([^/]*[-.])?values([-.][^/]*)?\.ya?ml$/,
  /\/(docker-)?compose(\.[^/]*)?\.ya?ml$/,
];

/** The schema of an object whose kind is not known yet. */
const HEADER: Schema = {
  type: 'object',
  properties: Object.fromEntries(HEADER_KEYS.map((key) => [key, SCHEMAS[0]?.properties?.[key] ?? {}])),
};

/** The schema of an object's kind and version. Another version of the kind may have quite different fields. */
export function findKindSchema({ group, version, kind }: Resource): KindSchema | undefined {
  return SCHEMAS.find((each) => each.kind === kind && each.apiVersion === `${group}/${version}`);
}

/** Whether a document has no key but those of any Kubernetes object, in a file that holds nothing but manifests. */
export function canBecomePolicy({ root, document: { file, start, end } }: Outline): boolean {
  if (isKustomization(file.path) || OTHER_TOOLS.some((pattern) => pattern.test(file.path))) return false;
  // Few JSON files are manifests, so an empty one is not taken for one.
  if (file.path.endsWith('.json') && !JSON_HEADER.test(file.text)) return false;
  const others = file.text.slice(0, start) + file.text.slice(end);
  return (
    (!CONTENT.test(others) || mayBeManifest(others)) &&
    root.entries().every(({ key }) => SCHEMAS.some(({ properties = {} }) => Object.hasOwn(properties, key)))
  );
}

/** Whether a document holds nothing but comments and the word at the cursor, which starts its line. */
export function isEmptyDocument(outline: Outline): boolean {
  const { document, word } = outline;
  const { file, start, end } = word;
  const rest = file.text.slice(document.start, start) + file.text.slice(end, document.end);
  return getColumn(outline) === 0 && !CONTENT.test(rest);
}

/** The schema of an object that has its kind and no `apiVersion` yet. Of namesakes, the first is the most common. */
export function findUnversionedSchema({ root }: Outline): KindSchema | undefined {
  if (root.get('apiVersion').string()) return undefined;
  return SCHEMAS.find(({ kind }) => kind === root.get('kind').string());
}

export function completeHeader(outline: Outline): Completion[] {
  const [key, deeper] = outline.path;
  if (outline.role === 'key' && key === undefined)
    return completeStructure(HEADER, outline, false).map((item) => ({ ...item, leadsOn: !outline.hasColon }));
  if (outline.role === 'key' || deeper !== undefined) return [];
  if (key === 'kind') return completeKinds(outline);
  return key === 'apiVersion' ? completeVersions(outline) : [];
}

function completeKinds(outline: Outline): Completion[] {
  const written = outline.root.get('apiVersion').string() || undefined;
  const fitting = SCHEMAS.filter(({ apiVersion }) => apiVersion === (written ?? apiVersion));
  // A kind that is served under two groups is one choice.
  return uniqueBy(fitting, ({ kind, description = '' }) => kind + description).map((schema) => {
    const { kind, apiVersion, description } = schema;
    const isNamesake = fitting.find((each) => each.kind === kind) !== schema;
    const version = `${writeInline('apiVersion', outline)}: ${writeInline(apiVersion, outline)}`;
    const lacksVersion = written === undefined;
    return {
      kind: 'value',
      label: isNamesake ? `${kind} (${getGroup(schema)})` : kind,
      // `Pod` would match the letters of a group, and Enter would accept that policy.
      filter: kind,
      detail: apiVersion,
      help: description,
      text: writeInline(kind, outline) + (lacksVersion && outline.brackets ? `, ${version}` : ''),
      also: lacksVersion && !outline.brackets ? addVersionLine(apiVersion, outline) : undefined,
    };
  });
}

function addVersionLine(apiVersion: string, { document, word }: Outline): Splice {
  const { file } = word;
  const blank = BLANK_VERSION.exec(getText(document));
  const start = blank ? document.start + blank.index : getLineStartIn(document, word.start);
  const indent = ' '.repeat(file.text.slice(start, word.start).search(/[^ ]|$/));
  const text = blank ? `apiVersion: ${apiVersion}` : `${indent}apiVersion: ${apiVersion}\n`;
  return { file, start, end: start + (blank?.[0].length ?? 0), text };
}

function completeVersions(outline: Outline): Completion[] {
  const written = outline.root.get('kind').string();
  const fitting = SCHEMAS.filter(({ kind }) => kind === (written ?? kind));
  return uniqueBy(fitting, ({ apiVersion }) => apiVersion).map(({ apiVersion }) => ({
    kind: 'value',
    label: apiVersion,
    // Only the group is matched, or Enter after `v1` or `policy/v1` would accept a longer version.
    filter: `${splitApiVersion(apiVersion)[0]}/`,
    detail: fitting.flatMap((each) => (each.apiVersion === apiVersion ? each.kind : [])).join(', '),
    text: writeInline(apiVersion, outline),
  }));
}

function getGroup({ apiVersion }: KindSchema): string {
  return splitApiVersion(apiVersion)[0];
}
