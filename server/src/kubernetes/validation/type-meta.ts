/** Finds an `apiVersion` or `kind` that kubectl refuses. The object is never applied, though it looks in force. */
import { renameKey } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { getHeaderField, getNameSpan, getType, type Resource } from '../../manifests/resource';
import { PLUGIN_NAMES } from '../../manifests/telltales';
import { isTypoOf } from '../../util/words';
import { makeFix, quoteText, rejectField, type Problem } from './problem';
import { changeTo } from './shapes';

export interface ApiType {
  readonly kind: string;
  readonly group: string;
  /** The version that serves the type. Undefined for a custom resource, whose versions depend on what is installed. */
  readonly version?: string;
  /** The API versions that once served the type, each with the release of Kubernetes that removed it. */
  readonly removed?: Readonly<Record<string, string>>;
  /** The type's fields did not change between versions, so a new `apiVersion` is all that an object needs. */
  readonly keptItsFields?: boolean;
}

export interface TypeFault {
  readonly problem: Problem;
  readonly meant: ApiType;
  /** An older cluster accepts the object as it is written. */
  readonly wasServed: boolean;
}

const BUILT_IN: readonly ApiType[] = [
  ...listBuiltInTypes('', 'Pod Service ConfigMap Namespace ServiceAccount ReplicationController'),
  ...listBuiltInTypes('apps', 'Deployment DaemonSet ReplicaSet StatefulSet', {
    removed: { 'extensions/v1beta1': '1.16', 'apps/v1beta1': '1.16', 'apps/v1beta2': '1.16' },
  }),
  ...listBuiltInTypes('batch', 'Job'),
  ...listBuiltInTypes('batch', 'CronJob', { removed: { 'batch/v1beta1': '1.25' }, keptItsFields: true }),
  ...listBuiltInTypes('networking.k8s.io', 'NetworkPolicy', {
    removed: { 'extensions/v1beta1': '1.16' },
    keptItsFields: true,
  }),
  ...listBuiltInTypes('networking.k8s.io', 'Ingress', {
    removed: { 'extensions/v1beta1': '1.22', 'networking.k8s.io/v1beta1': '1.22' },
  }),
  ...listBuiltInTypes('policy', 'PodDisruptionBudget', { removed: { 'policy/v1beta1': '1.25' } }),
  ...listTypesOutOfBeta('admissionregistration.k8s.io', 'MutatingWebhookConfiguration ValidatingWebhookConfiguration'),
  ...listTypesOutOfBeta('apiextensions.k8s.io', 'CustomResourceDefinition'),
  ...listTypesOutOfBeta('apiregistration.k8s.io', 'APIService', true),
  ...listTypesOutOfBeta('rbac.authorization.k8s.io', 'Role ClusterRole RoleBinding ClusterRoleBinding', true),
];
const BUILT_IN_BY_TYPE = new Map(BUILT_IN.map((type) => [type.group ? `${type.kind}.${type.group}` : type.kind, type]));
const BUILT_IN_GROUPS = new Set(['extensions', ...BUILT_IN.map(({ group }) => group)]);

/**
 * Kinds that are not taken for slips when they have no group: OpenShift's legacy kinds, or the settings of some tool.
 */
const COMMON_WORD =
  /^(Application|Kustomization|Route|Profile|Notebook|Role|ClusterRole|RoleBinding|ClusterRoleBinding)$/;

/** Tells which known type an object is meant to have, when its `apiVersion` and `kind` name no known type. */
export class TypeChecker {
  private readonly types: readonly ApiType[];
  private readonly known: ReadonlySet<string>;
  /** Caches what each written type means. Comparing spellings is slow, and a workspace has few types. */
  private readonly meanings = new Map<string, ApiType | undefined>();

  /** @param predicted The types that have an adapter or a deployer, as `getType` gives them. */
  constructor(predicted: readonly string[]) {
    const custom = predicted
      .filter((type) => !BUILT_IN_BY_TYPE.has(type))
      .map((type) => ({ kind: type.replace(/\..*/, ''), group: type.replace(/^[^.]*\.?/, '') }));
    this.types = [...BUILT_IN, ...custom];
    this.known = new Set([...BUILT_IN_BY_TYPE.keys(), ...predicted]);
  }

  /** Reports `apiversion:`, `Kind:` or a missing key, on an object of a known type. */
  findMisspeltKeys(resource: Resource): Problem[] {
    if (!resource.hasMisspeltKey || !this.known.has(getType(resource))) return [];
    return (['apiVersion', 'kind'] as const).flatMap((key): Problem | [] => {
      const field = getHeaderField(resource.root, key);
      if (field.key === key) {
        const message = `kubectl refuses this object, because it has no ${key}. It is read as ${getType(resource)}.`;
        return field.string() ? [] : { severity: 'error', at: getNameSpan(resource), message };
      }
      const message = `kubectl refuses this object, because it has no ${key}: ${quoteText(field.key)} must be ${key}.`;
      return { severity: 'error', at: field.keySpan, message, fix: makeFix(`Change to ${key}`, renameKey(field, key)) };
    });
  }

