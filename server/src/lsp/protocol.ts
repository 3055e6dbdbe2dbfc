/** What JobNet adds to the protocol. The client imports this file, so it holds only names and types. */
import type { Position } from 'vscode-languageserver';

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

export const GENERATE_REQUEST = 'jobnet/generate';

export interface GenerateParams {
  /** The id of a target. */
  readonly target: string;
}

export interface GenerateResult {
  readonly yaml: string;
  /** A file beside the source. */
  readonly uri: string;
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
