/** What JobNet has to know of a family of policy kinds. Only the files in `dialects/` know one from another. */
import type { DialectChoice } from '../config/generate';
import type { Config } from '../config/schema';
import type { Labels } from '../kubernetes/labels';
import type { PortSet, Protocol } from '../kubernetes/ports';
import type { Truth } from '../kubernetes/truth';
import type { Problem } from '../kubernetes/validation';
import type { Edit, Fix, Value } from '../manifests/edits/edit';
import type { Resource } from '../manifests/resource';
import type { KindSchema } from '../manifests/schema';
import type { Direction, Party, Peer, PodsPeer, Policy, PolicyPort, PolicyRule } from './policy';
import type { PolicySpec, RuleSpec, SelectorSpec } from './specs';
import type { DialectSyntax, Storage } from './syntax';

export interface Dialect {
  readonly kinds: readonly PolicyKind[];
  /** The types of other objects that the dialect's policies refer to, such as tiers and sets of addresses. */
  readonly relatedTypes?: readonly string[];
  /** Builds the schemas of the dialect's kinds, the most usual first. Only an editor needs them. */
  readonly buildSchemas: () => KindSchema[];
  /** The network plugin that a cluster must have if it uses these kinds. */
  readonly plugin?: Plugin;
  /** How the dialect writes selectors and ports. Undefined where it writes them as a NetworkPolicy does. */
  readonly syntax?: DialectSyntax;
  readonly storage?: Storage;
  /** Turns a resource into policies, reading whatever it can even if the resource is not valid. */
  readonly lower: (resource: Resource, objects: ObjectLookup) => Policy[];
  /** For an object of a related type that only tries a policy out, the policy that it would be. */
  readonly findEnforced?: (resource: Resource) => Resource | undefined;
  /** Prints a rule as the items to add to one of the dialect's policies. Gives none for what the kind cannot say. */
  readonly printRules?: (rule: RuleSpec, policy: Resource) => Value[];
  /** What the API server or the plugin would reject or drop, in a policy or in an object of a related type. */
  readonly validate?: (resource: Resource) => readonly Problem[];
}

export interface PolicyKind {
  /** The type, as `getType` gives it. */
  readonly type: string;
  /** How a sentence names a policy of this kind, if not by the kind itself. */
  readonly noun?: string;
  /** A policy of this kind has no say over pods that a policy of the default tier isolates. */
  readonly isBaseline?: boolean;
  /** A policy of this kind can only deny connections that leave the cluster. */
  readonly isFirewall?: boolean;
}

/** What the Kubernetes API leaves to the network plugin. */
export interface Plugin {
  /** The plugin's name in the `cluster.plugin` setting. */
  readonly id: string;
  /** Whether a range of addresses matches the pods in it. */
  readonly matchesPodsByAddress: Truth;
  /** Whether a range of addresses matches the nodes in it, and so an API server that runs on one. */
  readonly matchesNodesByAddress: Truth;
  /** Matches the classes and controllers of the Ingresses and Gateways that the plugin's own proxy serves. */
  readonly proxyClass?: RegExp;
  readonly ignoredLabels?: IgnoredLabels;
}

/** Pod labels that no policy sees by default, a NetworkPolicy included. */
export interface IgnoredLabels {
  readonly keys: RegExp;
  /** The name of the plugin. */
  readonly by: string;
}

/** The other objects of an environment. */
export interface ObjectLookup {
  readonly config: Config;
  ofType(type: string, namespace?: string): readonly Resource[];
  resolve(from: Resource | undefined, type: string, namespace: string, name: string): Resource | undefined;
  getNamespaceLabels(name: string, from?: Resource): Labels;
  areTogether(a: Resource, b: Resource): boolean;
}

/** Writes the policies that are generated in a dialect. */
export interface PolicyPrinter {
  readonly id: DialectChoice;
  /** What these policies are called in a list of choices. */
  readonly title: string;
  /** What one such policy is called, with its article. */
  readonly noun: string;
  /** A sentence on what sets these policies apart. */
  readonly summary: string;
  /** The id of the only plugin that enforces these policies, if not all do. */
  readonly plugin?: string;
  /** The types of the objects with which a new policy must not share its name. */
  readonly types: readonly string[];
  /** The printer writes the `domain` of a peer, and the `lookups` that such a rule depends on. */
  readonly namesDomains?: boolean;
  namesParty(party: Party, direction: Direction): boolean;
  /** The name that a policy gets, where not every name is allowed. */
  spellName?(name: string): string;
  print(spec: PolicySpec): Value;
}

/** A policy that stops a flow. */
export interface Blocker {
  readonly policy: Policy;
  /** The rule that denies the flow. Undefined if the flow is denied because no rule matches. */
  readonly denial?: PolicyRule | undefined;
}

/** The edits that fixes are made of, in a policy's own syntax. Each gives none for what its dialect cannot say. */
export interface PolicyWriter {
  /** The writer can name the `party` of a rule, and so assumes nothing about the party's addresses. */
  readonly namesParties?: boolean;
  /** The writer can name the `domain` of a peer, and the `lookups` that such a rule depends on. */
  readonly namesDomains?: boolean;
  /** The writer supports the `onlyFor` of a rule. */
  readonly limitsRules?: boolean;
  /**
   * Prints a new policy, in the namespace of its pods.
   * @param blocker What denies the flows that the new policy admits. The new policy has to decide first.
   */
  print(spec: PolicySpec, blocker?: Blocker): Value;
  /** Adds a rule that allows, ahead of the given denials and behind any that come before them. */
  addRule(policy: Policy, rule: RuleSpec, denials?: readonly PolicyRule[]): Edit[];
  /** Adds ports to a rule. If that makes every TCP port, the rule loses its list of ports. */
  addPorts(rule: PolicyRule, ports: PortSet): Edit[];
  /** Sends the lookups that a rule admits through the proxy that rules for domains need. */
  filterLookups?(rule: PolicyRule): Edit[];
  changePort(rule: PolicyRule, port: PolicyPort, change: PortChange): Edit[];
  /** Replaces what a subject or a peer asks of a pod's own labels. */
  selectPods(peer: PodsPeer, selector: SelectorSpec): Edit[];
  /** Replaces the namespaces that a peer selects. An undefined selector means the policy's own namespace. */
  selectNamespaces(peer: PodsPeer, selector: SelectorSpec | undefined): Edit[];
  /** Turns a peer's pod selector into a namespace selector, for when it holds the labels of a namespace. */
  turnIntoNamespaces(peer: PodsPeer): Fix | undefined;
  removePeers(rule: PolicyRule, peers: readonly Peer[]): Edit[];
  /** Takes ports away from some peers of a rule, and adds rules for those who go on needing them. */
  restrict(restriction: Restriction): Edit[];
}

export type PortChange = { readonly port: number | string } | { readonly protocol: Protocol };

export interface Restriction {
  readonly policy: Policy;
  readonly direction: Direction;
  readonly rule: PolicyRule;
  /** The peers that lose the ports. Empty when the rule has no peers, and so admits everyone. */
  readonly widePeers: readonly Peer[];
  readonly ports: PortSet;
  /** The numbers that one of the rule's ports stands for on the pods of the policy. */
  readonly numbersOf: (port: PolicyPort) => PortSet;
  /** All the ports that the rule opens. */
  readonly written: PortSet;
  readonly replacements: readonly RuleSpec[];
}
