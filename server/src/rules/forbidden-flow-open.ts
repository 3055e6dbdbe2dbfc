/** Says how a promise is broken. `analysis/promises` asks for these reports, since they are about no one resource. */
import type { Note, Report } from '../checking/rule';
import type { Ban } from '../config/intent';
import { describeLabels, NAMESPACE_NAME_LABEL, toLabelMap } from '../kubernetes/labels';
import { PROTOCOLS, type PortSet } from '../kubernetes/ports';
import type { Doubt } from '../manifests/doubt';
import { isLiteral } from '../manifests/placeholders';
import { getIdentity, getNameSpan } from '../manifests/resource';
import { toVisibleSpan } from '../manifests/source-file';
import { describeBan, findConflicts, locateBan } from '../model/conflicts';
import { isPodGroup, type Endpoint, type Pods } from '../model/endpoints';
import { describeEnd, matchEnd, resolveEnds } from '../model/ends';
import { describeEndpoint, type Flow } from '../model/flows';
import type { Model } from '../model/model';
import { describePolicy } from '../policy/policy';
import { judgePorts } from '../reachability/access';
import { decideGate } from '../reachability/decide';
import { listGates } from '../reachability/evaluate';
import type { Breach } from '../reachability/proof/breaches';
import { uniqueBy } from '../util/collections';
import { capitalise } from '../util/words';

/** The port to show as an example, where all are open. */
const EXAMPLE_PORT = 80;

export interface Setting {
  readonly model: Model;
  /** The environment's name, if there are others. */
  readonly environment: string | undefined;
  /** Whether a finding in a file would be shown. Otherwise it goes to the promise. */
  readonly isShown: (path: string) => boolean;
}

export function reportBreaches(ban: Ban, found: readonly Breach[], setting: Setting): Report[] {
  const breaches = found.map((breach) => doubtUnnamedNamespace(breach, setting.model));
  const unproved = breaches
    .filter(({ isSure }) => !isSure)
    .map((breach) => reportUnproved(ban, explainDoubt(ban, breach, setting.model), breach));
  return [
    ...breaches.filter(({ isSure }) => isSure).map((breach) => reportBroken(ban, breach, setting)),
    ...uniqueBy(unproved, ({ about }) => about),
  ];
}

export function reportUnproved(ban: Ban, { cause, remedy, at }: Doubt, breach?: Breach): Report {
  const example = breach ? `: ${describeConnection(breach, 'may')}` : '';
  const rule = breach?.rule && breach.policy && { at: breach.rule.field.span, policy: breach.policy };
  return {
    severity: 'error',
    message: `${capitalise(describeBan(ban))} cannot be proved${example}. ${cause} ${remedy}`,
    at: locateBan(ban),
    about: `${identifyBan(ban)} unproved ${cause}`,
    promise: { ban, witness: breach },
    related: [
      ...(at ? [{ at, message: cause }] : []),
      ...(rule ? [{ at: rule.at, message: `${capitalise(describePolicy(rule.policy))} may let it through.` }] : []),
    ],
  };
}

/** Puts a breach in doubt if its namespace's name is a template, and so may be one that a policy isolates. */
function doubtUnnamedNamespace(breach: Breach, model: Model): Breach {
  const guarded = breach.direction === 'ingress' ? breach.to : breach.from;
  if (!breach.isSure || breach.policy || guarded.kind !== 'pods' || isLiteral(guarded.namespace)) return breach;
  if (!model.listAllPolicies().some((policy) => policy[breach.direction]?.isolates)) return breach;
  return { ...breach, isSure: false, doubts: [doubtPlace(guarded, model)] };
}

function reportBroken(ban: Ban, breach: Breach, { model, environment, isShown }: Setting): Report {
  const { from, to, ports, policy, rule, direction } = breach;
  const guarded = direction === 'ingress' ? to : from;
  const namespace = guarded.kind === 'pods' ? guarded.namespace : '';
  const manifest = isPodGroup(guarded)
    ? guarded.resource
    : model.objects.resolve(undefined, 'Namespace', '', namespace);
  const cause = policy
    ? `${capitalise(describePolicy(policy))} lets it through.`
    : `No policy isolates ${describeWitness(guarded)} for ${direction}.`;
  const culprit = rule?.field.span ?? (manifest && getNameSpan(manifest));
  const need = findNeedBehind(ban, breach, model);
  const conflict = need
    ? ` The promise conflicts with a need: ${describeEndpoint(need.from)} must reach ${describeEndpoint(need.to)}.`
    : '';
  const related: Note[] = [
    { at: locateBan(ban), message: 'The promise is made here.' },
    ...(culprit ? [{ at: culprit, message: cause }] : []),
    ...(need ? [{ at: need.evidence, message: need.need.reason }] : []),
  ];
  const subject = policy ? getIdentity(policy.resource) : isPodGroup(guarded) ? guarded.id : namespace;
  return {
    severity: 'error',
    message: `${capitalise(describeBan(ban))} is broken: ${describeConnection(breach, 'can')}. ${cause}${conflict}${suggestCommand(breach, environment)}`,
    at: culprit && isShown(toVisibleSpan(culprit).file.path) ? culprit : locateBan(ban),
    about: `${identifyBan(ban)} ${subject} ${direction} ${String(ports)}`,
    promise: { ban, witness: breach },
    related,
  };
}

