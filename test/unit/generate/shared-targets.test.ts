import { describe, expect, test } from 'vitest';
import { listEndpointsNamed } from '../../../server/src/analysis/connections';
import { GenerationRun } from '../../../server/src/analysis/generation/run';
import { Saver } from '../../../server/src/analysis/generation/saving';
import { computeEditedTexts, computeSplices } from '../../../server/src/analysis/splices';
import { listNamespaceTargets, listTargetsAmong } from '../../../server/src/analysis/targets';
import { dropRepeatedEdits } from '../../../server/src/generate/policy-value';
import { PortSet } from '../../../server/src/kubernetes/ports';
import { findFamily, listFamiliesIn } from '../../../server/src/operators/families';
import { judgePorts } from '../../../server/src/reachability/access';
import { evaluateConnection } from '../../../server/src/reachability/evaluate';
import {
  defaultDeny,
  deployment,
  env,
  object,
  rayCluster,
  rayClusterSpec,
  service,
  template,
} from '../../support/manifests';
import { analyse, type Analysed, type Files } from '../../support/workspace';
import { generate, type Flags } from './support';

const OPERATOR = { 'app.kubernetes.io/component': 'kuberay-operator' };
const OPERATOR_LABEL = 'app.kubernetes.io/component=kuberay-operator';
const [ETL, DEMO] = ['ml/RayJob/etl/head', 'ml/RayCluster/demo/head'];

const etl = (labels: Record<string, string> = { app: 'etl' }, spec: object = {}) =>
  object('ray.io/v1', 'RayJob', 'etl', { spec: { rayClusterSpec: rayClusterSpec(labels, spec) } });
const operatorIn = (namespace: string, labels: Record<string, string> = OPERATOR) =>
  object('apps/v1', 'Deployment', `${namespace}/operator`, {
    spec: {
      selector: { matchLabels: labels },
      template: template(labels, { image: 'quay.io/kuberay/operator:v1.7.0' }),
    },
  });
const client = (id: string) => deployment(id, env({ RAY_ADDRESS: 'http://demo-head-svc.ml:8265' }));

/** A loose manifest, and one kustomization for each list of objects. */
function looseWith(loose: object, builds: Record<string, object[]>): Files {
  const files = Object.entries(builds).flatMap(([name, objects]): [string, object][] => [
    [`${name}/kustomization.yaml`, { resources: ['all.yaml'] }],
    [`${name}/all.yaml`, objects],
  ]);
  return { 'jobs/job.yaml': loose, ...Object.fromEntries(files) };
}

/** Saves the policies of the jobs that the loose environment has, or of a namespace. Returns what changed. */
function save({ workspace }: Analysed, { namespace, any, ...choices }: Flags = {}) {
  const environments = workspace.listEnvironments();
  const targets = namespace
    ? listNamespaceTargets(environments)
        .filter((target) => target.namespace === namespace)
        .map((target) => ({ ...target, family: findFamily(any ?? '', listFamiliesIn({})) }))
    : listTargetsAmong(environments[0].listSubjects(), environments[0]);
  const saver = new Saver(workspace, new GenerationRun(targets, () => choices), () => undefined);
  const savings = targets.map((target) => {
    const saving = saver.plan(target);
    saver.accept(saving);
    return saving;
  });
  const splices = computeSplices(workspace, dropRepeatedEdits(savings.flatMap(({ edits }) => edits))) ?? [];
  const texts = new Map([...saver.texts, ...computeEditedTexts(splices)]);
  for (const [path, text] of texts) workspace.setFile(path, text);
  return { text: [...texts.values()].join(''), notes: savings.flatMap(({ notes }) => notes).join('\n') };
}

function isOpen({ workspace }: Analysed, environment: string, from: string, to: string, port = 8265) {
  const { model } = workspace.listEnvironments().find(({ name }) => name === environment)!;
  const [source, destination] = [from, to].map((end) => listEndpointsNamed(end, model)[0]);
  return judgePorts(evaluateConnection(model, source, destination), PortSet.of(port)) === 'allowed';
}

