import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chosenDemands } from '../../../server/src/generate/demands';
import { printPolicies } from '../../../server/src/generate/generate';
import { isPodGroup } from '../../../server/src/model/endpoints';
import { INTERNET } from '../../../server/src/model/platform';
import { verdictOn } from '../../../server/src/reachability/access';
import { accessBetween, gatesOf, sideAccess } from '../../../server/src/reachability/evaluate';
import { asAssumed } from '../../support/generated';
import {
  defaultDeny,
  deployment,
  env,
  object,
  rayClusterSpec,
  service,
  template,
  webhookConfiguration,
} from '../../support/manifests';
import type { Analysed } from '../../support/workspace';
import { generate, outcomesOf, type Flags } from './support';

const SETTINGS = { seed: 20_261_225, numRuns: 80 };

const traits = fc.record({
  kind: fc.constantFrom('RayCluster', 'RayJob', 'RayService', 'TrainJob', 'VolcanoJob', 'Webhook'),
  namespace: fc.constantFrom('ml', 'lab'),
  labelled: fc.boolean(),
  autoscaling: fc.boolean(),
  redis: fc.boolean(),
  tokens: fc.boolean(),
  downloads: fc.boolean(),
  groups: fc.integer({ min: 1, max: 2 }),
  clientIn: fc.constantFrom(undefined, 'ml', 'apps'),
});
type Traits = typeof traits extends fc.Arbitrary<infer T> ? T : never;

const workspaces = fc.record({
  jobs: fc.array(traits, { minLength: 1, maxLength: 3 }),
  hasOperator: fc.boolean(),
  denied: fc.constantFrom([], ['Ingress'], ['Ingress', 'Egress']),
  choices: fc.record(
    { egress: fc.boolean(), monitoring: fc.boolean(), clients: fc.constantFrom('known', 'namespace', 'anyone') },
    { requiredKeys: [] },
  ),
  isWholeNamespace: fc.boolean(),
});
type Sample = typeof workspaces extends fc.Arbitrary<infer T> ? T : never;

function jobObjects(job: Traits, name: string): object[] {
  const id = `${job.namespace}/${name}`;
  const labels = job.labelled ? { pipeline: name } : undefined;
  const container = job.downloads ? { args: ['hf://models/bert'] } : {};
  if (job.kind === 'Webhook') {
    const ports = [
      { port: 443, targetPort: 9443 },
      { name: 'metrics', port: 8443 },
    ];
    return [deployment(id), service(id, ports), webhookConfiguration(id)];
  }
  if (job.kind === 'TrainJob') {
    const spec = { runtimeRef: { name: 'torch-distributed' }, trainer: { numNodes: job.groups, ...container } };
    return [object('trainer.kubeflow.org/v1alpha1', 'TrainJob', id, { spec })];
  }
  const groups = Array.from({ length: job.groups }, (_, at) => ({
    replicas: 2,
    template: template(labels, container),
    at,
  }));
  if (job.kind === 'VolcanoJob') {
    const tasks = groups.map(({ at, ...rest }) => ({ name: `task-${at}`, ...rest }));
    return [object('batch.volcano.sh/v1alpha1', 'Job', id, { spec: { tasks } })];
  }
  const cluster = rayClusterSpec(labels, {
    workerGroupSpecs: groups.map(({ at, ...rest }) => ({ groupName: `group-${at}`, ...rest })),
    enableInTreeAutoscaling: job.autoscaling,
    gcsFaultToleranceOptions: job.redis ? { redisAddress: 'redis.data:6379' } : undefined,
    authOptions: job.tokens ? { mode: 'token' } : undefined,
  });
  const spec = { RayCluster: cluster, RayJob: { rayClusterSpec: cluster }, RayService: { rayClusterConfig: cluster } };
  const address = `ray://${name}-head-svc.${job.namespace}:10001`;
  const clients = job.clientIn ? [deployment(`${job.clientIn}/${name}-client`, env({ RAY_ADDRESS: address }))] : [];
  return [object('ray.io/v1', job.kind, id, { spec: spec[job.kind] }), ...(job.kind === 'RayCluster' ? clients : [])];
}

