import { describe, expect, test } from 'vitest';
import { fixAll } from '../../../server/src/analysis/fixes/fix-all';
import { isAtLeast } from '../../../server/src/config/severity';
import {
  defaultDeny,
  deployment,
  env,
  inNamespace,
  namespace,
  object,
  pods,
  policy,
  rayCluster,
  service,
  tcp,
  template,
  webhookConfiguration,
  yaml,
} from '../../support/manifests';
import { analyse, ROOT, type Analysed, type Files } from '../../support/workspace';

const BLOCKED = 'service-traffic-blocked';
const NOTHING = 'selector-matches-nothing';
const CALLS_DB = env({ DB: 'postgres://db.ml:5432' });
const DB = [deployment('db', { ports: [{ containerPort: 5432 }] }), service('db', [{ port: 5432 }])];
const guardedDb = (...ingress: object[]) => policy('db', { app: 'db' }, { policyTypes: ['Ingress'], ingress });

/** Runs a plain `jobnet fix`, and gives the titles of what it applied. */
function fixSafely({ workspace }: Analysed) {
  const { applied } = fixAll(workspace, { isWanted: ({ severity }) => isAtLeast(severity, 'warning') });
  return applied.map(({ title }) => title);
}

function expectUnsafe(files: Files | object[], rule: string, cost: string) {
  const analysed = analyse(files);
  expect(analysed.fixTitles(rule)[0]).toMatch(/ \(unsafe: /);
  expect(analysed.fixTitles(rule)[0]).toContain(cost);
  expect(fixSafely(analysed)).toEqual([]);
}

describe('a corrected selector', () => {
  const typo = (ports?: object[]) => guardedDb({ from: [pods({ app: 'test-api' })], ports });

  test('is unsafe even where a blocked flow supports it, so a plain fix admits that flow beside it', () => {
    const analysed = analyse([...DB, deployment('rest-api', CALLS_DB), typo(tcp(5432))]);
    expect(analysed.fixTitles(NOTHING)).toEqual([
      'Add a rule for Deployment "rest-api" to reach Deployment "db", and leave this as it is',
      'Change to "rest-api" (unsafe: assumes that there is no pod with app=test-api)',
    ]);
    expect(fixSafely(analysed)).toHaveLength(1);
    for (const from of ['ml/Deployment/rest-api', 'pod:ml:app=test-api']) {
      expect(analysed.reach(from, 'ml/Deployment/db', 5432)).toBe('allowed');
    }
  });

  test('is what an unsafe run applies, with no rule beside it', () => {
    const objects = [...DB, deployment('rest-api', CALLS_DB), typo(tcp(5432))];
    const analysed = analyse(objects);
    fixAll(analysed.workspace, { isWanted: ({ rule }) => rule === NOTHING, allowsUnsafe: true });
    expect(analysed.text()).toBe(yaml(...objects).replace('test-api', 'rest-api'));
  });

  test('leaves the policy of a job that is defined elsewhere to that job', () => {
    const other = { 'ray.io/cluster': 'train-b' };
    const analysed = analyse([
      rayCluster('train-a'),
      defaultDeny(),
      policy('b', other, { ingress: [{ from: [pods(other)] }] }),
    ]);
    fixSafely(analysed);
    expect(analysed.reach('pod:ml:ray.io/cluster=train-b', 'pod:ml:ray.io/cluster=train-b', 6379)).toBe('allowed');
    expect(analysed.reach('ml/RayCluster/train-a/workers', 'ml/RayCluster/train-a/head', 6379)).toBe('allowed');
  });

  test('is a guess when no blocked flow supports it', () => {
    expectUnsafe([...DB, deployment('rest-api'), typo(tcp(5432))], NOTHING, 'there is no pod with app=test-api');
  });

  test('is a guess even where it changes no connection', () => {
    const files = [deployment('checkout'), defaultDeny(), policy('p', { app: 'chekcout' })];
    expectUnsafe(files, NOTHING, 'there is no pod with app=chekcout');
  });

  test('names the ports that its rule opens beyond the flow', () => {
    const titles = analyse([...DB, deployment('rest-api', CALLS_DB), typo(tcp(5432, 22))]).fixTitles(NOTHING);
    expect(titles[1]).toContain('lets Deployment "rest-api" reach Deployment "db" on port 22');
  });

  test('of a Service is unsafe, since it sends traffic to other pods', () => {
    const files = [deployment('checkout'), service('shop', [{ port: 80 }], { selector: { app: 'chekcout' } })];
    expectUnsafe(files, NOTHING, 'sends the traffic of Service "shop" to Deployment "checkout"');
  });
});

describe('a label on a namespace', () => {
  const files = (peer: object, ...more: object[]) => [
    ...DB,
    namespace('shop'),
    deployment('shop/web', CALLS_DB),
    guardedDb({ from: [{ namespaceSelector: { matchLabels: { team: 'shop' } }, ...peer }], ports: tcp(5432) }),
    ...more,
  ];
  const labelling = (objects: object[]) =>
    analyse(objects)
      .fixTitles('namespace-label-unset')
      .find((title) => title.startsWith('Label'));

  test('is safe when it admits just the caller', () => {
    expect(labelling(files(pods({ app: 'web' })))).toBe('Label the Namespace "shop"');
  });

  test('is unsafe when it admits every pod there', () => {
    expect(labelling(files({}))).toContain('lets any pod in namespace "shop" reach Deployment "db"');
  });

  test('is unsafe when another policy trusts the label too', () => {
    const vault = policy(
      'vault',
      { app: 'vault' },
      { ingress: [{ from: [{ namespaceSelector: { matchLabels: { team: 'shop' } } }] }] },
    );
    expect(labelling(files(pods({ app: 'web' }), deployment('vault'), vault))).toContain('reach Deployment "vault"');
  });
});

test('a policy that becomes valid is compared with its absence', () => {
  const misspelt = policy(
    'db',
    { app: 'db' },
    { policyTypes: ['Ingress'], ingres: [{ from: [pods({ app: 'web' })] }] },
  );
  const [title] = analyse([...DB, misspelt]).fixTitles('invalid-manifest');
  expect(title).toMatch(/\(unsafe: cuts any address off from Deployment "db"[^;]*\)$/);
});

test('turning egress isolation on is unsafe', () => {
  const ignored = policy(
    'web',
    { app: 'web' },
    { policyTypes: ['Ingress'], egress: [{ to: [inNamespace('kube-system')] }] },
  );
  expectUnsafe([deployment('web'), ignored], 'policy-type-missing', 'cuts Deployment "web" off from any address');
});

test('a port is added beside the wrong one, which closes nothing', () => {
  const api = [
    deployment('api', { ports: [{ containerPort: 8080 }] }),
    service('api', [{ port: 80, targetPort: 8080 }]),
  ];
  const slip = policy('api', { app: 'api' }, { ingress: [{ from: [pods({ app: 'web' })], ports: tcp(80) }] });
  expect(
    analyse([...api, deployment('web', env({ API: 'http://api' })), slip]).fixTitles('service-port-in-policy'),
  ).toEqual([
    'Add port 8080 to the rule',
    'Use the pod\'s port 8080 (unsafe: cuts Deployment "web" off from Deployment "api" on port 80)',
  ]);
});

describe('a dashboard with no authentication', () => {
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'dashboard', {
    spec: { ingressClassName: 'nginx', defaultBackend: { service: { name: 'demo-head-svc', port: { number: 8265 } } } },
  });
  const files = [rayCluster('demo'), policy('near', {}, { ingress: [{ from: [{ podSelector: {} }] }] })];

  test('is not published through an Ingress', () => {
    expectUnsafe([...files, ingress], 'client-port-blocked', 'reach the head pod of RayCluster "demo" on port 8265');
  });

  test('is not published through a controller that the workspace holds either', () => {
    const controller = deployment('edge/controller', { image: 'registry.k8s.io/ingress-nginx/controller:v1.12.0' });
    expectUnsafe([...files, ingress, controller], 'client-port-blocked', 'lets Deployment "controller" reach');
  });

  test('is opened to a caller whose own manifest names it', () => {
    const caller = deployment('lab/notebook', env({ RAY_ADDRESS: 'http://demo-head-svc.ml:8265' }));
    expect(fixSafely(analyse([...files, caller]))).toEqual(['Add the client port 8265 for Deployment "notebook"']);
  });
});

