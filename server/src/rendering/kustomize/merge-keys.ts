import { POD_TEMPLATES } from './configuration';
import { isBuiltInGroup, type ObjectId } from './objects';

/**
 * Which lists of an object a patch merges into. It replaces all other lists, and so every list of a custom resource.
 */
export interface MergeSchema {
  /** The fields that identify an item. Empty for a set of scalars. */
  readonly keys?: readonly string[];
  /** The schemas of the fields of a map, or of each item of a list. */
  readonly fields?: Readonly<Record<string, MergeSchema>>;
}

const BY_NAME = { keys: ['name'] };
const METADATA = { fields: { finalizers: { keys: [] }, ownerReferences: { keys: ['uid'] } } };
const CONTAINERS = {
  keys: ['name'],
  fields: {
    env: BY_NAME,
    ports: { keys: ['containerPort', 'protocol'] },
    volumeDevices: { keys: ['devicePath'] },
    volumeMounts: { keys: ['mountPath'] },
  },
};
const POD_SPEC = {
  fields: {
    containers: CONTAINERS,
    initContainers: CONTAINERS,
    ephemeralContainers: CONTAINERS,
    hostAliases: { keys: ['ip'] },
    imagePullSecrets: BY_NAME,
    topologySpreadConstraints: { keys: ['topologyKey', 'whenUnsatisfiable'] },
    volumes: BY_NAME,
  },
};

const KINDS = new Map<string, MergeSchema>([
  ['Service', { fields: { spec: { fields: { ports: { keys: ['port', 'protocol'] } } } } }],
  ['ServiceAccount', { fields: { secrets: BY_NAME } }],
  ['MutatingWebhookConfiguration', { fields: { webhooks: BY_NAME } }],
  ['ValidatingWebhookConfiguration', { fields: { webhooks: BY_NAME } }],
  ...Object.entries(POD_TEMPLATES).map(([kind, path]) => [kind, makePodTemplateSchema(path)] as const),
]);

export function findMergeSchema({ group, kind }: ObjectId): MergeSchema | undefined {
  return isBuiltInGroup(group) ? { fields: { metadata: METADATA, ...KINDS.get(kind)?.fields } } : undefined;
}

function makePodTemplateSchema(path: string): MergeSchema {
  return path
    .split('/')
    .filter(Boolean)
    .reduceRight<MergeSchema>((inner, key) => ({ fields: { [key]: inner } }), {
      fields: { metadata: METADATA, spec: POD_SPEC },
    });
}
