/** Works out a target's policies, and all that they depend on, as one change to the files. It writes nothing. */
import { posix } from 'node:path';
import type { ReadFile } from '../../analysis/files/store';
import { findRefusalToSave } from '../../analysis/generation/broken-builds';
import { appendPolicies, withPolicies } from '../../analysis/generation/policy-file';
import { GenerationRun } from '../../analysis/generation/run';
import { Saver, type Saving } from '../../analysis/generation/saving';
import { computeEditedTexts, computeSplices } from '../../analysis/splices';
import { buildScope, type AnyTarget } from '../../analysis/targets';
import type { Workspace } from '../../analysis/workspace';
import { CONFIG_FILE, isConfigFile } from '../../config/schema';
import { readChoices } from '../../generate/questions';
import { isUntitledPath } from '../../manifests/source-file';
import { unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { findMissingSettings } from './missing-settings';
import { storeAnswers } from './store-answers';
import type { Answers, MissingSetting } from './view';

export interface GenerationRequest {
  readonly workspace: Workspace;
  /** The folders that are open. With none, there is no place for `.jobnet.yaml`. */
  readonly folders: readonly string[];
  readonly readFile: ReadFile;
  /** Finds the target again, since a change of settings makes every environment anew. */
  readonly findTarget: () => AnyTarget;
  /** The ids of the questions that were ticked. By default, the earlier choices hold. */
  readonly ticked?: readonly string[] | undefined;
  readonly answers?: Answers | undefined;
}

export interface ProposedFile {
  readonly path: string;
  /** The text that the editor has, saved or not. Undefined if it has none. */
  readonly before: string | undefined;
  readonly after: string;
  /** The file is not on disk. A deleted file can still be open in the editor, and so have a text. */
  readonly isNew: boolean;
}

export interface GeneratedChange {
  readonly title: string;
  /** The file that holds the policies afterwards, if any does. */
  readonly policyPath: string | undefined;
  readonly files: readonly ProposedFile[];
  /** What the change does, as clauses. */
  readonly steps: readonly string[];
  readonly notes: readonly string[];
  /** The settings that would narrow the rules, and that no answer gave. */
  readonly missing: readonly MissingSetting[];
}

export function planChange(request: GenerationRequest): GeneratedChange {
  const { workspace } = request;
  const change = planWithAnswers(request);
  const deployed = change.files.filter(({ path }) => !isConfigFile(path));
  const refusal = findRefusalToSave(workspace, new Map(deployed.map(({ path, after }) => [path, after])));
  if (refusal !== undefined) throw new Error(refusal);
  return change;
}

function planWithAnswers(request: GenerationRequest): GeneratedChange {
  const { workspace, answers = {} } = request;
  const unanswered = planPolicies(request);
  if (request.folders.length === 0) return { ...unanswered, missing: [] };

  const path = workspace.getConfigPath(request.findTarget().environment);
  const before = workspace.file(path)?.text;
  const { text, names } = storeAnswers({ path, text: before ?? '' }, unanswered.missing, answers);
  if (names.length === 0) return unanswered;
  const answered = workspace.trial((trial) => {
    trial.setText(path, text);
    return planPolicies(request);
  });
  return {
    ...answered,
    files: [...answered.files, { path, before, after: text, isNew: before === undefined }],
    steps: [...answered.steps, `set ${formatList(names, 'and', names.length)} in ${CONFIG_FILE}`],
  };
}

function planPolicies({ workspace, readFile, findTarget, ticked }: GenerationRequest): GeneratedChange {
  const target = findTarget();
  const { model } = target.environment;
  const run = new GenerationRun([target], (earlier) =>
    ticked ? readChoices(ticked, buildScope(target), model) : earlier,
  );
  const saving = new Saver(workspace, run, readFile).plan(target);
  const { generatedScope, path, yaml } = saving;
  const isNew = yaml !== '' && !isUntitledPath(path) && readFile(path) === undefined;
  return {
    title: generatedScope.scope.title,
    policyPath: yaml === '' ? undefined : path,
    files: listChangedFiles(saving, isNew, workspace),
    steps: [...describePolicyFile(saving, isNew), ...saving.steps],
    notes: unique([...generatedScope.notes, ...saving.notes]),
    missing: findMissingSettings(generatedScope, model),
  };
}

function listChangedFiles(saving: Saving, isNew: boolean, workspace: Workspace): ProposedFile[] {
  const { path, before, after, yaml, edits, generatedScope } = saving;
  const splices = edits.length > 0 ? computeSplices(workspace, edits) : [];
  if (!splices) throw new Error('The manifests cannot take all the changes that these policies need.');
  const edited = computeEditedTexts(splices);
  // The policies may share their file with a manifest that gets a label.
  const labelled = edited.get(path);
  const policies =
    labelled === undefined
      ? after
      : (withPolicies(labelled, yaml, generatedScope.scope) ?? appendPolicies(labelled, yaml));
  const others = [...edited].filter(([other]) => other !== path);
  return [
    { path, before, after: policies, isNew },
    ...others.map(([other, text]) => ({ path: other, before: workspace.file(other)?.text, after: text, isNew: false })),
  ].filter((file) => file.isNew || file.after !== (file.before ?? ''));
}

function describePolicyFile({ path, before, after, yaml, generatedScope }: Saving, isNew: boolean): string[] {
  const name = posix.basename(path);
  if (isNew) return [`create ${name}`];
  if (after === (before ?? '')) return [];
  if (withPolicies(before ?? '', yaml, generatedScope.scope) === undefined) return [`add the policies to ${name}`];
  return [`${yaml === '' ? 'remove' : 'replace'} the generated policies in ${name}, and any edits to them`];
}
