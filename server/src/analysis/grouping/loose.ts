import type { Resource } from '../../manifests/resource';
import { isPolicy } from '../../policy/dialects';
import { groupBy, unique } from '../../util/collections';
import type { Steps } from '../../util/steps';
import type { Environment, RuleReport } from '../environment';
import type { GroupedEnvironment } from './grouped-environment';
import { LooseIndex } from './joins';
import { reportRival, reportUnlistedPolicy, reportUnreachedPolicy } from './not-deployed';
import type { PlainFiles } from './plain-files';
import type { Plan } from './plans';
import type { TieFinder } from './ties';

/** Gives the plain manifests to the environments that should have them. */
export class LooseManifests {
  private readonly index: LooseIndex;
  /** The environments other than the loose one. */
  private others: readonly GroupedEnvironment[] = [];
  /** By path: the loose objects that environments refuse although they are related. */
  private refusals = new Map<string, readonly { readonly resource: Resource; readonly plan: Plan }[]>();
  private wantedNamespaces: readonly string[] = [];

  /** @param onChange Is called with the path of each file whose reports may have changed. */
  constructor(
    private readonly own: GroupedEnvironment,
    private readonly plainFiles: PlainFiles,
    finder: TieFinder,
    private readonly onChange: (path: string) => void,
  ) {
    this.index = new LooseIndex(finder);
  }

  /** From the next update on, every environment takes the loose objects of these namespaces, related or not. */
  want(namespaces: readonly string[]): void {
    this.wantedNamespaces = unique([...this.wantedNamespaces, ...namespaces]);
    for (const grouped of this.others) grouped.join = undefined;
  }

  /** @param paths The files whose objects or role changed. */
  *update(paths: readonly string[], others: readonly GroupedEnvironment[]): Steps {
    this.others = others;
    for (const path of paths) {
      const { role, resources = [] } = this.plainFiles.byPath.get(path) ?? {};
      yield* this.own.setFile(path, role === 'loose' || role === 'copy' || role === 'unlisted' ? resources : []);
      this.index.set(path, role === 'loose' ? resources : []);
      this.onChange(path);
    }
    if (others.length + this.refusals.size === 0) return;
    yield* this.join();
    for (const [path, { role }] of this.plainFiles.special) if (role === 'copy') this.onChange(path);
    const before = this.refusals;
    const refusals = others.flatMap(({ plan, join }) => join?.refused.map((resource) => ({ resource, plan })) ?? []);
    this.refusals = groupBy(refusals, ({ resource }) => resource.file.path);
    for (const path of [...before.keys(), ...this.refusals.keys()]) this.onChange(path);
  }

  /** The other environments that have a loose object, or undefined if it is not loose. */
  listSharers(resource: Resource): Environment[] | undefined {
    const { path } = resource.file;
    const written = this.own.plain.get(path);
    if (!written) return undefined;
    // An object that another one wraps is not among those that are written, and goes where its file does.
    const isShared = ({ plain, join }: GroupedEnvironment): boolean =>
      plain.has(path) && (join?.joined.has(resource) === true || !written.includes(resource));
    return this.others.filter(isShared).map(({ environment }) => environment);
  }

  /** Whether a loose object is kept out of the environment it was written for, which may hold what it misses. */
  isKeptApart(resource: Resource): boolean {
    const { path } = resource.file;
    const role = this.plainFiles.byPath.get(path)?.role;
    if (role === 'copy' || role === 'unlisted') return true;
    return this.refusals.get(path)?.some((each) => each.resource === resource) ?? false;
  }

  listReportsIn(path: string): RuleReport[] {
    const { resources = [], kustomization, role } = this.plainFiles.special.get(path) ?? {};
    const policy = kustomization && resources.find(isPolicy);
    if (policy) return reportUnlistedPolicy(policy, kustomization);
    if (role === 'copy' && this.own.plain.has(path))
      return resources.filter(isPolicy).flatMap((each) =>
        reportRival(
          each,
          this.others.map(({ environment }) => environment),
        ),
      );
    const unreached = this.refusals
      .get(path)
      ?.filter(({ resource, plan }) => plan.policyFolders && isPolicy(resource) && !this.listSharers(resource)?.length);
    if (!unreached) return [];
    return [...groupBy(unreached, ({ resource }) => resource)].map(([resource, own]) => {
      const clusters = own.map(({ plan }) => plan.name);
      return reportUnreachedPolicy(resource, clusters);
    });
  }

  private *join(): Steps {
    const isOutdated = yield* this.index.update();
    const index = this.index.isEmpty ? undefined : this.index;
    const owned = [...this.plainFiles.special.values()].filter(({ role }) => role === 'owned');
    for (const grouped of this.others) {
      const { name, isConfigured = false } = grouped.plan;
      const own = isConfigured
        ? owned.flatMap(({ owners, resources }) => (owners.includes(name) ? resources : []))
        : [];
      const isCurrent = grouped.join
        ? grouped.owns(own) && !isOutdated(grouped.join, { takesAll: isConfigured })
        : !index && grouped.owns(own) && own.length + grouped.plain.size === 0;
      if (!isCurrent) (yield* grouped.rejoin(index, own, this.wantedNamespaces)).forEach(this.onChange);
    }
  }
}
