/** Works out what saving generated policies does to the files, and changes none of them. */
import { posix } from 'node:path';
import { printPolicies } from '../../generate/generate';
import { describeEdits } from '../../generate/steps';
import { append, type Edit } from '../../manifests/edits/edit';
import { setting } from '../../rendering/kustomize/kustomization';
import type { ReadFile } from '../file-store';
import { splicesFor } from '../proof';
import type { AnyTarget } from '../targets';
import type { Workspace } from '../workspace';
import { folderOf, lists, pathOf, Placer, type Placement } from './placement';
import { withPolicies } from './policy-file';
import { earlierPolicy, type Outcome, type Run } from './run';

export interface Saving {
  readonly outcome: Outcome;
  readonly yaml: string;
  readonly path: string;
  /** The text of the file, unless it is new. */
  readonly before: string | undefined;
  readonly after: string;
  /** To the manifests and the kustomization. */
  readonly edits: readonly Edit[];
  /** What the edits do, as clauses. */
  readonly steps: readonly string[];
  readonly notes: readonly string[];
  /** It changes what is written already, which may be a person's work. */
  readonly replaces: boolean;
}

export class Saver {
  private readonly placer: Placer;
  /** The texts that the accepted savings leave. */
  readonly texts = new Map<string, string>();

  constructor(
    private readonly workspace: Workspace,
    run: Run,
    private readonly readFile: ReadFile,
  ) {
    this.placer = new Placer(workspace, run);
  }

  /** @param savedAs The file that the policies are in already, whatever it holds. */
  plan(target: AnyTarget, savedAs?: string): Saving {
    const placement = this.placer.place(target);
    const { outcome, isTemplate } = placement;
    const printed = printPolicies(outcome.policies);
    const yaml = isTemplate ? printed.replaceAll('{{', '{{ "{{" }}') : printed;
    const earlier = earlierPolicy(outcome.scope, target.environment.model);
    const earlierPath = earlier && earlier.provenance !== 'cluster' ? pathOf(earlier) : undefined;
    const file =
      savedAs === undefined ? this.fileFor(placement, yaml, earlierPath) : { path: savedAs, before: yaml, after: yaml };

    // Policies that were moved away from the job are taken to be deployed from where they are.
    const isMoved = savedAs === undefined && posix.dirname(file.path) !== placement.folder;
    const isDeployed = file.path === earlierPath && (earlier?.provenance === 'kustomize' || isMoved);
    const wanted = [
      { edits: outcome.edits, steps: describeEdits(outcome) },
      ...(yaml === '' || isDeployed ? [] : listing(placement, file.path)),
    ].filter(({ edits }) => edits.length > 0);
    const possible = wanted.filter(({ edits }) => splicesFor(this.workspace, edits));
    const edits = possible.flatMap((each) => each.edits);
    const byHand = wanted.filter((each) => !possible.includes(each)).flatMap(({ steps }) => steps);
    return {
      ...file,
      outcome,
      yaml,
      edits,
      steps: possible.flatMap(({ steps }) => steps),
      notes: [
        ...byHand.map((step) => `JobNet cannot make this change safely, so make it by hand: ${step}.`),
        ...(isTemplate ? ['The names and labels are those of this release, so template any that can differ.'] : []),
        ...outcome.advice,
      ],
      replaces:
        (file.before !== undefined && file.before !== file.after) ||
        edits.some((edit) => edit === outcome.embedded && edit.field.exists),
    };
  }

  /** Later plans build on it. */
  accept({ path, after, before = '' }: Saving): void {
    if (after !== before) this.texts.set(path, after);
  }

  /** The file that has the policies already, or else the first name that nothing has. */
  private fileFor(
    { folder, outcome: { scope } }: Placement,
    yaml: string,
    earlier?: string,
  ): Pick<Saving, 'path' | 'before' | 'after'> {
    for (let count = earlier === undefined ? 1 : 0; ; count += 1) {
      const name = `${scope.stem}-network-policy${count > 1 ? `-${count}` : ''}.yaml`;
      const path = count === 0 && earlier !== undefined ? earlier : posix.join(folder, name);
      const before = this.texts.get(path) ?? this.workspace.file(path)?.text ?? this.readFile(path);
      const after = before === undefined ? yaml : withPolicies(before, yaml, scope);
      if (after !== undefined) return { path, before, after };
    }
  }
}

function listing({ kustomization }: Placement, path: string): { edits: Edit[]; steps: string[] }[] {
  if (!kustomization || lists(kustomization, path)) return [];
  const entry = posix.relative(folderOf(kustomization), path);
  const name = kustomization.span.file.path.split('/').slice(-2).join('/');
  return [{ edits: [append(setting(kustomization, 'resources'), entry)], steps: [`list ${entry} in ${name}`] }];
}