/** A text that identifies a promise, and stays the same when the entry moves or gets another reason. */
function identifyBan({ from, to, ports, protocol, acrossNamespaces }: Ban): string {
  return [describeEnd(from), 'to', describeEnd(to), protocol, ports, acrossNamespaces && 'across']
    .filter(Boolean)
    .join(' ');
}

function describeConnection({ from, to, ports }: Breach, verb: 'can' | 'may'): string {
  return `${describeWitness(from)} ${verb} reach ${describeWitness(to)} on ${String(ports)}`;
}

function describeWitness(end: Endpoint): string {
  if (end.kind === 'address' || isPodGroup(end)) return describeEndpoint(end).replace(/^(ip|host):/, '');
  const [, , , spelt, account] = end.id.split(':');
  const labels = describeLabels(toLabelMap(end.labels.all));
  const traits = spelt ? end.namespaceLabels?.all.filter(({ key }) => key !== NAMESPACE_NAME_LABEL) : undefined;
  return [
    labels === '' ? 'a pod' : `a pod with ${labels}`,
    account && end.accountLabels?.all.length && `whose service account has ${account.replace('@', '')}`,
    isLiteral(end.namespace) ? `in namespace "${end.namespace}"` : 'in a namespace that is not known',
    traits?.length && `(${describeLabels(toLabelMap(traits))})`,
  ]
    .filter(Boolean)
    .join(' ');
}

function suggestCommand({ from, to, ports }: Breach, environment: string | undefined): string {
  const isNamed = (end: Endpoint): boolean => isLiteral(end.id) && !end.id.includes(' ');
  if (!isNamed(from) || !isNamed(to)) return '';
  const where =
    environment === undefined
      ? ''
      : ` --environment ${/^[\w./-]+$/.test(environment) ? environment : JSON.stringify(environment)}`;
  return ` Confirm it with \`jobnet reach --from ${from.id} --to ${to.id} ${pickPort(ports)}${where}\`.`;
}

function pickPort(ports: PortSet): string {
  const protocol = PROTOCOLS.find((each) => ports.ranges(each).length > 0) ?? 'TCP';
  const port = ports.has(EXAMPLE_PORT, protocol) ? EXAMPLE_PORT : (ports.ranges(protocol)[0]?.[0] ?? EXAMPLE_PORT);
  return `--port ${port}${protocol === 'TCP' ? '' : ` --protocol ${protocol}`}`;
}

/** A needed flow that the promise forbids, and that passes the same way. */
function findNeedBehind(ban: Ban, { from, to, rule, direction }: Breach, model: Model): Flow | undefined {
  const guarded = direction === 'ingress' ? to : from;
  if (guarded.kind === 'address') return undefined;
  const passesAlike = (flow: Flow): boolean =>
    listGates(model, flow.from, flow.to, direction, flow.host)
      .filter(({ subject }) => subject.namespace === guarded.namespace)
      .map(decideGate)
      .some(
        ({ access, steps }) =>
          judgePorts(access, flow.ports) === 'allowed' && (!rule || steps.some((step) => step.rule === rule)),
      );
  return model
    .listPodsIn(guarded.namespace)
    .flatMap(({ resource }) => model.listFlowsAt(resource))
    .find((flow) => !flow.need.isInferred && findConflicts(flow, model).includes(ban) && passesAlike(flow));
}

function explainDoubt(ban: Ban, { from, to, rule, doubts: [first] }: Breach, model: Model): Doubt {
  const isByName = rule?.peers.some(({ kind, field }) => kind === 'domains' && field.span.start === first?.at?.start);
  if (first && isByName)
    return { ...first, remedy: 'Give the addresses of those domains under destinations in .jobnet.yaml.' };
  if (first) return first;
  const ends = resolveEnds(ban, model.config);
  const unsure = [from, to].find((end, at) => matchEnd(at === 0 ? ends.from : ends.to, end, model.objects) !== 'yes');
  if (unsure?.kind === 'pods') return doubtPlace(unsure, model);
  return {
    cause: `The files do not show the addresses of ${describeWitness(unsure ?? (to.kind === 'address' ? to : from))}.`,
    remedy: 'Give them under destinations in .jobnet.yaml.',
  };
}

function doubtPlace({ namespace, namespaceLabels }: Pods, model: Model): Doubt {
  const owner = model.listPodsIn(namespace)[0]?.resource ?? model.listPoliciesIn(namespace)[0]?.resource;
  const at = owner && getNameSpan(owner);
  if (!isLiteral(namespace)) {
    const remedy = "Write it out, or give the release's namespace under environments in .jobnet.yaml.";
    return { cause: 'The namespace of some pods is not known.', remedy, at };
  }
  return namespaceLabels?.open
    ? {
        cause: `No file shows the labels of namespace "${namespace}".`,
        remedy: 'Add its manifest, or list them under cluster.namespaces in .jobnet.yaml.',
        at,
      }
    : { cause: `A label of namespace "${namespace}" is a template.`, remedy: 'Write it out.', at };
}
