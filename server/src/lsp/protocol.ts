/** What JobNet adds to the protocol. The client imports this file, so it holds only names and types. */
import type { Position, WorkspaceEdit } from 'vscode-languageserver';
import type { Question } from '../generate/questions';

export interface InitializationOptions {
  /** Programs run and clusters are contacted only in a trusted workspace. */
  readonly trusted?: boolean;
  /** The client implements the `jobnet.*` commands. */
  readonly commands?: boolean;
}

export const GENERATE_COMMAND = 'jobnet.generatePolicy';

/** The jobs and webhook servers that policies can be generated for. */
export const TARGETS_REQUEST = 'jobnet/targets';

export interface TargetsParams {
  readonly uri?: string;
  readonly position?: Position;
}

export interface TargetInfo {
  readonly id: string;
  readonly label: string;
  readonly description: string;
  readonly uri: string;
  readonly atCursor: boolean;
}

/** Whole namespaces, and any job of a kind in one. It answers with `TargetInfo` too. */
export const NAMESPACE_TARGETS_REQUEST = 'jobnet/namespaceTargets';

/** What the user can choose for a target. It takes `GenerateParams`. */
export const QUESTIONS_REQUEST = 'jobnet/generateQuestions';

export interface QuestionsResult {
  /** Names the target. */
  readonly title: string;
  readonly questions: readonly Question[];
}

export const GENERATE_REQUEST = 'jobnet/generate';

export interface GenerateParams {
  /** The id of a target. */
  readonly target: string;
  /** The ids of the questions that were ticked. By default, those that are ticked at first. */
  readonly ticked?: readonly string[];
  /** The file that the user has saved the policies in. The answer then leaves it alone, and holds what goes with it. */
  readonly savedAs?: string;
}

export interface GenerateResult {
  readonly yaml: string;
  /** The file for the policies: the one that has them already, or a new one beside the source. */
  readonly uri: string;
  readonly isNew: boolean;
  /** The changes to files that exist. With none, and no new file, everything is up to date. */
  readonly edit: WorkspaceEdit;
  /** The change that the user has to see and agree to, since it may replace what a person wrote. */
  readonly review?: { readonly uri: string; readonly text: string };
  /** What the edit does besides writing the policies, as clauses. */
  readonly steps: readonly string[];
  /** What the user should know, and the YAML does not say. */
  readonly notes: readonly string[];
}

/** The environments that a file has a bearing on. */
export const ENVIRONMENTS_REQUEST = 'jobnet/environments';

export interface EnvironmentsParams {
  readonly uri: string;
}

export interface EnvironmentsResult {
  readonly names: readonly string[];
  /** The one in which questions about the file are answered. */
  readonly current?: string;
}

/** Makes an environment the current one for every file that is in it. */
export const CHOOSE_ENVIRONMENT_REQUEST = 'jobnet/chooseEnvironment';

export interface ChooseEnvironmentParams {
  readonly name: string;
}

/** The answer to a request for environments may have changed. */
export const ENVIRONMENTS_CHANGED_NOTIFICATION = 'jobnet/environmentsChanged';

/** Lists the places behind a code lens. Its argument is a `LensReference`. */
export const SHOW_PLACES_COMMAND = 'jobnet.showPlaces';

/** Takes a `LensReference`, and answers with locations. */
export const LENS_PLACES_REQUEST = 'jobnet/lensPlaces';

export interface LensReference {
  readonly uri: string;
  readonly position: Position;
  /** Among the lenses of the document. */
  readonly index: number;
}
