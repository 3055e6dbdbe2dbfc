import { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import { splitApiVersion } from '../../manifests/resource';
import { findTextAt } from '../tree';

/** A filter on types. A part that is missing or empty matches anything. */
export interface TypeFilter {
  readonly group?: string | undefined;
  readonly version?: string | undefined;
  readonly kind?: string | undefined;
}

export interface ObjectId {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly name: string;
  /** `default` when none is written, and empty for a cluster-scoped kind. */
  readonly namespace: string;
}

/** The kinds that Kustomize knows to be cluster-scoped. It gives every custom resource a namespace. */
const CLUSTER_SCOPED = new Set(
  `APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding ComponentStatus
  CustomResourceDefinition FlowSchema IngressClass MutatingWebhookConfiguration Namespace Node PersistentVolume
  PodSecurityPolicy PriorityClass PriorityLevelConfiguration RuntimeClass StorageClass ValidatingAdmissionPolicy
  ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment`.split(/\s+/),
);

/** An object on its way through a build, with the names that it has had. */
export class BuildObject {
  readonly formerIds: ObjectId[] = [];
  readonly prefixes: string[] = [];
  readonly suffixes: string[] = [];
  needsHash = false;

  constructor(
    public root: Node,
    /** The object's document has a syntax error. */
    readonly incomplete = false,
    /** The object comes from `helmCharts`, so Kustomize leaves it in the namespace that the chart wrote, or in none. */
    readonly isFromChart = false,
  ) {}

  get field(): Field {
    return Field.root(this.root);
  }

  get id(): ObjectId {
    return getId(this.root);
  }

  get originalId(): ObjectId {
    return this.formerIds[0] ?? this.id;
  }

  get ids(): ObjectId[] {
    return [...this.formerIds, this.id];
  }

  /** Call this before any step that may rename or move the object, so that references to the old name still find it. */
  rememberId(): void {
    this.formerIds.push(this.id);
  }
}

const knownIds = new WeakMap<Node, ObjectId>();

export function getId(root: Node): ObjectId {
  const known = knownIds.get(root);
  if (known) return known;
  const [group, version] = splitApiVersion(findTextAt(root, 'apiVersion') ?? '');
  const kind = findTextAt(root, 'kind') ?? '';
  const isClusterScoped = CLUSTER_SCOPED.has(kind) && isBuiltInGroup(group);
  const namespace = isClusterScoped ? '' : findTextAt(root, 'metadata', 'namespace') || 'default';
  const id = { group, version, kind, name: findTextAt(root, 'metadata', 'name') ?? '', namespace };
  knownIds.set(root, id);
  return id;
}

export function isBuiltInGroup(group: string): boolean {
  return !group.includes('.') || (group.endsWith('.k8s.io') && !/^(gateway|snapshot|autoscaling)\./.test(group));
}

export function makeKey({ group, version, kind, namespace, name }: ObjectId): string {
  return [group, version, kind, namespace, name].join('/');
}

export function describeId({ kind, name }: Pick<ObjectId, 'kind' | 'name'>): string {
  return `${kind} "${name}"`;
}

export function hasType(id: TypeFilter, { group, version, kind }: TypeFilter): boolean {
  return (!kind || kind === id.kind) && (!group || group === id.group) && (!version || version === id.version);
}

export function readTypeFilter(field: Field): TypeFilter {
  return { group: field.get('group').text(), version: field.get('version').text(), kind: field.get('kind').text() };
}

/** The objects that have, or once had, an id. */
export function listObjectsWithId(objects: readonly BuildObject[], id: ObjectId): BuildObject[] {
  return objects.filter(({ ids }) => ids.some((each) => each.name === id.name && makeKey(each) === makeKey(id)));
}
