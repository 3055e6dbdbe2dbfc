/** What the outlines of several kinds are made of. */
import { parseCidr } from '../../../kubernetes/cidr';
import { MAX_PORT, PortSet, protocolOf } from '../../../kubernetes/ports';
import { readSelector } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import type { Peer, PolicyPort, Scope, Subjects } from '../../policy';
import { listItems, templatedPort, unreadPeer } from '../../unread';

/** @param selector Where it is missing or a template, every pod of the scope is taken. */
export function selectPods(resource: Resource, selector: Field, scope: Scope): Subjects {
  return { kind: 'pods', resource, podSelector: readSelector(selector), scope, field: selector };
}

export function readRange(resource: Resource, field: Field): Peer {
  const cidr = parseCidr(field.text() ?? '');
  if (!cidr) return unreadPeer(resource, field);
  return { kind: 'addresses', blocks: [{ cidr, except: [] }], matchesInside: true, field };
}

/** Items with `protocol`, `port` and `endPort`. A template in place of the list could be any port. */
export function readPorts(list: Field): PolicyPort[] {
  return listItems(list).map((field) => {
    const [port, end, protocolText] = ['port', 'endPort', 'protocol'].map((key) => field.get(key).text());
    const templated = templatedPort(field, [field.text(), port, end, protocolText]);
    if (templated) return templated;
    const protocol = protocolOf(protocolText);
    if (port !== undefined && !/^\d+$/.test(port)) return { protocol, name: port, numbers: PortSet.NONE, field };
    const first = Number(port ?? 0);
    const numbers = PortSet.range(first || 1, Number(end ?? (first || MAX_PORT)), protocol);
    return { protocol, name: undefined, numbers, field };
  });
}
