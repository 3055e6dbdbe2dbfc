import { posix } from 'node:path';
import type { Doubt } from '../../manifests/doubt';
import { makePlaceKey } from '../../manifests/source-file';
import type { Gap } from '../../model/gaps';
import { compareText, groupBy, isSameList, unique, uniqueBy } from '../../util/collections';
import { formatList, pluralise } from '../../util/words';
import type { Environment, RuleReport } from '../environment';
import type { BuildGap } from './part';

/** The doubt about an incomplete environment. It names no gap, so it stays true while gaps come and go. */
const INCOMPLETE: Doubt = {
  cause: 'Its environment is incomplete, and what is left out may settle this.',
  remedy: 'Mend or render the rest.',
};

/** The fewest places with one cause that share a line. Fewer are each worth their own. */
const FEWEST_TO_SHARE = 3;

type NamedBuildGap = BuildGap & { readonly environment: string };
type Some<T> = readonly [T, ...T[]];

/** What each environment lacks. */
export class BuildGaps {
  private byEnvironment: ReadonlyMap<Environment, readonly BuildGap[]> = new Map();
  private readonly gapNamespaces = new WeakMap<Environment, readonly (string | undefined)[]>();
  private notes: ReadonlyMap<string, readonly RuleReport[]> = new Map();

  /** @param onChange Is called with the path of each file whose reports may have changed. */
  constructor(
    private readonly onChange: (path: string) => void,
    private readonly isExcluded: (path: string) => boolean,
  ) {}

  /** Sets the gaps of each environment. The loose one gets them all, since what was not built shows no ties. */
  update(byEnvironment: ReadonlyMap<Environment, readonly BuildGap[]>, loose: Environment): void {
    const [before, all] = [this.byEnvironment, [...byEnvironment.values()].flat()];
    const isSame = [...byEnvironment].every(([environment, own]) => isSameList(own, before.get(environment) ?? []));
    this.byEnvironment = byEnvironment;
    if (isSame && all.length === [...before.values()].flat().length) return;
    for (const [environment, own] of byEnvironment) this.setGaps(environment, environment === loose ? all : own);
    const noted = this.listNamed().filter(
      ({ at, kind }) => kind !== 'pending' && kind !== 'optional' && !this.isExcluded(at.file.path),
    );
    const notes = groupBy(groupByCause(noted).map(reportGaps), ({ report }) => report.at.file.path);
    for (const path of [...this.notes.keys(), ...notes.keys()]) this.onChange(path);
    this.notes = notes;
  }

  /** A text for each gap. Equal texts stand for the same gap. */
  listDescriptions(): string[] {
    return this.listNamed().map(({ environment, at, cause }) => `${environment} ${at.file.path} ${cause}`);
  }

  /** The reports in a file: one for each cause, however many environments it leaves incomplete. */
  listReportsIn(path: string): readonly RuleReport[] {
    return this.notes.get(path) ?? [];
  }

  private listNamed(): NamedBuildGap[] {
    return [...this.byEnvironment].flatMap(([{ name }, own]) => own.map((each) => ({ ...each, environment: name })));
  }

  /** Gives an environment its gaps, but only if their namespaces changed, since that reruns every check of absence. */
  private setGaps(environment: Environment, buildGaps: readonly BuildGap[]): void {
    const gaps = uniqueBy(buildGaps, ({ namespace }) => namespace ?? '').map(({ at, namespace }): Gap => ({
      ...INCOMPLETE,
      at,
      namespace,
    }));
    const namespaces = gaps.map(({ namespace }) => namespace);
    if (isSameList(namespaces, this.gapNamespaces.get(environment) ?? [])) return;
    this.gapNamespaces.set(environment, namespaces);
    environment.setGaps(gaps);
  }
}

/**
 * The gaps that get one line together, in the order of their places: those with one cause, all that is remote, and
 * the failures of a file that has been moved away from what it lists.
 */
export function groupByCause<T extends Pick<BuildGap, 'at' | 'kind' | 'cause'>>(buildGaps: readonly T[]): Some<T>[] {
  const groups: Some<T>[] = [];
  const takeShared = (all: readonly T[], keyOf: (buildGap: T) => string): T[] =>
    [...groupBy(all, keyOf).values()].flatMap((same) => {
      if (new Set(same.map(({ at }) => makePlaceKey(at))).size < FEWEST_TO_SHARE) return same;
      groups.push(same);
      return [];
    });
  const inOrder = buildGaps.toSorted((a, b) => compareText(a.at.file.path, b.at.file.path) || a.at.start - b.at.start);
  const unshared = takeShared(inOrder, ({ kind, cause }) => (kind === 'remote' ? '' : cause));
  const rest = takeShared(unshared, ({ at, kind }) => (kind === 'failed' ? at.file.path : makePlaceKey(at)));
  return [...groups, ...groupBy(rest, ({ at, cause }) => `${makePlaceKey(at)} ${cause}`).values()];
}

function reportGaps(same: Some<NamedBuildGap>): RuleReport {
  const [{ at, cause }] = same;
  const names = unique(same.map(({ environment }) => environment)).sort(compareText);
  const subject = names.length > 1 ? `Environments ${formatList(names)} are` : `Environment ${formatList(names)} is`;
  const others = uniqueBy(same, (each) => makePlaceKey(each.at)).slice(1);
  const more = others.length > 0 ? ` The same goes for ${pluralise(others.length, 'other place')}.` : '';
  const message = `${subject} incomplete: ${cause.replace(/\.$/, '')}.${more}`;
  // An editor shows only the name of a related file, and such files are often all called kustomization.yaml.
  const related = others.map((each) => ({
    at: each.at,
    message: `This is left out too, in ${posix.basename(posix.dirname(each.at.file.path))}/.`,
  }));
  return { rule: 'input-skipped', report: { severity: 'info', at, message, related, about: cause } };
}
