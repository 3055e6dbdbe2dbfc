import { Labels, readLabels, type Label } from '../kubernetes/labels';
import { getProtocol, isPort } from '../kubernetes/ports';
import { setField, type Edit } from '../manifests/edits/edit';
import type { Field, Unknown } from '../manifests/field';
import { checkCount, LIMITS } from '../manifests/limits';
import { getDisplayName, getNameSpan, getType, type Resource } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import { assumeIfUnknown, dropUnknown, isKnown, isUnknown } from '../manifests/unknown';
import type { ContainerPort, Identity, Listener, LostLabel, PodGroup } from './endpoints';
import type { Objects } from './objects';

export type MetadataMap = 'labels' | 'annotations';

/** What an adapter says about a pod group. The rest is read from the template. */
export interface PodDraft {
  /** Left out for a built-in workload, which has one group. */
  readonly role?: string;
  readonly template: Field;
  /** Labels that the template may override. */
  readonly defaults?: readonly Label[];
  /** Labels that override those of the template, the strongest last. */
  readonly overrides?: readonly Label[];
  /** The operator may add labels and ports that are not predicted. */
  readonly partlyUnknown?: boolean;
  /** Where a label would be added: the template's `metadata.labels` by default, and null if users cannot add one. */
  readonly labelsAt?: Field | null;
  readonly labelAlone?: PodGroup['labelAlone'];
  readonly annotateAlone?: PodGroup['annotateAlone'];
  readonly mutualTlsMode?: Field | undefined;
  /** Maps of annotations that override those of the template, the strongest last. */
  readonly annotations?: readonly Field[];
  /**
   * Label maps above the template that do not reach pods, by what they label. The resource's own labels are implied.
   */
  readonly parents?: Readonly<Record<string, Field | readonly Field[]>>;
  readonly identity: Identity;
  readonly account?: PodGroup['account'];
  readonly extraContainers?: readonly Field[];
  readonly settings?: readonly Field[];
  /** Ports that the operator adds. If one is unknown, so are all the ports of the group. */
  readonly extraPorts?: readonly (ContainerPort | Unknown)[];
  readonly listeners?: readonly (Listener | Unknown)[];
  /** The `hostNetwork` field of a resource that has it outside the template. */
  readonly hostNetwork?: Field;
  readonly replicated: boolean;
  readonly runsToCompletion?: boolean;
  readonly hypothetical?: boolean;
  /** The namespace of the pods, which is the resource's by default. */
  readonly namespace?: string;
}

export function createPodGroup(resource: Resource, draft: PodDraft, objects: Objects): PodGroup {
  const { role, template, namespace = resource.namespace, extraPorts = [] } = draft;
  const [spec, ownLabels] = [template.get('spec'), template.get('metadata', 'labels')];
  const written = readLabels(ownLabels);
  const isOpen = draft.partlyUnknown === true || ownLabels.unknown !== undefined;
  const labels = (isOpen ? Labels.UNKNOWN : Labels.NONE).with(draft.defaults ?? [], written, draft.overrides ?? []);
  const containers = spec.get('containers').items();
  const initContainers = spec.get('initContainers').items();
  const ports = listDeclaredPorts(containers, initContainers);
  checkCount('a pod template has', written.length, LIMITS.podParts, 'labels');
  checkCount('a pod template has', containers.length + initContainers.length, LIMITS.podParts, 'containers');
  checkCount('a pod template has', ports?.length ?? 0, LIMITS.podParts, 'ports');
  return {
    kind: 'pods',
    id: makeGroupId(resource, namespace, role, objects),
    resource,
    role,
    namespace,
    template,
    labels,
    labelsAt: draft.labelsAt === null ? undefined : (draft.labelsAt ?? ownLabels),
    labelAlone: draft.labelAlone,
    annotateAlone: draft.annotateAlone,
    mutualTlsMode: draft.mutualTlsMode,
    hypothetical: draft.hypothetical,
    annotations: [template.get('metadata', 'annotations'), ...(draft.annotations ?? [])],
    lostLabels: listLostLabels(resource, draft, labels),
    identity: draft.identity,
    account: draft.account,
    containers: containers.concat(initContainers, draft.extraContainers ?? []),
    settings: draft.settings,
    ports: !draft.partlyUnknown && extraPorts.every(isKnown) ? ports?.concat(extraPorts) : undefined,
    listeners: draft.listeners?.filter(isKnown).slice() ?? [],
    // No policy is sure to apply on the host network, so assuming it raises no false alarm.
    hostNetwork: assumeIfUnknown(readHostNetwork(draft), true),
    replicated: draft.replicated,
    runsToCompletion: draft.runsToCompletion ?? false,
  };
}

/** What a template leaves open about a pod group, such that some of its flows or listeners cannot be checked. */
export function listUnknowns(draft: PodDraft): Unknown[] {
  const { template, extraPorts = [], listeners = [] } = draft;
  const unknowns = [readHostNetwork(draft), ...extraPorts, ...listeners].filter(isUnknown);
  for (const container of template.get('spec', 'containers').items()) {
    for (const port of container.get('ports').items()) {
      // Services, monitors and operators find a port by its name, so no flow depends on one that has none.
      const unknown = port.get('name').exists ? findUnknownPart(port) : undefined;
      if (unknown) unknowns.push(unknown);
    }
  }
  return unknowns;
}

