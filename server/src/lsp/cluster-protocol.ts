/** The requests about a live cluster. The client imports this file, so it holds only names and types. */
import type { PublishDiagnosticsParams, WorkDoneProgressParams } from 'vscode-languageserver';

export type { Password } from '../sources/cluster/login-console';
export type { ShellCommand } from '../sources/cluster/login-shells';

/** The scheme of live objects, whose text `CLUSTER_DOCUMENT_REQUEST` gives for a `{ uri }`. */
export const CLUSTER_SCHEME = 'jobnet-cluster';
export const CLUSTER_DOCUMENT_REQUEST = 'jobnet/cluster/document';

/** Reads the kubeconfig, and contacts nothing. Answers with a list of `ContextInfo`. */
export const CONTEXTS_REQUEST = 'jobnet/cluster/contexts';

export interface ContextInfo {
  readonly name: string;
  readonly server: string;
  readonly isCurrent: boolean;
}

/** Reads the cluster, anew if need be, and adds it to the analysis. */
export const CONNECT_REQUEST = 'jobnet/cluster/connect';
export const DISCONNECT_REQUEST = 'jobnet/cluster/disconnect';

/** What a login program prints is reported as progress under `workDoneToken`, and with no token shown as a message. */
export interface ConnectParams extends WorkDoneProgressParams {
  /** The name of a kubeconfig context. The default is the current one. */
  readonly context?: string | undefined;
  /** A login program that may ask questions is run through `TERMINAL_REQUEST`. */
  readonly useTerminal?: boolean;
  /** The client answers `PASSWORD_REQUEST`. */
  readonly mayAskForPassword?: boolean;
}

/** The code of a failed login that may succeed with `useTerminal`. */
export const TERMINAL_MISSED_CODE = 2;

/** Sent by the server. The client runs a `ShellCommand` in a new terminal, and answers when that has closed. */
export const TERMINAL_REQUEST = 'jobnet/cluster/terminal';

/** Sent by the server. The client asks the user, and answers with a `Password`, or with null if they decline. */
export const PASSWORD_REQUEST = 'jobnet/cluster/password';

export interface PasswordParams {
  readonly reason: string;
}

export interface ConnectResult {
  readonly context: string;
  readonly notes: readonly string[];
}

/** Connects, and compares the cluster with the environment of a file. */
export const COMPARE_REQUEST = 'jobnet/cluster/compare';

export interface CompareParams extends ConnectParams {
  /** The file whose environment is compared. With none, every environment is. */
  readonly uri?: string | undefined;
}

export interface CompareResult extends ConnectResult {
  readonly text: string;
}

/** A dry run of the written policies, and of those that would be generated for the jobs of a file. */
export const VALIDATE_REQUEST = 'jobnet/cluster/validate';

export interface ValidateParams extends CompareParams {
  /** The text at `uri`, when that is a draft and no file. Then only its policies are sent. */
  readonly draft?: string | undefined;
}

export interface DryRunNotes {
  readonly files: readonly PublishDiagnosticsParams[];
}

export interface ValidateResult extends DryRunNotes {
  readonly summary: string;
}

/**
 * Sent by the server when an edit has outdated some notes of the latest dry run, with the `DryRunNotes` that remain.
 */
export const DRY_RUN_NOTES_NOTIFICATION = 'jobnet/cluster/dryRunNotes';
