/** Tells which application or release a selector was written for, when it takes in several. */
import type { Labels } from '../kubernetes/labels';
import { isPositive, type Selector } from '../kubernetes/selector';
import { isLiteral } from '../manifests/placeholders';
import { getIdentity, type Resource } from '../manifests/resource';
import { minBy, unique } from '../util/collections';

const RELEASE_KEYS = ['app.kubernetes.io/instance', 'release'];
const APPLICATION_KEYS = ['app.kubernetes.io/name', 'app'];
/** Every controller that Kubebuilder scaffolds has this label. */
const SCAFFOLD_KEY = 'control-plane';
/** The name of a release in a staged rollout. Such releases are meant to share their callers. */
const ROLLOUT = /(^|-)(canary|blue|green|preview|stable|primary|baseline)(-|$)/;

/** Pods or a Service. */
export interface LabelledPods {
  readonly resource: Resource;
  readonly labels: Labels;
}

export interface Overreach<T extends LabelledPods> {
  /** The label that would keep the selector to its own application or release. */
  readonly key: string;
  readonly value: string;
  readonly unit: 'release' | 'application';
  readonly own: readonly T[];
  readonly strangers: readonly T[];
}

/**
 * Finds the other applications or releases that a selector takes in, going by a label or name of the selecting object.
 * @param isDedicated The object is usually for one application, as a Service is and a policy is not.
 */
export function findOverreach<T extends LabelledPods>(
  selecting: Resource,
  selector: Selector,
  selected: readonly T[],
  isDedicated: boolean,
): Overreach<T> | undefined {
  if (selected.every(({ resource }) => resource === selected[0]?.resource) || !asksForOneKind(selector))
    return undefined;
  const asked = selector.requirements.map(({ key }) => key);
  for (const key of [...RELEASE_KEYS, ...APPLICATION_KEYS].filter((each) => !asked.includes(each))) {
    const valueOf = ({ labels }: T): string | undefined => labels.get(key)?.value;
    const known = selected.filter((each) => isLiteral(valueOf(each) ?? '') && valueOf(each));
    const unit = RELEASE_KEYS.includes(key) ? 'release' : 'application';
    const written = selecting.root.get('metadata', 'labels', key).text();
    const labelled = known.map(valueOf).find((each) => each === written);
    const named = findValueForName(selecting.name, known, valueOf);
    const isEitherEnough = unit === 'release' || isDedicated || asked.includes(SCAFFOLD_KEY);
    const value = isEitherEnough ? (labelled ?? named) : [labelled].find((each) => each === named);
    if (value === undefined || ROLLOUT.test(value)) continue;
    const own = known.filter((each) => valueOf(each) === value);
    const identities = own.map(({ resource }) => getIdentity(resource));
    const strangers = known.filter(
      (each) => !isKin(valueOf(each) ?? '', value, unit) && !identities.includes(getIdentity(each.resource)),
    );
    if (strangers.length > 0) return { key, value, unit, own, strangers };
  }
  return undefined;
}

/** Whether a selector asks for single values. One that lists several, or only a key, is meant to take in several. */
function asksForOneKind({ requirements }: Selector): boolean {
  const positive = requirements.filter(isPositive);
  return positive.length > 0 && positive.every(({ values }) => values.length === 1);
}

/** The label value of the workload with this name, or else the longest value that the name starts with. */
function findValueForName<T extends LabelledPods>(
  name: string,
  candidates: readonly T[],
  valueOf: (candidate: T) => string | undefined,
): string | undefined {
  const namesake = candidates.find(({ resource }) => resource.name === name);
  if (namesake) return valueOf(namesake);
  const leading = unique(candidates.flatMap((each) => valueOf(each) ?? [])).filter((value) =>
    startsWithWords(name, value),
  );
  return minBy(leading, ({ length }) => -length);
}

/** Whether two label values belong together. The parts of an application are often named after it: `shop-worker`. */
function isKin(other: string, value: string, unit: Overreach<LabelledPods>['unit']): boolean {
  if (other === value || ROLLOUT.test(other)) return true;
  return unit === 'application' && (startsWithWords(other, value) || startsWithWords(value, other));
}

function startsWithWords(name: string, start: string): boolean {
  return `${name}-`.startsWith(`${start}-`);
}