/** Whether pods may be on the pod network. `hostNetwork` cannot tell, as it is also true where a template decides. */
export function mayUsePodNetwork({ hostNetwork, template, containers }: PodGroup): boolean {
  // Spark has the setting on the map that also describes its container.
  return !hostNetwork || [template.get('spec'), ...containers].some((holder) => holder.get('hostNetwork').unknown);
}

export function readContainerPorts(container: Field): ContainerPort[] {
  return container
    .get('ports')
    .items()
    .flatMap((field) => {
      const port = field.get('containerPort').integer();
      const protocol = getProtocol(field.get('protocol').text());
      return isPort(port) ? [{ name: field.get('name').text(), port, protocol, field }] : [];
    });
}

/** A TCP port that an operator declares on the pods. */
export function makeAddedPort(name: string | undefined, port: number): ContainerPort {
  return { name, port, protocol: 'TCP' };
}

/** Whether a count that defaults to one may be larger. A count that cannot be read may be anything. */
export function mayExceedOne(count: Field): boolean {
  return count.exists && (dropUnknown(count.integer()) ?? Infinity) > 1;
}

/** Whether pods use the host network. Few do, so only a written field counts, and not a template for the whole spec. */
function readHostNetwork({ hostNetwork, template }: PodDraft): boolean | Unknown {
  const field = hostNetwork?.exists ? hostNetwork : template.get('spec', 'hostNetwork');
  return field.exists && (field.boolean() ?? false);
}

function findUnknownPart(port: Field): Unknown | undefined {
  return port.get('containerPort').unknown ?? port.get('protocol').unknown;
}

function listDeclaredPorts(
  containers: readonly Field[],
  initContainers: readonly Field[],
): ContainerPort[] | undefined {
  if (containers.some((container) => container.get('ports').items().some(findUnknownPart))) return undefined;
  const sidecars = initContainers.filter((container) => container.get('restartPolicy').text() === 'Always');
  return containers
    .flatMap(readContainerPorts)
    .concat(sidecars.flatMap(readContainerPorts).map((port) => ({ ...port, uncertain: true })));
}

function makeGroupId(resource: Resource, namespace: string, role: string | undefined, objects: Objects): string {
  // Built-in workloads have no role, so their ids never collide with those of a custom resource.
  const collides = role !== undefined && objects.namesakesOf(resource).some((other) => isOtherCustom(other, resource));
  const parts = [resource.namespace ? namespace : '*', collides ? getType(resource) : resource.kind];
  return [...parts, getDisplayName(resource), ...(role === undefined ? [] : [role])].join('/');
}

function isOtherCustom({ group }: Resource, resource: Resource): boolean {
  return group !== resource.group && group.includes('.');
}

function listLostLabels({ kind, root }: Resource, draft: PodDraft, labels: Labels): LostLabel[] {
  const lost: LostLabel[] = [];
  const note = (map: Field, staysOn?: string): void =>
    map.entries().forEach((origin) => {
      const value = origin.text() ?? '';
      if (labels.get(origin.key)?.value !== value) lost.push({ key: origin.key, value, origin, staysOn });
    });
  note(draft.template.get('metadata', 'labels'));
  for (const parent in draft.parents) [draft.parents[parent] ?? []].flat().forEach((map) => note(map, parent));
  note(root.get('metadata', 'labels'), `the ${kind}`);
  // The copy drops the array's spare capacity, which every pod group would keep.
  return lost.slice();
}

/** Where some pods declare a port or an account, or else the name of their resource if no field spells it out. */
export function getDeclarationSpan({ resource }: PodGroup, { field }: { readonly field?: Field | undefined }): Span {
  return field?.span ?? getNameSpan(resource);
}

/** The annotation of a group with this key, from the strongest map that has it. */
export function findAnnotation({ annotations }: PodGroup, key: string): Field | undefined {
  return annotations.findLast((map) => map.exists && map.get(key).exists)?.get(key);
}

/** The edits that add a label to a group's pods. Empty for pods that users cannot label. */
export function labelPods(group: PodGroup, key: string, value: string): Edit[] {
  if (group.labelAlone) return [group.labelAlone(key, value)];
  return group.labelsAt ? [setField(group.labelsAt.get(key), value)] : writeTemplate(group, 'labels', key, value);
}

export function annotatePods(group: PodGroup, key: string, value: string): Edit[] {
  const field = findAnnotation(group, key) ?? group.annotations.at(-1)?.get(key);
  if (field && group.labelsAt) return [setField(field, value)];
  return group.annotateAlone ? [group.annotateAlone(key, value)] : writeTemplate(group, 'annotations', key, value);
}

function writeTemplate({ template, identity }: PodGroup, map: MetadataMap, key: string, value: string): Edit[] {
  const spec = identity.defaultSpec;
  return spec === undefined ? [] : [setField(template, { metadata: { [map]: { [key]: value } }, spec })];
}
