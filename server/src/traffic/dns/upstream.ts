/** Cluster DNS has to ask resolvers outside the cluster for every name that is not its own. */
import { toLabelMap } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { isPositive, makeSelector } from '../../kubernetes/selector';
import type { Span } from '../../manifests/source-file';
import type { PodGroup, Pods } from '../../model/endpoints';
import type { Flow, Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET, listDnsServers, NODE_LOCAL_DNS, UPSTREAM_RESOLVERS } from '../../model/platform';
import { listAllowingRules, type Policy } from '../../policy/policy';
import { gather } from '../../util/collections';
import { isJob, isRedirected, predictContainerDownloads } from '../downloads/downloads';
import { listNamedHosts } from '../hosts/named-hosts';

const LOOKUP = PortSet.of(53, 'UDP');
const NEED: Need = {
  kind: 'dns',
  severity: 'warning',
  reason: 'Cluster DNS asks upstream resolvers for outside names.',
  consequence: 'no outside name resolves',
};

/** A name that is outside the cluster: its ending is unlikely to be the namespace in `service.namespace`. */
const OUTSIDE_NAME = /\.(com|net|org|io|edu|gov|co|example|internal)$/;

/** The flow from cluster DNS to its resolvers, if a job needs an outside name and a policy limits that DNS's egress. */
export function predictUpstreamFlows(job: PodGroup, model: Model): Flow[] {
  if (!isJob(job, model)) return [];
  const [first, ...others] = findGuardedServers(job, model);
  const evidence = first && findOutsideName(job, model);
  if (!first || !evidence) return [];
  const alternatives = others.map((from) => ({ from }));
  return [
    { from: first, to: UPSTREAM_RESOLVERS, ports: LOOKUP, need: NEED, resource: job.resource, evidence, alternatives },
  ];
}

/**
 * The pods that may be cluster DNS. Empty if no policy limits one of them, or if the files cannot tell which they are.
 */
function findGuardedServers(job: PodGroup, model: Model): readonly Pods[] {
  const known = listDnsServers(model.config);
  const standIns = gather(known, ({ endpoint }) => (endpoint.kind === 'pods' ? [endpoint] : []));
  const guardsOf = (pods: Pods): Policy[] => model.listPoliciesOn(pods).filter(({ egress }) => egress);
  if (standIns.every((pods) => guardsOf(pods).length === 0)) return [];
  const findWritten = (namespace: string, labels: Readonly<Record<string, string>>): PodGroup[] =>
    model
      .selectPods({ resource: job.resource, podSelector: makeSelector(labels, job.template), scope: namespace })
      .filter((group) => group.namespace === namespace && !group.labels.open);
  // NodeLocal DNS asks the resolvers itself, from the host network.
  if (findWritten(NODE_LOCAL_DNS.namespace, NODE_LOCAL_DNS.labels).length > 0) return [];
  const written = standIns.flatMap(({ namespace, labels }) =>
    findWritten(namespace, toLabelMap(labels.all.filter(({ optional }) => !optional))),
  );
  if (written.length === 0 && namesOtherServer(standIns, model)) return [];
  const servers = written.length > 0 ? written : chooseStandIns(standIns, model);
  const isGuarded = (pods: Pods): boolean => guardsOf(pods).length > 0 && !guardsOf(pods).some(namesResolver);
  return servers.every(isGuarded) ? servers : [];
}

/**
 * The likely DNS stand-ins: those that a policy singles out, else those in a namespace with policies, else the usual.
 */
function chooseStandIns(standIns: readonly Pods[], model: Model): readonly Pods[] {
  const selectedBy = (isEvidence: (policy: Policy) => boolean): Pods[] =>
    standIns.filter((pods) =>
      model.listPoliciesOn(pods).some((policy) => isEvidence(policy) && model.governs(policy, pods) === 'yes'),
    );
  return (
    [
      selectedBy(({ subject }) => subject.podSelector.requirements.some(isPositive)),
      selectedBy(({ subject }) => typeof subject.scope === 'string'),
    ].find(({ length }) => length > 0) ?? standIns.filter(({ namespace }) => namespace === standIns[0]?.namespace)
  );
}

/**
 * Whether a policy selects DNS pods by labels that JobNet does not know, so that the stand-ins are not this cluster's.
 */
function namesOtherServer(standIns: readonly Pods[], model: Model): boolean {
  return model
    .listAllPolicies()
    .some(
      (policy) =>
        policy.subject.podSelector.requirements.some(({ values }) => /(core|kube)-?dns/i.test(values.join())) &&
        standIns.every((pods) => model.governs(policy, pods) === 'no'),
    );
}

/**
 * Whether a policy opens addresses for lookups. No file shows the resolvers, so those addresses are taken to be theirs.
 */
function namesResolver(policy: Policy): boolean {
  return listAllowingRules(policy, 'egress').some(
    ({ peers, ports }) =>
      peers.some(({ kind }) => kind === 'addresses') &&
      (ports.length === 0 || ports.some(({ numbers }) => numbers.overlaps(LOOKUP))),
  );
}

/** The text that names an outside host. Undefined behind a proxy, where the pods look up no outside name themselves. */
function findOutsideName(job: PodGroup, model: Model): Span | undefined {
  if (isRedirected(job, '', model)) return undefined;
  const named = listNamedHosts(job, model.objects).find(({ host }) => OUTSIDE_NAME.test(host));
  return named?.field.span ?? predictContainerDownloads(job, model).find(({ to }) => to === INTERNET)?.evidence;
}
