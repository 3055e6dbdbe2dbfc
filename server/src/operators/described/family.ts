/** What any job of a described kind needs, read from the description as if no field of the job were set. */
import { API_SERVER, OPERATOR } from '../../config/operator-checks';
import type { Description, FlowDescription } from '../../config/operators';
import type { LabelMap } from '../../kubernetes/labels';
import { PortSet } from '../../kubernetes/ports';
import { composeField, type JsonWithFields } from '../../manifests/compose';
import { ANY, isLiteral } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { isKnown } from '../../manifests/unknown';
import type { Listening } from '../../model/endpoints';
import { assumeNeed, type Demand } from '../../model/flows';
import type { Model } from '../../model/model';
import { computeApiServerPorts, getApiServer } from '../../model/platform';
import { unique } from '../../util/collections';
import { makeFamilyPods, type FamilyMembers, type JobFamily } from '../generation';
import { listOperatorPods } from '../operator-pods';
import type { SystemIdentity } from '../system';
import { Bindings } from './bindings';
import { decideConditional } from './conditions';
import { listNeededPorts, makeNeed } from './flows';
import { filterLabels, listGroupServers, listOwnerKeys, type DescribedGroup } from './pods';

/** Labels that other software reads or sets, and that say nothing about the kind. */
const BORROWED_LABEL = /^(apps|statefulset)\.kubernetes\.io\/|istio\.io\//;
const AMONG_PODS = assumeNeed('job', 'The pods of such a job talk to each other, on ports that each job may choose.');

export interface FamilyOptions extends Partial<Pick<JobFamily, 'kind' | 'noun'>> {
  /** More kinds whose pods have the same labels. */
  readonly alsoFor?: readonly string[];
  /** The specs of the jobs to imagine, if a setting changes the labels. The default is one empty spec. */
  readonly specs?: readonly JsonWithFields[];
  /** More descriptions of the kind, if several operators serve it. */
  readonly others?: readonly Description[];
  readonly caveat?: string;
}

/** The family of a described kind. Empty if its pods share no label. A system that is code passes an outline. */
export function defineFamilies(
  system: SystemIdentity,
  description: Description,
  options: FamilyOptions = {},
): JobFamily[] {
  const [ownKind = ''] = description.kind.split('.');
  const { kind = ownKind, noun = ownKind, alsoFor = [], specs = [{}], others = [], caveat = [] } = options;
  if (Object.keys(getSharedLabels(description, imagineJob('', {}))).length === 0) return [];
  const membersIn = (namespace: string, model: Model): FamilyMembers => {
    const all = [description, ...others].flatMap((each) =>
      specs.map((spec) => listGroups(system, each, noun, imagineJob(namespace, spec), model)),
    );
    return {
      pods: all.flatMap(({ pods }) => pods),
      demands: all.flatMap(({ demands }) => demands),
      caveats: unique([...all.flatMap(({ caveats }) => caveats), caveat].flat()),
    };
  };
  return [{ kind, noun, types: [description.kind, ...alsoFor], in: membersIn }];
}

function imagineJob(namespace: string, spec: JsonWithFields): Bindings {
  const file = { path: '', text: '' };
  const root = composeField({ metadata: { name: ANY }, spec }, { file, start: 0, end: 0 });
  const type = { group: '', version: '', kind: '' };
  const resource: Resource = { ...type, name: ANY, namespace, root, file, provenance: 'file', incomplete: false };
  return new Bindings(resource);
}

/** The labels that identify a job, with any value, and those that are the same for all jobs. */
function getSharedLabels(description: Description, bindings: Bindings): LabelMap {
  const { labels: texts = {} } = description;
  const owner = listOwnerKeys(description);
  const all = filterLabels(bindings.labels(texts), (key) => !BORROWED_LABEL.test(key));
  const telling = filterLabels(all, (key) => owner.includes(key) || !texts[key]?.includes('$('));
  const chosen = Object.entries(Object.keys(telling).length > 0 ? telling : all);
  const isFixed = (key: string, value: string): boolean => isLiteral(value) && key in telling;
  return Object.fromEntries(chosen.map(([key, value]) => [key, isFixed(key, value) ? value : ANY]));
}

