import type { Doubt } from '../manifests/doubt';
import type { Field } from '../manifests/field';
import type { Span } from '../manifests/source-file';
import type { PodGroup } from './endpoints';

/** Something that the model lacks. It weakens the findings that rest on absence, and no verdict. */
export interface Gap extends Doubt {
  readonly at: Span;
  /** The namespace that the gap concerns, or undefined for all. */
  readonly namespace?: string | undefined;
  /** An object of an unfamiliar kind. Its pods can only have labels that it hints at. */
  readonly unfamiliar?: Field;
  /** A workload that may be an operator. It weakens only the blocked flows that it would then let pass. */
  readonly possibleOperator?: PossibleOperator;
  /** What made JobNet skip an object, where the user could set that right. The cause is then a finding too. */
  readonly skipped?: 'limit' | 'description';
  /** Nothing shows that the gap bears on traffic, so `check` only lists it when a finding rests on it. */
  readonly isUnlikely?: boolean;
}

export interface PossibleOperator {
  readonly pods: PodGroup;
  /** The ids of the systems whose operator the workload may be. */
  readonly systems: readonly string[];
  /** The API groups of the jobs to which that operator would add policies. */
  readonly guardedGroups: readonly string[];
}
