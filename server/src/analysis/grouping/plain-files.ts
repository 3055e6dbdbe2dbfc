/** Decides the role of each file that no build reads. */
import { posix } from 'node:path';
import type { Resource } from '../../manifests/resource';
import type { SourceFile } from '../../manifests/source-file';
import { isPolicy } from '../../policy/dialects';
import { findKustomizationDocument } from '../../rendering/kustomize/documents';
import { isSameList, unique } from '../../util/collections';
import { listFoldersAbove } from '../../util/paths';
import type { Steps } from '../../util/steps';
import { BuiltNames } from './copies';
import type { GroupedFiles } from './files';
import { isUnusedInput } from './fragments';
import type { Inventory } from './inventory';
import type { Part } from './part';
import type { TieFinder } from './ties';

export interface PlainFile {
  readonly resources: readonly Resource[];
  /**
   * What the file is to the environments:
   * - `owned`: the configuration gives it to some environments.
   * - `loose`: it is in the loose environment, and joins the others that it is related to.
   * - `bundle`: it repeats a build, pods included, and is an environment of its own.
   * - `copy`: it repeats some other part of a build.
   * - `unlisted`: it holds a policy that the kustomization beside it leaves out.
   * - `fragment`: it is a patch or a piece that is switched off, and in no environment.
   */
  readonly role: 'owned' | 'loose' | 'bundle' | 'copy' | 'unlisted' | 'fragment';
  /** The names of the environments that own the file. */
  readonly owners: readonly string[];
  /** For an unlisted file, the kustomization that leaves it out. */
  readonly kustomization?: SourceFile;
}

/** A folder of policies, which belongs to the kustomization above it, as a folder of examples does not. */
const FOLDER_OF_POLICIES = /\/[^/]*(polic(y|ies)|netpols?|network(ing)?|security)$/i;

const NO_OWNERS: readonly string[] = [];

export class PlainFiles {
  readonly byPath = new Map<string, PlainFile>();
  /** The files whose role is not `loose`, which are few. */
  readonly special = new Map<string, PlainFile>();
  /** The files that lie in a folder of policies just below a kustomization. */
  private readonly belowKustomizations = new Set<string>();
  private readonly built = new BuiltNames();
  private inventory: Inventory | undefined;
  private used: ReadonlySet<string> = new Set();
  private usedFolders: ReadonlySet<string> = new Set();
  private parts: readonly Part[] = [];

  constructor(
    private readonly files: GroupedFiles,
    private readonly finder: TieFinder,
  ) {}

  /** Decides the roles again. Returns the paths whose objects or role changed. */
  *update(changed: readonly string[], inventory: Inventory, parts: readonly Part[]): Steps<string[]> {
    const paths = new Set(inventory === this.inventory ? changed : [...changed, ...this.files.paths()]);
    this.inventory = inventory;
    if (!isSameList(parts, this.parts)) for (const path of yield* this.takeIn(parts)) paths.add(path);
    // Whether a policy counts as left out depends on the files beside it.
    const folders = new Set(
      (inventory.kustomizations.size > 0 ? changed : [])
        .filter((path) => inventory.isNearKustomization(path))
        .map((path) => posix.dirname(path)),
    );
    for (const path of folders.size > 0 ? this.byPath.keys() : [])
      if (folders.has(posix.dirname(path))) paths.add(path);
    const different: string[] = [];
    for (const path of paths) {
      const [before, after] = [this.byPath.get(path), yield* this.classify(path, inventory)];
      if (!isAlike(before, after)) different.push(path);
      if (after) this.byPath.set(path, after);
      else this.byPath.delete(path);
      if (after && after.role !== 'loose') this.special.set(path, after);
      else this.special.delete(path);
      if (after && isBelowKustomization(path, inventory)) this.belowKustomizations.add(path);
      else this.belowKustomizations.delete(path);
      yield;
    }
    return different;
  }

  /** Records which files the parts read. Returns the paths whose role may have changed. */
  private *takeIn(parts: readonly Part[]): Steps<string[]> {
    const [before, after] = [this.used, new Set<string>()];
    for (const { inputs } of parts) for (const [path, file] of inputs.read) if (file) after.add(path);
    const moved = [...before, ...after].filter((path) => before.has(path) !== after.has(path));
    [this.used, this.parts] = [after, parts];
    if (moved.length > 0) this.usedFolders = new Set([...after].map((path) => posix.dirname(path)));
    const isRenamed = yield* this.built.update(parts);
    if (isRenamed || moved.length > 0) return [...moved, ...this.byPath.keys()];
    // Whether a policy counts as left out depends on which build makes an object, too.
    return [...this.special.keys(), ...this.belowKustomizations];
  }

