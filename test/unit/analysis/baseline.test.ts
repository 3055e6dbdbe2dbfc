import { describe, expect, test } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { Baseline, isRecordable } from '../../../server/src/analysis/baseline/baseline';
import { EntryMaker, type BaselineEntry } from '../../../server/src/analysis/baseline/entry';
import { parseBaseline, printBaseline } from '../../../server/src/analysis/baseline/format';
import { defaultDeny, deployment, object, pods, policy, rayCluster, tcp, yaml } from '../../support/manifests';
import { DOCUMENTED_RULES, filesOf, pageOf } from '../../support/rule-pages';
import { BROKEN, ELSEWHERE, FIXABLE, MARK } from '../../support/secrets';
import { analyse, ROOT, type Files } from '../../support/workspace';

function record(files: Files | object[]) {
  const { workspace } = analyse(files);
  const maker = new EntryMaker(workspace, ROOT);
  return printBaseline(
    workspace
      .listFindings()
      .filter(isRecordable)
      .map((finding) => maker.describe(finding)),
  );
}

/** The rules of the findings that a baseline leaves, other than hints. */
function report(baseline: string, files: Files | object[]) {
  const { workspace } = analyse(files);
  const findings = workspace.listFindings().filter(({ severity }) => severity !== 'hint');
  const { accepted } = new Baseline(`${ROOT}/b.json`, parseBaseline(baseline) as BaselineEntry[]).compare(
    findings,
    workspace,
  );
  return findings.filter((finding) => !accepted.has(finding)).map(({ rule }) => rule);
}

function reverseKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reverseKeys);
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, each]) => [key, reverseKeys(each)])
      .reverse(),
  );
}

function reformat(text: string, collectionStyle: 'block' | 'flow') {
  const options = { collectionStyle, indent: 4, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' } as const;
  const documents = parseAllDocuments(text, { version: '1.1' }).map((each) =>
    stringify(reverseKeys(each.toJS()), options),
  );
  return `# Moved down.\n\n${documents.reverse().join('---\n')}`.replaceAll('\n', '\r\n');
}

const admitting = (...names: string[]) =>
  policy('api', { app: 'api' }, { ingress: names.map((app) => ({ from: [pods({ app })], ports: tcp(80) })) });
const APPS = [deployment('api'), deployment('frontend'), deployment('worker')];

describe('an entry survives', () => {
  // The examples of these are about the text itself, which reformatting changes.
  const textual = ['yaml-syntax', 'invalid-config', 'input-skipped', 'invalid-manifest', 'ignored-rule-unknown'];
  const rules = DOCUMENTED_RULES.filter((rule) => !textual.includes(rule));

  test.each(rules)('reformatting and reordering, for %s', (rule) => {
    const files = filesOf(pageOf(rule), 'Faulty');
    const baseline = record(files);
    expect(baseline).toContain(`"rule": "${rule}"`);
    for (const style of ['block', 'flow'] as const) {
      const changed = Object.entries(files).map(([name, text]) => [name, reformat(text, style)]);
      expect(record(Object.fromEntries(changed))).toBe(baseline);
    }
  });

  test('a new item above it in a list', () => {
    const baseline = record([...APPS, admitting('frontnd')]);
    expect(report(baseline, [...APPS, admitting('worker', 'frontnd')])).toEqual([]);
  });

  test('a new item above an invalid one, whose message has its index', () => {
    const opening = (...ports: number[]) => [policy('p', {}, { ingress: [{ ports: tcp(...ports) }] })];
    expect(report(record([]), opening(80, 70000))).toEqual(['invalid-manifest']);
    expect(report(record(opening(70000)), opening(80, 70000))).toEqual([]);
  });

  test('an edit of its policy that leaves the same flows blocked', () => {
    const limited = (egress?: object[]) => [...APPS, policy('p', {}, { policyTypes: ['Egress'], egress })];
    expect(report(record(limited()), limited([{ to: [pods({ app: 'api' })] }]))).toEqual([]);
  });

  test('the wrapping of its object in a list', () => {
    const items = [...APPS, admitting('frontnd')];
    expect(report(record(items), { 'all.yaml': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) })).toEqual(
      [],
    );
  });

  test('the removal of one of the jobs that it blocks', () => {
    const deny = defaultDeny('ml', ['Egress']);
    expect(report(record([...APPS, deny]), [APPS[0], deny])).toEqual([]);
  });
});

