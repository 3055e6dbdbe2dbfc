/**
 * The baseline file, a stored format that every later release must open. Keys that a release does not know are passed
 * over, so a key that changes what an entry covers needs a new version.
 */
import * as z from 'zod';
import { SEVERITIES } from '../../config/severity';
import { escapeText } from '../../manifests/edits/print';
import { compareText } from '../../util/collections';
import { makeObjectKey, type BaselineEntry } from './entry';

const FORMAT = 'jobnet-baseline';
const VERSION = 1;

const REWRITE = 'Restore it, or record it anew with "jobnet check --write-baseline".';

export function printBaseline(entries: readonly BaselineEntry[]): string {
  const findings = entries
    .map((entry) => ({ entry, key: `${makeObjectKey(entry)}\0${entry.field}\0${JSON.stringify(entry)}` }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ entry }) =>
      Object.fromEntries(
        Object.entries<string | readonly string[]>({ ...entry }).filter(([, { length }]) => length > 0),
      ),
    );
  return `${escapeText(JSON.stringify({ format: FORMAT, version: VERSION, findings }, undefined, 2))}\n`;
}

/** Gives the entries, or else the fault as sentences that follow the file's name. It quotes nothing from the file. */
export function parseBaseline(text: string): BaselineEntry[] | string {
  const foreign = findRefusalToReplace(text);
  if (foreign !== undefined) return foreign;
  const parsed = createSchema().safeParse(parseJson(text));
  if (parsed.success) return parsed.data.findings;
  const place = (parsed.error.issues[0]?.path ?? [])
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');
  return `${place === '' ? 'is not valid JSON, as after a merge conflict' : `has no valid "${place}"`}. ${REWRITE}`;
}

/**
 * Why a file must not be written over: it is no baseline, or a later release wrote it. A damaged one may be replaced.
 */
export function findRefusalToReplace(text: string): string | undefined {
  if (!new RegExp(`"format"\\s*:\\s*"${FORMAT}"`).test(text)) return 'is not a JobNet baseline.';
  const version = z.object({ version: z.int() }).safeParse(parseJson(text)).data?.version ?? VERSION;
  if (version <= VERSION) return undefined;
  return `has format version ${version}, and this JobNet reads up to version ${VERSION}. Upgrade JobNet.`;
}

/** The schema of a baseline file. It is built on demand, because most runs have no baseline. */
function createSchema(): z.ZodType<{ findings: BaselineEntry[] }> {
  const [text, texts] = [z.string().default(''), z.array(z.string()).default([])];
  const entry = z.object({
    file: z.string(),
    rule: z.string(),
    object: text,
    field: text,
    content: text,
    severity: z.enum(SEVERITIES),
    environments: texts,
    flows: texts,
    about: texts,
  });
  return z.object({ version: z.literal(VERSION), findings: z.array(entry) });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
