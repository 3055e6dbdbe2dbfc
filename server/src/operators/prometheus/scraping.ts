import { isPort, PortSet } from '../../kubernetes/ports';
import type { Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import type { PodGroup, Pods } from '../../model/endpoints';
import { inferred, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { scraper } from '../../model/platform';
import { annotationOf } from '../../model/pod-groups';
import { findDeployedServers, findScrapers } from './scrapers';

const SCRAPING: Need = {
  kind: 'metrics',
  severity: 'warning',
  reason: 'Monitoring scrapes the metrics port.',
  consequence: 'no metrics are collected',
};

export function scrapeFlows(resource: Resource, to: PodGroup, ports: PortSet, evidence: Span, model: Model): Flow[] {
  const { certain, possible } = findScrapers(resource, to, model);
  const flowFrom = (from: Pods): Flow => ({ from, to, ports, need: SCRAPING, resource, evidence });
  const flows = possible.map((from) => ({
    ...flowFrom(from),
    alternatives: possible.filter((other) => other !== from).map((other) => ({ from: other })),
  }));
  // A pod reaches its own ports whatever the policies say.
  return [...certain.map(flowFrom), ...flows].filter(({ from }) => from !== to || to.replicated);
}

/** The annotations mean nothing to the operator's servers. Most others are set up to follow them. */
export function annotatedScrapeFlows(to: PodGroup, model: Model): Flow[] {
  const asked = annotationOf(to, 'prometheus.io/scrape');
  if (asked?.text() !== 'true') return [];
  const { resource } = to;
  const stated = annotationOf(to, 'prometheus.io/port');
  const declared = (to.ports ?? []).filter(({ protocol }) => protocol === 'TCP').map(({ port }) => port);
  const ports = PortSet.ofEach(stated ? [Number(stated.text())].filter(isPort) : declared);
  if (ports.isEmpty) return [];
  const servers = model.config.peers?.scraper ? [scraper(model.config)] : findDeployedServers(resource, model);
  return servers
    .filter((from) => from !== to)
    .map((from) => ({ from, to, ports, need: inferred(SCRAPING), resource, evidence: asked.span }));
}
