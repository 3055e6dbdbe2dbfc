/** Which facts about the cluster the generated rules had to guess. */
import type { GeneratedScope } from '../../analysis/generation/run';
import { listProfilesFor } from '../../generate/generate';
import { Commented, type Value } from '../../manifests/edits/edit';
import type { Installation } from '../../model/endpoints';
import type { Demand } from '../../model/flows';
import type { Model } from '../../model/model';
import { getApiServer } from '../../model/platform';
import { DIRECTIONS, type Direction } from '../../policy/policy';
import { uniqueBy } from '../../util/collections';
import { formatList } from '../../util/words';
import type { MissingSetting } from './view';

export function findMissingSettings(generatedScope: GeneratedScope, model: Model): MissingSetting[] {
  const { config } = model;
  const flows = listFlowsWithRules(generatedScope, model);
  const ends = flows.flatMap(({ from, to }) => [from, to]);
  const standIns = ends.flatMap((end) => (end.kind === 'pods' ? (end.installation ?? []) : []));
  const operators = uniqueBy(standIns, ({ system }) => system).filter(
    ({ system }) => !config.peers?.operators?.[system],
  );
  const { id } = getApiServer(config);
  const needsAddresses = (direction: Direction): boolean =>
    !generatedScope.printer.namesParty('api-server', direction) &&
    flows.some(({ from, to }) => (direction === 'ingress' ? from : to).id === id);
  const lacksAddresses = DIRECTIONS.some(needsAddresses) && !config.cluster?.apiServer?.addresses;
  const isCaller = needsAddresses('ingress');
  return [
    ...operators.map(makeOperatorNamespaceQuestion),
    ...(lacksAddresses ? [makeApiServerQuestion(isCaller)] : []),
  ];
}

/** The demands that got a rule, as the rules' comments show. A flow gets none where its pods stay open. */
function listFlowsWithRules({ scope, policies, embedded }: GeneratedScope, model: Model): Demand[] {
  const comments = [...policies, embedded && 'value' in embedded ? embedded.value : null].flatMap(listCommentsIn);
  const { resource, demands } = scope;
  const ofProfiles = listProfilesFor(scope, model).flatMap(
    (profile) => (resource && profile.demands?.(resource, model)) ?? [],
  );
  return [...demands, ...ofProfiles].filter(({ need }) => comments.some((comment) => comment.includes(need.reason)));
}

function listCommentsIn(value: Value | undefined): string[] {
  if (value instanceof Commented) return [value.comment, ...listCommentsIn(value.value)];
  return typeof value === 'object' && value !== null
    ? Object.values<Value | undefined>(value).flatMap(listCommentsIn)
    : [];
}

function makeOperatorNamespaceQuestion({ system, name, namespaces }: Installation): MissingSetting {
  const usual = namespaces.length > 0 ? formatList(namespaces, 'or', namespaces.length) : "the job's own namespace";
  return {
    ...nameSetting('peers', 'operators', system, 'namespace'),
    type: 'namespace',
    question: `In which namespace does the ${name} operator run?`,
    hint: `"kubectl get deployments -A" shows it. Without an answer, JobNet assumes ${usual}.`,
  };
}

/** @param isCaller A rule admits the API server's own calls, which a wrong answer would shut out. */
function makeApiServerQuestion(isCaller: boolean): MissingSetting {
  const endpoints = '"kubectl get endpointslice kubernetes -n default" lists those that it listens on.';
  const sources = 'Its calls will be admitted from these only, so add the nodes or tunnel that they may come through.';
  return {
    ...nameSetting('cluster', 'apiServer', 'addresses'),
    type: 'addresses',
    question: 'Which addresses does the API server have?',
    hint: `${endpoints} ${isCaller ? sources : 'The address of its Service will not do.'}`,
  };
}

function nameSetting(...keys: string[]): Pick<MissingSetting, 'name' | 'keys'> {
  return { name: keys.join('.'), keys };
}
