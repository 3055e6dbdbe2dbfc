/** The parts of a policy that JobNet cannot read, which a dialect lowers to all that they could mean. */
import { PortSet } from '../kubernetes/ports';
import type { Doubt } from '../manifests/doubt';
import type { Field, Unknown } from '../manifests/field';
import { ANY, isLiteral } from '../manifests/placeholders';
import { describeResource, getNameSpan, type Resource } from '../manifests/resource';
import { doubtUnknown, isUnknown } from '../manifests/unknown';
import type { Action, Peer, Policy, PolicyPort, PolicyRule, Section, UnknownPeer } from './policy';

export const RENDER = 'Check the rendered manifests, or give the value.';

/** The doubt about a policy that was not evaluated. `what` is a clause, such as "it is not valid". */
export function doubtPolicy(resource: Resource, what: string, remedy: string): Doubt {
  return { cause: `${describeResource(resource)} was not evaluated: ${what}.`, remedy, at: getNameSpan(resource) };
}

export function doubtTemplatedPolicy(resource: Resource): Doubt {
  return doubtPolicy(resource, 'a template decides what it does', RENDER);
}

/** A peer that is a template, or makes no sense. */
export function makeUnreadPeer(resource: Resource, field: Field): UnknownPeer {
  const cause = `${describeResource(resource)} has a peer that cannot be read.`;
  return { kind: 'unknown', field, doubt: { cause, remedy: RENDER, at: field.span } };
}

/** A peer whose addresses the files do not show. `what` names it, as in "nodes by their labels". */
export function makeUnplacedPeer(resource: Resource, field: Field, what: string): UnknownPeer {
  const cause = `${describeResource(resource)} names ${what}, whose addresses the files do not show.`;
  const remedy = 'Name the addresses in the rule, or check the connection in a cluster.';
  return { kind: 'unknown', field, isOutside: true, doubt: { cause, remedy, at: field.span } };
}

export function makeUnplacedDomains(resource: Resource, field: Field): UnknownPeer {
  return { ...makeUnplacedPeer(resource, field, 'domains'), isByName: true };
}

/** A port that could be any, if a template has yet to fill in one of its parts. */
export function findTemplatedPort(field: Field, parts: readonly (string | undefined)[]): PolicyPort | undefined {
  const isTemplated = parts.some((text) => !isLiteral(text ?? ''));
  return isTemplated ? { protocol: undefined, name: ANY, numbers: PortSet.NONE, field } : undefined;
}

/** A rule that no list spells out, for every port. */
export function makeBlanketRule(action: Action, field: Field, peers: readonly Peer[] = []): PolicyRule {
  return { action, peers, ports: [], field, peersAt: field, portsAt: field };
}

/** A policy with the same subjects, tier and directions, which may take any of the actions on any connection. */
export function putInDoubt(policy: Policy, doubt: Doubt, actions: readonly Action[]): Policy {
  const widen = (section: Section | undefined): Section | undefined => {
    const field = policy.resource.root.get('metadata', 'name');
    const rules = actions.map((action) => makeBlanketRule(action, field, [{ kind: 'unknown', field, doubt }]));
    return section && { rules, isolates: section.isolates, cause: field, rulesAt: undefined };
  };
  const { resource, name, subject, tier, order } = policy;
  return { resource, name, subject, tier, order, ingress: widen(policy.ingress), egress: widen(policy.egress), doubt };
}

/** The policies that an operator creates if a switch is on. They are in doubt while the switch is unknown. */
export function applySwitch(isOn: boolean | Unknown, policies: readonly Policy[]): readonly Policy[] {
  if (!isUnknown(isOn)) return isOn ? policies : [];
  return policies.map((policy) => ({ ...policy, doubt: doubtUnknown(isOn, policy.resource) }));
}

/** The items of a list, or the template that stands for them, in which every field then reads as missing. */
export function listItems(list: Field): Field[] {
  return list.unknown ? [list] : list.items();
}
