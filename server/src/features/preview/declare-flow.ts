/** Offers to declare, under `flows`, what a rule opens and JobNet sees no need for. */
import type { ProvedFix } from '../../analysis/fixes/offers';
import { makeSpliceTo } from '../../analysis/splices';
import type { Workspace } from '../../analysis/workspace';
import type { ConfiguredEnd } from '../../config/ends';
import type { Ban } from '../../config/intent';
import { readConfig } from '../../config/read';
import { CONFIG_FILE } from '../../config/schema';
import { chooseSelectors } from '../../generate/drafts/selectors';
import { NAMESPACE_NAME_LABEL, type LabelMap } from '../../kubernetes/labels';
import { PROTOCOLS, type PortSet } from '../../kubernetes/ports';
import { appendItem, type Value } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import type { SourceFile } from '../../manifests/source-file';
import { findConflicts } from '../../model/conflicts';
import type { PodGroup } from '../../model/endpoints';
import type { Model } from '../../model/model';
import type { Peer, PodsPeer } from '../../policy/policy';
import { toSelectorSpec } from '../../policy/specs';
import { reportIdleEntries } from '../../rules/selector-matches-nothing/idle-entries';
import { groupBy, uniqueBy } from '../../util/collections';
import { editSetting } from '../settings-edit';
import type { Link, Unneeded } from './links';

export type Offer = Pick<ProvedFix, 'title' | 'splices' | 'newPaths'>;

type FlowEntry = Pick<Ban, 'from' | 'to' | 'ports' | 'protocol'>;

/** @param path The path of the configuration, which need not exist yet. */
export function offerToDeclare(links: readonly Link[], model: Model, path: string, workspace: Workspace): Offer[] {
  const existing = workspace.file(path);
  const before = existing ?? { path, text: '' };
  const declared = new Set(model.config.flows?.map(identifyEntry));
  const entries = uniqueBy(listEntries(links, model), identifyEntry).filter(
    (each) => !declared.has(identifyEntry(each)),
  );
  let text: string | undefined = before.text;
  for (const entry of entries) text = text === undefined ? text : addEntry({ path, text }, entry);
  if (text === undefined || entries.length === 0) return [];
  if (countFaults({ path, text }, workspace) > countFaults(before, workspace)) return [];
  const title = `Declare this flow in ${CONFIG_FILE}`;
  return [{ title, splices: [makeSpliceTo(before, text)], newPaths: existing ? [] : [path] }];
}

function identifyEntry({ from, to, ports, protocol }: FlowEntry): string {
  const flatten = ({ namespace, namespaceLabels, labels, addresses, domains, except }: ConfiguredEnd): unknown[] => [
    [namespace, namespaceLabels, labels, addresses, domains],
    except?.map(flatten),
  ];
  return JSON.stringify([flatten(from), flatten(to), ports, protocol]);
}

function addEntry(file: SourceFile, entry: FlowEntry): string | undefined {
  const value: Value = entry;
  return editSetting(file, ['flows'], [value], (list) => appendItem(list, value));
}

function countFaults(file: SourceFile, workspace: Workspace): number {
  const { config, problems } = readConfig(file);
  const models = workspace.listEnvironments().map(({ model }) => model);
  return problems.length + reportIdleEntries(config, models, false).length;
}

function listEntries(links: readonly Link[], model: Model): FlowEntry[] {
  const open = links.flatMap(({ unneeded, ports }) =>
    unneeded && !isForbidden(unneeded, ports, model) ? { ...unneeded, ports } : [],
  );
  const alike = [...groupBy(open, ({ other }) => other).values()].flatMap((same) => [
    ...groupBy(same, ({ direction, ports }) => JSON.stringify([direction, ports])).values(),
  ]);
  return alike.flatMap((same) => {
    const [{ other, direction, ports }] = same;
    const far = 'template' in other ? nameGroups([other], model) : namePeer(other);
    const near = nameGroups(
      same.map(({ group }) => group),
      model,
    );
    const pairs = near.flatMap((own) =>
      far.map((end) => (direction === 'ingress' ? { from: end, to: own } : { from: own, to: end })),
    );
    return pairs.flatMap((pair) => listPorts(ports).map((each) => ({ ...pair, ...each })));
  });
}

function isForbidden({ group, other, direction }: Unneeded, ports: PortSet, model: Model): boolean {
  if (!('template' in other)) return false;
  const [from, to] = direction === 'ingress' ? [other, group] : [group, other];
  return findConflicts({ from, to, ports }, model).length > 0;
}

/** The ports of an entry for each protocol, since an entry has only one. Every TCP port stands for all ports. */
function listPorts(ports: PortSet): Pick<FlowEntry, 'ports' | 'protocol'>[] {
  const all = PROTOCOLS.map((protocol) => ({
    ports: ports.ranges(protocol).map(([first, last]) => (first === last ? first : `${first}-${last}`)),
    protocol: protocol === 'TCP' ? undefined : protocol,
  })).filter((each) => each.ports.length > 0);
  return all[0]?.ports[0] === '1-65535' ? all.slice(0, 1) : all;
}

/** The ends that name some groups. There is none for pods that only a label which they lack could single out. */
function nameGroups(groups: readonly PodGroup[], model: Model): ConfiguredEnd[] {
  return chooseSelectors(groups, model)
    .filter(({ edits }) => edits.length === 0)
    .map(({ labels, pods: [{ namespace }] }) => ({ namespace: isLiteral(namespace) ? namespace : undefined, labels }));
}

function namePeer(peer: Peer): ConfiguredEnd[] {
  if (peer.and) return [];
  if (peer.kind === 'pods') return namePods(peer);
  if (peer.kind === 'domains') return [{ domains: peer.patterns.map(({ text }) => text) }];
  if (peer.kind !== 'addresses') return [];
  return peer.blocks.map(({ cidr, except }) => ({
    addresses: [cidr.text],
    except: except.length > 0 ? [{ addresses: except.map(({ text }) => text) }] : undefined,
  }));
}

function namePods({ podSelector, scope, condition }: PodsPeer): ConfiguredEnd[] {
  const pods = toSelectorSpec(podSelector ?? { requirements: [] });
  const home = typeof scope === 'string' ? { matchLabels: { [NAMESPACE_NAME_LABEL]: scope } } : toSelectorSpec(scope);
  if (condition ?? pods.matchExpressions ?? home.matchExpressions) return [];
  const { [NAMESPACE_NAME_LABEL]: namespace, ...others }: LabelMap = home.matchLabels ?? {};
  const isUnrestricted = namespace === undefined && !pods.matchLabels;
  const namespaceLabels = Object.keys(others).length > 0 || isUnrestricted ? others : undefined;
  return [{ namespace, namespaceLabels, labels: pods.matchLabels }];
}
