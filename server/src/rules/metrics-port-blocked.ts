import { defineBlockedFlowRule, moveToServer } from '../checking/blocked-flows/blocked-flow-rule';
import { capSeverity } from '../config/severity';
import { isPodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import { takesAllPods, type Peer } from '../policy/policy';
import type { Blockade } from '../reachability/blockades';
import { listRuleFits, type RuleFit } from '../reachability/reasons';

const SOUNDS_LIKE_MONITORING = /monitor|prom|observ|metric|telemetry|otel|scrap/i;

export const metricsPortBlocked = defineBlockedFlowRule({
  id: 'metrics-port-blocked',
  kind: 'metrics',
  about: ({ to, ports }) => `${to.kind === 'pods' ? to.namespace : ''} ${String(ports)}`,
  fixTitle: ({ flow }) => `Add the metrics port rule: allow scraping on ${String(flow.ports)}`,
  refine(found, blockades, model) {
    const report = moveToServer(found, blockades);
    const advice = model.config.peers?.scraper ? undefined : findReasonToDoubt(blockades, model);
    return advice
      ? { ...report, severity: capSeverity(report.severity, 'info'), message: `${report.message} ${advice}` }
      : report;
  },
});

function findReasonToDoubt(blockades: readonly Blockade[], model: Model): string | undefined {
  if (blockades.every((each) => mayAdmitAnotherScraper(each, model)))
    return 'If the scraper runs elsewhere, say where under peers.scraper in .jobnet.yaml.';
  // Whoever limits the egress of a scraper knows its targets, and a port's name alone does not make it one.
  const telling = blockades.filter(
    ({ gate, flow }) => gate.direction === 'ingress' || flow.resource.kind !== 'Service',
  );
  if (telling.some((each) => isScraped(each, model) || forgetsPort(each))) return undefined;
  return 'That is fine if nothing scrapes the port, and no file shows that anything does.';
}

/** Whether a port is scraped: a monitor asks for it, or the workspace holds a scraper or its assumed namespace. */
function isScraped({ flow: { resource, from } }: Blockade, model: Model): boolean {
  if (/Monitor(ing)?$/.test(resource.kind) || from.kind !== 'pods' || from.resource) return true;
  const { namespace } = from;
  return (
    model.objects.resolve(resource, 'Namespace', '', namespace) !== undefined ||
    model.selectsSome({ resource, scope: namespace }, (group) => group.namespace === namespace)
  );
}

/** Whether a policy for these very pods lists their other ports, and so has most likely overlooked this one. */
function forgetsPort({ flow, gate }: Blockade): boolean {
  return listRuleFits(gate, flow.ports).some(
    ({ policy, rule, ports }) => ports === 'denied' && rule.ports.length > 0 && !takesAllPods(policy.subject),
  );
}

/** Whether a rule for this port may be for the real scraper, where JobNet only assumes one. */
function mayAdmitAnotherScraper({ flow, gate }: Blockade, model: Model): boolean {
  if (isPodGroup(flow.from)) return false;
  const mayBeScraper = ({ rule }: RuleFit, peer: Peer): boolean => {
    if (SOUNDS_LIKE_MONITORING.test(JSON.stringify(peer.field.json()))) return true;
    const isKnown = peer.kind === 'pods' && typeof peer.scope === 'string' && model.selectsSome(peer);
    return rule.ports.length > 0 && !isKnown;
  };
  return listRuleFits(gate, flow.ports).some(
    (fit) => fit.ports !== 'denied' && fit.rule.peers.some((peer) => mayBeScraper(fit, peer)),
  );
}
