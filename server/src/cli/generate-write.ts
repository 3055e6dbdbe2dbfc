import { findRefusalToSave } from '../analysis/generation/broken-builds';
import { findOrphans } from '../analysis/generation/orphans';
import type { GenerationRun } from '../analysis/generation/run';
import { Saver, type Saving } from '../analysis/generation/saving';
import { computeEditedTexts, computeSplices } from '../analysis/splices';
import type { Workspace } from '../analysis/workspace';
import { describeNamespace } from '../generate/build-scope';
import { dropRepeatedEdits } from '../generate/policy-value';
import { ALLOW_THE_INTERNET } from '../generate/remarks/cut-off';
import type { Edit } from '../manifests/edits/edit';
import { toVisibleSpan } from '../manifests/source-file';
import { loadFile, readRegularFile } from '../sources/disk';
import { groupBy, unique } from '../util/collections';
import { formatList, pluralise } from '../util/words';
import { Changes, loadUnnamedOverlays } from './changes';
import type { Input } from './input';
import { EXIT, formatPath, printLines, printWarning } from './output';
import { printPatch } from './patch';

export interface WriteOptions {
  readonly force?: boolean;
  readonly dryRun?: boolean;
  readonly check?: boolean;
}

/** Runs `jobnet generate --write`, or `--check`, which fails if writing would change anything. */
export function writePolicies(input: Input, run: GenerationRun, options: WriteOptions): void {
  const { workspace } = input;
  const saver = new Saver(workspace, run, readRegularFile);
  const accepted: Saving[] = [];
  const distinct: Saving[] = [];
  const planned = new Map<string, string>();
  for (const target of run.targets) {
    const saving = saver.plan(target);
    const { scope } = saving.generatedScope;
    // The environments that share a source share its policy file.
    const source = 'resource' in target ? toVisibleSpan(target.resource.root.span) : undefined;
    const key = JSON.stringify([
      saving.path,
      source?.file.path,
      source?.start,
      scope.target,
      source ? '' : scope.namespace,
    ]);
    if (planned.has(key)) {
      if (planned.get(key) === saving.yaml) continue;
      printWarning(
        `${scope.title}: ${target.environment.name} needs other policies than ${formatPath(saving.path)} has for another environment`,
      );
      process.exitCode = EXIT.findings;
      continue;
    }
    planned.set(key, saving.yaml);
    distinct.push(saving);
    if (saving.replaces && !options.force && !options.dryRun && !options.check) {
      refuseUnsafeSaving(saving, workspace);
    } else {
      saver.accept(saving);
      accepted.push(saving);
    }
  }
  printNotes(distinct);

  const texts = withEdits(
    saver.texts,
    accepted.flatMap(({ edits }) => edits),
    workspace,
  );
  const changes = new Changes(input);
  for (const path of texts.keys()) if (!workspace.file(path)) loadFile(workspace, path);
  if (![...texts.keys()].every((path) => changes.admit(path))) throw new Error('nothing was written');
  loadUnnamedOverlays(input);
  const refusal = findRefusalToSave(workspace, texts);
  if (refusal !== undefined) throw new Error(refusal);
  for (const [path, text] of texts) workspace.setFile(path, text);
  if (options.dryRun) return changes.printDiff();
  if (options.check) return reportOutdated(accepted, changes);
  changes.write();
  printLines(accepted.flatMap((saving) => describeSaving(saving, accepted)));
}

/** Warns of policies whose target is gone. `--write` deletes no file, so the user has to remove them. */
export function reportOrphans({ workspace, environments }: Input): void {
  for (const { path, target } of findOrphans(workspace, environments)) {
    printWarning(
      `${formatPath(path)}: has policies for ${target}, which is not among the files that were read. Delete them.`,
    );
    process.exitCode = EXIT.findings;
  }
}

function reportOutdated(savings: readonly Saving[], changes: Changes): void {
  const outdated = savings.filter(({ before = '', after, edits }) => before !== after || edits.length > 0);
  if (outdated.length === 0)
    return printLines([`The policies of ${pluralise(savings.length, 'target')} are up to date.`]);
  changes.printDiff();
  for (const { before, generatedScope } of outdated)
    printWarning(
      `${generatedScope.scope.title}: its policies are ${before === undefined ? 'not saved' : 'out of date'}`,
    );
  printWarning('to save these changes, run the same command with --force in place of --check');
  process.exitCode = EXIT.findings;
}

function refuseUnsafeSaving({ path, before = '', after, edits, generatedScope }: Saving, workspace: Workspace): void {
  const texts = withEdits(new Map(before === after ? [] : [[path, after]]), edits, workspace);
  for (const [each, text] of texts) printPatch(each, each === path ? before : (workspace.file(each)?.text ?? ''), text);
  printWarning(
    `${generatedScope.scope.title}: left alone, as what is saved differs from what would be generated. --force replaces it.`,
  );
  process.exitCode = EXIT.findings;
}

function withEdits(
  texts: ReadonlyMap<string, string>,
  edits: readonly Edit[],
  workspace: Workspace,
): Map<string, string> {
  const splices = edits.length > 0 ? computeSplices(workspace, dropRepeatedEdits(edits)) : [];
  const edited = splices && computeEditedTexts(splices);
  if (!edited || [...edited.keys()].some((path) => texts.has(path))) {
    throw new Error('the edits that these policies need overlap, so nothing was written. Choose one with --for.');
  }
  return new Map([...texts, ...edited]);
}

function describeSaving(
  { path, before, after, steps, generatedScope: { scope } }: Saving,
  all: readonly Saving[],
): string[] {
  const isAmbiguous = all.some(
    ({ generatedScope: { scope: other } }) => other.title === scope.title && other.namespace !== scope.namespace,
  );
  const title = isAmbiguous ? `${scope.title} in ${describeNamespace(scope.namespace)}` : scope.title;
  const verb = before === undefined ? 'create' : 'update';
  const done = [...(after === (before ?? '') ? [] : [`${verb} ${formatPath(path)}`]), ...steps];
  return done.length > 0 ? [`${title}:`, ...done.map((step) => `  ${step}`)] : [`${title}: up to date`];
}

/** Prints each note once, after the targets that it is about. Adds flags, since notes are worded for the editor too. */
export function printNotes(results: readonly Pick<Saving, 'generatedScope' | 'notes'>[]): void {
  const all = results.flatMap(({ generatedScope, notes }) =>
    [...generatedScope.notes, ...notes].map((note) => ({ note, title: generatedScope.scope.title })),
  );
  for (const [note, same] of groupBy(all, (each) => each.note)) {
    const titles = formatList(unique(same.map(({ title }) => title)));
    printWarning(`${titles}: ${note.replace(ALLOW_THE_INTERNET, '$& (--internet)')}`);
  }
}
