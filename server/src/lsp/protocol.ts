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
