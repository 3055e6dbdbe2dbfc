/** What the check found about each promise, for an overview. Nothing is proved again here. */
import type { Environment, RuleReport } from '../../../analysis/environment';
import type { Finding } from '../../../analysis/findings/finding';
import type { Workspace } from '../../../analysis/workspace';
import type { Ban } from '../../../config/intent';
import { describeLabels, toLabelMap } from '../../../kubernetes/labels';
import { describeBan, findConflicts, locateBan } from '../../../model/conflicts';
import { isPodGroup, type Endpoint, type PodGroup } from '../../../model/endpoints';
import type { Connection } from '../../../model/flows';
import type { Model } from '../../../model/model';
import { evaluateConnection } from '../../../reachability/evaluate';
import { capitalise } from '../../../util/words';
import { ANY_POD, makeAddressParty, makeAssumedParty, makeParty, type GraphParty, type Link } from '../links';
import { areNamedAlike } from '../regions';
import type { Locate } from '../remarks';
import type { PromiseView } from '../view';

const MOST_FINDINGS = 20;
const STATUSES: readonly PromiseView['status'][] = ['broken', 'unproved', 'kept'];

export interface PromiseReview {
  /** A promise is about the whole workspace, so its status is the same in every overview. */
  readonly promises: readonly PromiseView[];
  /** The connections in the region that break a promise, or may. */
  readonly breaches: readonly Link[];
}

export function reviewPromises(
  workspace: Workspace,
  environment: Environment,
  namespace: string | undefined,
  locate: Locate,
): PromiseReview {
  const { never = [] } = environment.model.config;
  if (never.length === 0) return { promises: [], breaches: [] };
  // A promise whose finding is ignored is broken all the same.
  const findings = [...workspace.listFindings(), ...workspace.listSuppressed().map(({ finding }) => finding)];
  return {
    promises: never
      .map((ban) => describePromise(ban, findings, workspace, locate))
      .sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status)),
    breaches: findings
      .flatMap(({ reports }) => reports.filter((each) => each.environment === environment))
      .flatMap((each) => linkWitness(each, namespace, environment.model)),
  };
}

function describePromise(ban: Ban, findings: readonly Finding[], workspace: Workspace, locate: Locate): PromiseView {
  const at = locateBan(ban);
  const isAbout = ({ report }: RuleReport): boolean => report.promise?.ban.field === ban.field;
  const isSure = ({ reports }: Finding): boolean => reports.some(({ report }) => report.promise?.witness?.isSure);
  const own = findings
    .filter(({ reports }) => reports.some(isAbout))
    .sort((a, b) => Number(isSure(b)) - Number(isSure(a)));
  const isUnjudged = workspace.isPartial || workspace.listFailures().some(({ path }) => path === at.file.path);
  return {
    text: capitalise(describeBan(ban)),
    place: locate(at),
    status: own.some(isSure) ? 'broken' : own.length > 0 || isUnjudged ? 'unproved' : 'kept',
    findings: own.slice(0, MOST_FINDINGS).map((finding) => ({ text: finding.message, place: locate(finding.at) })),
    findingCount: own.length,
  };
}

function linkWitness(
  { report: { promise, message, at } }: RuleReport,
  namespace: string | undefined,
  model: Model,
): Link[] {
  if (!promise?.witness) return [];
  const { ban, witness } = promise;
  const { ports, isSure } = witness;
  const isInside = (end: Endpoint): boolean => end.kind === 'pods' && areNamedAlike(end.namespace, namespace);
  if (namespace !== undefined && !isInside(witness.from) && !isInside(witness.to)) return [];
  const isBreach = ({ from, to }: Connection): boolean =>
    findConflicts({ from, to, ports }, model).includes(ban) && evaluateConnection(model, from, to).sure.covers(ports);
  // The witness is an imagined pod. Where real ones would do in its place, the arrow should end at those.
  const side = isInside(witness.to) ? 'to' : 'from';
  const real = isInside(witness[side])
    ? listLookalikes(witness[side], model)
        .map((group) => ({ ...witness, [side]: group }))
        .filter(isBreach)
    : [];
  return (real.length > 0 ? real : [witness]).map(({ from, to }) => ({
    from: makeWitnessParty(from),
    to: makeWitnessParty(to),
    state: isSure ? 'forbidden' : 'unknown',
    ports,
    flows: [],
    notes: [{ message, at }],
    explain: () => [],
  }));
}

/** The pod groups that have all the labels of an imagined pod. */
function listLookalikes(end: Endpoint, model: Model): PodGroup[] {
  if (end.kind === 'address' || isPodGroup(end)) return [];
  return model
    .listPodsIn(end.namespace)
    .filter(({ labels }) => end.labels.all.every(({ key, value }) => labels.get(key)?.value === value));
}

function makeWitnessParty(end: Endpoint): GraphParty {
  if (isPodGroup(end)) return makeParty(end);
  if (end.kind === 'address') return makeAddressParty(end.id.replace(/^(ip|host):/, ''));
  return makeAssumedParty(describeLabels(toLabelMap(end.labels.all)) || ANY_POD, end.namespace);
}
