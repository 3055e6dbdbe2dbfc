/** The rules that most policies need, for a rule that is still empty. Each dialect prints them its own way. */
import { chooseSelectors } from '../../generate/drafts/selectors';
import { toLabelMap } from '../../kubernetes/labels';
import { DNS_PORTS, PortSet } from '../../kubernetes/ports';
import { Commented } from '../../manifests/edits/edit';
import { isLiteral } from '../../manifests/placeholders';
import { describeResource } from '../../manifests/resource';
import type { PodGroup, Pods } from '../../model/endpoints';
import type { Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { computeApiServerPorts, getApiServer, getScraper, listDnsServers } from '../../model/platform';
import { printRulesIn, readAsWritten } from '../../policy/dialects';
import { DIRECTIONS, type Direction } from '../../policy/policy';
import { makeNamespaceSpec, makeSelectorSpec, type PeerSpec, type RuleSpec } from '../../policy/specs';
import { unique } from '../../util/collections';
import { listGovernedGroups } from '../selectors/policy-rules';
import { endsWith, type Completion, type Site } from './suggestion';
import { writeItems } from './writing';

const MOST_JOBS = 5;
/** The ports that controller-runtime listens on unless it is told otherwise. */
const USUAL_PORTS = { webhook: 9443, metrics: 8080 };
/** A range that is reserved for examples, so that a rule whose blank is not filled in opens nothing. */
const BLANK_RANGE = '203.0.113.0/24';
const BLANK_NAMESPACE = 'my-namespace';

interface RuleSnippet extends Pick<RuleSpec, 'peers' | 'party'> {
  readonly label: string;
  readonly detail: string;
  /** The rule's ports, which are all of them by default. */
  readonly ports?: PortSet;
  /** A value in the rule that the user will want to replace. */
  readonly blank?: string | undefined;
  /** The namespace of the peers that name none, which a cluster-wide policy has to spell out. */
  readonly namespace?: string | undefined;
}

const SAME_NAMESPACE: RuleSnippet = {
  label: 'allow-same-namespace',
  detail: 'Allow every pod of this namespace',
  peers: [{ podSelector: {} }],
};

const FOR_BOTH_DIRECTIONS: readonly RuleSnippet[] = [
  {
    label: 'allow-namespace',
    detail: 'Allow every pod of another namespace',
    peers: [{ namespaceSelector: makeNamespaceSpec(BLANK_NAMESPACE) }],
    blank: BLANK_NAMESPACE,
  },
  {
    label: 'allow-addresses',
    detail: 'Allow a range of addresses outside the cluster',
    peers: [{ ipBlock: { cidr: BLANK_RANGE } }],
    blank: BLANK_RANGE,
  },
];

export function completeRules(site: Site): Completion[] {
  const { field, role, resource, model, brackets, hasColon, keys } = site;
  const list = typeof field.step === 'number' ? field.parent : field;
  const direction = DIRECTIONS.find((each) => endsWith(list, 'spec', each) || endsWith(list, 'specs', '#', each));
  if (!direction || role !== 'key' || hasColon || brackets === 'map' || keys.length > 0) return [];
  const groups = readAsWritten(resource, model.objects)
    .flatMap((policy) => listGovernedGroups(policy, model))
    .map(({ target }) => target);
  const snippets = [
    ...draftJobTrafficSnippets(groups, direction, model),
    ...(direction === 'egress'
      ? [...draftDnsSnippets(model), draftApiServerSnippet(model)]
      : [draftWebhookSnippet(groups, model), draftMetricsSnippet(groups, model)]),
    ...(resource.namespace ? [SAME_NAMESPACE] : []),
    ...FOR_BOTH_DIRECTIONS,
  ];
  return snippets.flatMap((snippet) => {
    const { label, detail, blank, peers, party, ports = PortSet.ALL_TCP } = snippet;
    const namespace = resource.namespace || (snippet.namespace ?? BLANK_NAMESPACE);
    const rules = printRulesIn(resource, { direction, namespace, peers, party, ports, comment: detail });
    const text = writeItems(
      rules.map((rule) => (rule instanceof Commented ? rule.value : rule)),
      site,
    );
    return rules.length > 0 ? [{ kind: 'snippet', label, detail, blank, text }] : [];
  });
}

export function draftDnsRules(model: Model, namespace: string): RuleSpec[] {
  return draftDnsSnippets(model).map(({ peers, ports = DNS_PORTS }) => ({
    direction: 'egress',
    namespace,
    peers,
    ports,
    comment: 'Lookups in cluster DNS.',
  }));
}

function draftDnsSnippets({ config }: Model): RuleSnippet[] {
  return listDnsServers(config)
    .slice(0, 1)
    .map(({ endpoint, port }) => ({
      label: 'allow-dns',
      detail: 'Allow lookups in cluster DNS',
      peers: endpoint.kind === 'address' ? endpoint.admittedAs : [makePodsPeerSpec(endpoint)],
      ports: PortSet.of(port, 'UDP').union(PortSet.of(port)),
    }));
}

function draftApiServerSnippet({ config }: Model): RuleSnippet {
  const { admittedAs } = getApiServer(config);
  return {
    label: 'allow-api-server',
    detail: 'Allow calls to the API server',
    party: 'api-server',
    peers: admittedAs.length > 0 ? admittedAs : [{ ipBlock: { cidr: BLANK_RANGE } }],
    ports: computeApiServerPorts(config),
    blank: BLANK_RANGE,
  };
}

/** A rule whose peers are the pods of a job that the policy selects, for each such job. Or else one to fill in. */
function draftJobTrafficSnippets(groups: readonly PodGroup[], direction: Direction, model: Model): RuleSnippet[] {
  const draft = (whose: string, peers: readonly PeerSpec[], blank: string): RuleSnippet => ({
    label: 'allow-job-traffic',
    detail: `Allow all traffic ${direction === 'ingress' ? 'from' : 'to'} the pods of ${whose}`,
    peers,
    blank,
  });
  const jobs = unique(groups.map(({ resource }) => resource)).filter((job) => model.findPrediction(job)?.isJob);
  const known = jobs.slice(0, MOST_JOBS).flatMap((job) => {
    const selections = chooseSelectors(model.listPods(job), model);
    if (selections.length === 0 || selections.some(({ edits }) => edits.length > 0)) return [];
    const peers = selections.map(({ labels }) => ({ podSelector: makeSelectorSpec(labels) }));
    // A namespace that is only known at run time is left to fill in, since no selector can name it.
    const namespace = model
      .listPods(job)
      .map((group) => group.namespace)
      .find(isLiteral);
    return [{ ...draft(describeResource(job), peers, BLANK_NAMESPACE), namespace }];
  });
  return known.length > 0 ? known : [draft('a job', [{ podSelector: makeSelectorSpec({ app: 'my-job' }) }], 'my-job')];
}

function draftWebhookSnippet(groups: readonly PodGroup[], model: Model): RuleSnippet {
  const peers = getApiServer(model.config).admittedAs;
  return {
    label: 'allow-webhook-port',
    detail:
      peers.length > 0
        ? "Open a webhook's port to the API server's addresses"
        : "Open a webhook's port to everyone, since the API server's addresses are not set",
    peers,
    party: peers.length > 0 ? 'api-server' : undefined,
    ...getServedPorts('webhook', groups, model),
  };
}

function draftMetricsSnippet(groups: readonly PodGroup[], model: Model): RuleSnippet {
  const scraper = getScraper(model.config);
  const peer = makePodsPeerSpec(scraper);
  return {
    label: 'allow-metrics',
    detail: `Let ${peer.podSelector ? 'the scraper in' : 'every pod of'} namespace "${scraper.namespace}" read metrics`,
    peers: [peer],
    ...getServedPorts('metrics', groups, model),
  };
}

/** The ports on which some groups serve one kind of flow. Where the files show none, the usual port is a blank. */
function getServedPorts(
  kind: Need['kind'] & keyof typeof USUAL_PORTS,
  groups: readonly PodGroup[],
  model: Model,
): Pick<RuleSnippet, 'ports' | 'blank'> {
  const served = PortSet.union(
    groups.flatMap((group) =>
      model
        .listFlowsAt(group.resource)
        .flatMap(({ need, to, ports }) => (need.kind === kind && to === group ? [ports] : [])),
    ),
  );
  return served.isEmpty
    ? { ports: PortSet.of(USUAL_PORTS[kind]), blank: String(USUAL_PORTS[kind]) }
    : { ports: served };
}

function makePodsPeerSpec({ namespace, labels }: Pods): PeerSpec {
  const certain = toLabelMap(labels.all.filter(({ optional }) => !optional));
  const podSelector = Object.keys(certain).length > 0 ? makeSelectorSpec(certain) : undefined;
  return { namespaceSelector: makeNamespaceSpec(namespace), podSelector };
}
