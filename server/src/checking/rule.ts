import type { Ban } from '../config/intent';
import type { RuleId } from '../config/rule-ids';
import type { Severity } from '../config/severity';
import type { Doubt } from '../manifests/doubt';
import type { Fix } from '../manifests/edits/edit';
import type { Span } from '../manifests/source-file';
import type { FlowKind } from '../model/flows';
import type { Guarded } from '../model/hidden-policies';
import type { Model, Prediction, Subject } from '../model/model';
import type { Selection } from '../model/selections';
import type { Blockade } from '../reachability/blockades';
import type { Intent } from '../reachability/gate';
import type { Witness } from '../reachability/proof/search';

/** A rule sees one resource at a time, and asks the model for the rest. What it asks decides when it runs again. */
export interface Rule {
  readonly id: RuleId;
  /** The part of a prediction that `check` is about, if there is just one. A resource without it is passed over. */
  readonly concerns?: keyof Prediction;
  readonly check?: (subject: Subject, model: Model) => Iterable<Report>;
  /** Slips in the selectors or ports of a resource, which may turn out to be why a flow is denied. */
  readonly findMistakes?: (subject: InspectedSubject, model: Model) => Iterable<Report>;
  /** Gets the resource's blocked flows of one kind, except those that a mistake explains. */
  readonly blocked?: {
    readonly kind: FlowKind;
    readonly report: (blockades: readonly Blockade[], model: Model) => Iterable<Report>;
  };
}

export interface InspectedSubject extends Subject {
  /** Every pod selector that is written in the resource. */
  readonly selections: readonly Selection[];
}

export interface Note {
  readonly at: Span;
  readonly message: string;
}

/** Reports of one rule at one place, about one thing, become one finding. */
export interface Report {
  readonly severity: Severity;
  readonly message: string;
  /** The narrowest span that the user would edit. */
  readonly at: Span;
  readonly related?: readonly Note[];
  /** What the report is about, where one place can have several findings of a rule. It must not hold an offset. */
  readonly about?: string;
  /** The object lacks a field, which an author who is still writing may be about to add. */
  readonly isOmission?: boolean | undefined;
  /** The report would be wrong if the model lacked something, so each gap is a doubt about it. */
  readonly restsOnAbsence?: boolean;
  /** What the report rests on that the files cannot show. These lower its severity. */
  readonly doubts?: readonly Doubt[];
  readonly blockades?: readonly Blockade[];
  /** The pods that the report says are too open. */
  readonly exposed?: Guarded;
  /** The promise that the report says is broken or unproved, and a connection that shows it. */
  readonly promise?: { readonly ban: Ban; readonly witness: Witness | undefined };
  /**
   * Candidate fixes, starting with the one that opens the least. They are only built and proved on demand. Of those
   * that share a title, the first that works is offered.
   * @param blockades The blockades of all the reports that became the same finding.
   */
  readonly fixes?: (blockades: readonly Blockade[]) => Iterable<Fix>;
  /** What the author meant. Only the reports of `findMistakes` have one. */
  readonly intent?: Intent;
  /** The slip is only worth a finding if it denies a flow. */
  readonly latent?: boolean;
}