function listGroups(
  system: SystemIdentity,
  description: Description,
  noun: string,
  bindings: Bindings,
  model: Model,
): FamilyMembers {
  const { namespace } = bindings.resource;
  const { pods, flows = [], traffic = [] } = description;
  const shared = getSharedLabels(description, bindings);
  const roles = Object.entries(pods).map(([key, entry]) => {
    const role = entry.each === undefined ? (bindings.with({ role: key }).text(entry.role ?? key) ?? key) : ANY;
    const own = bindings.with({ role });
    const texts = { ...description.labels, ...entry.labels };
    // A label that follows a field of the job would leave out the jobs that set it.
    const isOfRole = (name: string, value: string): boolean =>
      isLiteral(value) && !(name in shared) && !BORROWED_LABEL.test(name) && !/\$\((?!role\))/.test(texts[name] ?? '');
    return {
      key,
      bindings: own,
      labels: filterLabels(own.labels(texts), isOfRole),
      listeners: listGroupServers(entry, own).filter(isKnown),
    };
  });
  const unlabelled = roles.filter(({ labels }) => Object.keys(labels).length === 0);
  const all = makeFamilyPods(
    `the pods of any ${noun}`,
    namespace,
    shared,
    unlabelled.flatMap(({ listeners }) => listeners),
  );
  const members = roles.map((role): DescribedGroup<Listening> => {
    const { key, labels, listeners } = role;
    const id = `the ${key} pods of any ${noun}`;
    const group = unlabelled.includes(role) ? all : makeFamilyPods(id, namespace, { ...shared, ...labels }, listeners);
    return { key, bindings: role.bindings, group };
  });
  const talk = traffic.length > 0 || flows.some(({ from, to }) => isAmong(from, members) && isAmong(to, members));
  return {
    pods: unique([all, ...members.map(({ group }) => group)]),
    demands: [
      ...(talk ? [{ from: all, to: all, ports: PortSet.ALL_TCP, need: AMONG_PODS }] : []),
      ...flows.flatMap((flow) => listOutsideDemands(system, flow, members, model)),
    ],
    caveats: [
      ...(Object.entries(shared).every(([key, value]) => value === ANY && !key.includes('/'))
        ? [`They select every pod with the label ${Object.keys(shared).join(' and ')}, whatever made it.`]
        : []),
      'They assume the usual ports and settings. What another setting needs gets a rule only if a job in the workspace shows it.',
    ],
  };
}

function listOutsideDemands(
  system: SystemIdentity,
  flow: FlowDescription,
  members: readonly DescribedGroup<Listening>[],
  model: Model,
): Demand[] {
  const { reason } = makeNeed(system, flow);
  const named = (names: FlowDescription['to']): DescribedGroup<Listening>[] =>
    members.filter((member) => isAmong(names, [member]) && decideConditional(flow, member.bindings) === true);
  const callers = [flow.to].flat().includes(API_SERVER) ? named(flow.from) : [];
  const operators = [flow.from].flat().includes(OPERATOR) ? listOperatorPods(system, undefined, model) : [];
  const api = {
    to: getApiServer(model.config),
    ports: computeApiServerPorts(model.config),
    need: assumeNeed('api-server', reason),
  };
  return [
    ...callers.map(({ group }) => ({ from: group, ...api })),
    ...named(flow.to).flatMap(({ bindings, group: to }) =>
      listNeededPorts(flow, bindings).flatMap(({ ports }) =>
        operators.map((from) => ({ from, to, ports, need: assumeNeed('operator', reason) })),
      ),
    ),
  ];
}

/**
 * Whether some names refer to any of the groups. The roles of an `each` are not known, so `a/role` means all of `a`.
 */
function isAmong(names: FlowDescription['to'], members: readonly DescribedGroup<Listening>[]): boolean {
  return [names].flat().some((name) => members.some(({ key }) => name === key || name.startsWith(`${key}/`)));
}
