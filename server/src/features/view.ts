import type { Environment } from '../analysis/environment';
import { LOOSE_ENVIRONMENT } from '../analysis/findings/finding';
import type { Workspace } from '../analysis/workspace';
import { contains, toVisibleSpan, type SourceFile, type Span } from '../manifests/source-file';
import type { Model, Subject } from '../model/model';

/** One file, and what is known around it. */
export interface FileView {
  readonly file: SourceFile;
  readonly environment: Environment;
  readonly model: Model;
  /** The resources of the file as it reads now. Those that are only kept from before a syntax error are left out. */
  readonly subjects: readonly Subject[];
  /** The analysis has not caught up, so the model may lack anything. */
  readonly isBehind: boolean;
}

/** A cursor in a file. */
export interface CursorPlace extends FileView {
  readonly offset: number;
}

/** @param shouldPause Ends the wait for the analysis, which leaves the view with what is there so far. */
export function openView(workspace: Workspace, file: SourceFile, shouldPause?: () => boolean): FileView {
  const isBehind = !workspace.settle(shouldPause);
  return { ...openViewIn(workspace.getEnvironmentSoFar(file.path), file), isBehind };
}

export function openViewIn(environment: Environment, file: SourceFile): FileView {
  const subjects = environment
    .listSubjectsIn(file.path)
    .filter(({ resource }) => toVisibleSpan(resource.root.span).file.text === file.text);
  return { file, environment, model: environment.model, subjects, isBehind: false };
}

export function isAt({ file, offset }: Pick<CursorPlace, 'file' | 'offset'>, span: Span): boolean {
  const visible = toVisibleSpan(span);
  return contains(visible, file.path, offset) && visible.file.text === file.text;
}

/** The resource under the cursor, and those that it wraps. */
export function listSubjectsAt(place: CursorPlace): Subject[] {
  const { environment, subjects, isBehind } = place;
  // A kustomization or a patch defines no resource, and writes parts of any. Until the analysis is done, all look so.
  if (subjects.length === 0 && !isBehind && environment.name !== LOOSE_ENVIRONMENT)
    return environment.listSubjects().filter(({ resource }) => resource.provenance === 'kustomize');
  // A rendered resource has no one extent in its template.
  return subjects.filter(({ resource }) => resource.provenance !== 'file' || isAt(place, resource.root.fullSpan));
}