  private *classify(path: string, inventory: Inventory): Steps<PlainFile | undefined> {
    const resources = this.isPlain(path, inventory) ? yield* this.listResourcesIn(path) : [];
    if (resources.length === 0) return undefined;
    const owners = inventory.configured.filter(({ takes }) => takes?.(path)).map(({ name }) => name);
    const plain = { resources, owners };
    if (owners.length > 0) return { ...plain, role: 'owned' };
    const file = this.files.file(path);
    if (file && isUnusedInput(file, inventory.kustomizations, this.files)) return { ...plain, role: 'fragment' };
    const isCopy = this.built.isCopy(resources);
    const kustomization =
      this.usedFolders.size > 0 ? this.findKustomizationLeavingOut(path, resources, inventory) : undefined;
    const isNamesake = (built: Resource): boolean =>
      resources.some(({ kind, name }) => kind === built.kind && name === built.name);
    // A namesake in another overlay does not make up for the missing entry.
    if (kustomization && !(isCopy && this.builds(kustomization, isNamesake)))
      return { ...plain, role: 'unlisted', kustomization };
    if (isCopy) return { ...plain, role: this.hasPods(resources) ? 'bundle' : 'copy' };
    return { resources, owners: NO_OWNERS, role: 'loose' };
  }

  /** Whether a build that uses a kustomization makes an object for which `isSuch` holds. */
  private builds({ path }: SourceFile, isSuch: (resource: Resource) => boolean): boolean {
    return this.parts.some(({ inputs, resources }) => inputs.read.has(path) && resources.some(isSuch));
  }

  private isPlain(path: string, inventory: Inventory): boolean {
    const { files } = this;
    if (!files.has(path) || this.used.has(path) || files.getRoot(path).excludes(path)) return false;
    return !inventory.isInChart(path);
  }

  private *listResourcesIn(path: string): Steps<readonly Resource[]> {
    const file = this.files.file(path);
    const written = file ? (yield* this.files.manifests(file)).resources : [];
    return written.length > 0 ? written : this.files.standInsFor(path, false);
  }

  /**
   * The kustomization that should list a policy's file. None if the policy lies among files that are applied by hand.
   */
  private findKustomizationLeavingOut(
    path: string,
    resources: readonly Resource[],
    inventory: Inventory,
  ): SourceFile | undefined {
    const folder = posix.dirname(path);
    const isBeside = this.usedFolders.has(folder);
    if (
      !(isBeside || isBelowKustomization(path, inventory)) ||
      !resources.some((each) => isPolicy(each) && !each.standsInFor)
    )
      return undefined;
    const [kustomization] = listFoldersAbove(path).flatMap((each) => inventory.kustomizations.get(each) ?? []);
    if (!kustomization || !this.used.has(kustomization.path) || findKustomizationDocument(kustomization)?.error)
      return undefined;
    // A kustomization that builds no policy leaves policies to be applied in another way.
    if (!isBeside && !this.builds(kustomization, isPolicy)) return undefined;
    const beside = unique([path, ...this.files.paths().filter((other) => posix.dirname(other) === folder)])
      .flatMap((other) => (this.isPlain(other, inventory) && this.files.file(other)) || [])
      .filter((file) => !isUnusedInput(file, inventory.kustomizations, this.files));
    return beside.some((file) => this.hasPods(this.files.manifests(file).value.resources)) ? undefined : kustomization;
  }

  private hasPods(resources: readonly Resource[]): boolean {
    return resources.some((resource) => this.finder.getTies(resource).hasPods);
  }
}

function isBelowKustomization(path: string, { kustomizations }: Inventory): boolean {
  if (kustomizations.size === 0) return false;
  const folder = posix.dirname(path);
  return kustomizations.has(posix.dirname(folder)) && FOLDER_OF_POLICIES.test(folder);
}

function isAlike(a: PlainFile | undefined, b: PlainFile | undefined): boolean {
  if (!a || !b) return a === b;
  return (
    a.resources === b.resources &&
    a.role === b.role &&
    a.kustomization === b.kustomization &&
    isSameList(a.owners, b.owners)
  );
}
