import { isPodGroup } from '../model/endpoints';
import type { Model } from '../model/model';
import type { Peer } from '../policy/policy';
import type { Blockade } from '../reachability/blockades';
import { ruleFits, type RuleFit } from '../reachability/reasons';
import { atServer, blockedFlowRule } from './support/blocked-flow';

const SOUNDS_LIKE_MONITORING = /monitor|prom|observ|metric|telemetry|otel|scrap/i;

export const metricsPortBlocked = blockedFlowRule({
  id: 'metrics-port-blocked',
  kind: 'metrics',
  about: ({ to, ports }) => `${to.kind === 'pods' ? to.namespace : ''} ${String(ports)}`,
  fixTitle: ({ flow }) => `Add the metrics port rule: allow scraping on ${String(flow.ports)}`,
  refine(found, blockades, model) {
    const report = atServer(found, blockades);
    if (model.config.peers?.scraper || !blockades.every((each) => mayAdmitAnotherScraper(each, model))) return report;
    const advice = 'If the scraper runs elsewhere, say where under peers.scraper in .jobnet.yaml.';
    return { ...report, severity: 'info', message: `${report.message} ${advice}` };
  },
});

/** Where the scraper is only assumed, a rule for this port may be for the real one. */
function mayAdmitAnotherScraper({ flow, gate }: Blockade, model: Model): boolean {
  if (isPodGroup(flow.from)) return false;
  const mayBeScraper = ({ rule }: RuleFit, peer: Peer): boolean => {
    if (SOUNDS_LIKE_MONITORING.test(JSON.stringify(peer.field.json()))) return true;
    const isKnown = peer.kind === 'pods' && typeof peer.scope === 'string' && model.selectsSome(peer);
    return rule.ports.length > 0 && !isKnown;
  };
  return ruleFits(gate, flow.ports).some(
    (fit) => fit.ports !== 'denied' && fit.rule.peers.some((peer) => mayBeScraper(fit, peer)),
  );
}
