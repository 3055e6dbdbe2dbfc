/** What a system can contribute to generation, beyond the flows of its jobs. */
import { Labels, makeAddedLabels, type LabelMap } from '../kubernetes/labels';
import type { Value } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import type { Listener, Listening, PodGroup } from '../model/endpoints';
import type { Demand } from '../model/flows';
import type { Model } from '../model/model';
import { makeStandIn } from '../model/platform';
import type { Direction } from '../policy/policy';

/** Another form for the policies of one job. */
export interface Profile {
  /** The name that `--profile` takes. */
  readonly id: string;
  readonly title: string;
  readonly description: string;
  readonly fits: (resource: Resource, model: Model) => boolean;
  /** What the profile admits besides the job's flows. */
  readonly demands?: (resource: Resource, model: Model) => Demand[];
  readonly embedding?: (resource: Resource, model: Model) => Embedding | undefined;
}

/** A field of the resource from which its operator derives the policies. */
export interface Embedding {
  readonly field: Field;
  /** The groups that the derived policies select. */
  readonly groups: readonly PodGroup[];
  /** Whether the operator writes the rule for a demand by itself. */
  readonly implies: (demand: Demand, direction: Direction) => boolean;
  readonly valueOf: (rulesOf: (group: PodGroup, direction: Direction) => Value[], egress: boolean) => Value;
  /** What the cluster needs for the field to work, as a sentence. */
  readonly requirement: string;
}

/** All the jobs of one kind in a namespace, including those that are never written down. */
export interface JobFamily {
  /** The name that `--any` takes. */
  readonly kind: string;
  /** The kinds whose pods the family covers, by `Kind.group`. `--any` takes these too. */
  readonly types: readonly [string, ...string[]];
  /** An SDK makes most such jobs, so the editor offers the family even where no file shows one. */
  readonly isFromSdk?: boolean;
  /** What messages call such a job, after the word "any". */
  readonly noun: string;
  readonly in: (namespace: string, model: Model) => FamilyMembers;
}

export interface FamilyMembers {
  /** Stand-ins with the labels that all such pods share, the broadest first. */
  readonly pods: readonly Listening[];
  /** All that the pods need, except DNS. */
  readonly demands: readonly Demand[];
  /** What else the policies cover or leave out, as sentences. */
  readonly caveats: readonly string[];
}

/** A stand-in for the pods of a family. A label whose value is `ANY` selects every pod that has the label. */
export function makeFamilyPods(
  id: string,
  namespace: string,
  labels: LabelMap,
  listeners: readonly Listener[] = [],
): Listening {
  return { ...makeStandIn(id, namespace, Labels.NONE.with(makeAddedLabels('the operator', labels))), listeners };
}
