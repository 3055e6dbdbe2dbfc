import type { Cidr } from '../kubernetes/cidr';
import type { Label, LabelMap, Labels } from '../kubernetes/labels';
import type { PortSet, Protocol } from '../kubernetes/ports';
import type { Edit, Value } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import type { Party } from '../policy/policy';
import type { PeerSpec } from '../policy/specs';
import type { Mesh, WaitingInit } from './mesh';

/** The service account of some pods, where their template does not name it. */
export interface Account {
  readonly name: string;
  /** The text that decides the account. */
  readonly field: Field;
  /** The pods have the account only because another group of their job does, so its roles are not meant for them. */
  readonly isInherited?: boolean;
  readonly pspGrant?: PspGrant;
}

/** The PodSecurityPolicy that an operator grants. */
export interface PspGrant {
  /** Where the resource names a PodSecurityPolicy, or could. */
  readonly policyAt: Field;
  /** The account that the operator lets use that policy, which need not be the pods' own. */
  readonly grantee: string;
}

/** One end of a connection. */
export type Endpoint = Pods | Address;

/** Something outside the pod network, which no pod or namespace selector matches. */
export interface Address {
  readonly kind: 'address';
  /** How messages name the address. */
  readonly id: string;
  /** Which part of the cluster the address is, if any. */
  readonly party?: Exclude<Party, 'outside'>;
  /** The name by which the address is called. A star stands for any one label. */
  readonly domain?: string;
  /** Pods call the address without looking up a name. */
  readonly isNameless?: true;
  /** The address lies somewhere in these ranges. */
  readonly ranges: readonly Cidr[];
  /** The peers with which a rule admits the address. With none, the rule is open to all. */
  readonly admittedAs: readonly PeerSpec[];
  /** Where an egress rule takes the address to be while its ranges are not known. */
  readonly usual?: UsualPlace;
}

export interface UsualPlace {
  readonly ranges: readonly Cidr[];
  /** Ports that little else listens on, and that a rule therefore opens to every address. */
  readonly anywhereOn: PortSet;
  /** What is assumed and which setting settles it, as sentences. */
  readonly assumption: string;
}

/** Where a rule takes an operator to run while its namespace is not known. */
export interface Installation {
  /** The operator's key under `peers.operators`. */
  readonly system: string;
  readonly name: string;
  /** The namespaces that the operator's installers use. With none, it is taken to run beside the job. */
  readonly namespaces: readonly string[];
}

/** Pods as a policy sees them: a pod group of the workspace, or a stand-in for pods outside it. */
export interface Pods {
  readonly kind: 'pods';
  /** How messages name the pods. */
  readonly id: string;
  /** A placeholder when the pods could be in any namespace. */
  readonly namespace: string;
  readonly labels: Labels;
  /** The labels of the namespace, for imagined pods in an imagined namespace. */
  readonly namespaceLabels?: Labels;
  /** The labels of the service account, for an imagined pod that needs a particular one. */
  readonly accountLabels?: Labels;
  /** The ports that the pods declare. Undefined when they are not known. */
  readonly ports: readonly ContainerPort[] | undefined;
  readonly hostNetwork: boolean;
  /** The resource that creates the pods. A stand-in has none. */
  readonly resource?: Resource;
  /** Set on the stand-in for an operator. */
  readonly installation?: Installation | undefined;
  /** The pods stand for what a peer selects. Only some of their labels are known, so their own policies are not. */
  readonly isFromPeer?: boolean;
}

