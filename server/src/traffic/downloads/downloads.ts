import { parseAddress, parseCidrs } from '../../kubernetes/cidr';
import { Labels, makeAddedLabels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { ANY } from '../../manifests/placeholders';
import type { Span } from '../../manifests/source-file';
import { listVariables, readCommandLine } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET, makeAddress, makeStandIn } from '../../model/platform';
import { listRules, type Policy } from '../../policy/policy';
import { gather } from '../../util/collections';
import { listTextsGivenTo, type GivenText } from '../hosts/host-references';
import { listNamedHosts, withoutCredentials } from '../hosts/named-hosts';
import { listConnectionsTo, listDestinations, listServingDestinations, predictStandingFlows } from './destinations';
import { findInstaller } from './installers';
import { findKnownHosts } from './known-hosts';
import { listModelTransfers } from './model-servers';
import { isStorageScheme, listTransfersIn, PIP, type Transfer } from './transfers';

const PROXY = /^(https?|all)_proxy$/i;
const SWITCHED_OFF = /^(0|false)$/i;
/** Hosts that a URL never makes a flow to: the pod itself, and the metadata server, which may hand out credentials. */
const NEVER_A_STORE = /^((127\.\d+|169\.254|0\.0)\.\d+\.\d+|metadata\.(google\.internal|goog)\.?)$/i;

/** Settings that send a kind of download somewhere else. */
const REDIRECTS = [
  { source: /^hf:/, setting: /^(HF_(ENDPOINT|HUB_OFFLINE)|TRANSFORMERS_OFFLINE|(VLLM|SGLANG)_USE_MODELSCOPE)$/ },
  {
    source: /^s3a?:/,
    setting: /(AWS|S3|MINIO).*ENDPOINT|fs\.s3a\.(.*\.)?endpoint$|^(s3-)?endpoint-url$|^s3\.endpoint$/,
  },
  { source: /^pip$/, setting: /^(PIP|UV)_(INDEX_URL|NO_INDEX)$/ },
];

const MINIO = makeStandIn(
  'an object store in the cluster',
  ANY,
  Labels.NONE.with(makeAddedLabels('the platform', { app: 'minio', 'app.kubernetes.io/name': 'minio' })),
);

interface Circumstances {
  readonly isUpload?: boolean | undefined;
  /** What the program is told besides its containers' own settings. */
  readonly settings?: readonly GivenText[];
}

/**
 * The flows that fetch something: to the destination that is configured for it, or else to the internet.
 * @param source A URL, `PIP`, or the word of another installer.
 */
export function predictDownloadFlows(
  from: PodGroup,
  source: string,
  evidence: Span,
  model: Model,
  { isUpload, settings }: Circumstances = {},
): Flow[] {
  const [verb, preposition] = isUpload ? ['upload', 'to'] : ['download', 'from'];
  const installer = findInstaller(source);
  const what = source === PIP ? 'Python packages' : (installer?.packages ?? `${preposition} ${describeSource(source)}`);
  const who = isJob(from, model) ? 'job' : 'workload';
  const need: Need = {
    kind: 'download',
    severity: 'warning',
    reason: `The ${who} ${verb}s ${what}.`,
    consequence: `the ${who} cannot ${verb} ${what}`,
  };
  const common = { need, resource: from.resource, evidence };
  const configured = listServingDestinations(source, model);
  if (configured.length > 0)
    return configured.flatMap((named) => listConnectionsTo(named, from, model)).map((each) => ({ ...each, ...common }));
  if (isRedirected(from, source, model, settings) || isInCluster(source, from, model)) return [];
  if (installer) return [{ from, to: INTERNET, ports: installer.ports, ...common }];
  const port = Number(/^https?:\/\/.*:(\d+)$/.exec(getOrigin(source))?.[1] ?? (source.startsWith('http:') ? 80 : 443));
  // An S3 bucket may as well be in a store of the team's own, on its usual ports.
  const alternatives = /^s3a?:/.test(source)
    ? [INTERNET, MINIO].flatMap((to) => [9000, 80].map((other) => ({ from, to, ports: PortSet.of(other) })))
    : undefined;
  const known = findKnownHosts(source);
  const host = known?.host ?? /^(?:https?:\/\/|abfss?:\/\/(?=.*\.))([^:]+)/.exec(getOrigin(source))?.[1];
  if (NEVER_A_STORE.test(host ?? '')) return [];
  if (host !== undefined && parseAddress(host))
    return [{ from, to: makeAddress(host, parseCidrs([host])), ports: PortSet.of(port), ...common }];
  const flow = { from, to: INTERNET, ports: PortSet.of(port), host, alternatives, ...common };
  const [store, ...others] = known?.stores ?? [];
  if (store === undefined || !model.listPoliciesOn(from).some(tellsHostsApart)) return [flow];
  return [flow, { ...flow, host: store, alternatives: others.map((other) => ({ host: other })) }];
}