  findTypeFault(resource: Resource): TypeFault | undefined {
    const type = getType(resource);
    const exact = BUILT_IN_BY_TYPE.get(type);
    if (exact ? exact.version === resource.version : this.known.has(type)) return undefined;
    if (!this.meanings.has(type)) this.meanings.set(type, exact ?? this.guessType(resource));
    const meant = this.meanings.get(type) ?? this.guessPolicyType(resource);
    // Files of other tools also have `apiVersion` and `kind`, but seldom a name.
    return meant && resource.name !== '' ? describeFault(resource, meant) : undefined;
  }

  /** Guesses the type of a policy whose group resembles a network plugin's, or is the plugin's but lacks that kind. */
  private guessPolicyType({ kind, group, root }: Resource): ApiType | undefined {
    const plugin = PLUGIN_NAMES.find((name) => group.includes(name));
    const namesakes = plugin && kind.endsWith('NetworkPolicy') ? this.types.filter((type) => type.kind === kind) : [];
    if (!plugin || namesakes.length === 0) return undefined;
    const own = this.types.filter((type) => type.group.includes(plugin) && type.kind.endsWith(kind));
    return (root.get('spec', 'podSelector').exists ? undefined : own[0]) ?? namesakes[0];
  }

  private guessType({ kind, group }: Resource): ApiType | undefined {
    const isBuiltInGroup = BUILT_IN_GROUPS.has(group);
    const isMeant = (type: ApiType): boolean => {
      // A custom group may hold kinds that JobNet does not know, and that differ by a letter from one that it does.
      if (type.group === group) return isInflectionOf(kind, type.kind) || (isBuiltInGroup && isTypoOf(kind, type.kind));
      if (kind !== type.kind || (group === '' && COMMON_WORD.test(kind))) return false;
      // Vendors copy a kind under a longer group, as `azmonitoring.coreos.com` does.
      const isSlip = group.length <= type.group.length + 1 && isTypoOf(group, type.group);
      return isBuiltInGroup || isSlip || type.group.startsWith(`${group}.`);
    };
    return this.types.find(isMeant);
  }
}

function describeFault({ root, kind, group, version }: Resource, meant: ApiType): TypeFault | undefined {
  const field = getHeaderField(root, kind === meant.kind ? 'apiVersion' : 'kind');
  // The items of a typed list leave their type to the list.
  if (!field.exists) return undefined;
  const written = quoteText(field.text() ?? '');
  if (kind !== meant.kind) return reportMisspelt(field, `${written} must be ${meant.kind}`, meant.kind, meant);
  if (meant.version === undefined) {
    const value = group === '' || BUILT_IN_GROUPS.has(group) ? undefined : `${meant.group}/${version}`;
    return reportMisspelt(field, `${written} must be in the group ${meant.group}`, value, meant);
  }
  const served = meant.group ? `${meant.group}/${meant.version}` : meant.version;
  const release = Object.entries(meant.removed ?? {}).find(([apiVersion]) => apiVersion === field.text())?.[1];
  if (release === undefined) return reportMisspelt(field, `${written} must be ${served}`, served, meant);
  const reason = `Kubernetes ${release} removed ${written} for ${kind}. Use ${served}`;
  const fix = meant.keptItsFields ? changeTo(field, served) : undefined;
  return { problem: rejectField(field, reason, { fix }), meant, wasServed: true };
}

function reportMisspelt(field: Field, reason: string, value: string | undefined, meant: ApiType): TypeFault {
  return { problem: rejectField(field, reason, { fix: changeTo(field, value) }), meant, wasServed: false };
}

/** Whether `written` is the kind in another letter case, or in the plural. */
function isInflectionOf(written: string, kind: string): boolean {
  const singular = kind.toLowerCase();
  const word = written
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[.,;]$/, '');
  return [singular, `${singular}s`, `${singular}es`, singular.replace(/y$/, 'ies')].includes(word);
}

function listBuiltInTypes(group: string, kinds: string, history: Partial<ApiType> = {}): ApiType[] {
  return kinds.split(' ').map((kind) => ({ kind, group, version: 'v1', ...history }));
}

function listTypesOutOfBeta(group: string, kinds: string, keptItsFields = false): ApiType[] {
  return listBuiltInTypes(group, kinds, { removed: { [`${group}/v1beta1`]: '1.22' }, keptItsFields });
}