describe('a webhook', () => {
  const gate = [deployment('sec/gate'), service('sec/gate', [{ port: 443, targetPort: 8443 }])];
  const onPods = { rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }] };

  test('is never narrowed safely', () => {
    const files = [...gate, webhookConfiguration('sec/gate', onPods), rayCluster('demo'), deployment('shop/web')];
    expectUnsafe(files, 'webhook-scope-too-broad', 'bypass webhook "gate.example.com", among others');
    expectUnsafe(files, 'webhook-self-deadlock', 'lets Deployment "gate" bypass');
  });

  test('has its port opened safely only once the address of the API server is known', () => {
    const objects = [...gate, webhookConfiguration('sec/gate'), defaultDeny('sec')];
    expectUnsafe(objects, 'webhook-port-blocked', 'lets any address reach Deployment "gate" on port 8443');
    const config = { cluster: { apiServer: { addresses: ['10.0.0.2'] } } };
    expect(fixSafely(analyse({ 'all.yaml': objects, '.jobnet.yaml': config }))).toHaveLength(1);
  });
});

describe('under overlays', () => {
  const patch = (kind: string, name: string, ...operations: object[]) => ({
    patches: [{ target: { kind, name }, patch: JSON.stringify(operations) }],
  });
  const callingDb = patch('Deployment', 'web', {
    op: 'add',
    path: '/spec/template/spec/containers/0/env',
    value: CALLS_DB.env,
  });
  const overlays = (base: object[], each: Record<string, object>) => ({
    'base/all.yaml': base,
    'base/kustomization.yaml': { resources: ['all.yaml'] },
    ...Object.fromEntries(
      Object.entries(each).map(([name, more]) => [`${name}/kustomization.yaml`, { resources: ['../base'], ...more }]),
    ),
  });
  const base = [...DB, deployment('web'), guardedDb()];

  test('a flow that only dev needs is opened there, and the edit of the base says what it does to prod', () => {
    const analysed = analyse(overlays(base, { dev: callingDb, prod: {} }));
    expect(analysed.fixTitles(BLOCKED)).toEqual([
      'Allow Deployment "web" to reach port 5432, in dev only',
      'Allow Deployment "web" to reach port 5432 (unsafe: lets Deployment "web" reach Deployment "db" on port 5432 in prod)',
    ]);
    const before = analysed.text('base/all.yaml');
    expect(analysed.fix(BLOCKED).findings()).toEqual([]);
    expect(analysed.text('base/all.yaml')).toBe(before);
    expect(analysed.text('dev/kustomization.yaml')).toContain('db-allow-service.yaml');
  });

  test('a flow that every overlay needs is opened once, in the base', () => {
    const analysed = analyse(overlays(base, { dev: callingDb, prod: callingDb }));
    expect(analysed.fixTitles(BLOCKED)).toEqual(['Allow Deployment "web" to reach port 5432']);
  });

  test('each of several overlays that need a flow gets it, whatever they rename and label', () => {
    const qa = { ...callingDb, commonLabels: { stage: 'qa' } };
    const analysed = analyse(overlays(base, { dev: callingDb, qa, prod: {} }));
    expect(fixSafely(analysed).map((title) => title.split(', ')[1])).toEqual(['in dev only', 'in qa only']);
    expect(analysed.findings()).toEqual([]);
  });

  test('a caller that only dev has is not admitted in prod, where another pod could take its label', () => {
    const dev = { resources: ['../base', 'debug.yaml'] };
    const files = {
      ...overlays([...DB, guardedDb()], { dev, prod: {} }),
      'dev/debug.yaml': deployment('debug', CALLS_DB),
    };
    expect(fixSafely(analyse(files))).toEqual(['Allow Deployment "debug" to reach port 5432, in dev only']);
  });

  test('a rule that common labels would spoil is not taken for a fix, though an old finding would take the blame', () => {
    const spoilt = policy('api', { app: 'api' }, { ingress: [{ from: [pods({ 'ray.io/cluster': 'demo' })] }] });
    const labelled = { commonLabels: { stage: 'dev' } };
    const analysed = analyse(
      overlays([rayCluster('demo'), deployment('api'), defaultDeny(), spoilt], { dev: labelled }),
    );
    analysed.fix('job-traffic-blocked');
    expect(analysed.text('base/all.yaml')).toMatch(/name: demo-allow-job[^]*podSelector:\n +matchExpressions/);
  });

  test('nor is it admitted in a loose policy, which prod has too', () => {
    const dev = { resources: ['../base', 'debug.yaml'] };
    const files = {
      ...overlays(DB, { dev, prod: {} }),
      'dev/debug.yaml': deployment('debug', CALLS_DB),
      'p.yaml': guardedDb(),
    };
    expect(fixSafely(analyse(files))).toEqual(['Allow Deployment "debug" to reach port 5432, in dev only']);
  });

  test('a base is not edited safely while an overlay of it fails to build', () => {
    const prod = { resources: ['../base', 'missing.yaml'] };
    const analysed = analyse(overlays([...DB, deployment('web', CALLS_DB), guardedDb()], { dev: {}, prod }));
    expect(analysed.fixTitles(BLOCKED)).toContainEqual(
      expect.stringContaining('edits base/all.yaml, whose effect on prod could not be checked'),
    );
  });

  test('a new policy does not repeat the prefix that the overlay will give it', () => {
    const dev = { resources: ['../base', 'debug.yaml'], namePrefix: 'd-' };
    const debug = deployment('debug', env({ DB: 'postgres://d-db:5432' }));
    const analysed = analyse({ ...overlays([...DB, guardedDb()], { dev, prod: {} }), 'dev/debug.yaml': debug });
    expect(analysed.fix(BLOCKED).text('dev/db-allow-service.yaml')).toContain('name: db-allow-service');
  });

  test('a new file does not take the name of one that is there', () => {
    const analysed = analyse({
      ...overlays(base, { dev: callingDb, prod: {} }),
      'dev/db-allow-service.yaml': '# Mine.\n',
    });
    fixSafely(analysed);
    expect(analysed.text('dev/db-allow-service.yaml')).toBe('# Mine.\n');
    expect(analysed.workspace.listPaths()).toContain(`${ROOT}/dev/db-allow-service-2.yaml`);
  });

  test.each([{}, { rules: { 'input-skipped': 'off' } }])(
    'a list that a patch edits stays, with settings %j',
    (config) => {
      const cluster = { 'ray.io/cluster': 'demo' };
      const narrow = policy('demo', cluster, { ingress: [{ from: [pods(cluster)], ports: tcp(6379) }] });
      const prod = patch('NetworkPolicy', 'demo', {
        op: 'add',
        path: '/spec/ingress/0/ports/-',
        value: { port: 8265 },
      });
      const analysed = analyse({ ...overlays([rayCluster('demo'), narrow], { prod }), '.jobnet.yaml': config });
      expect(fixSafely(analysed)).toHaveLength(1);
      expect(analysed.text('base/all.yaml')).toContain('port: 6379');
      expect(analysed.workspace.describeBuildGaps()).toEqual([]);
    },
  );
});

