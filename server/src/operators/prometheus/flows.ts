/** What a server of the Prometheus operator calls, other than the pods of the workspace that its monitors select. */
import { parseAddress } from '../../kubernetes/cidr';
import { isPort, PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { getNameSpan } from '../../manifests/resource';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { makeConfiguredPods } from '../../model/platform';
import { predictApiServerFlow } from '../../traffic/accounts/api-server';
import { listBackendsAt } from '../../traffic/backends';
import { predictProgramFlows } from '../../traffic/calls/flows';
import { predictCallsToHost } from '../../traffic/calls/service-calls';
import { predictDownloadFlows } from '../../traffic/downloads/downloads';
import { toGivenText } from '../../traffic/hosts/host-references';
import { findMonitorsOf } from './scrapers';
import { predictUnseenTargetFlows } from './unseen-targets';

export const ALERTS_PORT = 9093;
/** With any of these, the server finds its targets or its Alertmanagers through the API server. */
const DISCOVERY = ['serviceMonitorSelector', 'podMonitorSelector', 'alerting'];
const TARGET = /^(?:(https?):\/\/(?:[^/]*@)?)?([\w.-]+)(?::(\d+))?(?=[/?]|$)/;

export function predictPrometheusFlows(server: PodGroup, model: Model): Flow[] {
  return [
    predictDiscoveryFlows,
    predictAlertFlows,
    predictRemoteFlows,
    predictStaticTargetFlows,
    predictUnseenTargetFlows,
  ].flatMap((predictPodFlows) => predictPodFlows(server, model));
}

/** The flows of a ThanosRuler. A list of URLs is ignored when a configuration in a Secret takes its place. */
export function predictRulerFlows(ruler: PodGroup, model: Model): Flow[] {
  const spec = ruler.resource.root.get('spec');
  const lists = Object.entries({ queryEndpoints: 'queryConfig', alertmanagersUrl: 'alertmanagersConfig' });
  const urls = lists.flatMap(([key, secret]) => (spec.get(secret).exists ? [] : spec.get(key).items()));
  const texts = urls.map((url) => toGivenText(url, 'url'));
  return [...predictProgramFlows(ruler, texts, model), ...predictRemoteFlows(ruler, model)];
}

function predictDiscoveryFlows(from: PodGroup, model: Model): Flow[] {
  const need = {
    severity: 'error',
    reason: 'Prometheus discovers its targets through the API server.',
    consequence: 'it finds no target',
  } as const;
  const shown = DISCOVERY.map((key) => from.resource.root.get('spec', key)).find(({ exists }) => exists);
  return [
    predictApiServerFlow(from, shown ? need : markInferred(need), shown?.keySpan ?? getNameSpan(from.resource), model),
  ];
}

function predictAlertFlows(from: PodGroup, model: Model): Flow[] {
  const { resource } = from;
  const need: Need = {
    kind: 'service',
    severity: 'warning',
    reason: 'Prometheus sends alerts to Alertmanager.',
    consequence: 'no alert is delivered',
  };
  return resource.root
    .get('spec', 'alerting', 'alertmanagers')
    .items()
    .flatMap((entry): Flow[] => {
      const [name, port] = [entry.get('name'), entry.get('port')];
      const [namespace, number] = [entry.get('namespace').text() ?? from.namespace, port.integer()];
      const common = { from, resource, evidence: name.span };
      const service = model.service(resource, namespace, name.text() ?? '');
      if (!service || model.listBackends(service).length === 0) {
        const to = makeConfiguredPods({ labels: { 'app.kubernetes.io/name': 'alertmanager' } }, namespace);
        return [{ ...common, to, ports: PortSet.of(isPort(number) ? number : ALERTS_PORT), need: markInferred(need) }];
      }
      // A name refers to a port of the Service, and a number to a port of the pods.
      return service.ports
        .flatMap((each) =>
          listBackendsAt(service, each, model).filter(
            (backend) => each.name === port.text() || backend.port === number,
          ),
        )
        .map(({ group, ports }) => ({ ...common, to: group, ports, need }));
    });
}

function predictRemoteFlows(from: PodGroup, model: Model): Flow[] {
  const entries = ['remoteWrite', 'remoteRead'].flatMap((key) => from.resource.root.get('spec', key).items());
  return entries.flatMap((entry) => {
    const url = entry.get('url');
    const host = TARGET.exec(url.text() ?? '')?.[2];
    if (host === undefined || entry.get('proxyUrl').exists) return [];
    const calls = callService(url, from, model);
    if (calls.length > 0) return calls;
    const [reason, consequence] = [
      `${from.resource.kind} keeps samples at ${host}.`,
      `no sample gets to or from ${host}`,
    ];
    const need: Need = { kind: 'download', severity: 'warning', reason, consequence };
    // A name with one dot is usually a Service and its namespace.
    const ownNeed = host.split('.').length > 2 ? need : markInferred(need);
    return predictDownloadFlows(from, url.text() ?? '', url.span, model).map((flow) => ({ ...flow, need: ownNeed }));
  });
}

/** The flows to the prober of a Probe, and to the fixed targets of a ScrapeConfig. */
function predictStaticTargetFlows(from: PodGroup, model: Model): Flow[] {
  return findMonitorsOf(from.resource, ['Probe', 'ScrapeConfig'], model.objects).flatMap(({ root }) => {
    const groups = root.get('spec', 'staticConfigs').items();
    const targets = [root.get('spec', 'prober', 'url'), ...groups.flatMap((group) => group.get('targets').items())];
    return targets.flatMap((target) => {
      const [, , host = '', port = '80'] = TARGET.exec(target.text() ?? '') ?? [];
      if (!parseAddress(host)) return callService(target, from, model);
      const [reason, consequence] = [`Prometheus scrapes ${host}.`, `no metrics of ${host} are collected`];
      // The address may be that of a node or of a pod, which plugins treat in their own ways.
      const need = markInferred({ kind: 'download', severity: 'warning', reason, consequence } as const);
      return predictDownloadFlows(from, `http://${host}:${port}`, target.span, model).map((flow) => ({
        ...flow,
        need,
      }));
    });
  });
}

function callService(field: Field, from: PodGroup, model: Model): Flow[] {
  const [, scheme = 'http', host, port] = TARGET.exec(field.text() ?? '') ?? [];
  if (host === undefined) return [];
  return predictCallsToHost({ host, scheme, port: port === undefined ? undefined : Number(port), field }, from, model);
}
