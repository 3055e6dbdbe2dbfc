/** What the choice of a dialect means for the reader of generated policies. */
import { PortSet } from '../../kubernetes/ports';
import { getType } from '../../manifests/resource';
import type { Endpoint } from '../../model/endpoints';
import { INTERNET } from '../../model/platform';
import type { PolicyPrinter } from '../../policy/dialect';
import { PRINTERS } from '../../policy/dialects';
import { describePolicy } from '../../policy/policy';
import { groupBy, unique } from '../../util/collections';
import { capitalise, formatList } from '../../util/words';
import { findStandIn, hasDomain } from '../demands/named-ends';
import type { Needs } from '../demands/needs';
import { ALLOW_THE_INTERNET } from './cut-off';

/** For each destination whose domains are in no rule: what was written in their place, or that it is left closed. */
export function describeUnnamedDomains(needs: readonly Needs[], printer: PolicyPrinter, internet = false): string[] {
  const unnamed = needs.flatMap(({ scope, demands, restricted }) => {
    const limited = new Set<Endpoint>(restricted);
    const named = new Set(demands.filter(({ to }) => hasDomain(to)).map(({ from }) => from));
    return scope.demands.flatMap(({ from, to, ports }) =>
      hasDomain(to) && limited.has(from) && !named.has(from) ? { to, ports, standIn: findStandIn(to) } : [],
    );
  });
  const cause = printer.namesDomains
    ? 'Pods that do not use cluster DNS cannot reach a host by name'
    : `${capitalise(printer.noun)} cannot name a host`;
  const able = PRINTERS.filter(({ namesDomains }) => namesDomains && !printer.namesDomains).map(({ id }) => id);
  const remedy = `Give its addresses in .jobnet.yaml${able.length > 0 ? `, or use the dialect ${formatList(able, 'or')}` : ''}.`;
  return [...groupBy(unnamed, ({ to, standIn }) => `${to.id} ${standIn?.id ?? ''}`).values()].map((same) => {
    const [{ to, standIn }] = same;
    const names = formatList(unique(same.map((each) => each.to.domain)), 'and', Infinity);
    const what = to.id.includes(names) ? to.id : `${names} (${to.id})`;
    const ports = String(PortSet.union(same.map((each) => each.ports)));
    if (standIn && standIn !== INTERNET) return `${cause}, so the configured addresses stand in for ${what}.`;
    if (standIn && internet) return `${cause}, so all public addresses on ${ports} stand in for ${what}. ${remedy}`;
    const widening = standIn ? ` ${ALLOW_THE_INTERNET} to admit all public addresses instead.` : '';
    return `${cause}, so egress on ${ports} to ${what} is left closed. ${remedy}${widening}`;
  });
}

export function adviseOnDialect(needs: readonly Needs[], printer: PolicyPrinter): string[] {
  const plugin = needs[0]?.model.config.cluster?.plugin;
  const replaced = needs.flatMap(({ scope, model, surroundings }) =>
    scope.subjects
      .flatMap((pods) => model.listPoliciesOn(pods))
      .filter((policy) => !printer.types.includes(getType(policy.resource)) && surroundings.isOurs(policy)),
  );
  const names = unique(replaced.map(describePolicy));
  return [
    ...(isEnforcedBy(plugin, printer)
      ? []
      : [`cluster.plugin is "${plugin ?? ''}" in .jobnet.yaml, and that plugin does not enforce ${printer.noun}.`]),
    ...(names.length > 0
      ? [
          `These are of another kind than ${formatList(names)}, which applying them does not replace. Delete or prune the earlier policies in the cluster.`,
        ]
      : []),
  ];
}

/** Whether the configured plugin, if there is one, enforces a printer's policies. */
export function isEnforcedBy(plugin: string | undefined, printer: PolicyPrinter): boolean {
  return plugin === undefined || printer.plugin === undefined || printer.plugin === plugin;
}
