/** Works out what saving generated policies does to the files, and changes none of them. */
import { posix } from 'node:path';
import { printPolicies } from '../../generate/generate';
import { makeFaithfulName } from '../../generate/names';
import { describeEdits } from '../../generate/remarks/describe-edits';
import { appendItem, type Edit } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { readSetting } from '../../rendering/kustomize/kustomization';
import { isFetchedPath } from '../../rendering/remote';
import { groupBy } from '../../util/collections';
import type { ReadFile } from '../files/store';
import { computeSplices } from '../splices';
import { buildScope, type AnyTarget } from '../targets';
import type { Workspace } from '../workspace';
import { getFolder, listResourcePaths } from './layers';
import { getPath, Placer, type Placement } from './placement';
import { appendPolicies, holdsPoliciesElsewhere, withPolicies } from './policy-file';
import { listNotesOnUnread } from './refusal';
import { findEarlierPolicy, type GeneratedScope, type GenerationRun } from './run';

export interface Saving {
  readonly generatedScope: GeneratedScope;
  readonly yaml: string;
  readonly path: string;
  /** The text of the file, unless it is new. */
  readonly before: string | undefined;
  readonly after: string;
  /** The edits to the manifests and the kustomization. */
  readonly edits: readonly Edit[];
  /** What the edits do, as clauses. */
  readonly steps: readonly string[];
  readonly notes: readonly string[];
  /** The saving changes what is written already, which may be a person's work. */
  readonly replaces: boolean;
}

type PolicyFile = Pick<Saving, 'path' | 'before' | 'after'>;

export class Saver {
  private readonly placer: Placer;
  private readonly byStem: ReadonlyMap<string, readonly AnyTarget[]>;
  private readonly unread: readonly string[];
  /** The texts that the accepted savings leave. */
  readonly texts = new Map<string, string>();

  constructor(
    private readonly workspace: Workspace,
    run: GenerationRun,
    private readonly readFile: ReadFile,
  ) {
    this.placer = new Placer(workspace, run);
    this.unread = listNotesOnUnread(workspace, run.targets);
    this.byStem = groupBy(run.targets, (target) => buildScope(target).stem);
  }

  plan(target: AnyTarget): Saving {
    const placement = this.placer.place(target);
    const { generatedScope, isTemplate } = placement;
    const printed = printPolicies(generatedScope.policies);
    const yaml = isTemplate ? printed.replaceAll('{{', '{{ "{{" }}') : printed;
    const earlier = findEarlierPolicy(generatedScope.scope, target.environment.model);
    const earlierPath =
      earlier && earlier.provenance !== 'cluster' && !isFetchedPath(getPath(earlier)) ? getPath(earlier) : undefined;
    const file = this.getFileFor(target, yaml, earlierPath);

    // Policies that were moved away from the job are taken to be deployed from where they are.
    const isMoved = posix.dirname(file.path) !== placement.folder;
    const isDeployed = file.path === earlierPath && (earlier?.provenance === 'kustomize' || isMoved);
    const wanted = [
      { edits: generatedScope.edits, steps: describeEdits(generatedScope) },
      ...(yaml === '' || isDeployed ? [] : planListing(placement, file.path)),
    ].filter(({ edits }) => edits.length > 0);
    const possible = wanted.filter(({ edits }) => computeSplices(this.workspace, edits));
    const edits = possible.flatMap((each) => each.edits);
    const byHand = wanted.filter((each) => !possible.includes(each)).flatMap(({ steps }) => steps);
    return {
      ...file,
      generatedScope,
      yaml,
      edits,
      steps: possible.flatMap(({ steps }) => steps),
      notes: [
        ...byHand.map((step) => `JobNet cannot make this change safely, so make it by hand: ${step}.`),
        ...(isTemplate ? ['The names and labels are those of this release, so template any that can differ.'] : []),
        ...generatedScope.advice,
        ...this.unread,
      ],
      replaces:
        (file.before !== undefined && file.before !== file.after) ||
        edits.some((edit) => edit === generatedScope.embedded && edit.field.exists),
    };
  }

