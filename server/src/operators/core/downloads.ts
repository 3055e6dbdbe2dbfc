import type { Destination } from '../../config/destinations';
import { cidrs } from '../../kubernetes/cidr';
import { addedLabels, Labels } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { ANY } from '../../manifests/placeholders';
import { nameSpan } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { commandLineOf, variablesOf } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Connection, Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { address, configuredPods, INTERNET, standIn } from '../../model/platform';
import { rulesOf, type Policy } from '../../policy/policy';
import { isDefined, unique } from '../../util/collections';
import { namedHostsOf, withoutCredentials } from './named-hosts';

/** Stands for packages from an index, which have no URL of their own. */
export const PIP = 'pip';

const STORAGE_URL = /\b(?:hf|s3a?|gs|abfss?):\/\/[^\s"']*/;
const PIP_INSTALL = /\bpip3? +install\b[^\n;&|]*/g;
const INDEX_URL = /[\s"](?:--index-url|-i)[=\s"',]+(https?:[^\s"']+)/;
const PROXY = /^(https?|all)_proxy$/i;

/** Variables that send a kind of download somewhere else. */
const REDIRECTS = [
  { source: /^hf:/, variable: /^HF_(ENDPOINT|HUB_OFFLINE)$/ },
  { source: /^s3a?:/, variable: /(AWS|S3|MINIO).*ENDPOINT/ },
  { source: /^pip$/, variable: /^(PIP|UV)_(INDEX_URL|NO_INDEX)$/ },
];

/** The host that a kind of download calls first, and those that it is sent on to for the files, of which any may do. */
const KNOWN_HOSTS = [
  {
    source: /^hf:/,
    host: 'huggingface.co',
    stores: ['cas-server.xethub', 'cas-bridge.xethub', 'us.aws.cdn', 'us.gcp.cdn', 'cdn-lfs-us-1', 'cdn-lfs-eu-1'].map(
      (name) => `${name}.hf.co`,
    ),
  },
  { source: /^pip$/, host: 'pypi.org', stores: ['files.pythonhosted.org'] },
  { source: /^gs:/, host: 'storage.googleapis.com', stores: [] },
];

const MINIO = standIn(
  'an object store in the cluster',
  ANY,
  Labels.NONE.with(addedLabels('the platform', { app: 'minio', 'app.kubernetes.io/name': 'minio' })),
);

/**
 * The flows that fetch something: to the destination that is configured for it, or else to the internet.
 * @param source A URL, or `PIP`.
 */
export function downloadFlows(from: PodGroup, source: string, evidence: Span, model: Model): Flow[] {
  const what =
    source === PIP ? 'Python packages' : `from ${source.endsWith('://') ? 'its object store' : origin(source)}`;
  const need: Need = {
    kind: 'download',
    severity: 'warning',
    reason: `The job downloads ${what}.`,
    consequence: `the job cannot download ${what}`,
  };
  const common = { need, resource: from.resource, evidence };
  const configured = servingDestinations(source, model);
  if (configured.length > 0) return configured.map((named) => ({ ...connectionTo(named, from), ...common }));
  if (isRedirected(from, source, model) || isInCluster(source)) return [];
  const port = Number(/^https?:\/\/.*:(\d+)$/.exec(origin(source))?.[1] ?? (source.startsWith('http:') ? 80 : 443));
  // An S3 bucket may as well be in a store of the team's own, on its usual ports.
  const alternatives = /^s3a?:/.test(source)
    ? [INTERNET, MINIO].flatMap((to) => [9000, 80].map((other) => ({ from, to, ports: PortSet.of(other) })))
    : undefined;
  const known = KNOWN_HOSTS.find((each) => each.source.test(source));
  const host = known?.host ?? /^(?:https?:\/\/|abfss?:\/\/(?=.*\.))([^:]+)/.exec(origin(source))?.[1];
  const flow = { from, to: INTERNET, ports: PortSet.of(port), host, alternatives, ...common };
  const [store, ...others] = known?.stores ?? [];
  if (store === undefined || !model.policiesOn(from).some(tellsHostsApart)) return [flow];
  return [flow, { ...flow, host: store, alternatives: others.map((other) => ({ host: other })) }];
}

function tellsHostsApart(policy: Policy): boolean {
  return rulesOf(policy, 'egress').some(
    ({ peers, lookups }) => lookups !== undefined || peers.some(({ kind }) => kind === 'domains'),
  );
}

