import type { LabelMap } from '../../kubernetes/labels';

/** What was read from a cluster at one time, as plain data. */
export interface Snapshot {
  readonly context: string;
  /** The namespaces whose pods, Services and policies were asked for. */
  readonly namespaces: readonly string[];
  /** The objects, as `trimObject` leaves them. */
  readonly objects: readonly LiveObject[];
  readonly apiServer: { readonly addresses: string[]; readonly ports: number[] } | undefined;
  /** The pods that serve DNS. Undefined when they could not be read. */
  readonly dnsPods: readonly LiveObject[] | undefined;
  readonly unread: readonly Unread[];
  /** What limits the snapshot, as sentences. */
  readonly notes: readonly string[];
}

/** A list that the cluster did not give. */
export interface Unread {
  /** The type, as `getType` gives it. */
  readonly type: string;
  /** The namespace that was asked for. Empty for a cluster-scoped kind. */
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
