/** What JobNet adds to the protocol. The client imports this file, so it holds only names and types. */
import type { Location, Position, WorkspaceEdit } from 'vscode-languageserver';
import type { Answers, MissingSetting, Review } from '../features/generation/view';
import type { Question } from '../generate/questions';

export interface InitializationOptions {
  /** Programs run and clusters are contacted only in a trusted workspace. */
  readonly trusted?: boolean;
  /** The client implements the `jobnet.*` commands. */
  readonly commands?: boolean;
  /** How the editor runs yaml-language-server beside JobNet. */
  readonly yamlServer?: { readonly command?: readonly string[]; readonly settings?: object };
}

/** From the client, whenever its cursor moves. It carries `CursorParams`. Leaving a line finishes it. */
export const CURSOR_NOTIFICATION = 'jobnet/cursor';

export interface CursorParams {
  /** Without a cursor, the line is finished wherever the cursor is. */
  readonly cursor?: { readonly uri: string; readonly position: Position };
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

/** Works out the whole change, and makes none of it. The server keeps nothing between two such requests. */
export const GENERATE_REQUEST = 'jobnet/generate';

/** The code of an error whose message says in full why no policies may be generated, and how to mend that. */
export const REFUSAL_CODE = 1;

export interface GenerateParams {
  /** The id of a target. */
  readonly target: string;
  /** The ids of the questions that were ticked. By default, those that are ticked at first. */
  readonly ticked?: readonly string[];
  /**
   * Answers for settings that an earlier result named as missing. They shape the policies, and go into `.jobnet.yaml`.
   */
  readonly answers?: Answers;
}

export interface GenerateResult {
  readonly review: Review;
  /** The policies, the pod labels, the kustomization entry and the answers. */
  readonly edit: WorkspaceEdit;
  /** The files of the edit, each with the only text that the edit fits. A new file has none. */
  readonly files: readonly { readonly uri: string; readonly before?: string }[];
  /** The file that holds the policies afterwards, if any does. */
  readonly policyUri?: string;
  readonly missing: readonly MissingSetting[];
}

/** The environments that a file has a bearing on. */
export const ENVIRONMENTS_REQUEST = 'jobnet/environments';

export interface EnvironmentsParams {
  readonly uri: string;
}

export interface EnvironmentsResult {
  readonly names: readonly string[];
  /** The environment in which questions about the file are answered. */
  readonly current?: string;
}

/** Makes an environment the current one for every file that is in it. */
export const CHOOSE_ENVIRONMENT_REQUEST = 'jobnet/chooseEnvironment';

export interface ChooseEnvironmentParams {
  readonly name: string;
}

/** The answer to a request for environments may have changed. */
export const ENVIRONMENTS_CHANGED_NOTIFICATION = 'jobnet/environmentsChanged';

/** What was read and what was not checked has changed. It carries `CoverageInfo`. */
export const COVERAGE_NOTIFICATION = 'jobnet/coverage';

export interface CoverageInfo {
  /** A sentence that counts what was read. */
  readonly summary: string;
  readonly gaps: readonly GapInfo[];
}

export interface GapInfo {
  readonly message: string;
  /** What would close the gap. */
  readonly detail: string;
  readonly location?: Location | undefined;
}

/** Lists the places behind a code lens. Its argument is a `LensReference`. */
export const SHOW_PLACES_COMMAND = 'jobnet.showPlaces';

/** Takes a `LensReference`, and answers with a list of `LensPlace`. */
export const LENS_PLACES_REQUEST = 'jobnet/lensPlaces';

export interface LensReference {
  readonly uri: string;
  readonly title: string;
  /** The position of the lens among those of the document. */
  readonly index: number;
}

export interface LensPlace extends Location {
  /** The name of the pod group, policy or workload at the place. */
  readonly name: string;
}

export const FETCH_COMMAND = 'jobnet.fetch';

/** Downloads the remote charts and bases of a trusted workspace. It answers with `FetchResult`. */
export const FETCH_REQUEST = 'jobnet/fetch';

export interface FetchResult {
  /** A sentence that counts the outcomes. */
  readonly summary: string;
  readonly remotes: readonly FetchedInfo[];
}

export interface FetchedInfo {
  readonly status: 'fetched' | 'cached' | 'failed';
  readonly name: string;
  /** Why the download failed, or which revision an unpinned remote is at. It may be empty. */
  readonly detail: string;
}

/** Sent while a fetch runs. It carries `FetchProgress`. */
export const FETCH_PROGRESS_NOTIFICATION = 'jobnet/fetchProgress';

export interface FetchProgress {
  readonly done: number;
  /** The total grows when something that was fetched needs more. */
  readonly total: number;
}
