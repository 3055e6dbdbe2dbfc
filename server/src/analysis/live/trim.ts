import { makePlaceholder } from '../../manifests/placeholders';
import type { LiveObject } from './snapshot';

/** Stands for a hidden value. Being a placeholder, it reads as unknown rather than as empty. */
const HIDDEN = makePlaceholder('hidden');
const SECRET_FLAG = /((?:password|passwd|secret|token|key)["']?[= ])\S+|(?<=:\/\/)[^\s/@]+(?=@)/gi;
const ENDS_IN_SECRET_FLAG = /^-.*(password|passwd|secret|token|key)$/i;

/** Annotations that hold a copy of the object, environment and all. */
const COPIES = /last-applied|(^|[/.])original/;
const BULK = ['status', 'caBundle'];
const POD_KEYS = ['containers', 'initContainers', 'hostNetwork', 'dnsPolicy', 'serviceAccountName'];
const CONTAINER_KEYS = ['name', 'image', 'command', 'args', 'env', 'envFrom', 'ports', 'restartPolicy'];

/** Leaves out the bookkeeping of an object, and what may be a credential. */
export function trimObject(object: LiveObject): LiveObject {
  const { name, namespace, labels, annotations = {}, ownerReferences } = object.metadata;
  const kept = Object.entries(annotations).filter(([key]) => !COPIES.test(key));
  const metadata = {
    name,
    namespace,
    labels,
    annotations: kept.length > 0 && object.kind !== 'Pod' ? Object.fromEntries(kept) : undefined,
    ownerReferences: ownerReferences?.map(({ apiVersion, kind, name, controller }) => ({
      apiVersion,
      kind,
      name,
      controller,
    })),
  };
  const whole = { ...object, metadata, spec: object.kind === 'Pod' ? pickKeys(object.spec, POD_KEYS) : object.spec };
  const text = JSON.stringify(whole, (key, value: unknown) => {
    // A label named `status` is a string, and stays.
    if (BULK.includes(key) && (key === 'caBundle' || typeof value === 'object')) return undefined;
    if (!Array.isArray(value)) return value ?? undefined;
    if (key === 'env') return value.map((variable) => ({ ...pickKeys(variable, ['name']), value: HIDDEN }));
    if (key === 'command' || key === 'args') return withoutSecrets(value.map(String));
    const isContainers = object.kind === 'Pod' && (key === 'containers' || key === 'initContainers');
    return isContainers ? value.map((container) => pickKeys(container, CONTAINER_KEYS)) : (value as unknown[]);
  });
  return JSON.parse(text) as LiveObject;
}

function withoutSecrets(words: readonly string[]): string[] {
  return words.map((word, at) =>
    ENDS_IN_SECRET_FLAG.test(words[at - 1] ?? '') && !word.startsWith('-')
      ? HIDDEN
      : word.replace(SECRET_FLAG, `$1${HIDDEN}`),
  );
}

function pickKeys(value: unknown, keys: readonly string[]): object {
  return Object.fromEntries(Object.entries(value ?? {}).filter(([key]) => keys.includes(key)));
}
