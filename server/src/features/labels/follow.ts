/** The fixes that make stale selectors follow a label which was changed by hand. */
import { isDeepStrictEqual } from 'node:util';
import type { Environment } from '../../analysis/environment';
import { computeCandidateSplices } from '../../analysis/fixes/candidate-splices';
import { appendCosts, guardProof, type ProvedFix } from '../../analysis/fixes/offers';
import { proveClaim } from '../../analysis/fixes/proof';
import { computeEditedTexts } from '../../analysis/splices';
import type { Workspace } from '../../analysis/workspace';
import { changeKey, changeValue, getRequirementSpan } from '../../checking/selectors/edits';
import type { Requirement } from '../../kubernetes/selector';
import type { Edit } from '../../manifests/edits/edit';
import {
  getLineEnd,
  getLineStart,
  makePlaceKey,
  toVisibleSpan,
  type Span,
  type Splice,
} from '../../manifests/source-file';
import { unique, uniqueBy } from '../../util/collections';
import type { WrittenSelector } from '../selectors/policy-selectors';
import type { Selectable } from '../selectors/selectable';
import { listRequirements, listSelectors } from '../selectors/written';
import { listSubjectsAt, openViewIn, type CursorPlace } from '../view';
import type { LabelHistory } from './history';
import {
  findStaleSelectors,
  makeChangeKey,
  mentions,
  type StaleRequirement,
  type StaleSelector,
} from './stale-selectors';
import { getSelectedByOwner, listSelectorsIn } from './uses';

export type FollowingFix = Pick<ProvedFix, 'title' | 'splices' | 'safety'>;

type Cursor = Pick<CursorPlace, 'file' | 'offset'>;

interface Draft {
  readonly action: string;
  readonly selectors: readonly StaleSelector[];
  /** The edits to the selectors. Undefined where they cannot be edited. */
  readonly splices: readonly Splice[] | undefined;
}

/** For each stale selector on the line of the cursor: one fix for all that share its fate, and one for it alone. */
export function findFollowingFixes(cursor: Cursor, workspace: Workspace, history: LabelHistory): FollowingFix[] {
  if (history.isEmpty) return [];
  const onLine = workspace
    .listEnvironmentsOf(cursor.file.path)
    .flatMap((environment) =>
      findSelectorsOnLine(cursor, environment).flatMap((written) => findStaleSelectors(written, environment, history)),
    );
  // A proof rebuilds parts of the model, so all edits are worked out before the first.
  const drafts = onLine.flatMap((stale) => {
    const action = `Follow the new label ${describeNewLabels(stale)}`;
    const alike = stale.isStillInUse ? [] : findAlikeSelectors(stale, workspace, history);
    const count = unique(alike.map(makeSelectorKey)).length;
    const own = [stale, ...alike.filter((each) => makeSelectorKey(each) === makeSelectorKey(stale))];
    const draft = (ending: string, selectors: readonly StaleSelector[]): Draft => ({
      action: action + ending,
      selectors,
      splices: spliceSelectors(selectors, workspace),
    });
    return count < 2
      ? [draft('', own)]
      : [draft(` in ${count} selectors`, alike), draft(' in this selector only', own)];
  });
  return uniqueBy(drafts, ({ action }) => action).flatMap((draft) => proveDraft(draft, workspace) ?? []);
}

function proveDraft({ action, selectors, splices }: Draft, workspace: Workspace): FollowingFix | undefined {
  if (!splices?.[0]) return undefined;
  const proof = guardProof(workspace, { rule: 'selector-matches-nothing', at: splices[0] }, () =>
    proveClaim(workspace, { splices, goals: [], isRestoring: isRestoring(selectors, splices, workspace) }),
  );
  if (!proof) return undefined;
  return { title: appendCosts(action, proof.costs), splices, safety: proof.costs.length > 0 ? 'unsafe' : 'safe' };
}

/** Whether the selectors get back what was relabelled, and in no environment gain or lose anything else. */
function isRestoring(selectors: readonly StaleSelector[], splices: readonly Splice[], workspace: Workspace): boolean {
  const keys = selectors.flatMap(({ requirements }) =>
    requirements.flatMap(({ from: [old], to: [key] }) => [old, key]),
  );
  const isRelabelled = ({ id }: Selectable, { name }: Environment): boolean =>
    selectors.some(({ environment, relabelled }) => environment.name === name && relabelled.includes(id));
  const selectOthers = (): unknown => getSelectedByOwner(unique(keys), workspace.listEnvironments(), isRelabelled);
  const before = selectOthers();
  return workspace.trial((trial) => {
    for (const [path, text] of computeEditedTexts(splices)) trial.setText(path, text);
    return isDeepStrictEqual(selectOthers(), before);
  });
}

function findSelectorsOnLine(cursor: Cursor, environment: Environment): WrittenSelector[] {
  return listSubjectsAt({ ...openViewIn(environment, cursor.file), offset: cursor.offset })
    .flatMap((subject) => listSelectors(subject, environment.model))
    .filter((written) =>
      [written.selector, ...listRequirements(written)].some(({ field }) => isOnLine(cursor, field.fullSpan)),
    );
}

function isOnLine({ file, offset }: Cursor, span: Span): boolean {
  const { file: own, start, end } = toVisibleSpan(span);
  return own.path === file.path && start <= getLineEnd(file.text, offset) && end > getLineStart(file.text, offset);
}

function describeNewLabels({ requirements }: StaleSelector): string {
  return unique(requirements.map(({ to }) => to.join('='))).join(', ');
}

/** The selectors that the same edit has left with nothing, including `stale` itself, once for each environment. */
function findAlikeSelectors(stale: StaleSelector, workspace: Workspace, history: LabelHistory): StaleSelector[] {
  const changes = stale.requirements.map(makeChangeKey);
  const mayBeStale = (other: Requirement): boolean => stale.requirements.some(({ from }) => mentions(other, from));
  const found = workspace.listEnvironments().flatMap((environment) =>
    listSelectorsIn(environment)
      .filter((written) => listRequirements(written).some(mayBeStale))
      .flatMap((written) => findStaleSelectors(written, environment, history)),
  );
  return found
    .filter(
      ({ isStillInUse, requirements }) =>
        !isStillInUse && requirements.some((each) => changes.includes(makeChangeKey(each))),
    )
    .filter((each) => spliceSelectors([each], workspace));
}

function makeSelectorKey({ requirements }: StaleSelector): string {
  return requirements.map(makeRequirementKey).join();
}

/** A key that is equal for one piece of text, however many objects and environments are built from it. */
function makeRequirementKey({ requirement }: StaleRequirement): string {
  return makePlaceKey(toVisibleSpan(getRequirementSpan(requirement)));
}

function spliceSelectors(selectors: readonly StaleSelector[], workspace: Workspace): Splice[] | undefined {
  const requirements = uniqueBy(
    selectors.flatMap((each) => each.requirements),
    makeRequirementKey,
  );
  return computeCandidateSplices(workspace, [
    { title: '', edits: requirements.flatMap(editRequirement), environment: undefined },
  ]);
}

function editRequirement({ requirement, from: [oldKey, oldValue], to: [key, value] }: StaleRequirement): Edit[] {
  return [
    ...(key === oldKey ? [] : changeKey(requirement, key)),
    ...(value === oldValue ? [] : changeValue(requirement, oldValue, value)),
  ];
}
