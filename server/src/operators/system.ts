import type { LabelMap } from '../kubernetes/labels';
import type { CustomApi } from '../kubernetes/validation';
import type { Unknown } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import type { Admission } from '../model/admission/needs';
import type { PodGroup, Pods } from '../model/endpoints';
import type { Demand, Flow } from '../model/flows';
import type { Model, Prediction, Subject } from '../model/model';
import type { ObjectName, Objects } from '../model/objects';
import type { PodDraft } from '../model/pod-groups';
import type { Policy } from '../policy/policy';
import type { JobFamily, Profile } from './generation';

/** Everything that JobNet knows about one operator. Rules see only what it predicts. */
export interface System {
  /** The system's name in `.jobnet.yaml`. */
  readonly id: string;
  /** The system's name in messages. */
  readonly name: string;
  /** The adapter for each type of resource, by `Kind.group`. */
  readonly kinds: Readonly<Record<string, Adapter>>;
  /** What the API server knows of the system's resources, by `Kind.group`, or by the group alone for all its kinds. */
  readonly apis?: Readonly<Record<string, ServedApi>>;
  /** The kinds that are jobs, by `Kind.group`. A check fails if a file that holds one cannot be read. */
  readonly jobTypes?: readonly string[];
  /** The kinds that jobs are made from, which are read from a live cluster too. */
  readonly liveTypes?: readonly string[];
  readonly operator?: OperatorSigns;
  /** Objects that a resource wraps or stands for, which are then analysed like any other. */
  readonly expand?: (resource: Resource) => Resource[];
  /** The objects that a resource is made from, so that `Objects.isUsed` can tell. */
  readonly uses?: (resource: Resource) => ObjectName | readonly ObjectName[] | undefined;
  /**
   * Records what any resource shows about others, such as the accounts that it binds or the platform that it is for.
   */
  readonly declare?: (resource: Resource, objects: Objects) => void;
  /** Changes any pod group as it is created, as a mutating webhook would. It adds to `unknowns` what it cannot read. */
  readonly admit?: (group: PodGroup, objects: Objects, unknowns: Unknown[]) => PodGroup;
  /** The webhooks of this system that any workload provides or needs. */
  readonly admission?: (subject: Subject, objects: Objects) => Admission | undefined;
  /** What a flow becomes on the wire, as a mesh decides. */
  readonly carry?: (flow: Flow, model: Model) => Flow[];
  /** As `carry`, for what generated policies admit by choice, and for the jobs that are in no file. */
  readonly carryAssumed?: (demands: readonly Demand[], isolated: IsolatedPods, model: Model) => Demand[];
  /** The flows that the system gives to any pod group. */
  readonly predictPodFlows?: (group: PodGroup, model: Model) => Iterable<Flow>;
  /** The flows of jobs that are in no file, and that a policy would govern. */
  readonly predictFlowsUnder?: (policy: Policy, model: Model) => Iterable<Flow>;
  readonly profiles?: readonly Profile[];
  readonly families?: readonly JobFamily[];
}

/** The pods that policies are generated for. */
export interface IsolatedPods {
  readonly subjects: readonly Pods[];
  readonly jobs: readonly (readonly Pods[])[];
}

export interface ServedApi extends CustomApi {
  readonly isClusterScoped?: boolean;
}

/** As much of a system as it takes to find its operator. */
export type SystemIdentity = Pick<System, 'id' | 'name' | 'operator'>;

/** How to recognise the operator's own pods. */
export interface OperatorSigns {
  readonly image: RegExp;
  /** The labels that every way of installing the operator sets, and that no other pod has. */
  readonly labels?: LabelMap;
  /** Labels that only some installations set. */
  readonly sometimes?: LabelMap;
  /** The namespaces that the operator's installers use. A rule that JobNet writes admits no other, unless told to. */
  readonly namespaces?: readonly string[];
  /** The API groups of other systems' jobs, to which the operator adds policies by merely being installed. */
  readonly guardedGroups?: readonly string[];
}

export type Adapter = (resource: Resource, context: AdapterContext) => Prediction;

export interface AdapterContext {
  readonly objects: Objects;
  /** Makes a pod group of the resource that is being predicted. What is unknown in the draft becomes a doubt. */
  readonly pods: (draft: PodDraft) => PodGroup;
}