describe('a loose job', () => {
  const operators = looseWith(etl(), { dev: [operatorIn('dev-ops')], prod: [operatorIn('platform')] });

  test.each<Flags>([
    {},
    { egress: true },
    { profile: 'native' },
    { namespace: 'ml' },
    { namespace: 'ml', any: 'RayCluster' },
  ])('admits the operator of each environment and no assumed one, with %j', (flags) => {
    const analysed = analyse(operators);
    const { text } = save(analysed, flags);
    const admitted = ['dev-ops', 'platform', 'ray-system', 'default', 'tenant'].filter((namespace) =>
      isOpen(analysed, 'dev', `pod:${namespace}:${OPERATOR_LABEL}`, ETL),
    );
    expect(admitted).toEqual(['dev-ops', 'platform']);
    expect(text).toMatch(/\(In prod\.\)\s+- from:\s+- namespaceSelector:\s+matchLabels:\s+\S+ platform/);
    expect(text).not.toMatch(/random ports\. \(In/);
    expect(analysed.findings()).toEqual([]);
    expect(save(analysed, flags).text).toBe('');
  });

  test('is printed with the same rules', () => {
    const { after, names } = generate(operators);
    expect(names).toEqual([...new Set(names)]);
    expect(after.findings()).toEqual([]);
  });

  test('still admits the usual operator when the one in the workspace has other labels', () => {
    const analysed = analyse(looseWith(etl(), { prod: [operatorIn('platform', { app: 'own' })] }));
    save(analysed);
    expect(isOpen(analysed, 'prod', 'platform/Deployment/operator', ETL)).toBe(true);
    expect(analysed.findings()).toEqual([]);
  });

  test('admits the clients of each environment, and not its namespace for the one that has none', () => {
    const analysed = analyse(looseWith(rayCluster('demo'), { dev: [client('a/notebook')], prod: [client('b/api')] }));
    save(analysed);
    expect(isOpen(analysed, 'dev', 'a/Deployment/notebook', DEMO)).toBe(true);
    expect(isOpen(analysed, 'prod', 'b/Deployment/api', DEMO)).toBe(true);
    expect(isOpen(analysed, 'workspace', 'pod:ml', DEMO)).toBe(false);
  });

  test('is not selected by a label that other pods have in some environment', () => {
    const analysed = analyse(looseWith(etl(), { dev: [operatorIn('ops')], prod: [deployment('etl')] }));
    save(analysed);
    expect(isOpen(analysed, 'prod', 'pod:other', 'ml/Deployment/etl', 80)).toBe(true);
    expect(isOpen(analysed, 'prod', 'ml/Deployment/etl', ETL, 6379)).toBe(false);
    expect(save(analysed).text).toBe('');
  });

  test('gets the egress of all environments when one limits it, and names no host that a rule admits', () => {
    const headGroupSpec = { template: template({ app: 'etl' }, env({ DB: 'http://db.ml.svc:5432' })) };
    const job = etl({}, { headGroupSpec });
    const database = [operatorIn('ops'), deployment('db'), service('db', [{ port: 5432 }])];
    const analysed = analyse(looseWith(job, { dev: database, prod: [defaultDeny('ml', ['Egress'])] }));
    const { text, notes } = save(analysed);
    expect(isOpen(analysed, 'dev', ETL, 'ml/Deployment/db', 5432)).toBe(true);
    expect(isOpen(analysed, 'dev', ETL, 'pod:other', 5432)).toBe(false);
    expect(text).not.toContain('No rule admits');
    expect(notes).toContain('limits the egress of these pods in prod');
    expect(analysed.findings()).toEqual([]);
  });

  test('gives an isolated client its rule, unless that would isolate the client elsewhere', () => {
    const prod = [client('b/api'), defaultDeny('b', ['Egress'])];
    const alone = analyse(looseWith(rayCluster('demo'), { prod }));
    save(alone);
    expect(isOpen(alone, 'prod', 'b/Deployment/api', DEMO)).toBe(true);

    const both = analyse(looseWith(rayCluster('demo'), { prod, dev: [client('b/api')] }));
    expect(save(both).notes).toContain('left out because its policy would isolate such pods in dev');
    expect(isOpen(both, 'dev', 'b/Deployment/api', 'pod:other', 80)).toBe(true);
  });
});

describe('a namespace with loose pods', () => {
  test('has one set of policies for them, and another for the pods that an environment adds', () => {
    const analysed = analyse(looseWith(rayCluster('demo'), { dev: [client('a/notebook')], prod: [etl()] }));
    expect(save(analysed, { namespace: 'ml' }).notes).toContain('also isolates the pods that come from prod');
    expect(analysed.text('jobs/namespace-network-policy.yaml')).not.toContain('etl');
    expect(analysed.text('prod/namespace-network-policy.yaml')).toContain('name: jobnet-namespace.prod.default-deny');
    expect(analysed.findings()).toEqual([]);
    expect(save(analysed, { namespace: 'ml' }).text).toBe('');
  });

  test('labels every definition of a job', () => {
    const analysed = analyse({ 'a.yaml': etl({}), 'b.yaml': etl({}) });
    save(analysed, { namespace: 'ml' });
    expect(analysed.findings()).toEqual([]);
  });
});
