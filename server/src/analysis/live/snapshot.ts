import type { LabelMap } from '../../kubernetes/labels';

/** What was read from a cluster at one time, as plain data. */
export interface Snapshot {
  readonly context: string;
  /** Those whose pods, Services and policies were asked for. */
  readonly namespaces: readonly string[];
  /** Already trimmed. */
  readonly objects: readonly LiveObject[];
  readonly apiServer: { readonly addresses: string[]; readonly ports: number[] } | undefined;
  /** Undefined when they could not be read. */
  readonly dnsPods: readonly LiveObject[] | undefined;
  readonly unread: readonly Unread[];
  /** What limits it. Each is a sentence. */
  readonly notes: readonly string[];
}

/** A list that the cluster did not give. */
export interface Unread {
  /** As `typeOf` gives it. */
  readonly type: string;
  /** Empty for a cluster-scoped kind. */
  readonly namespace: string;
}

export type LiveObject = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: LabelMap;
    readonly annotations?: LabelMap;
    readonly ownerReferences?: readonly Owner[];
  };
  readonly spec?: unknown;
};

export type Owner = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly controller?: boolean;
};
