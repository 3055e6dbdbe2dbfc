/** What an editor shows while it generates policies. The client imports this file, so it holds only types. */

/** A setting of `.jobnet.yaml` that would narrow a generated rule, and that the manifests do not show. */
export interface MissingSetting {
  /** The keys that lead to the setting, joined by dots. Answers are given by this name. */
  readonly name: string;
  readonly keys: readonly string[];
  readonly type: 'namespace' | 'addresses';
  readonly question: string;
  /** How to find the answer. */
  readonly hint: string;
}

/** What the user typed, by the name of the setting. */
export type Answers = Readonly<Record<string, string>>;

/** Everything that saving the policies of one target does. If it lists no file, they are up to date. */
export interface Review {
  /** Names the target. */
  readonly title: string;
  /** One sentence for each part of the change. */
  readonly steps: readonly string[];
  readonly notes: readonly string[];
  readonly files: readonly FileDiff[];
  /** Is equal for two reviews that remove and add the same lines, whatever else their files hold. */
  readonly fingerprint: string;
}

export interface FileDiff {
  /** The path below the workspace folder. */
  readonly name: string;
  readonly isNew: boolean;
  readonly hunks: readonly (readonly DiffLine[])[];
}

export interface DiffLine {
  readonly change: 'added' | 'removed' | 'kept';
  /** The line's number in the new text, counted from 1. A removed line has none. */
  readonly number?: number;
  readonly text: string;
}
