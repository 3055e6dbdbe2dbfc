import type { LabelMap } from '../../kubernetes/labels';
import type { PortSet } from '../../kubernetes/ports';
import { selectorOf } from '../../kubernetes/selector';
import type { Resource } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import type { PodGroup, Pods } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { configuredPods, scraper } from '../../model/platform';
import { unique } from '../../util/collections';

const SCRAPING: Need = {
  kind: 'metrics',
  severity: 'warning',
  reason: 'Monitoring scrapes the metrics port.',
  consequence: 'no metrics are collected',
};

const PROMETHEUS_LABELS: readonly LabelMap[] = [{ 'app.kubernetes.io/name': 'prometheus' }, { app: 'prometheus' }];

export function scrapeFlows(resource: Resource, to: PodGroup, ports: PortSet, evidence: Span, model: Model): Flow[] {
  const [from = scraper(model.config), ...others] = model.config.peers?.scraper ? [] : scrapersIn(model, resource);
  // The files do not say which of several Prometheus servers takes this target.
  const alternatives = others.map((other) => ({ from: other, to, ports }));
  return [{ from, to, ports, need: SCRAPING, resource, evidence, alternatives }];
}

function scrapersIn(model: Model, resource: Resource): Pods[] {
  const managed = model.objects
    .ofType('Prometheus.monitoring.coreos.com')
    .filter((server) => model.objects.together(resource, server))
    .map(({ namespace, name }) => configuredPods({ labels: PROMETHEUS_LABELS[0] }, namespace, `Prometheus "${name}"`));
  const deployed = PROMETHEUS_LABELS.flatMap((labels) => {
    const query = { resource, podSelector: selectorOf(labels, resource.root) };
    return model.podsSelected(query).filter((group) => model.selects(query, group) === 'yes');
  });
  return [...managed, ...unique(deployed)];
}