/** Pods that share one template. */
export interface PodGroup extends Pods {
  readonly resource: Resource;
  readonly role: string | undefined;
  /** The pod template, which need not exist. */
  readonly template: Field;
  /** The containers, and fields of a custom resource that override their `env`, `command` or `args`. */
  readonly containers: readonly Field[];
  /** Maps of a custom resource that configure the program, such as Spark's `hadoopConf`. */
  readonly settings?: readonly Field[] | undefined;
  /** The map where a label for these pods would be written, if there is such a place. */
  readonly labelsAt: Field | undefined;
  /** Labels these pods and no others, for when `labelsAt` is missing or other resources share it. */
  readonly labelAlone?: (key: string, value: string) => Edit;
  readonly annotateAlone?: (key: string, value: string) => Edit;
  /** The maps that annotate these pods, the strongest last. An annotation would be written to the last. */
  readonly annotations: readonly Field[];
  /** Labels that were written near the template, and do not end up on the pods. */
  readonly lostLabels: readonly LostLabel[];
  readonly identity: Identity;
  readonly listeners: readonly Listener[];
  /** There may be more than one pod. */
  readonly replicated: boolean;
  readonly runsToCompletion: boolean;
  /** The group stands for the pods of jobs that are in no file, and would be made from its resource. */
  readonly hypothetical?: boolean;
  readonly mesh?: Mesh;
  /** The mode of mutual TLS that the operator sets for these pods, should they be in a mesh. */
  readonly mutualTlsMode?: Field | undefined;
  readonly waitingInit?: WaitingInit;
  readonly account?: Account | undefined;
}

/** A pod group, or a stand-in whose servers are known. */
export type Listening = Pods & Pick<PodGroup, 'listeners'>;

/** The labels that policies should select a group by. */
export interface Identity {
  /**
   * The labels that tell the owner's pods from all others. When there is none, or one is only known at run time, a
   * label of the user's must do.
   */
  readonly owner: LabelMap;
  /** The labels that tell this group from the other groups of its owner, the broadest first. */
  readonly role?: LabelMap;
  /** The group is a short-lived helper, which a selector for the other groups may cover too. */
  readonly incidental?: boolean;
  /** The pod spec that the operator uses while there is no template. A template that adds a label must repeat it. */
  readonly defaultSpec?: Value | undefined;
}

export interface LostLabel extends Label {
  readonly origin: Field;
  /** The object that keeps the label, such as "the Job template". Undefined when the operator overwrites it instead. */
  readonly staysOn: string | undefined;
}

export interface ContainerPort {
  readonly name: string | undefined;
  readonly port: number;
  readonly protocol: Protocol;
  /** Where the port is declared. Undefined when the operator adds it. */
  readonly field?: Field;
  /** Whether some network plugins fail to resolve the port's name, as with the ports of a native sidecar. */
  readonly uncertain?: boolean;
}

/** A TCP server that is known to run in the pods, whether or not they declare its port. */
export interface Listener {
  readonly port: number;
  /** How messages name the server, such as "Ray Client". */
  readonly name: string;
  /** Outsiders use `client` ports to submit work, and `serving` ports to call what the job serves. */
  readonly purpose: 'client' | 'serving' | 'status' | 'metrics' | 'internal';
  /** The URL scheme that implies this port. */
  readonly scheme?: string;
  /** Whoever can use the port can run code in the job. */
  readonly runsCode?: boolean;
  /** Mutual TLS or a token guards the port. */
  readonly authenticated?: boolean;
  /** Something that the files do not show, such as a Secret, could switch authentication on. */
  readonly mayBeAuthenticated?: boolean;
  /** The job is of no use unless some outsider can reach this port or another client port. */
  readonly awaitsClients?: boolean;
  /** A feature gate that is known to be off keeps the server from starting, so findings about it are only notes. */
  readonly dormant?: boolean;
  /**
   * All the pods that have a use for the port, whether or not the workspace holds any. A rule should admit no others.
   */
  readonly admitAs?: readonly PeerSpec[];
}

export function isPodGroup(endpoint: Endpoint): endpoint is PodGroup {
  return endpoint.kind === 'pods' && endpoint.resource !== undefined;
}

/** The account that some pods run as, with the text that decides it if there is any. */
export function getAccountName({ account, template }: PodGroup): { readonly name: string; readonly field?: Field } {
  if (account) return account;
  const spellings = ['serviceAccountName', 'serviceAccount'].map((key) => template.get('spec', key));
  const field = spellings.find((each) => each.text());
  return { name: field?.text() ?? 'default', field };
}

/** The account in the first of some fields that names one. */
export function findAccountIn(fields: readonly Field[], inheritedFrom?: Field): Account | undefined {
  const field = fields.find((each) => each.text());
  return field && { name: field.text() ?? '', field, isInherited: field.node === inheritedFrom?.node };
}
