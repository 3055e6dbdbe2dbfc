import { PortSet } from '../kubernetes/ports';
import type { Selector } from '../kubernetes/selector';
import type { Endpoint, Pods } from '../model/endpoints';
import type { Model } from '../model/model';
import type { Direction, Peer, Policy, PolicyPort } from '../policy/policy';

/** One direction of one connection, seen from the pods whose policies decide it. */
export interface Gate {
  readonly model: Model;
  readonly direction: Direction;
  readonly subject: Pods;
  readonly other: Endpoint;
  /** The name by which the subject calls an address, where the files show it. */
  readonly host?: string | undefined;
  /** The policies on the subject, with one of each set of alternatives. */
  readonly policies: readonly Policy[];
  readonly intents?: readonly Intent[];
}

/** What the author of a mistaken policy meant. Evaluating with it shows whether the mistake is what denies a flow. */
export interface Intent {
  /** @param part A pod or namespace selector, or a peer that looks in the namespace of its policy. */
  readonly selects?: (part: Selector | Peer, pods: Pods) => boolean;
  /** The pods that the policy was not meant to select. */
  readonly spares?: (pods: Pods) => boolean;
  /** The other end is whatever this peer matches. */
  readonly takesFor?: Peer;
  readonly opens?: (port: PolicyPort) => PortSet | undefined;
  /** The policy as it was meant, when the slip is in no one selector or port. */
  readonly policy?: Policy;
  /** The namespace that the policy was meant to be in. */
  readonly namespace?: string;
}