function tellsHostsApart(policy: Policy): boolean {
  return listRules(policy, 'egress').some(
    ({ peers, lookups }) => lookups !== undefined || peers.some(({ kind }) => kind === 'domains'),
  );
}

/** What pods are seen to fetch or send in their commands and variables, and the destinations that every job needs. */
export function predictContainerDownloads(from: PodGroup, model: Model): Flow[] {
  const commands = gather(from.containers, (container) => listTransfersIn(readCommandLine(container)));
  const models = gather(from.containers, (container) => listModelTransfers(from, container, model.objects));
  // A server may only be told of a store, and hand its address to clients.
  if (!isJob(from, model))
    return predictTransferFlows(from, [...commands.map((each) => ({ ...each, isInferred: true })), ...models], model);
  const variables = gather(from.containers, (container) => listVariables(container, from.resource, model.objects));
  // A custom resource's overrides come last among the containers, and replace a variable of the same name.
  const values = new Map(variables.map(({ name, value }) => [name, value]));
  const inVariables = gather([...values], ([name, value]) => listTransfersIn([value], name));
  return [
    ...predictTransferFlows(from, [...commands, ...inVariables, ...models], model),
    ...predictStandingFlows(from, model),
  ];
}

export function predictTransferFlows(
  from: PodGroup,
  transfers: readonly Transfer[],
  model: Model,
  settings: readonly GivenText[] = [],
): Flow[] {
  return transfers.flatMap(({ source, field, isUpload, isIndex, isInferred }) => {
    // A destination that serves pip stands for any index.
    const meant = isIndex && listServingDestinations(PIP, model).length > 0 ? PIP : source;
    const flows = predictDownloadFlows(from, meant, field.span, model, { isUpload, settings });
    return isInferred ? flows.map((flow) => ({ ...flow, need: markInferred(flow.need) })) : flows;
  });
}

/** The flows to the destinations that serve a host which pods are given. Whether they call it is up to the program. */
export function predictDestinationCalls(from: PodGroup, model: Model): Flow[] {
  if (!listDestinations(model).some(([, { serves }]) => serves)) return [];
  // What a job fetches from an object store is a download, which has flows of its own.
  const hosts = listNamedHosts(from, model.objects).filter(
    ({ scheme }) => !isStorageScheme(scheme) || !isJob(from, model),
  );
  return hosts.flatMap(({ host, location, field }) => {
    const [reason, consequence] = [`The pods connect to ${host}.`, `connections to ${host} time out`];
    const need = { kind: 'download', severity: 'info', reason, consequence } as const;
    const common = { need, resource: from.resource, evidence: field.span };
    return listServingDestinations(location, model)
      .flatMap((named) => listConnectionsTo(named, from, model))
      .map((each) => ({ ...each, ...common }));
  });
}

export function isJob({ runsToCompletion, resource }: PodGroup, model: Model): boolean {
  return runsToCompletion || model.findPrediction(resource)?.isJob === true;
}

function describeSource(source: string): string {
  if (!source.endsWith('://')) return getOrigin(source);
  return source === 'hf://' ? 'Hugging Face' : 'its object store';
}

/** The scheme and host of a URL, since the rest may hold a secret. */
function getOrigin(url: string): string {
  return withoutCredentials(url).replace(/^([^:]*:\/\/[^/?#]*).*$/s, '$1');
}

/** Whether a proxy or a mirror takes a download to a place that the files do not show. A Service has its own flow. */
export function isRedirected(group: PodGroup, source: string, model: Model, more: readonly GivenText[] = []): boolean {
  const redirect = REDIRECTS.find((each) => each.source.test(source))?.setting ?? findInstaller(source)?.mirror;
  const redirects = (name: string): boolean => PROXY.test(name) || redirect?.test(name) === true;
  const given = [...group.containers.flatMap((each) => listTextsGivenTo(each, group.resource, model.objects)), ...more];
  return (
    given.some(({ setting, text }) => redirects(setting) && !SWITCHED_OFF.test(text)) ||
    (source.startsWith('s3') && given.some(({ text }) => text.includes(' --endpoint-url'))) ||
    (group.settings ?? []).some((map) => map.entries().some(({ key }) => redirects(key)))
  );
}

function isInCluster(source: string, { resource, namespace }: PodGroup, model: Model): boolean {
  // The namespace in `service.namespace` may be spelt like the domain of a country, as `ml` is.
  const [, name, where = ''] = /^https?:\/\/([^.:]+)\.([^.:]+)(?::\d+)?$/.exec(getOrigin(source)) ?? [];
  if (name !== undefined && (where === namespace || model.service(resource, where, name))) return true;
  return /^https?:\/\/([^./]+|.*\.svc(\.[^:]*)?(:\d+)?)$/.test(getOrigin(source));
}
