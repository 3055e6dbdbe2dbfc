import { describe, expect, test } from 'vitest';
import {
  defaultDeny,
  deployment,
  DNS_RULE,
  object,
  policy,
  rayCluster,
  service,
  template,
} from '../../support/manifests';
import { flowsOf, rayJob } from '../../support/ray';
import { analyse } from '../../support/workspace';

const ONLY_DNS = policy('egress', {}, { policyTypes: ['Egress'], egress: [DNS_RULE] });

describe('downloads', () => {
  const running = (script: string) =>
    object('batch/v1', 'Job', 'train', { spec: { template: template(undefined, { args: [script] }) } });

  test.each(['me:1234secret', 'me@example.org:1234secret', 'me:secret@1234'])(
    'take neither a port nor a word from the credentials %s',
    (credentials) => {
      const runtimeEnvYAML = `working_dir: https://${credentials}@files.example.com/code.zip`;
      const { message } = analyse([rayJob('etl', { runtimeEnvYAML }), ONLY_DNS]).finding('egress-blocked');
      expect(message).toContain('on port 443, so the job cannot download from https://files.example.com.');
    },
  );

  test.each([
    ['pip install torch', [443]],
    ['pip install -i https://pypi.example.com:8443/simple torch', [8443]],
    ['pip install --index-url=http://devpi.ml.svc:3141/simple torch', []],
    ["pip install --index-url 'http://devpi:3141' torch", []],
    ['pip install --index-url "$INDEX" torch', [443]],
    ['pip install --no-index torch', []],
    ['pip install --no-index torch\npip install ray', [443]],
    ['pip install torch && curl -i http://tracker/start', [443]],
  ])('of %j need the internet on %j', (script, ports) => {
    expect(flowsOf(analyse([running(script)]), 'ml/Job/train', 'download')).toEqual(
      ports.map((port) => `train > the internet: port ${port}`),
    );
  });

  test('from an index in the cluster are calls to its Service', () => {
    const job = running('pip install -i http://devpi:3141/simple torch');
    const analysed = analyse([job, deployment('devpi'), service('devpi', [{ port: 3141 }])]);
    expect(flowsOf(analysed, 'ml/Job/train', 'service')).toEqual(['train > devpi: port 3141']);
  });

  test('from any index go to the destination that serves pip', () => {
    const analysed = analyse({
      'all.yaml': running('pip install -i https://pypi.example.com/simple torch'),
      '.jobnet.yaml': { destinations: { mirror: { addresses: ['10.9.0.0/24'], serves: ['pip'] } } },
    });
    expect(flowsOf(analysed, 'ml/Job/train', 'download')).toEqual(['train > the destination "mirror": port 443']);
  });
});

describe('leader election', () => {
  test.each([
    [['--leader-elect'], true],
    [['--leader-elect=1'], true],
    [['--leader-elect', 'run'], true],
    [['--leader-elect=False'], false],
    [['--leader-elect=0'], false],
    [['--leader-elect=$(ELECT)'], false],
    [['--leader-elect={{ .Values.elect }}'], false],
  ])('with %j is known to need the API server: %s', (args, isNeeded) => {
    const findings = analyse([deployment('manager', { args }), ONLY_DNS]).findings();
    expect(findings).toEqual(isNeeded ? ['error api-server-blocked'] : []);
  });
});

describe('a template in a policy', () => {
  const ALL = [{ namespaces: {} }];
  const admin = (...ingress: object[]) => ({
    apiVersion: 'policy.networking.k8s.io/v1alpha1',
    kind: 'AdminNetworkPolicy',
    metadata: { name: 'admin' },
    spec: { priority: 1, subject: { namespaces: {} }, ingress },
  });
  const DENY = { action: 'Deny', from: ALL };

  test.each([
    ['a port', [admin({ ...DENY, ports: [{ portNumber: { protocol: 'TCP', port: '${PORT}' } }] })]],
    ['a range', [admin({ ...DENY, ports: [{ portRange: { start: 1, end: '${PORT}' } }] })]],
    ['a protocol', [admin({ ...DENY, ports: [{ portNumber: { protocol: '${PROTOCOL}', port: 6379 } }] })]],
    ['a port of v1alpha2', [admin({ ...DENY, protocols: [{ tcp: { destinationPort: { number: '${PORT}' } } }] })]],
    ['a network', [admin({ action: 'Allow', from: [{ networks: ['${PODS}'] }] }, DENY)]],
    ['an action', [admin({ action: '${ACTION}', from: ALL }, DENY)]],
    [
      'a priority',
      [
        admin(DENY),
        {
          ...admin(),
          metadata: { name: 'other' },
          spec: { ...admin({ action: 'Allow', from: ALL }).spec, priority: '${PRIORITY}' },
        },
      ],
    ],
    ['a policy type', [defaultDeny(), policy('open', {}, { policyTypes: ['${TYPE}'], ingress: [{}] })]],
  ])('leaves the verdict unknown when it stands for %s', (_, policies) => {
    const analysed = analyse([rayCluster('demo'), ...policies]);
    expect(analysed.reach('ml/RayCluster/demo/workers', 'ml/RayCluster/demo/head', 6379)).toBe('unknown');
    expect(analysed.findings()).toEqual([]);
  });
});