describe('many findings', () => {
  // The callers of one port would be one finding.
  const ports = Array.from({ length: 30 }, (_, at) => ({ name: `p${at}`, port: 7000 + at }));
  const callers = ports.map(({ port }) => deployment(`caller-${port}`, env({ DB_URL: `postgres://db:${port}` })));

  test('are fixed as they would be one by one, also where several would add the same policy', () => {
    const analysed = analyse([deployment('db'), service('db', ports), ...callers, defaultDeny()]);
    expect(fixSafely(analysed)).toHaveLength(30);
    expect(analysed.findings('info')).toEqual([]);
    expect(analysed.text().match(/kind: NetworkPolicy/g)).toHaveLength(2);
  });

  test('do not carry an unsafe fix along with the safe ones', () => {
    const team = (at: number) => [
      deployment(`team-${at}/db`),
      service(`team-${at}/db`, [{ port: 5432 }]),
      deployment(`team-${at}/web`, env({ DB: 'postgres://db:5432' })),
      policy(`team-${at}/db`, { app: 'db' }),
      // No selector for the web server leaves out this one.
      ...(at === 7
        ? [
            object('v1', 'Pod', 'team-7/twin', {
              metadata: { name: 'twin', namespace: 'team-7', labels: { app: 'web' } },
              spec: template().spec,
            }),
          ]
        : []),
    ];
    const analysed = analyse(Array.from({ length: 12 }, (_, at) => team(at)).flat());
    expect(fixSafely(analysed)).toHaveLength(11);
    expect(analysed.reach('team-7/Pod/twin', 'team-7/Deployment/db', 5432)).toBe('denied');
  });
});