/** What any job is seen to download in its command or environment, and the destinations that every job needs. */
export function jobDownloads(from: PodGroup, model: Model): Flow[] {
  if (!isJob(from, model)) return [];
  const variables = from.containers.flatMap((container) => variablesOf(container, from.resource, model.objects));
  // A custom resource's overrides come last among the containers, and replace a variable of the same name.
  const values = new Map(variables.map(({ name, value }) => [name, value])).values();
  const written = [...from.containers.flatMap(commandLineOf), ...values].flatMap((field) => {
    const text = field.text() ?? '';
    const sources = [STORAGE_URL.exec(text)?.[0], ...indexesIn(text, model)].filter(isDefined);
    return sources.flatMap((source) => downloadFlows(from, source, field.span, model));
  });
  const standing = destinationsOf(model)
    .filter(([, { serves }]) => !serves)
    .map((named): Flow => {
      const reason = `Every job uses the destination "${named[0]}".`;
      const need = { kind: 'download', severity: 'warning', reason, consequence: 'the job cannot use it' } as const;
      return { ...connectionTo(named, from), need, resource: from.resource, evidence: nameSpan(from.resource) };
    });
  return [...written, ...standing];
}

/** To the destinations that serve a host which some pods are given. Whether they call it is up to the program. */
export function destinationCalls(from: PodGroup, model: Model): Flow[] {
  if (!destinationsOf(model).some(([, { serves }]) => serves)) return [];
  // What a job fetches from an object store is a download, which has flows of its own.
  const hosts = namedHostsOf(from, model.objects).filter(
    ({ scheme }) => !isStorageScheme(scheme) || !isJob(from, model),
  );
  return hosts.flatMap(({ host, location, field }) => {
    const [reason, consequence] = [`The pods connect to ${host}.`, `connections to ${host} time out`];
    const need = { kind: 'download', severity: 'info', reason, consequence } as const;
    const common = { need, resource: from.resource, evidence: field.span };
    return servingDestinations(location, model).map((named) => ({ ...connectionTo(named, from), ...common }));
  });
}

/** @param source A URL, a host or `PIP`. */
export function servingDestinations(source: string, model: Model): [string, Destination][] {
  const forms = [source, withoutCredentials(source), withoutCredentials(source).replace(/^[^:/]*:\/\//, '')];
  // The word for packages must not match a host such as `pipelines.example.com`.
  const serves = (start: string): boolean =>
    start === PIP ? source === PIP : forms.some((form) => form.startsWith(start));
  return destinationsOf(model).filter(([, destination]) => destination.serves?.some(serves));
}

export function isStorageScheme(scheme: string | undefined): boolean {
  return STORAGE_URL.test(`${scheme ?? ''}://`);
}

/** Where pip gets packages with some options: `PIP`, the URL of another index, or nowhere. */
export function packageSource(options: string): string | undefined {
  return options.includes('--no-index') ? undefined : (INDEX_URL.exec(options)?.[1] ?? PIP);
}

/** The sources of the `pip install` commands in a script. A destination that serves pip stands for any index. */
function indexesIn(script: string, model: Model): readonly string[] {
  if (!script.includes('pip')) return [];
  const commands = script.replaceAll('\\\n', ' ').match(PIP_INSTALL) ?? [];
  const sources = unique(commands.map(packageSource)).filter(isDefined);
  return sources.length > 0 && destinationsOf(model).some(([, { serves }]) => serves?.includes(PIP)) ? [PIP] : sources;
}

export function isJob({ runsToCompletion, resource }: PodGroup, model: Model): boolean {
  return runsToCompletion || model.predictionOf(resource)?.isJob === true;
}

function destinationsOf({ config }: Model): [string, Destination][] {
  return Object.entries(config.destinations ?? {});
}

function connectionTo([name, destination]: [string, Destination], from: PodGroup): Connection {
  const id = `the destination "${name}"`;
  const to = destination.addresses ? address(id, cidrs(destination.addresses)) : configuredPods(destination, ANY, id);
  return { from, to, ports: PortSet.ofEach(destination.ports ?? [443]) };
}

/** The scheme and host alone, since the rest of a URL may hold a secret. */
function origin(url: string): string {
  return withoutCredentials(url).replace(/^([^:]*:\/\/[^/?#]*).*$/s, '$1');
}

/** With a proxy or a mirror, the files do not show where the download goes. A Service among them is a call of its own. */
export function isRedirected(group: PodGroup, source: string, model: Model): boolean {
  const redirect = REDIRECTS.find((each) => each.source.test(source))?.variable;
  return group.containers
    .flatMap((container) => variablesOf(container, group.resource, model.objects))
    .some(({ name }) => PROXY.test(name) || redirect?.test(name));
}

function isInCluster(source: string): boolean {
  return /^https?:\/\/([^./]+|.*\.svc(\.[^:]*)?(:\d+)?)$/.test(origin(source));
}