function generateFor({ jobs, hasOperator, denied, choices, isWholeNamespace }: Sample) {
  const own = jobs.map((job) => (isWholeNamespace ? { ...job, namespace: 'ml' } : job));
  const redis = own.some((job) => job.redis && job.kind.startsWith('Ray'));
  const namespaces = isWholeNamespace ? ['apps'] : ['ml', 'lab', 'apps'];
  const objects = [
    ...own.flatMap((job, at) => jobObjects(job, `job-${at}`)),
    ...(hasOperator ? [deployment('ray-system/operator', { image: 'quay.io/kuberay/operator:v1.7.0' })] : []),
    ...(redis ? [deployment('data/redis'), service('data/redis', [{ port: 6379 }])] : []),
    ...(denied.length > 0 ? namespaces.map((namespace) => defaultDeny(namespace, [...denied])) : []),
    ...(denied.length > 0 && redis ? [defaultDeny('data')] : []),
  ];
  const flags: Flags = { ...choices, internet: true, namespace: isWholeNamespace ? 'ml' : undefined };
  return { flags, ...generate(objects, flags) };
}

/** The connections that are needed or were chosen, and are not sure to be open. */
function unmet(analysed: Analysed, flags: Flags) {
  const { model } = analysed;
  const demands = outcomesOf(analysed, flags).flatMap(({ scope }) => chosenDemands(scope, flags, model));
  const lookups = model
    .allPods()
    .flatMap(({ resource }) => model.flowsAt(resource).filter(({ need }) => need.kind === 'dns'));
  const needed = [...demands, ...lookups].flatMap((demand) => asAssumed(demand, model));
  const all = needed.flatMap(({ from, to, ports }) => {
    // The policies of a client that is only assumed are not JobNet's to write.
    const source = from.kind === 'pods' && !isPodGroup(from) && from.labels.open ? undefined : from;
    const access = source ? accessBetween(model, source, to) : sideAccess(gatesOf(model, from, to, 'ingress'));
    const verdict = verdictOn(access, ports);
    return verdict === 'allowed' || (verdict === 'unknown' && to === INTERNET)
      ? []
      : `${from.id} -> ${to.id}: ${ports}`;
  });
  return [...new Set(all)];
}

test('generated policies pass the check, admit every flow, and come out the same a second time', () => {
  fc.assert(
    fc.property(workspaces, (sample) => {
      const { after, flags, text, policies } = generateFor(sample);
      expect(after.findings()).toEqual([]);
      expect(unmet(after, flags)).toEqual([]);
      expect(new Set(policies.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)).size).toBe(
        policies.length,
      );
      const again = outcomesOf(after, flags);
      expect(again.flatMap(({ edits }) => edits)).toEqual([]);
      expect(printPolicies(again.flatMap((outcome) => outcome.policies))).toBe(text);
    }),
    SETTINGS,
  );
}, 300_000);

test('removing any one generated rule denies some flow', () => {
  fc.assert(
    fc.property(workspaces, (sample) => {
      const { after, flags, policies } = generateFor(sample);
      for (const [at, { metadata, spec }] of policies.entries()) {
        for (const direction of ['ingress', 'egress']) {
          for (const rule of spec[direction] ?? []) {
            const rest = spec[direction].filter((other: object) => other !== rule);
            after.write('generated.yaml', policies.with(at, { ...policies[at], spec: { ...spec, [direction]: rest } }));
            expect(unmet(after, flags), `${metadata.name} without ${JSON.stringify(rule)}`).not.toEqual([]);
          }
        }
      }
    }),
    { ...SETTINGS, numRuns: 30 },
  );
}, 300_000);
