/** The shortest words for exactly some of the ends of a comparison. */
import { ANY, isLiteral } from '../../manifests/placeholders';
import { ELSEWHERE, EVERY_ADDRESS, imaginePod } from '../../reachability/witnesses';
import { groupBy, isDefined, minBy, unique } from '../../util/collections';
import { findGroup, findNamespace, type ComparedEnd } from './ends';
import { joinPhrases, phrase, printPhrase, type Phrase } from './phrase';

/** The fewest ends that are summed up. Two names say more than "every workload" does, and are no longer. */
const FEWEST_TO_SUM_UP = 3;

/**
 * Whether a statement also holds for the pods of a namespace that no end stands for, except those like `exceptions`.
 */
export type EveryPodTest = (namespace: string, exceptions: readonly ComparedEnd[]) => boolean;

/** @param all Every end that could have been chosen. */
export function phraseEnds(
  chosen: readonly ComparedEnd[],
  all: readonly ComparedEnd[],
  holdsForEveryPod: EveryPodTest = () => false,
): Phrase {
  const isChosen = new Set(chosen);
  const byNamespace = groupBy(
    all.filter((end) => findHome(end) !== undefined),
    (end) => findHome(end) ?? '',
  );
  const whole = new Map(
    [...byNamespace].flatMap(([namespace, ends]) => {
      const exceptions = ends.filter((end) => !isChosen.has(end));
      const isCandidate = ends.some(isStranger) && exceptions.every(findGroup) && exceptions.length * 2 < ends.length;
      return isCandidate && holdsForEveryPod(namespace, exceptions) ? [[namespace, exceptions] as const] : [];
    }),
  );
  const nameOneByOne = (ends: readonly ComparedEnd[]): Phrase[] => [
    ...nameStrangers(ends.filter(isStranger), all.filter(isStranger)),
    ...ends.filter((end) => !findGroup(end) && !isStranger(end)).map(({ id }) => nameEnd(id)),
    ...nameWorkloads(ends.filter(findGroup), all.filter(findGroup)),
  ];
  const pods = chosen.filter((end) => findHome(end) !== undefined);
  const addresses = chosen.filter((end) => findHome(end) === undefined).map(({ id }) => nameEnd(id));
  if (whole.size === 0) return joinPhrases([...addresses, ...nameOneByOne(pods)]);
  const every =
    whole.size === byNamespace.size
      ? ['every pod']
      : phrase`every pod in ${nameSomeNamespaces([...whole.keys()], [...byNamespace.keys()])}`;
  const summed = [
    addExceptions(every, nameGroups([...whole.values()].flat(), all)),
    ...nameOneByOne(pods.filter((end) => !whole.has(findHome(end) ?? ''))),
  ];
  return joinPhrases([...addresses, ...pickShortest(summed, nameOneByOne(pods))]);
}

export function nameEnd(id: string): Phrase {
  if (id === `ip:${EVERY_ADDRESS}`) return ['outside addresses'];
  const [, namespace, labels, traits] = /^pod:([^:]+)(?::(.*?))?(?::([^:]*=[^:]*))?$/s.exec(id) ?? [];
  if (namespace === undefined) return phrase`${id}`;
  const where = traits === undefined ? nameNamespaces([namespace]) : phrase`a namespace with ${traits}`;
  return !labels ? phrase`strangers in ${where}` : phrase`pods with ${labels} in ${where}`;
}

export function isStranger(end: ComparedEnd): boolean {
  const namespace = findHome(end);
  return namespace !== undefined && end.id.startsWith('pod:') && end.id === imaginePod(namespace).id;
}

/** The id of a pod group without its role. */
export function getOwnerId(end: ComparedEnd): string {
  const role = findGroup(end)?.role;
  return role !== undefined && end.id.endsWith(`/${role}`) ? end.id.slice(0, -role.length - 1) : end.id;
}

export function findHome({ before, after }: ComparedEnd): string | undefined {
  return findNamespace(after[0] ?? before[0]);
}

function addExceptions(every: Phrase, exceptions: readonly Phrase[]): Phrase {
  return exceptions.length === 0 ? every : phrase`${every} (except ${joinPhrases(exceptions)})`;
}

function nameStrangers(chosen: readonly ComparedEnd[], all: readonly ComparedEnd[]): Phrase[] {
  const [ours = [], every = []] = [chosen, all].map((ends) => ends.map(findHome).filter(isDefined));
  return ours.length === 0 ? [] : [phrase`strangers in ${nameSomeNamespaces(ours, every)}`];
}

function nameSomeNamespaces(chosen: readonly string[], all: readonly string[]): Phrase {
  const isChosen = new Set(chosen);
  if (!isChosen.has(ELSEWHERE)) return nameNamespaces(chosen);
  const others = all.filter((namespace) => !isChosen.has(namespace));
  return joinPhrases(
    pickShortest(
      [nameNamespaces(chosen)],
      [others.length > 0 ? phrase`any namespace but ${nameNamespaces(others)}` : ['any namespace']],
    ),
  );
}

/** Names namespaces. Several go in brackets, which keeps them apart from the list that they stand in. */
function nameNamespaces(namespaces: readonly string[]): Phrase {
  const names = namespaces.map((each) =>
    each === ELSEWHERE ? ['another namespace'] : phrase`${each === ANY ? '*' : each}`,
  );
  return names.length > 1 ? phrase`[${joinPhrases(names)}]` : joinPhrases(names);
}

function nameWorkloads(chosen: readonly ComparedEnd[], all: readonly ComparedEnd[]): Phrase[] {
  const peers = groupBy(all, findHome);
  const byNamespace = [...groupBy(chosen, findHome)].flatMap(([namespace = '', ends]) => {
    const among = peers.get(namespace) ?? [];
    const names = nameGroups(ends, among);
    return isLiteral(namespace) ? summariseEnds(ends, among, phrase`every workload in ${namespace}`, names) : names;
  });
  return unique(chosen.map(findHome)).length > 1
    ? summariseEnds(chosen, all, ['every workload'], byNamespace)
    : byNamespace;
}

function summariseEnds(
  chosen: readonly ComparedEnd[],
  all: readonly ComparedEnd[],
  every: Phrase,
  oneByOne: Phrase[],
): Phrase[] {
  if (chosen.length < FEWEST_TO_SUM_UP || unique(chosen.map(getOwnerId)).length === 1) return oneByOne;
  const isChosen = new Set(chosen);
  const others = nameGroups(
    all.filter((end) => !isChosen.has(end)),
    all,
  );
  return pickShortest(oneByOne, [addExceptions(every, others)]);
}

/** Names groups as a shell would: `ml/RayCluster/demo/*` for all its roles, and `ml/Job/{a,b,c}`. */
function nameGroups(chosen: readonly ComparedEnd[], all: readonly ComparedEnd[]): Phrase[] {
  const siblings = groupBy(all, getOwnerId);
  const names = [...groupBy(chosen, getOwnerId)].flatMap(([owner, ends]) =>
    ends.length > 1 && ends.length === siblings.get(owner)?.length ? `${owner}/*` : ends.map(({ id }) => id),
  );
  return [...groupBy(names, (name) => name.split('/', 2).join('/'))].flatMap(([kind, same]) =>
    same.length < FEWEST_TO_SUM_UP
      ? same.map((name) => phrase`${name}`)
      : [phrase`${`${kind}/{${same.map((name) => name.slice(kind.length + 1)).join()}}`}`],
  );
}

function pickShortest(...choices: readonly Phrase[][]): Phrase[] {
  return minBy(choices, (items) => printPhrase(joinPhrases(items)).length) ?? [];
}
