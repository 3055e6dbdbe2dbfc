/** The project's own fixtures as data, and ways to spoil them. */
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { parseAllDocuments } from 'yaml';
import { JOB_FIXTURES } from './jobs';
import { defaultDeny, rayCluster } from './manifests';
import { kubeRayOperator, rayCronJob, rayJob, rayService } from './ray';

/** The documents of each file. */
export type Sample = Record<string, unknown[]>;

const DOCS = path.join(import.meta.dirname, '../../docs');
const DENY_ALL = defaultDeny('ml', ['Ingress', 'Egress']);

const read = (name: string) => readFileSync(path.join(DOCS, name), 'utf8');
const documentsOf = (text: string) =>
  parseAllDocuments(text).flatMap((document) => (document.errors.length > 0 ? [] : [document.toJS()]));
const namesIn = (folder: string, suffix: string) =>
  readdirSync(path.join(DOCS, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(suffix))
    .map((name) => path.join(folder, name))
    .sort();

/** The YAML blocks of a page, up to the corrected one. Those that are no manifest are settings. */
function examplesOf(page: string): Sample {
  const blocks = read(page)
    .split('## Fixed')[0]
    .matchAll(/^```yaml\n([^]*?)^```/gm);
  const documents = [...blocks].flatMap(([, text]) => documentsOf(text)).filter(Boolean);
  const settings = documents.filter(({ apiVersion }) => !apiVersion);
  return {
    'all.yaml': documents.filter(({ apiVersion }) => apiVersion),
    ...(settings.length > 0 && { '.jobnet.yaml': [Object.assign({}, ...settings)] }),
  };
}

const RAY = [rayCluster('demo'), rayJob('demo'), rayCronJob('demo'), rayService('demo')];

export const SAMPLES: Sample[] = [
  ...Object.values(JOB_FIXTURES).map((job) => ({ 'all.yaml': [job, DENY_ALL] })),
  ...RAY.map((job) => ({ 'all.yaml': [job, kubeRayOperator(), DENY_ALL] })),
  ...['ray', 'trainer'].map((folder) => ({
    'all.yaml': namesIn(`example/${folder}`, '.yaml').flatMap((name) => documentsOf(read(name))),
  })),
  ...namesIn('.', '.md')
    .map(examplesOf)
    .filter((sample) => Object.values(sample).flat().length > 0)
    .map((sample) => (sample['all.yaml'].length > 0 ? sample : { ...sample, 'all.yaml': [RAY[1], DENY_ALL] })),
];

const INHERITED = ['__proto__', 'constructor', 'toString', 'hasOwnProperty', 'valueOf'];
const WORDS = [...INHERITED, '', '*', '(', '[', '\\', '$&', 'a/b/c', '-', '..', '{{ a }}', '${A}', 'a\nb', '‹random›'];
const VALUES = [
  ...WORDS,
  ...[null, true, 0, -1, 1.5, 65_536, 1e9, 1e300, Infinity, NaN, 'a-'.repeat(5000), '9'.repeat(400)],
  ...[[], {}, [null], [[]], [{}], [1], ['constructor'], { a: null }, { name: 'toString' }],
  ...INHERITED.map((key) => ({ [key]: {} })),
];

type Parent = Record<string, unknown>;

function placesIn(value: unknown): [Parent, string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [[value as Parent, key], ...placesIn(child)]);
}

/** Plain assignment would take `__proto__` for the prototype. */
function put(parent: Parent, key: string, value: unknown) {
  Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
}

function drop(parent: Parent, key: string) {
  if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else Reflect.deleteProperty(parent, key);
}

type Change = (parent: Parent, key: string, sample: Sample) => void;

const change = fc.oneof(
  fc.constantFrom(...VALUES).map(
    (value): Change =>
      (parent, key) =>
        put(parent, key, structuredClone(value)),
  ),
  fc.constant<Change>(drop),
  fc.constant<Change>((parent, key) => put(parent, key, Array.isArray(parent[key]) ? parent[key][0] : [parent[key]])),
  fc.constantFrom(...WORDS).map((word): Change => (parent, key) => {
    if (Array.isArray(parent)) return void parent.push(structuredClone(parent[key]));
    put(parent, word, parent[key]);
    drop(parent, key);
  }),
  // Everywhere at once, so that what referred to a name, a kind or a label still does.
  fc.constantFrom(...INHERITED).map((word): Change => (parent, key, sample) => {
    const old = parent[key];
    for (const [other, name] of placesIn(Object.values(sample))) if (other[name] === old) put(other, name, word);
  }),
);

/** One of the samples, with up to four changes. */
export function mutants(samples = SAMPLES) {
  const changes = fc.array(fc.tuple(fc.noBias(fc.nat()), change), { minLength: 1, maxLength: 4 });
  return fc.tuple(fc.noBias(fc.constantFrom(...samples)), changes).map(([original, steps]) => {
    const sample: Sample = JSON.parse(JSON.stringify(original));
    for (const [pick, apply] of steps) {
      const places = Object.values(sample).flatMap(placesIn);
      if (places.length > 0) apply(...places[pick % places.length], sample);
    }
    return sample;
  });
}
