import type { Field } from '../../../manifests/field';
import { isLiteral } from '../../../manifests/placeholders';
import { describeResource, type Resource } from '../../../manifests/resource';
import { isUnknown } from '../../../manifests/unknown';
import type { Condition } from '../../condition';
import type { ObjectLookup } from '../../dialect';
import {
  DEFAULT_ORDER,
  DEFAULT_TIER,
  DIRECTIONS,
  type Direction,
  type Peer,
  type Policy,
  type PolicyRule,
  type Section,
} from '../../policy';
import { doubtTemplatedPolicy, listItems, makeBlanketRule, makeUnreadPeer } from '../../unread';
import { DENY_KEY, listSpecs, PEER_KINDS, PEER_PREFIX, type PeerKind } from './keys';
import { makeAllPodsPeer, PEER_READERS } from './peers';
import { readOpenings } from './ports';
import { readRequired, readSubjects } from './selectors';

const EMPTY_RULE = 'Unlike in a NetworkPolicy, an empty rule admits nothing.';
const ONLY_DENIES =
  'A deny rule isolates too, unless enableDefaultDeny is false for its direction, so everything else is denied as well.';

/** The kinds of peers whose empty list leaves a rule without any peer, whatever else the rule names. */
const EMPTYING: readonly PeerKind[] = ['Endpoints', 'Entities', 'CIDR', 'CIDRSet', 'Nodes'];

interface CiliumContext {
  readonly resource: Resource;
  readonly objects: ObjectLookup;
  readonly direction: Direction;
}

/** One policy for each spec that selects pods. A host policy decides nothing for them. */
export function readPolicies(resource: Resource, objects: ObjectLookup): Policy[] {
  const list = resource.root.get('specs');
  return [...listSpecs(resource), ...(list.unknown ? [list] : [])]
    .filter((spec) => !spec.get('nodeSelector').exists)
    .flatMap((spec) => readSpec(resource, spec, objects));
}

function readSpec(resource: Resource, spec: Field, objects: ObjectLookup): Policy[] {
  const subject = readSubjects(resource, spec.unknown ? spec : spec.get('endpointSelector'));
  if (!subject) return [];
  const common = { resource, name: resource.name, subject, tier: DEFAULT_TIER, order: DEFAULT_ORDER };
  const [ingress, egress] = DIRECTIONS.map((direction) => readSection({ resource, objects, direction }, spec));
  const policy = { ...common, ingress, egress, editedAs: 'cilium' as const };
  const [mayIngress, mayEgress] = DIRECTIONS.map((direction) => readTemplatedPart(resource, spec, direction));
  if (!mayIngress && !mayEgress) return [policy];
  const doubt = doubtTemplatedPolicy(resource);
  return [policy, { ...common, ingress: mayIngress, egress: mayEgress, doubt, asWritten: [] }];
}

function readSection(context: CiliumContext, spec: Field): Section | undefined {
  const { direction } = context;
  const [allowing, denying] = [spec.get(direction), spec.get(DENY_KEY[direction])];
  const [allows, denies] = [allowing.items(), denying.items()];
  if (allows.length + denies.length === 0) return undefined;
  const isEmpty = ({ node }: Field): boolean => node?.kind === 'map' && node.entries.length === 0;
  return {
    rules: [
      ...denies.flatMap((rule) => readRules(context, rule, 'deny')),
      ...allows.flatMap((rule) => [...readRequires(context, rule), ...readRules(context, rule, 'allow')]),
    ],
    isolates: (spec.get('enableDefaultDeny', direction).boolean() ?? true) === true,
    cause: allows.length > 0 ? allowing : denying,
    surprise: allows.length === 0 ? ONLY_DENIES : allows.every(isEmpty) ? EMPTY_RULE : undefined,
    rulesAt: allowing.unknown ? undefined : allowing,
  };
}

/** What else a spec may do, when a template stands for a list of its rules or decides whether it isolates. */
function readTemplatedPart(resource: Resource, spec: Field, direction: Direction): Section | undefined {
  const [allowing, denying] = [spec.get(direction), spec.get(DENY_KEY[direction])];
  const [mayAllow, mayDeny] = [allowing, denying].map((list) => spec.unknown ?? list.unknown);
  const isolates = spec.get('enableDefaultDeny', direction).boolean();
  const mayIsolate = isUnknown(isolates) && allowing.items().length + denying.items().length > 0;
  if (!mayAllow && !mayDeny && !mayIsolate) return undefined;
  const peers = [makeUnreadPeer(resource, spec)];
  const rules = [
    ...(mayDeny ? [{ ...makeBlanketRule('deny', denying, peers), overrides: true }] : []),
    ...(mayAllow ? [makeBlanketRule('allow', allowing, peers)] : []),
  ];
  return { rules, isolates: isolates !== false, cause: spec, rulesAt: undefined };
}

function readRules(context: CiliumContext, field: Field, action: 'allow' | 'deny'): PolicyRule[] {
  const { peers, peersAt } = readPeers(context, field);
  const portsAt = field.get('toPorts');
  // Ports alone are open to every peer, and a rule with neither matches nothing.
  if (peers.length === 0 && (peersAt.exists || listItems(portsAt).length === 0)) return [];
  const overrides = action === 'deny';
  return readOpenings(field).map((opening) => ({ action, peers, ...opening, overrides, field, peersAt, portsAt }));
}

function readPeers({ resource, objects, direction }: CiliumContext, rule: Field): { peers: Peer[]; peersAt: Field } {
  const prefix = PEER_PREFIX[direction];
  const peers: Peer[] = rule.unknown ? [makeUnreadPeer(resource, rule)] : [];
  let peersAt: Field | undefined;
  for (const list of rule.entries()) {
    const { key } = list;
    const isPeerList = key.startsWith(prefix) && key !== 'toPorts' && key !== `${prefix}Requires`;
    if (!list.exists || (!isPeerList && isLiteral(key))) continue;
    const [kind, items] = [PEER_KINDS.find((each) => prefix + each === key), listItems(list)];
    if (kind && items.length === 0) {
      if (EMPTYING.includes(kind)) return { peers: [], peersAt: list };
      continue;
    }
    peersAt ??= list;
    // A later release may have a kind of peer that JobNet does not know.
    if (!kind) peers.push(makeUnreadPeer(resource, list));
    else for (const item of items) peers.push(...PEER_READERS[kind](resource, item, objects));
  }
  return { peers, peersAt: peersAt ?? rule.get(`${prefix}Endpoints`) };
}

/**
 * Reads `fromRequires` or `toRequires`. Older releases deny pods that fail it in every policy; newer ones reject it.
 */
function readRequires({ resource, direction }: CiliumContext, rule: Field): PolicyRule[] {
  const list = rule.get(`${PEER_PREFIX[direction]}Requires`);
  return listItems(list).map((item) => {
    const doubt = {
      cause: `${describeResource(resource)} has ${list.key}, which only older releases of Cilium accept.`,
      remedy: 'Write the requirement into the selectors of the rules.',
      at: list.keySpan,
    };
    const parts: Condition[] = [
      { test: 'not', part: readRequired(resource, item) },
      { test: 'unknown', doubt },
    ];
    const others: Peer = { ...makeAllPodsPeer(resource, item), condition: { test: 'all', parts } };
    return { ...makeBlanketRule('deny', list, [others]), overrides: true };
  });
}
