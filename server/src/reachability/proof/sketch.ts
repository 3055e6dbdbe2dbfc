/** A class of pods: all that have the labels decided so far, whatever their other labels are. */
import { Labels, makeAddedLabels, NAMESPACE_NAME_LABEL, toLabelMap, type LabelMap } from '../../kubernetes/labels';
import type { Endpoint, Pods } from '../../model/endpoints';
import type { Model } from '../../model/model';
import { makeStandIn } from '../../model/platform';
import type { Holder } from '../../policy/condition';
import { namePod } from '../pod-names';
import type { LabelTest } from './label-tests';

const ORIGIN = 'the proof';

/** A namespace, as a proof sees it. */
export interface NamespaceSketch {
  readonly name: string;
  readonly labels: Labels;
  /** The environment does not show these labels, so a witness has to spell them out. */
  readonly isSpelt?: boolean;
  /** Set for a namespace that does not exist yet: whether it could get a further label. */
  readonly mayTake?: (key: string, value: string) => boolean;
  /** The model of the other environment that has the namespace's policies. */
  readonly home?: Model;
}

/** The labels that are decided so far. The value is undefined for one that is decided to be absent. */
type Decisions = Readonly<Record<Holder, ReadonlyMap<string, string | undefined>>>;

/** One end of a connection, about which more may still be decided. */
export interface Sketch {
  /** An end that matches a selector, or fails it, only if every pod of the class does. */
  readonly endpoint: Endpoint;
  /** The namespace of the imagined pods. Undefined for an address, and for a pod group of the files. */
  readonly place?: NamespaceSketch;
  readonly decisions?: Decisions;
  /** The name by which an address is called. */
  readonly host?: string | undefined;
}

const UNDECIDED: Decisions = { pod: new Map(), namespace: new Map(), account: new Map() };

const WHOLE = new WeakMap<NamespaceSketch, Sketch>();

/** All the pods that a namespace could have. */
export function sketchPods(place: NamespaceSketch): Sketch {
  const sketch = WHOLE.get(place) ?? drawSketch(place, UNDECIDED);
  WHOLE.set(place, sketch);
  return sketch;
}

function drawSketch(place: NamespaceSketch, decisions: Decisions): Sketch {
  const narrow = (base: Labels, holder: Holder): Labels => {
    const decided = decisions[holder];
    return decided.size === 0 ? base : withDecided(base, decided).withOthersBut([...decided.keys()]);
  };
  const endpoint: Pods = {
    ...makeStandIn(`a pod in namespace "${place.name}"`, place.name, narrow(Labels.UNKNOWN, 'pod')),
    namespaceLabels: place.mayTake ? narrow(place.labels.withOthersBut([]), 'namespace') : place.labels,
    accountLabels: narrow(Labels.UNKNOWN, 'account'),
  };
  return { endpoint, place, decisions };
}

export function isUndecided({ place, decisions }: Sketch, { of, key }: LabelTest): boolean {
  if (!place || !decisions || decisions[of].has(key)) return false;
  return of !== 'namespace' || (place.mayTake !== undefined && !place.labels.get(key));
}

/** The classes into which a label divides a sketch. */
export function* splitSketch(sketch: Sketch, { of, key }: LabelTest, values: readonly string[]): Iterable<Sketch> {
  const { place, decisions = UNDECIDED } = sketch;
  if (!place) return;
  for (const value of [undefined, ...values]) {
    if (of === 'namespace' && value !== undefined && !place.mayTake?.(key, value)) continue;
    yield drawSketch(place, { ...decisions, [of]: new Map(decisions[of]).set(key, value) });
  }
}

/** The member of the class that has no further label. Its id is the one that `jobnet reach` takes. */
export function pickMember({ endpoint, place, decisions }: Sketch): Endpoint {
  if (!place || !decisions) return endpoint;
  const namespaceLabels = withDecided(place.labels, decisions.namespace);
  const [labels, accountLabels] = [
    withDecided(Labels.NONE, decisions.pod),
    withDecided(Labels.NONE, decisions.account),
  ];
  const spelt = namespaceLabels.all.filter(({ key }) => key !== NAMESPACE_NAME_LABEL);
  const id = namePod(place.name, [
    toLabelMap(labels.all),
    place.isSpelt ? toLabelMap(spelt) : undefined,
    decisions.account.size > 0 ? toLabelMap(accountLabels.all) : undefined,
  ]);
  return { ...makeStandIn(id, place.name, labels), namespaceLabels, accountLabels };
}

/** The labels of a namespace that has just these, and its name. */
export function labelNamespace(name: string, labels: LabelMap): Labels {
  return Labels.NONE.with(makeAddedLabels(ORIGIN, { ...labels, [NAMESPACE_NAME_LABEL]: name }));
}

function withDecided(base: Labels, decided: Decisions[Holder]): Labels {
  return decided.size === 0 ? base : base.with(makeAddedLabels(ORIGIN, Object.fromEntries(decided)));
}
