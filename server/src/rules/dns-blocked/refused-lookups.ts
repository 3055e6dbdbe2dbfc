/** A filter of lookups that refuses a name which its pods need. */
import { makeProxyEdits } from '../../checking/blocked-flows/unseen-lookups';
import type { Report } from '../../checking/rule';
import { some, type Truth } from '../../kubernetes/truth';
import { isLiteral } from '../../manifests/placeholders';
import { isPodGroup, type PodGroup } from '../../model/endpoints';
import { describeEndpoint, listWays, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET } from '../../model/platform';
import type { Service } from '../../model/services';
import { describePolicy, listAllowingRules, type Policy } from '../../policy/policy';
import { judgeFlow } from '../../reachability/blockades';
import {
  doubtFilter,
  findLookupFilters,
  letsThrough,
  listPatterns,
  type LookupFilter,
} from '../../reachability/lookup-filters';
import { minBy } from '../../util/collections';

const USUAL_DOMAIN = 'cluster.local';
/** The end of a pattern that may be meant as the domain of the cluster. */
const OWN_DOMAIN = /(?:^|\.)svc\.([^*]+?)\.?$|\*\.([^*]*(?:cluster|k8s|local)[^*]*?)\.?$/i;
const IN_CLUSTER = /(^|\.)svc\.|cluster\.local\.?$/i;

interface RefusedLookup {
  readonly flow: Flow;
  /** The refused name, as a sentence gives it. */
  readonly name: string;
  /** What the files do not show, as a clause, if the name may yet pass. */
  readonly unless?: string | undefined;
}

export function findRefusedLookups(policies: readonly Policy[], model: Model): Report[] {
  return policies
    .filter((policy) => listAllowingRules(policy, 'egress').some(({ lookups }) => lookups))
    .flatMap((policy) => model.selectPods(policy.subject).flatMap((group) => checkGroup(policy, group, model)));
}

function checkGroup(policy: Policy, group: PodGroup, model: Model): Report[] {
  const flows = model.listFlowsAt(group.resource).filter(({ from }) => from === group);
  const lookup = flows.find(({ need }) => need.kind === 'dns');
  return (lookup ? findLookupFilters(model, lookup) : []).flatMap((filter) => {
    // Of several filters on the same pods, the first stands for all.
    const first = filter.openings.find(({ rule, isSure }) => isSure && rule.lookups);
    if (first?.policy !== policy || letsThrough(filter, undefined) === 'yes') return [];
    const refusals = flows.flatMap((flow) =>
      flow.to === INTERNET ? listRefusedDownloadLookups(filter, flow) : listRefusedServiceLookups(filter, flow, group),
    );
    const worst = minBy(refusals, ({ flow, unless }) => (unless ? 2 : Number(flow.need.severity !== 'error')));
    if (!worst) return [];
    const { flow, name, unless } = worst;
    const [who, verb] = [describeEndpoint(group), unless ? 'may not let' : 'do not let'];
    const isTooShallow = listPatterns(filter).some(
      ({ text }) => text.startsWith('*.') && name.endsWith(text.slice(1).replace(/\.$/, '')),
    );
    const hint = isTooShallow && !unless ? ' In a pattern, * does not cross a dot.' : '';
    const harm = unless ? '' : `, so ${flow.need.consequence}`;
    return {
      severity: flow.need.severity,
      message: `The DNS rules of ${describePolicy(policy)} ${verb} ${who} look up ${name}${harm}.${hint}`,
      at: first.rule.portsAt.keySpan,
      related: [{ at: flow.evidence, message: flow.need.reason }],
      doubts: unless ? [doubtFilter(policy, first.rule, unless, 'Check the lookup in a cluster.')] : [],
      fixes: () =>
        makeProxyEdits(filter.gate, policy).map((edits) => ({ title: 'Let the DNS proxy look up every name', edits })),
    };
  });
}

function listRefusedDownloadLookups(filter: LookupFilter, flow: Flow): RefusedLookup[] {
  const passes = some(listWays(flow), ({ host }) => letsThrough(filter, host));
  if (passes === 'yes' || /^[\d.]+$/.test(flow.host ?? '')) return [];
  // A download that is blocked or in doubt anyway has a finding or a gap of its own.
  const { blockades, doubts } = judgeFlow(filter.gate.model, flow);
  if (blockades.length + doubts.length > 0) return [];
  const name = flow.host ?? 'the host of a download';
  const admitsOnlyServices =
    !flow.alternatives &&
    filter.openings.every(({ rule }) => rule.lookups?.every(({ text }) => IN_CLUSTER.test(text)) === true);
  const unless = passes === 'no' || admitsOnlyServices ? undefined : `the files do not show whether ${name} passes`;
  return [{ flow, name, unless }];
}

function listRefusedServiceLookups(filter: LookupFilter, flow: Flow, group: PodGroup): RefusedLookup[] {
  const { model } = filter.gate;
  const { to, need, among } = flow;
  if (!isPodGroup(to) || !['job', 'client', 'service'].includes(need.kind)) return [];
  // The pods of a job find each other through a headless Service, or through one that their operator gives to a leader.
  const isUsed = (service: Service): boolean =>
    need.kind !== 'job' || service.headless || (service.derived && !model.listBackends(service).includes(group));
  const used = model.listServices(to).filter(isUsed);
  const [named] = used;
  if (!named || (to === group && need.kind === 'job' && !group.replicated)) return [];
  const services = among?.flatMap((peer) => model.listServices(peer)) ?? used;
  const passesIn = (domain: string): Truth => some(services, (service) => resolves(filter, service, domain));
  const passes = passesIn(USUAL_DOMAIN);
  if (passes === 'yes') return [];
  const isSpelledOut = isLiteral(named.name) && isLiteral(named.namespace);
  const name = isSpelledOut ? `${named.name}.${named.namespace}.svc.${USUAL_DOMAIN}` : 'the name of a Service';
  if (passes === 'unknown') return [{ flow, name, unless: `the files do not show whether ${name} passes` }];
  const domains = listPatterns(filter).flatMap(({ text }) => OWN_DOMAIN.exec(text)?.slice(1).join('') ?? []);
  const other = domains.find((domain) => passesIn(domain) !== 'no');
  return [{ flow, name, unless: other && `admits Services only if the domain of the cluster is ${other}` }];
}

/** Whether a Service's name passes a filter. For a headless one, any pod that a pattern names will do. */
function resolves(filter: LookupFilter, { name, namespace, headless }: Service, domain: string): Truth {
  // Where a name is not known, only a pattern that takes any name is sure to take it.
  const own = [name, namespace].map((part) => (isLiteral(part) ? part : 'any-name')).join('.');
  const pods = headless ? listPatterns(filter).map(({ text }) => text.replace(/\..*/, '').replaceAll('*', '0')) : [];
  const passes = some([own, ...pods.map((pod) => `${pod}.${own}`)], (each) =>
    letsThrough(filter, `${each}.svc.${domain}`),
  );
  return passes === 'no' && !(isLiteral(name) && isLiteral(namespace)) ? 'unknown' : passes;
}
