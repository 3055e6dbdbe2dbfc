/** What the outlines of several kinds are made of. */
import { parseCidr } from '../../../kubernetes/cidr';
import { getProtocol, MAX_PORT, PortSet } from '../../../kubernetes/ports';
import { readSelector } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import type { Resource } from '../../../manifests/resource';
import type { NamespaceScope, Peer, PolicyPort, Subjects } from '../../policy';
import { findTemplatedPort, listItems, makeUnreadPeer } from '../../unread';

/** The pods that a selector chooses. If it is missing or a template, that is every pod of the scope. */
export function readPodsPeer(resource: Resource, selector: Field, scope: NamespaceScope): Subjects {
  return { kind: 'pods', resource, podSelector: readSelector(selector), scope, field: selector };
}

export function readRange(resource: Resource, field: Field): Peer {
  const cidr = parseCidr(field.text() ?? '');
  if (!cidr) return makeUnreadPeer(resource, field);
  return { kind: 'addresses', blocks: [{ cidr, except: [] }], matchesInside: true, field };
}

/** Reads items with `protocol`, `port` and `endPort`. A template in place of the list could be any port. */
export function readPorts(list: Field): PolicyPort[] {
  return listItems(list).map((field) => {
    const [port, end, protocolText] = ['port', 'endPort', 'protocol'].map((key) => field.get(key).text());
    const templated = findTemplatedPort(field, [field.text(), port, end, protocolText]);
    if (templated) return templated;
    const protocol = getProtocol(protocolText);
    if (port !== undefined && !/^\d+$/.test(port)) return { protocol, name: port, numbers: PortSet.NONE, field };
    const first = Number(port ?? 0);
    const numbers = PortSet.range(first || 1, Number(end ?? (first || MAX_PORT)), protocol);
    return { protocol, name: undefined, numbers, field };
  });
}
