/** The generators that ask a running system. */
import { readSelector, type Requirement } from '../../../kubernetes/selector';
import type { Field } from '../../../manifests/field';
import type { MapNode } from '../../../manifests/nodes';
import { ANY, makePlaceholder } from '../../../manifests/placeholders';
import type { BuildFailure } from '../../../rendering/failure';
import { ANY_DESTINATION } from '../destination';
import { deriveParameters } from './parameters';
import { GENERATE_THEM, type Templating } from './templating';

const NEEDS = new Map(
  Object.entries({
    clusters: 'the clusters that a running Argo CD knows',
    clusterDecisionResource: 'a resource in a live cluster',
    scmProvider: 'the repositories of a live git host',
    pullRequest: 'the pull requests of a live git host',
    plugin: 'the answer of a running plugin',
  }),
);

/** The failure for a generator that needs a running system. Undefined for one that the files decide. */
export function describeLiveGenerator({ key, keySpan }: Field): BuildFailure | undefined {
  const need = NEEDS.get(key);
  if (need === undefined) return undefined;
  const cause = `the "${key}" generator of an ApplicationSet needs ${need}`;
  return { at: keySpan, cause, kind: 'unsupported', remedy: GENERATE_THEM };
}

/** The parameters that hold for every cluster that a `clusters` generator finds. Equal selectors give equal names. */
export function describeClusters(clusters: Field, templating: Templating): MapNode {
  const selector = readSelector(clusters.get('selector'));
  const terms = selector.requirements.map(nameRequirement).sort();
  const name = terms.length > 0 ? makePlaceholder(`clusters ${terms.join(' ')}`) : ANY_DESTINATION;
  const known = selector.requirements.flatMap(({ key, operator, values: [value, ...others] }) =>
    operator === 'In' && value !== undefined && others.length === 0 ? [[key, value] as const] : [],
  );
  const metadata = { labels: { ...Object.fromEntries(known), [ANY]: ANY }, annotations: { [ANY]: ANY } };
  return deriveParameters(
    { name, nameNormalized: name, server: name, project: ANY, metadata },
    clusters.span,
    templating,
  );
}

/** Words for a requirement in the name of an environment. The key loses its prefix, for brevity. */
function nameRequirement({ key, operator, values }: Requirement): string {
  return [key.replace(/^.*\//, ''), ...(operator === 'In' ? [] : [operator?.toLowerCase()]), ...values].join(' ');
}
