import { describe, expect, test } from 'vitest';
import { deployment, pods, policy, rayCluster, tcp } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const OWN = { 'ray.io/cluster': 'demo' };
const allowing = (ports?: object[]) => policy('demo', OWN, { ingress: [{ from: [pods(OWN)], ports }] });
const RULE = 'job-traffic-blocked';

describe('.jobnet.yaml', () => {
  const withConfig = (config: string) =>
    analyse({ '.jobnet.yaml': config, 'jobs/a.yaml': [rayCluster('demo'), allowing(tcp(6379))] });

  test('sets severities, exclusions and the default namespace', () => {
    expect(withConfig(`rules: {${RULE}: warning}`).findings()).toEqual([`warning ${RULE}`]);
    expect(withConfig(`rules:\n  ${RULE}: off`).findings()).toEqual([]);
    expect(withConfig('exclude: [jobs/]').podIds()).toEqual([]);
    const unplaced = { ...deployment('api'), metadata: { name: 'api' } };
    expect(analyse({ '.jobnet.yaml': 'defaultNamespace: shop', 'a.yaml': unplaced }).podIds()).toEqual([
      'shop/Deployment/api',
    ]);
  });

  test.each([
    ['exlcude: [jobs/]', 'exlcude', 'Did you mean "exclude"?'],
    ['cluster: {dns: openshfit}', 'openshfit', '"cluster.dns" is not valid. Expected one of'],
    ['peers: {clients: [{namespcae: a}]}', 'namespcae', 'Did you mean "namespace"?'],
    ['cluster: {podCIDRs: [10.0.0.0/8, nonsense]}', 'nonsense', 'Expected an address or a CIDR'],
    ['destinations: {lake: {ports: [9000]}}', 'lake', 'Give either addresses or domains, or else a namespace'],
    ['version: 2', '2', '"version" is not valid'],
  ])('reports %s and keeps the other settings', (wrong, marked, message) => {
    const workspace = withConfig(`${wrong}\nrules: {${RULE}: off}`);
    expect(workspace.findings()).toEqual(['error invalid-config']);
    expect(workspace.finding('invalid-config')).toMatchObject({ marked, message: expect.stringContaining(message) });
  });

  test('corrects a misspelt rule id', () => {
    expect(withConfig('rules: {job-trafic-blocked: off}').fix('invalid-config').findings()).toEqual([]);
  });

  test.each(['', '# Nothing yet.\n', 'rules:\n'])('accepts %j', (config) => {
    expect(withConfig(config).findings()).toEqual([`error ${RULE}`]);
  });
});
