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
  /** Whether a part was meant to select some pods. The part is a selector, or a peer for its policy's own namespace. */
  readonly selects?: (part: Selector | Peer, pods: Pods) => boolean;
  /** Whether the policy was not meant to select some pods. */
  readonly spares?: (pods: Pods) => boolean;
  /** A peer that was meant for the other end, and so is taken to match it. */
  readonly takesFor?: Peer;
  readonly opens?: (port: PolicyPort) => PortSet | undefined;
  /** The policy as it was meant, when the slip is in no one selector or port. */
  readonly policy?: Policy;
  /** The namespace that the policy was meant to be in. */
  readonly namespace?: string;
}
