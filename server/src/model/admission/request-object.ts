/**
 * The object of a request, as a webhook gets it. What a manifest writes is known. What it leaves out is unknown, since
 * the API server, a controller or an operator may fill it in, except for the few fields that are named here.
 */
import { MAYBE_ABSENT, SOME_VALUE, type Lookup, type PartialMap } from '../../kubernetes/cel/evaluate';
import type { Labels } from '../../kubernetes/labels';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { PodGroup } from '../endpoints';
import type { Request } from './webhooks';

/** The API groups whose controllers copy a pod template. An operator builds a pod of its own from one. */
const BUILT_IN_GROUPS = ['', 'apps', 'batch'];
const KEPT_BY_OPERATORS = ['schedulerName', 'hostNetwork', 'nodeSelector', 'runtimeClassName'];

/** What a pod has where its template writes nothing. Undefined is a field that stays absent. */
const POD_DEFAULTS = new Map([
  ['schedulerName', 'default-scheduler'],
  ['restartPolicy', 'Always'],
  ['dnsPolicy', 'ClusterFirst'],
  ...['hostNetwork', 'hostPID', 'hostIPC', 'runtimeClassName', 'initContainers'].map(
    (key) => [key, undefined] as const,
  ),
]);

/** The lists of a built-in kind that stay as written. Others may grow, as `tolerations`, `volumes` and `env` do. */
const FIXED_LISTS = ['containers', 'initContainers', 'ports', 'command', 'args'];
/** The paths of quantities, which the API server rewrites, as from `0.5` to `500m`. */
const QUANTITY = /\.(limits|requests|overhead)\.|\.sizeLimit$/;

export function predictObject(request: Request, isConverted: boolean): PartialMap {
  const { namespace, labels, object, owner, pods } = request;
  const isOwner = object === owner.root;
  const written = isOwner ? owner.root.get('metadata') : undefined;
  const annotations = pods?.annotations ?? (written ? [written.get('annotations')] : []);
  const metadata = createOpenMap({
    ...(written && { name: readField(written.get('name'), true) }),
    namespace: namespace === '' ? undefined : readText(namespace),
    labels: predictLabels(labels),
    // Whatever applies a manifest annotates it, and so do the Job controller and a mesh.
    annotations: predictAnnotations(annotations, !!pods && isCopied(pods) && owner.group === 'apps' && !pods.mesh),
  });
  if (pods) return createOpenMap({ apiVersion: 'v1', kind: 'Pod', metadata, spec: predictPodSpec(pods) });
  if (!isOwner || isConverted) return createOpenMap({ metadata });
  const isBuiltIn = BUILT_IN_GROUPS.includes(owner.group);
  return createOpenMap({ metadata, status: MAYBE_ABSENT }, (key) => readField(owner.root.get(key), isBuiltIn));
}

/** @param readOther Reads a key that is not among the fields. */
export function createOpenMap(
  fields: Readonly<Record<string, Lookup>>,
  readOther: (key: string) => Lookup = () => MAYBE_ABSENT,
): PartialMap {
  return { get: (key) => (Object.hasOwn(fields, key) ? fields[key] : readOther(key)) };
}

export function readText(text: string): Lookup {
  return isLiteral(text) ? text : SOME_VALUE;
}

/** Whether the pods are copies of a template that JobNet has in full. It has only part of a live workload's. */
function isCopied({ resource }: PodGroup): boolean {
  return BUILT_IN_GROUPS.includes(resource.group) && resource.provenance !== 'cluster';
}

function predictPodSpec(pods: PodGroup): PartialMap {
  const spec = pods.template.get('spec');
  const isCopy = isCopied(pods);
  const get = (key: string): Lookup => {
    const field = spec.get(key);
    const isChanged = isCopy
      ? ['hostname', 'subdomain'].includes(key) || (pods.mesh && /^(containers|initContainers)$/.test(key))
      : !KEPT_BY_OPERATORS.includes(key);
    const hasDefault = isCopy && POD_DEFAULTS.has(key) && isSpeltOut(spec);
    if (isChanged) return MAYBE_ABSENT;
    if (hasDefault && isEmpty(field)) return POD_DEFAULTS.get(key);
    const value = readField(field, true);
    // Every pod has a scheduler, whoever chooses it.
    return value === MAYBE_ABSENT && key === 'schedulerName' ? SOME_VALUE : value;
  };
  return { get };
}

/** @param isBuiltIn A built-in kind, unlike a custom resource, loses most values that are empty, false or zero. */
function readField(field: Field, isBuiltIn: boolean): Lookup {
  const { node } = field;
  if (!node || !field.exists || field.unknown || (isBuiltIn && isEmpty(field))) return MAYBE_ABSENT;
  if (node.kind === 'map') return { get: (key) => readField(field.get(key), isBuiltIn) };
  if (node.kind === 'scalar') return isBuiltIn && QUANTITY.test(field.path) ? SOME_VALUE : node.value;
  if (isBuiltIn && !FIXED_LISTS.includes(field.key)) return SOME_VALUE;
  const items = field.items().map((item) => readField(item, isBuiltIn));
  return items.every((item) => item !== undefined && typeof item !== 'symbol') ? items : MAYBE_ABSENT;
}

function isEmpty(field: Field): boolean {
  const { node } = field;
  return node?.kind === 'scalar' ? !node.value : field.items().length + field.entries().length === 0;
}

/** Whether no template could add a key to a map. */
function isSpeltOut(map: Field): boolean {
  const isTemplated = (field: Field | undefined): boolean => !!field && (!!field.unknown || isTemplated(field.parent));
  return !isTemplated(map) && map.entries().every(({ key }) => isLiteral(key));
}

/**
 * The labels as a condition sees them. An object with no label has no map of them, but a deployment tool may add one.
 */
function predictLabels(labels: Labels): Lookup {
  const certain = labels.all.filter(({ key, optional }) => isLiteral(key) && !optional).map(({ key }) => key);
  if (certain.length === 0) return MAYBE_ABSENT;
  return {
    keys: !labels.open && certain.length === labels.all.length ? certain : undefined,
    get(key) {
      const label = labels.get(key);
      if (!label) return labels.mayHave(key) ? MAYBE_ABSENT : undefined;
      return label.optional ? MAYBE_ABSENT : readText(label.value);
    },
  };
}

/** @param maps The maps of annotations, of which a later one wins. */
function predictAnnotations(maps: readonly Field[], getsNoOthers: boolean): Lookup {
  const entries = maps.flatMap((map) => map.entries()).filter(({ key }) => isLiteral(key));
  const written = Object.fromEntries<Lookup>(entries.map((field) => [field.key, readText(field.text() ?? '')]));
  const isWhole = getsNoOthers && maps.every(isSpeltOut);
  if (entries.length === 0) return isWhole ? undefined : MAYBE_ABSENT;
  return isWhole ? { ...createOpenMap(written, () => undefined), keys: Object.keys(written) } : createOpenMap(written);
}
