import type { Severity } from '../config/severity';
import type { Selector } from '../kubernetes/selector';
import type { Doubt } from '../manifests/doubt';
import type { Fix } from '../manifests/edits/edit';
import type { Field } from '../manifests/field';
import type { Resource } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import type { Policy } from '../policy/policy';
import type { WebhookNeed } from './admission/needs';
import type { NamespaceFlag, Webhook } from './admission/webhooks';
import type { PodGroup } from './endpoints';
import type { Flow } from './flows';
import type { RequestPolicy } from './mesh';
import type { Model } from './model';
import type { Selection, ServiceSelection } from './selections';
import type { Service } from './services';

/** What one resource puts into a cluster, and what it needs there. */
export interface Prediction extends Admission {
  readonly pods?: readonly PodGroup[];
  /** Its pods form a batch or ML job, which JobNet offers to protect. */
  readonly isJob?: boolean;
  readonly services?: readonly Service[];
  readonly policies?: readonly Policy[];
  /** Its pod selectors, other than those of its policies. */
  readonly selections?: readonly Selection[];
  /** The selector of a built-in workload, which has to match its own template. */
  readonly ownSelector?: Selector;
  readonly serviceSelection?: ServiceSelection;
  readonly requestPolicy?: RequestPolicy;
  /** It may create pods that cannot be predicted. */
  readonly gap?: Gap;
  /** What is unknown about it, and leaves a flow or a pod unchecked. */
  readonly doubts?: readonly Doubt[];
  readonly objections?: readonly Objection[];
  /** It would not run as things stand. It is predicted as if it did, and its blocked flows are only notes. */
  readonly dormant?: Dormancy | undefined;
  /** Asked for once the pods and Services of every resource are known. */
  readonly flows?: (model: Model) => Iterable<Flow>;
}

/** Something in a resource that its operator cannot work with. */
export interface Objection {
  readonly severity: Severity;
  readonly at: Span;
  readonly message: string;
  readonly fix?: Fix | undefined;
}

export interface Dormancy {
  /** The text that asks for a feature. */
  readonly at: Span;
  /** The text that shows the feature to be off. */
  readonly evidence: Span;
  /** A full sentence. */
  readonly reason: string;
}

/** The webhooks that a resource provides, and those that it relies on. */
export interface Admission {
  readonly webhooks?: readonly Webhook[];
  readonly webhookNeeds?: readonly WebhookNeed[];
  /** Of these flags of a webhook server, only one may list namespaces. */
  readonly namespaceFlags?: readonly NamespaceFlag[];
}

/** Something that the model lacks. It weakens the findings that rest on absence, and no verdict. */
export interface Gap extends Doubt {
  readonly at: Span;
  /** The namespace that it concerns, or undefined for all. */
  readonly namespace: string | undefined;
  /** An object of an unfamiliar kind. Its pods can only have labels that it hints at. */
  readonly unfamiliar?: Field;
  /** A workload that may be an operator. It weakens only the blocked flows that it would then let pass. */
  readonly possibleOperator?: PossibleOperator;
  /** What made JobNet skip an object, where the user could set that right. The cause is then a finding too. */
  readonly skipped?: 'limit' | 'description';
  /** Nothing shows that it bears on traffic, so `check` does not list it for its own sake. */
  readonly isUnlikely?: boolean;
}

export interface PossibleOperator {
  readonly pods: PodGroup;
  /** The ids of the systems whose operator it may be. */
  readonly systems: readonly string[];
  /** The API groups of the jobs to which it would add policies. */
  readonly guardedGroups: readonly string[];
}

/** A resource with everything that follows from it. */
export interface Subject {
  readonly resource: Resource;
  readonly prediction: Prediction;
}