  /** Accepts a saving, so that later plans build on its text. */
  accept({ path, after, before = '' }: Saving): void {
    if (after !== before) this.texts.set(path, after);
  }

  /** The file that has the policies already, or else the first name that is free. */
  private getFileFor(target: AnyTarget, yaml: string, earlier?: string): PolicyFile {
    const { folder, generatedScope, untitled } = this.placer.place(target);
    const { scope } = generatedScope;
    const plain = this.getFilesNamed(folder, scope.stem);
    const qualified = this.getFilesNamed(folder, `${scope.stem}-${makeFaithfulName(scope.namespace)}`);
    const isAddition = !scope.resource && scope.variant !== undefined;
    const named = [...plain.taken, ...qualified.taken].filter((path) => !isAddition || !this.mayBeLoose(path));
    for (const path of [...(earlier === undefined ? [] : [earlier]), ...named]) {
      const before = this.findTextAt(path);
      const after = before === undefined ? yaml : withPolicies(before, yaml, scope);
      if (after !== undefined) return { path, before, after };
    }
    if (untitled !== undefined) {
      const before = this.findTextAt(untitled) ?? '';
      return { path: untitled, before, after: appendPolicies(before, yaml) };
    }
    const collides =
      this.hasNamesake(target) ||
      plain.taken.some((path) => holdsPoliciesElsewhere(this.findTextAt(path) ?? '', scope));
    return {
      path: collides && isLiteral(scope.namespace) ? qualified.free : plain.free,
      before: undefined,
      after: yaml,
    };
  }

  /**
   * Whether a file may hold the policies for loose pods, which can share a folder with those that an environment adds.
   */
  private mayBeLoose(path: string): boolean {
    return this.texts.has(path) || this.workspace.listEnvironmentsOf(path)[0] === this.workspace.listEnvironments()[0];
  }

  /** Whether a target in another namespace is about to be saved under the same name. */
  private hasNamesake(target: AnyTarget): boolean {
    const { folder, generatedScope } = this.placer.place(target);
    // The overlays of one manifest share its file, whatever namespaces they give it.
    const others = this.byStem.get(generatedScope.scope.stem)?.filter((other) => !isSameManifest(target, other)) ?? [];
    return others
      .map((other) => this.placer.place(other))
      .some(
        (other) => other.folder === folder && other.generatedScope.scope.namespace !== generatedScope.scope.namespace,
      );
  }

  /** The numbered files of a stem that exist, and the next free path. */
  private getFilesNamed(folder: string, stem: string): { taken: string[]; free: string } {
    const taken: string[] = [];
    for (;;) {
      const path = posix.join(folder, `${stem}-network-policy${taken.length > 0 ? `-${taken.length + 1}` : ''}.yaml`);
      if (this.findTextAt(path) === undefined) return { taken, free: path };
      taken.push(path);
    }
  }

  private findTextAt(path: string): string | undefined {
    return this.texts.get(path) ?? this.workspace.file(path)?.text ?? this.readFile(path);
  }
}

function isSameManifest(a: AnyTarget, b: AnyTarget): boolean {
  if (!('resource' in a && 'resource' in b)) return a === b;
  return getPath(a.resource) === getPath(b.resource) && a.resource.root.node?.start === b.resource.root.node?.start;
}

function planListing({ kustomization }: Placement, path: string): { edits: Edit[]; steps: string[] }[] {
  if (!kustomization || listResourcePaths(kustomization).includes(path)) return [];
  const entry = posix.relative(getFolder(kustomization), path);
  const name = kustomization.span.file.path.split('/').slice(-2).join('/');
  return [{ edits: [appendItem(readSetting(kustomization, 'resources'), entry)], steps: [`list ${entry} in ${name}`] }];
}
