/** The namespaces that one end of a promise can be in, sorted into the classes that some policies tell apart. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import { isLiteral } from '../../manifests/placeholders';
import { matchEnd, type ResolvedEnd } from '../../model/ends';
import type { Model } from '../../model/model';
import { PLATFORM_NAMESPACE } from '../../model/platform';
import { testCondition } from '../../policy/condition';
import { groupBy, unique } from '../../util/collections';
import { listValuesFor, type LabelTest } from './label-tests';
import { labelNamespace, sketchPods, type NamespaceSketch } from './sketch';

/** What one environment knows of namespaces. */
export interface Territory {
  readonly model: Model;
  /** The namespaces whose policies the environment has. */
  readonly held: readonly NamespaceSketch[];
  /** The definitions of a namespace that other environments hold. */
  readonly findElsewhere: (name: string) => readonly NamespaceSketch[];
  /** Whether some namespace of the workspace has a label. */
  readonly isInUse: (key: string, value: string) => boolean;
}

/** A key that is equal for namespaces that some tests cannot tell apart. */
export function makeNamespaceSignature({ labels }: NamespaceSketch, tests: readonly LabelTest[]): string {
  let signature = '';
  for (const { condition } of tests) signature += testCondition(condition, () => labels).charAt(0);
  return signature;
}

export function keepNamespaceTests(tests: readonly LabelTest[]): LabelTest[] {
  return tests.filter(({ of }) => of === 'namespace');
}

export class NamespaceSketches {
  /** The environment's namespaces that the end may take in. */
  readonly held: readonly NamespaceSketch[];
  private readonly names: ReadonlySet<string>;
  private readonly byLabel = new Map<string, ReadonlyMap<string | undefined, readonly NamespaceSketch[]>>();
  /** Caches the namespaces grouped by which of some keys they have. Most policies ask about the same few keys. */
  private readonly byKeys = new Map<string, readonly (readonly NamespaceSketch[])[]>();

  /** @param newName The name to give a namespace that does not exist yet. */
  constructor(
    private readonly end: ResolvedEnd,
    private readonly territory: Territory,
    private readonly newName: string,
  ) {
    this.held = this.keepMeant(territory.held);
    this.names = new Set(territory.held.map(({ name }) => name));
  }

  /** The held namespaces, in lists whose members answer some tests alike. The cost follows what the tests name. */
  sortHeld(tests: readonly LabelTest[]): Iterable<NamespaceSketch>[] {
    const readsText = tests.some(({ condition, values }) => condition.test !== 'label' || !values.every(isLiteral));
    const named = new Set(
      readsText
        ? this.held
        : tests.flatMap(({ key, values }) => values.flatMap((value) => this.findLabelled(key, value))),
    );
    const rest = this.groupByKeys(unique(tests.map(({ key }) => key)));
    return [
      ...groupBy(named, (place) => makeNamespaceSignature(place, tests)).values(),
      ...rest.map((places) => listNamespacesExcept(places, named)),
    ];
  }

  /** The namespaces that the environment does not hold: those that the end or the tests name, and new ones. */
  listOthers(tests: readonly LabelTest[]): NamespaceSketch[] {
    const { model, findElsewhere, isInUse } = this.territory;
    const { namespace, namespaceLabels = {} } = this.end.pods ?? {};
    const byName = tests.filter(({ key }) => key === NAMESPACE_NAME_LABEL);
    const named = namespace ?? namespaceLabels[NAMESPACE_NAME_LABEL];
    const names = (named === undefined ? listValuesFor(byName, this.newName) : [named]).filter(
      (name) => !this.names.has(name),
    );
    return this.keepMeant(
      names.flatMap((name): readonly NamespaceSketch[] => {
        const elsewhere = findElsewhere(name);
        if (elsewhere.length > 0) return elsewhere;
        if (name === named || byName.some(({ values }) => values.includes(name)))
          return [{ name, labels: model.objects.getNamespaceLabels(name) }];
        // A new namespace takes no label that one has already: such a label is given on purpose, as `team: monitoring`
        // is.
        const mayTake = (key: string, value: string): boolean => !isInUse(key, value);
        return [{ name, labels: labelNamespace(name, namespaceLabels), isSpelt: true, mayTake }];
      }),
    );
  }

  private keepMeant(places: readonly NamespaceSketch[]): NamespaceSketch[] {
    const { end, territory } = this;
    const asksForLabels = Object.keys(end.pods?.namespaceLabels ?? {}).some((key) => key !== NAMESPACE_NAME_LABEL);
    return places.filter((place) => {
      // Nobody makes a tenant of `kube-system` or `monitoring` without a manifest that shows it.
      const isPlatform = place.name !== 'default' && PLATFORM_NAMESPACE.test(place.name);
      if (asksForLabels && isPlatform && place.labels.open) return false;
      return matchEnd(end, sketchPods(place).endpoint, territory.model.objects) !== 'no';
    });
  }

  private findLabelled(key: string, value: string): readonly NamespaceSketch[] {
    const byValue = this.byLabel.get(key) ?? groupBy(this.held, ({ labels }) => labels.get(key)?.value);
    this.byLabel.set(key, byValue);
    return byValue.get(value) ?? [];
  }

  /**
   * Groups the held namespaces by which keys they have. Of values that no test names, only placeholders are told apart.
   */
  private groupByKeys(keys: readonly string[]): readonly (readonly NamespaceSketch[])[] {
    const shapeOf = ({ labels }: NamespaceSketch): string => {
      const values = keys.map((key) => labels.get(key)?.value);
      return JSON.stringify([
        labels.open,
        ...values.map((value) => (value === undefined ? null : isLiteral(value) || value)),
      ]);
    };
    const groups = this.byKeys.get(keys.join()) ?? [...groupBy(this.held, shapeOf).values()];
    this.byKeys.set(keys.join(), groups);
    return groups;
  }
}

/** The namespaces that are not left out. It is lazy, since the first one usually speaks for the rest. */
function* listNamespacesExcept(
  places: readonly NamespaceSketch[],
  leftOut: ReadonlySet<NamespaceSketch>,
): Iterable<NamespaceSketch> {
  for (const place of places) if (!leftOut.has(place)) yield place;
}