describe('an entry does not hide', () => {
  test('another slip in the place of the recorded one', () => {
    const baseline = record([...APPS, admitting('frontnd')]);
    expect(report(baseline, [...APPS, admitting('wroker')])).toEqual(['selector-matches-nothing']);
    expect(report(baseline, [...APPS, admitting('wroker', 'frontnd')])).toEqual(['selector-matches-nothing']);
  });

  test('the same fault in another object, or once more in the same one', () => {
    const broken = (name: string, count = 1) =>
      policy(name, { app: 'api' }, { ingress: Array.from({ length: count }, () => ({ ports: tcp(70000) })) });
    const baseline = record([...APPS, broken('a')]);
    expect(report(baseline, [...APPS, broken('a')])).toEqual([]);
    expect(report(baseline, [...APPS, broken('b')])).toEqual(['invalid-manifest']);
    expect(report(baseline, [...APPS, broken('a', 2)])).toEqual(['invalid-manifest']);
  });

  test('a new workload that the recorded policy blocks', () => {
    const deny = defaultDeny('ml', ['Egress']);
    expect(report(record([APPS[0], deny]), [...APPS, deny])).toEqual(['dns-blocked']);
  });

  test('a new job that the recorded policy exposes', () => {
    const open = policy('open', { 'ray.io/is-ray-node': 'yes' }, { ingress: [{}] });
    const baseline = record([rayCluster('a'), open]);
    expect(report(baseline, [rayCluster('a'), open])).toEqual([]);
    expect(report(baseline, [rayCluster('a'), rayCluster('b'), open])).toEqual(['unauthenticated-port-exposed']);
  });

  test('more closed ports of a recorded flow', () => {
    const limited = (...ports: number[]) => [
      rayCluster('a'),
      policy('p', { 'ray.io/cluster': 'a' }, { ingress: [{ from: [{ podSelector: {} }], ports: tcp(...ports) }] }),
    ];
    expect(report(record(limited(6379, 8076)), limited(6379))).toEqual(['job-traffic-blocked']);
  });

  test('a broken promise whose policy now selects more pods', () => {
    const opening = (labels: Record<string, string>) => ({
      '.jobnet.yaml': { never: [{ from: { namespace: 'other' }, to: { namespace: 'ml' } }] },
      'all.yaml': [...APPS, defaultDeny(), policy('open', labels, { ingress: [{ ports: tcp(80) }] })],
    });
    const baseline = record(opening({ app: 'api' }));
    expect(report(baseline, opening({ app: 'api' }))).toEqual([]);
    expect(report(baseline, opening({}))).toEqual(['forbidden-flow-open']);
  });

  test('a higher severity', () => {
    const rated = (severity: string) => ({
      'all.yaml': [...APPS, admitting('frontnd')],
      '.jobnet.yaml': { rules: { 'selector-matches-nothing': severity } },
    });
    expect(report(record(rated('warning')), rated('info'))).toEqual([]);
    expect(report(record(rated('warning')), rated('error'))).toEqual(['selector-matches-nothing']);
  });

  test('a fault that reaches another environment', () => {
    const overlays = (...denying: string[]) => ({
      'app/kustomization.yaml': { resources: ['api.yaml'] },
      'app/api.yaml': APPS[0],
      'deny/kustomization.yaml': { resources: ['deny.yaml'] },
      'deny/deny.yaml': defaultDeny('ml', ['Egress']),
      ...Object.fromEntries(
        ['dev', 'prod'].map((name) => [
          `${name}/kustomization.yaml`,
          { resources: denying.includes(name) ? ['../app', '../deny'] : ['../app'] },
        ]),
      ),
    });
    expect(report(record(overlays('dev')), overlays('dev', 'prod'))).toEqual(['dns-blocked']);
    expect(report(record(overlays('dev', 'prod')), overlays('prod'))).toEqual([]);
  });
});

describe('the file', () => {
  test('holds no secret', () => {
    const baseline = record({ ...BROKEN, ...FIXABLE, ...ELSEWHERE });
    expect(baseline).toContain('"object": "Secret');
    expect(baseline).not.toMatch(MARK);
  });

  test('does not depend on a secret, so that none can be guessed from a digest', () => {
    const withPin = (pin: number) =>
      record({ 'a.yaml': `${yaml(object('v1', 'Secret', 'db'))}stringData:\n  pin: 0\n  pin: ${pin}\n` });
    expect(withPin(1234)).toContain('"field": "stringData.pin"');
    expect(withPin(1234)).toBe(withPin(9876));
  });

  // Users have files like this one. Never edit it to make the test pass.
  test('of version 1 still accepts its findings, whatever keys and rules a later release adds', () => {
    const shared = { file: 'all.yaml', environments: ['workspace'] };
    const findings = [
      {
        ...shared,
        rule: 'dns-blocked',
        object: 'NetworkPolicy ml/default-deny',
        field: 'spec.policyTypes[]',
        severity: 'error',
        flows: ['TCP', 'UDP'].map((protocol) => `ml/Deployment/frontend -> cluster DNS 53/${protocol} (egress)`),
      },
      {
        ...shared,
        rule: 'selector-matches-nothing',
        object: 'NetworkPolicy ml/typo',
        field: 'spec.podSelector.matchLabels.app',
        content: '4ed4071e4fe0',
        severity: 'warning',
        about: ['ml/NetworkPolicy/typo: app=frontnd'],
        note: 'From a later release.',
      },
      { ...shared, rule: 'from-a-later-release', severity: 'error' },
    ];
    const objects = [deployment('frontend'), defaultDeny('ml', ['Egress']), policy('typo', { app: 'frontnd' })];
    expect(report(record([]), objects)).toHaveLength(2);
    expect(report(JSON.stringify({ format: 'jobnet-baseline', version: 1, findings }), objects)).toEqual([]);
  });
});
