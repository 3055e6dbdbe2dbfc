import { isPort, PortSet } from '../../kubernetes/ports';
import type { Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import type { PodGroup, Pods } from '../../model/endpoints';
import { markInferred, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { getScraper } from '../../model/platform';
import { findAnnotation } from '../../model/pod-groups';
import { findDeployedServers, getScrapers } from './scrapers';

const SCRAPING: Need = {
  kind: 'metrics',
  severity: 'warning',
  reason: 'Monitoring scrapes the metrics port.',
  consequence: 'no metrics are collected',
};

export function predictScrapeFlows(
  resource: Resource,
  to: PodGroup,
  ports: PortSet,
  evidence: Span,
  model: Model,
): Flow[] {
  const { certain, possible } = getScrapers(resource, to, model);
  const flowFrom = (from: Pods): Flow => ({ from, to, ports, need: SCRAPING, resource, evidence });
  const flows = possible.map((from) => ({
    ...flowFrom(from),
    alternatives: possible.filter((other) => other !== from).map((other) => ({ from: other })),
  }));
  // A pod reaches its own ports whatever the policies say.
  return [...certain.map(flowFrom), ...flows].filter(({ from }) => from !== to || to.replicated);
}

/**
 * The flows for `prometheus.io/scrape` annotations. The operator's servers ignore those, while most others follow them.
 */
export function predictAnnotatedScrapeFlows(to: PodGroup, model: Model): Flow[] {
  const asked = findAnnotation(to, 'prometheus.io/scrape');
  if (asked?.text() !== 'true') return [];
  const { resource } = to;
  const stated = findAnnotation(to, 'prometheus.io/port');
  const declared = (to.ports ?? []).filter(({ protocol }) => protocol === 'TCP').map(({ port }) => port);
  const ports = PortSet.ofEach(stated ? [Number(stated.text())].filter(isPort) : declared);
  if (ports.isEmpty) return [];
  const servers = model.config.peers?.scraper ? [getScraper(model.config)] : findDeployedServers(resource, model);
  return servers
    .filter((from) => from !== to)
    .map((from) => ({ from, to, ports, need: markInferred(SCRAPING), resource, evidence: asked.span }));
}
