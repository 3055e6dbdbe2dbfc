/** What an edit does beyond clearing a finding: to connections, webhooks and Services, in every environment. */
import type { PodQuery } from '../../policy/policy';
import { groupBy, unique } from '../../util/collections';
import { formatList } from '../../util/words';
import type { Environment } from '../environment';
import type { Journal } from '../journal';
import { observeConnections } from './connections';
import { COST_KINDS, type Cost } from './cost';
import { readRevision } from './revision';
import { observeRoutes } from './routes';
import { observeWebhooks } from './webhooks';

interface LocatedCost extends Cost {
  readonly environment: string;
}

/**
 * Starts a comparison while an edit is in force. Call the result once the edit has been taken back: it returns a clause
 * for each kind of thing that the edit gives up, and none if the edit is safe.
 */
export function observeEffects(journals: ReadonlyMap<Environment, Journal>): () => string[] {
  const touched = [...journals].filter(([, { removed, added }]) => removed.size + added.size > 0);
  const isKnownElsewhere = (query: PodQuery): boolean =>
    touched.some(([{ model }]) => model.evidentlySelectsSome(query));
  const observations = touched.flatMap(([environment, journal]) => {
    const revision = readRevision(environment, journal);
    return [observeConnections(revision, isKnownElsewhere), observeWebhooks(revision), observeRoutes(revision)].map(
      (compare) => (): LocatedCost[] => compare().map((cost) => ({ ...cost, environment: environment.name })),
    );
  });
  return () => {
    const byKind = groupBy(
      observations.flatMap((compare) => compare()),
      ({ kind }) => kind,
    );
    return COST_KINDS.flatMap((kind) => describeCosts(byKind.get(kind) ?? [], touched.length));
  };
}

function describeCosts(costs: readonly LocatedCost[], environments: number): string[] {
  const [example] = costs;
  if (!example) return [];
  const same = costs.filter(({ text }) => text === example.text);
  const names = unique(same.map(({ environment }) => environment));
  const where = names.length < environments ? ` in ${formatList(names)}` : '';
  return [`${example.text}${where}${same.length < costs.length ? ', among others' : ''}`];
}
